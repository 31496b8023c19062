#pragma once

// Gives `litert::load`. Reading a .tflite file needs the headers of FlatBuffers. A program that
// loads only other formats compiles without them, and then refuses such a file.

#if __has_include(<flatbuffers/base.h>)
#include <flatbuffers/base.h>
#endif

#if defined(FLATBUFFERS_VERSION_MAJOR) && FLATBUFFERS_VERSION_MAJOR >= 23
#include <layerprof/runtime/litert/runtime.hpp>
#else
#include <filesystem>
#include <string>

#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::litert {

inline LoadedModel load(const std::filesystem::path& path, const std::string& /*signature*/) {
  throw InputError(
      "cannot load '{}': it is a LiteRT model, and this program was built without FlatBuffers. "
      "Install the headers of FlatBuffers 23 or later, such as conda-forge's package "
      "`flatbuffers`, and build it again.",
      path.string());
}

}  // namespace layerprof::detail::litert
#endif
