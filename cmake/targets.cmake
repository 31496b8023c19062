# How the project's own programs are built. None of this reaches a project that uses the library.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)

function(layerprof_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                             -Wno-sign-conversion)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${LAYERPROF_WERROR})
endfunction()

# Parsing LibTorch's headers takes most of a minute, so it is done once, here.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/torch_pch.cpp CONTENT "")
add_library(layerprof_torch_pch OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/torch_pch.cpp)
target_link_libraries(layerprof_torch_pch PRIVATE layerprof::layerprof)
target_precompile_headers(layerprof_torch_pch PRIVATE <torch/torch.h> <torch/script.h>)
set_target_properties(layerprof_torch_pch PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
layerprof_warnings(layerprof_torch_pch)

function(layerprof_use_torch target)
  target_link_libraries(${target} PRIVATE layerprof::layerprof)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_precompile_headers(${target} REUSE_FROM layerprof_torch_pch)
  layerprof_warnings(${target})
endfunction()

# These sources spend their time inside LibTorch, and compile in half the time with less optimizing.
function(layerprof_compile_quickly)
  if(NOT MSVC)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()
