# The tests of the core alone, for builds that have no ONNX Runtime and the like.
cmake_minimum_required(VERSION 3.25)
project(matrix LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(LAYERPROF_COMPONENTS compiled json catch2)
add_subdirectory(${root} layerprof)
find_package(Catch2 3 REQUIRED)

set(TESTS "*" CACHE STRING "Which files of tests/torch")
set(FILES_A_UNIT 0 CACHE STRING "How many of them to compile as one, or 0 for all")
list(TRANSFORM TESTS REPLACE "(.+)" "${root}/tests/torch/\\1_test.cpp" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
set(LIBRARY layerprof CACHE STRING "The target to test: layerprof or compiled")
add_executable(core_tests ${sources})
target_link_libraries(core_tests PRIVATE layerprof::${LIBRARY} layerprof::json layerprof::catch2
                                         Catch2::Catch2WithMain)
target_include_directories(core_tests PRIVATE ${root}/tests ${root}/examples)
target_compile_options(core_tests PRIVATE -Wall -Wextra -Werror)
set_target_properties(core_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${FILES_A_UNIT})

add_executable(gpu_benchmark EXCLUDE_FROM_ALL ${root}/tests/benchmarks/main.cpp
                                              ${root}/tests/benchmarks/gpu.cpp)
target_link_libraries(gpu_benchmark PRIVATE layerprof::layerprof layerprof::json)
target_include_directories(gpu_benchmark PRIVATE ${root}/examples)
