#pragma once

// Picks the runtime of a model file. ONNX is opt-in, so load_any_model adds it.

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include <layerprof/api/load_model.hpp>
#include <layerprof/runtime/litert/load.hpp>
#include <layerprof/runtime/load_archive.hpp>
#include <layerprof/support/platform/library.hpp>

namespace layerprof {

namespace detail::runtime {

/// A kind of file that load_model opens. `head` is the file's first 64 bytes.
struct FileKind {
  bool (*matches)(std::string_view head);
  LoadedModel (*load)(const std::filesystem::path& path, const std::string& method);
};

/// A new runtime adds its row here. The first that matches is taken.
inline constexpr std::array file_kinds{
    FileKind{is_tflite, litert::load},
    FileKind{is_zip, load_pytorch_archive},
};

}  // namespace detail::runtime

inline void load_operator_library(const std::filesystem::path& path) {
  detail::substitutes::Registry::instance().while_withdrawn(
      [&] { detail::load_library(absolute(path), "the library"); });
}

inline LoadedModel load_model(const std::filesystem::path& path, const LoadOptions& options) {
  if (!options.source.empty()) {
    if (options.method != "forward") throw InputError("a package has only forward.");
    return detail::runtime::load_package(path, options.source);
  }
  const std::string head = detail::naming_file(path, [&] { return detail::read_head(path); });
  for (const detail::runtime::FileKind& kind : detail::runtime::file_kinds) {
    if (kind.matches(head)) return kind.load(path, options.method);
  }
  detail::runtime::refuse_other_file(path, head);
}

}  // namespace layerprof
