# The top-level project of the Conan package. It has only the install rules, so that packaging the
# headers needs no compiler and no LibTorch.
cmake_minimum_required(VERSION 3.25)
project(layerprof VERSION ${LAYERPROF_VERSION} LANGUAGES NONE)

# Without a compiler, GNUInstallDirs cannot choose this folder, and warns.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
include(cmake/install.cmake)
