# The top-level project of the Conan package. It has only the install rules, so that packaging the
# headers needs no compiler and no LibTorch.
cmake_minimum_required(VERSION 3.25)
project(layerprof VERSION ${LAYERPROF_VERSION} LANGUAGES NONE)

# Without a compiler, GNUInstallDirs warns that this is unknown. No installed file depends on it.
set(CMAKE_SIZEOF_VOID_P 8)
include(cmake/install.cmake)
