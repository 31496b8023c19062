# A small run of the generated models: optimized, stripped, and with scopes. run.sh has more.

find_program(LAYERPROF_PYTHON python3)
if(NOT LAYERPROF_PYTHON OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(STATUS "The generated models need Linux and python3, so they are not tested.")
  return()
endif()

set(models ${CMAKE_CURRENT_BINARY_DIR}/generated_models.cpp)
add_custom_command(OUTPUT ${models} DEPENDS generated/generate.py
                   COMMAND ${LAYERPROF_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/generate.py 1 10 ${models})
add_custom_target(generated_source DEPENDS ${models})

# generated_objects(NAME SOURCE FLAG...)
function(generated_objects name source)
  add_library(generated_${name} OBJECT ${source})
  target_link_libraries(generated_${name} PUBLIC layerprof::compiled)
  target_include_directories(generated_${name} PRIVATE generated)
  target_compile_options(generated_${name} PRIVATE ${ARGN})
  if(source STREQUAL models)
    add_dependencies(generated_${name} generated_source)
    set_target_properties(generated_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  else()
    layerprof_warnings(generated_${name})
  endif()
endfunction()

generated_objects(check generated/check.cpp -O0)
generated_objects(truth ${models} -O0 -DWITH_TRUTH)
generated_objects(plain ${models} -O2)
generated_objects(scopes ${models} -O0 -DWITH_SCOPES)
generated_objects(rewritten ${models} -O0)
layerprof_scope_layers(generated_rewritten)

# generated_test(NAME OBJECTS LEAST_PERCENT LINK_FLAG...)
function(generated_test name objects percent)
  add_executable(check_${name})
  target_link_libraries(check_${name} PRIVATE generated_${objects} generated_truth generated_check)
  target_link_options(check_${name} PRIVATE ${ARGN})
  add_test(NAME "generated: ${name}" COMMAND check_${name} ${percent})
endfunction()

# How many guesses are right depends on what the compiler inlines, so only run.sh has that target.
generated_test(optimized plain 0)
generated_test(stripped plain 0 -s)
generated_test(scoped scopes 100 -s)
generated_test(rewritten rewritten 100 -s)

add_executable(odd_syntax generated/odd_syntax.cpp)
target_include_directories(odd_syntax PRIVATE .)
target_link_libraries(odd_syntax PRIVATE layerprof::compiled Catch2::Catch2WithMain)
target_compile_options(odd_syntax PRIVATE -O0)
layerprof_scope_layers(odd_syntax)
add_test(NAME "generated: odd syntax" COMMAND odd_syntax)
