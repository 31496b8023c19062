#pragma once

#include <onnxruntime_cxx_api.h>

#include <string>
#include <string_view>

#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::onnx_file {

/// ONNX Runtime's environment, with its log off, since errors reach the caller as exceptions. It is
/// never freed, because a session may outlive any other static object.
LAYERPROF_VISIBLE inline Ort::Env& environment() {
  static auto* const instance = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "layerprof");
  return *instance;
}

/// The error's message, without the source files and C++ signatures that ONNX Runtime puts in.
inline std::string cause_of(const Ort::Exception& error) {
  std::string text = join(split(trim(error.what()), "\n"), " ");
  for (const char* mark : {"was false. ", ") "}) {
    const std::size_t source = text.find(contains(text, ".cc:") ? ".cc:" : ".h:");
    const std::size_t end = text.rfind(mark);
    if (source == std::string::npos || end == std::string::npos || end < source) continue;
    const std::size_t start = text.rfind(' ', source) + 1;
    text.erase(start, end + std::string_view(mark).size() - start);
  }
  return "ONNX Runtime: " + text.substr(0, 500);
}

}  // namespace layerprof::detail::onnx_file
