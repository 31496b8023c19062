# Installs the man page and the completion scripts. The built command prints them during the
# install, so they always match its flags.

include(GNUInstallDirs)

if(CMAKE_CROSSCOMPILING)
  message(STATUS "layerprof: a cross-compiled command cannot run here, so its man page and "
                 "completion scripts will not be installed")
  return()
endif()

# Installs what `layerprof ARGN` prints as `destination`/`name`. The text goes through the build
# tree, so that install(FILES) can see to DESTDIR, --prefix and the manifest.
function(layerprof_install_output destination name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/shell_files")
  # Made now, so that its owner can still delete what `sudo cmake --install` leaves in it.
  file(MAKE_DIRECTORY "${folder}")
  list(JOIN ARGN " " arguments)
  install(CODE "
    file(REMOVE [==[${folder}/${name}]==])
    execute_process(COMMAND [==[$<TARGET_FILE:layerprof_cli>]==] ${arguments}
                    OUTPUT_FILE [==[${folder}/${name}]==] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${folder}/${name}" DESTINATION "${destination}")
endfunction()

layerprof_install_output("${CMAKE_INSTALL_MANDIR}/man1" layerprof.1 man)
layerprof_install_output("${CMAKE_INSTALL_DATADIR}/bash-completion/completions" layerprof
                         completion bash)
layerprof_install_output("${CMAKE_INSTALL_DATADIR}/zsh/site-functions" _layerprof completion zsh)
layerprof_install_output("${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" layerprof.fish
                         completion fish)
