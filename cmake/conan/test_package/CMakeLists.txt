cmake_minimum_required(VERSION 3.25)
project(test_package LANGUAGES CXX)

find_package(layerprof REQUIRED COMPONENTS core)
if(NOT COMMAND layerprof_scope_layers)
  message(FATAL_ERROR "The package lacks layerprof_scope_layers.")
endif()

add_executable(test_package test_package.cpp)
target_link_libraries(test_package PRIVATE layerprof::core)
