# layerprof::compiled. It is built within the project that asks for it, and so with that project's
# compiler, flags and LibTorch. It holds the core, and each component that was named with it.

# layerprof_add_unit(TARGET NEEDS HEADER... HOLDS HEADER...)
# Adds a source that emits what the top-level headers after HOLDS define. It sees only the
# declarations of those after NEEDS.
function(layerprof_add_unit target)
  cmake_parse_arguments(PARSE_ARGV 1 unit "" "" "NEEDS;HOLDS")
  set(headers ${unit_NEEDS} api/emit ${unit_HOLDS})
  list(TRANSFORM headers REPLACE "(.+)" "#include <layerprof/\\1.hpp>\n")
  list(JOIN headers "" text)
  list(GET unit_HOLDS 0 name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/layerprof_compiled/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${text}")
  target_sources(${target} PRIVATE ${source})
endfunction()

# A unit for each header builds on many cores at once, and a program links only those that it calls.
# With layerprof_few_units there are two in all, which do far less work twice.
function(layerprof_add_units plain with_torch)
  if(layerprof_few_units)
    layerprof_add_unit(layerprof_compiled_core HOLDS ${plain})
    layerprof_add_unit(layerprof_compiled NEEDS ${plain} HOLDS ${with_torch})
    return()
  endif()
  set(before "")
  foreach(header IN LISTS plain with_torch)
    set(target layerprof_compiled)
    if(header IN_LIST plain)
      set(target layerprof_compiled_core)
    endif()
    layerprof_add_unit(${target} NEEDS ${before} HOLDS ${header})
    list(APPEND before ${header})
  endforeach()
endfunction()

function(layerprof_define_compiled)
  # The first needs no LibTorch.
  add_library(layerprof_compiled_core STATIC EXCLUDE_FROM_ALL)
  add_library(layerprof_compiled STATIC EXCLUDE_FROM_ALL)
  target_link_libraries(layerprof_compiled_core PUBLIC layerprof::core)
  target_link_libraries(layerprof_compiled PUBLIC layerprof_compiled_core layerprof::layerprof)
  set_target_properties(layerprof_compiled_core layerprof_compiled
                        PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Both must agree on whether fmt is a library, and on the ABI of std::string that LibTorch asks for.
  target_compile_definitions(layerprof_compiled_core PRIVATE
                             $<TARGET_PROPERTY:layerprof::layerprof,INTERFACE_COMPILE_DEFINITIONS>)
  target_compile_options(layerprof_compiled_core PUBLIC
                         $<TARGET_PROPERTY:layerprof::layerprof,INTERFACE_COMPILE_OPTIONS>)

  set(plain core latency_list)
  set(with_torch layerprof)
  foreach(component json xlsx jobs)
    if(TARGET layerprof::${component})
      list(APPEND plain ${component})
      target_link_libraries(layerprof_compiled_core PRIVATE layerprof::${component})
    endif()
  endforeach()
  if(TARGET layerprof::json)
    list(APPEND with_torch load_model)
    target_link_libraries(layerprof_compiled PRIVATE layerprof::json)
  endif()
  if(TARGET layerprof::onnx)
    list(APPEND with_torch onnx)
    target_link_libraries(layerprof_compiled PRIVATE layerprof::onnx)
    if(TARGET layerprof::jobs)
      list(APPEND with_torch job_worker)
      target_link_libraries(layerprof_compiled PRIVATE layerprof::jobs)
    endif()
  endif()
  layerprof_add_units("${plain}" "${with_torch}")

  set(macros ${plain} ${with_torch})
  list(REMOVE_ITEM macros core layerprof)
  list(TRANSFORM macros TOUPPER)
  list(TRANSFORM macros PREPEND LAYERPROF_COMPILED_)
  target_compile_definitions(layerprof_compiled_core PUBLIC LAYERPROF_COMPILED ${macros})
  add_library(layerprof::compiled ALIAS layerprof_compiled)
endfunction()
