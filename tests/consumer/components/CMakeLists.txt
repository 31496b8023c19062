# A user's project that needs all that the conda package promises: the headers and the libraries of
# every component but catch2.
cmake_minimum_required(VERSION 3.25)
project(components LANGUAGES CXX)

find_package(layerprof ${VERSION} EXACT REQUIRED COMPONENTS compiled json xlsx onnx jobs)

add_executable(components components.cpp)
target_link_libraries(components PRIVATE layerprof::json layerprof::xlsx layerprof::onnx
                                         layerprof::jobs)
