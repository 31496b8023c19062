# How the project's own programs are built. None of this reaches a project that uses the library.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)

function(layerprof_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                             -Wno-sign-conversion)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${LAYERPROF_WERROR})
endfunction()

# A program that is built as a user's is, with the flags of the build type.
function(layerprof_use_torch target)
  target_link_libraries(${target} PRIVATE layerprof::layerprof)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  layerprof_warnings(${target})
endfunction()

# The command and the examples spend their time inside LibTorch, so they are optimized less, to
# compile quickly.
set(layerprof_quick_flags $<$<AND:$<CONFIG:Release>,$<NOT:$<CXX_COMPILER_ID:MSVC>>>:-O1>)
foreach(library layerprof_compiled_core layerprof_compiled)
  layerprof_warnings(${library})
  target_compile_options(${library} PRIVATE ${layerprof_quick_flags})
endforeach()

# LibTorch's headers are parsed once for all the examples.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/torch_pch.cpp CONTENT "")
add_library(layerprof_torch_pch OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/torch_pch.cpp)
layerprof_use_torch(layerprof_torch_pch)
target_compile_options(layerprof_torch_pch PRIVATE ${layerprof_quick_flags})
target_precompile_headers(layerprof_torch_pch PRIVATE <torch/torch.h> <torch/script.h>)
set_target_properties(layerprof_torch_pch PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

function(layerprof_program target)
  add_executable(${target} ${ARGN})
  layerprof_use_torch(${target})
  target_compile_options(${target} PRIVATE ${layerprof_quick_flags})
  target_precompile_headers(${target} REUSE_FROM layerprof_torch_pch)
endfunction()
