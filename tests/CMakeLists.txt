include(Catch)

# Each suite compiles as few units as can be, since every unit with LibTorch costs a minute.
function(layerprof_test_suite target prefix)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE Catch2::Catch2WithMain layerprof::catch2 layerprof::json)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  catch_discover_tests(
    ${target} TEST_PREFIX "${prefix}: " WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    PROPERTIES ENVIRONMENT LAYERPROF_COMMAND=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/layerprof
               ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/tests/traps/no_slurm)
endfunction()

file(GLOB plain_tests CONFIGURE_DEPENDS cost/*_test.cpp plain/*_test.cpp cli/*_test.cpp)
layerprof_test_suite(plain_tests plain ${plain_tests})
layerprof_warnings(plain_tests)
target_compile_options(plain_tests PRIVATE -O0)
add_dependencies(plain_tests layerprof_cli)

find_package(Threads REQUIRED)
target_link_libraries(plain_tests PRIVATE Threads::Threads ${CMAKE_DL_LIBS} layerprof::jobs layerprof::xlsx)

file(GLOB torch_tests CONFIGURE_DEPENDS torch/*_test.cpp)
# It checks what the others have included, so it comes last.
list(FILTER torch_tests EXCLUDE REGEX "/linking_test.cpp$")
layerprof_test_suite(torch_tests release ${torch_tests} torch/linking_test.cpp)
layerprof_use_torch(torch_tests)

# The same tests as a user's debug build runs them: nothing is inlined, and LibTorch's classes have
# members that the library itself was built without. They use layerprof::compiled. A test that
# includes more than support.hpp does may bring definitions along, so those have a unit apart.
layerprof_test_suite(torch_debug_tests debug ${torch_tests} torch/linking_test.cpp)
layerprof_use_torch(torch_debug_tests)
target_link_libraries(torch_debug_tests PRIVATE layerprof::compiled)
target_compile_options(torch_debug_tests PRIVATE -O0 -UNDEBUG)
set_target_properties(torch_debug_tests PROPERTIES UNITY_BUILD_MODE GROUP
                                                   EXPORT_COMPILE_COMMANDS OFF)
set_source_files_properties(${torch_tests} torch/linking_test.cpp
                            PROPERTIES UNITY_GROUP declarations)
foreach(source IN LISTS torch_tests)
  file(STRINGS ${source} own_includes REGEX "^#include <layerprof/")
  if(own_includes)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP definitions)
  endif()
endforeach()

add_library(hidden_library SHARED torch/linking_test.cpp)
layerprof_use_torch(hidden_library)
target_compile_definitions(hidden_library PRIVATE IN_HIDDEN_LIBRARY INTERFACE WITH_HIDDEN_LIBRARY)
set_target_properties(hidden_library PROPERTIES CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(torch_tests PRIVATE hidden_library)
target_link_libraries(torch_debug_tests PRIVATE hidden_library)

# Variants and ONNX do not depend on how their user is built, so these are built once, unoptimized.
file(GLOB variant_tests CONFIGURE_DEPENDS variants/*_test.cpp)
file(GLOB compatibility_tests CONFIGURE_DEPENDS compatibility/*_test.cpp)
layerprof_test_suite(variant_tests variants ${variant_tests} ${compatibility_tests})
layerprof_use_torch(variant_tests)
target_link_libraries(variant_tests PRIVATE layerprof::onnx layerprof::jobs layerprof::xlsx)
add_dependencies(variant_tests layerprof_cli)
target_compile_options(variant_tests PRIVATE -O0)

include(docs/samples.cmake)
include(generated/small_run.cmake)

# What the tests of jobs load into the command.
foreach(trap crash kill_switch)
  add_library(${trap} MODULE traps/${trap}.cpp)
  target_link_libraries(${trap} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${trap} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  layerprof_warnings(${trap})
  add_dependencies(plain_tests ${trap})
endforeach()

# A library of the same name that is loaded already comes before the driver's own.
foreach(name cuda nvidia-ml)
  add_library(stand_in_${name} SHARED traps/nvidia.cpp)
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nvidia)
  layerprof_warnings(stand_in_${name})
  add_dependencies(plain_tests stand_in_${name})
endforeach()

# Not a test: it measures, and takes minutes. `./dev bench` runs it.
file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(layerprof_benchmarks EXCLUDE_FROM_ALL ${benchmarks})
layerprof_use_torch(layerprof_benchmarks)
target_link_libraries(layerprof_benchmarks PRIVATE layerprof::onnx)
set_target_properties(layerprof_benchmarks PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# For tests/reference/hugging_face.py.
layerprof_program(run_exported EXCLUDE_FROM_ALL reference/run_exported.cpp)
target_link_libraries(run_exported PRIVATE layerprof::json)
