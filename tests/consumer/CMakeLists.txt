# A user's project. run.sh builds it outside the checkout, in each WAY of getting layerprof, and
# packages.sh with the packages of conda and Conan.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WAY STREQUAL "package")
  find_package(layerprof 0.1 REQUIRED COMPONENTS ${COMPONENTS})
elseif(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(layerprof GIT_REPOSITORY file://${SOURCE} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(layerprof)
else()
  add_subdirectory(${SOURCE} layerprof)
endif()

if(TARGET layerprof_cli OR TARGET plain_tests)
  message(FATAL_ERROR "layerprof added its own programs to this project")
endif()

add_executable(app quick_start.cpp)
target_link_libraries(app PRIVATE layerprof::layerprof)
target_compile_options(app PRIVATE -Wall -Wextra -Werror)
foreach(component IN LISTS COMPONENTS)
  target_link_libraries(app PRIVATE layerprof::${component})
endforeach()
if(SCOPED)
  layerprof_scope_layers(app)
endif()

if("catch2" IN_LIST COMPONENTS)
  list(TRANSFORM COMPONENTS PREPEND layerprof::)
  add_executable(every_component every_component.cpp)
  target_link_libraries(every_component PRIVATE ${COMPONENTS} Catch2::Catch2WithMain)
endif()

# As an old LibTorch names its ABI.
target_compile_options(torch INTERFACE -DASKED_FOR_BY_TORCH)

# HEADERS_FIRST is a folder whose headers hide the installed ones.
if(HEADERS_FIRST)
  add_executable(open_model open_model.cpp)
  target_link_libraries(open_model PRIVATE layerprof::layerprof layerprof::json)
  target_include_directories(open_model BEFORE PRIVATE ${HEADERS_FIRST})
endif()
