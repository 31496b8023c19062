# Install rules, and an archive of them through `cpack`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/layerprof)
configure_package_config_file(
  cmake/layerprofConfig.cmake.in package/layerprofConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# A later release keeps every program working.
write_basic_package_version_file(package/layerprofConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY include/layerprof TYPE INCLUDE)
install(FILES cmake/components.cmake cmake/compiled.cmake
              ${PROJECT_BINARY_DIR}/package/layerprofConfig.cmake
              ${PROJECT_BINARY_DIR}/package/layerprofConfigVersion.cmake
        DESTINATION ${package_folder})
install(DIRECTORY cmake/scope_layers DESTINATION ${package_folder} PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(TARGET layerprof_cli)
  # They go on finding the libraries that they were built with.
  set_target_properties(layerprof_cli layerprof-runner PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS layerprof_cli layerprof-runner)
  include(${CMAKE_CURRENT_LIST_DIR}/shell_files.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_VERBATIM_VARIABLES ON)
  # Packing would otherwise build the tests first.
  set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)
  include(CPack)
endif()
