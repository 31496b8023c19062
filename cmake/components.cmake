# The targets, for the source tree and for an installed package alike. Each looks for its own
# dependencies, and only when it is asked for.
#
# The caller sets layerprof_headers, and layerprof_need to REQUIRED or QUIET. A component that cannot
# be defined leaves the reason in layerprof_missing. These are macros so that packages' variables
# reach the caller.

include(${CMAKE_CURRENT_LIST_DIR}/compiled.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/scope_layers/scope_layers.cmake)

# layerprof_find(TARGET PACKAGE [ARG...])
macro(layerprof_find target)
  if(NOT TARGET ${target})
    find_package(${ARGN} ${layerprof_need} GLOBAL)
  endif()
endmacro()

# layerprof_define(NAME DEPENDENCY...)
function(layerprof_define name)
  foreach(dependency IN LISTS ARGN)
    if(NOT TARGET ${dependency})
      if(NOT dependency MATCHES "^layerprof::")
        set(layerprof_missing "layerprof::${name} needs ${dependency}, which was not found."
            PARENT_SCOPE)
      endif()
      return()
    endif()
  endforeach()
  add_library(layerprof::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(layerprof::${name} INTERFACE ${ARGN})
endfunction()

macro(layerprof_add_core)
  layerprof_find(fmt::fmt fmt 10)
  layerprof_define(core fmt::fmt)
  if(TARGET layerprof::core)
    target_include_directories(layerprof::core INTERFACE ${layerprof_headers})
    target_compile_features(layerprof::core INTERFACE cxx_std_20)
    # Warnings in these headers are ours to see.
    set_target_properties(layerprof::core PROPERTIES SYSTEM OFF)
  endif()
endmacro()

# PyTorch's wheels carry fmt's headers, which hide those of a fmt in /usr/include. If the two differ
# in their major version, the headers do not fit the library, and must do without it.
function(layerprof_mind_other_fmt)
  foreach(folder IN LISTS TORCH_INCLUDE_DIRS)
    if(fmt_VERSION_MAJOR AND EXISTS ${folder}/fmt/base.h)
      file(STRINGS ${folder}/fmt/base.h same REGEX "define FMT_VERSION ${fmt_VERSION_MAJOR}")
      if(NOT same)
        target_compile_definitions(layerprof::layerprof INTERFACE FMT_HEADER_ONLY)
      endif()
    endif()
  endforeach()
endfunction()

macro(layerprof_add_layerprof)
  layerprof_add_component(core)
  layerprof_find(torch Torch)
  layerprof_define(layerprof layerprof::core torch)
  if(TARGET layerprof::layerprof)
    target_link_libraries(layerprof::layerprof INTERFACE ${CMAKE_DL_LIBS})
    layerprof_mind_other_fmt()
  endif()
endmacro()

# It holds the components that are defined by now, so callers add it last.
macro(layerprof_add_compiled)
  layerprof_add_component(layerprof)
  if(TARGET layerprof::layerprof)
    layerprof_define_compiled()
  endif()
endmacro()

macro(layerprof_put_compiled_last components)
  if("compiled" IN_LIST ${components})
    list(REMOVE_ITEM ${components} compiled)
    list(APPEND ${components} compiled)
  endif()
endmacro()

function(layerprof_check_flatbuffers result folder)
  file(STRINGS ${folder}/flatbuffers/base.h line REGEX "define FLATBUFFERS_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" major "${line}")
  if(NOT major GREATER_EQUAL 23)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

macro(layerprof_add_json)
  layerprof_add_component(core)
  layerprof_find(nlohmann_json::nlohmann_json nlohmann_json 3.11)
  layerprof_define(json layerprof::core nlohmann_json::nlohmann_json)
  # Optional: load_model.hpp reads .tflite files where it finds these headers. There is no library
  # to link.
  find_path(LAYERPROF_FLATBUFFERS_HEADERS flatbuffers/base.h VALIDATOR layerprof_check_flatbuffers)
  if(TARGET layerprof::json AND LAYERPROF_FLATBUFFERS_HEADERS)
    target_include_directories(layerprof::json SYSTEM INTERFACE ${LAYERPROF_FLATBUFFERS_HEADERS})
  endif()
endmacro()

macro(layerprof_add_xlsx)
  layerprof_add_component(core)
  layerprof_find(libzip::zip libzip 1.10)
  layerprof_define(xlsx layerprof::core libzip::zip)
endmacro()

macro(layerprof_add_catch2)
  layerprof_add_component(core)
  layerprof_find(Catch2::Catch2 Catch2 3)
  layerprof_define(catch2 layerprof::core Catch2::Catch2)
endmacro()

macro(layerprof_add_jobs)
  layerprof_add_component(json)
  layerprof_find(SQLite::SQLite3 SQLite3 3.24)
  layerprof_find(OpenSSL::Crypto OpenSSL 1.1)
  layerprof_find(reproc++ reproc++ 14.2)
  if(TARGET SQLite3::SQLite3)  # Later versions of CMake deprecate the other name.
    layerprof_define(jobs layerprof::json SQLite3::SQLite3 OpenSSL::Crypto reproc++)
  else()
    layerprof_define(jobs layerprof::json SQLite::SQLite3 OpenSSL::Crypto reproc++)
  endif()
endmacro()

macro(layerprof_add_onnx)
  layerprof_add_component(layerprof)
  layerprof_add_component(json)
  layerprof_find(ONNX::onnx ONNX)
  layerprof_find(onnxruntime::onnxruntime onnxruntime)
  layerprof_define(onnx layerprof::layerprof layerprof::json ONNX::onnx ONNX::onnx_proto
                   protobuf::libprotobuf onnxruntime::onnxruntime)
  if(TARGET layerprof::onnx)
    # conda-forge's package names the folder above its headers.
    get_target_property(layerprof_folders onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
    find_path(LAYERPROF_ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h HINTS ${layerprof_folders}
              PATH_SUFFIXES core/session REQUIRED)
    target_include_directories(layerprof::onnx SYSTEM INTERFACE ${LAYERPROF_ONNXRUNTIME_HEADERS})
  endif()
endmacro()

macro(layerprof_add_component name)
  if(NOT "${name}" MATCHES "^(core|layerprof|compiled|json|xlsx|catch2|jobs|onnx)$")
    set(layerprof_missing
        "layerprof has no component '${name}'. Choose from: \
core, compiled, json, xlsx, onnx, jobs, catch2.")
  elseif(NOT TARGET layerprof::${name})
    cmake_language(CALL layerprof_add_${name})
  endif()
endmacro()
