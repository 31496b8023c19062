#pragma once

// LibTorch's exceptions, boiled down to their cause.

#include <c10/util/Exception.h>

#include <exception>
#include <string>
#include <vector>

#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

/// Drops LibTorch's warnings on this thread while it lives.
struct WarningsSilenced final : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
  c10::WarningUtils::WarningHandlerGuard guard{this};
};

inline std::string missing_operators(const std::vector<std::string>& names) {
  return "it needs operators that this LibTorch lacks: " + join_some(names, 20) +
         ". If a C++ library registers them, link it, or give it to the command with --library. "
         "If Python does, export the model with plain PyTorch code in their place.";
}

/// The message on one line, without the C++ stack or the TorchScript traceback.
inline std::string cause_of(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  std::string text = torch_error != nullptr ? torch_error->what_without_backtrace() : error.what();
  if (contains(text, "Traceback of TorchScript")) {
    constexpr std::string_view label = "Error: ";
    const std::size_t last_frame = text.rfind("<--- HERE");
    const std::size_t cause = text.rfind(label);
    if (cause != std::string::npos && (last_frame == std::string::npos || cause > last_frame))
      text.erase(0, cause + label.size());
  }
  for (const char* tail : {"\nException raised from", "\nHere are some suggestions", "\n  File \"",
                           "\nThe original call is", " Declaration: ", "\nDeclaration: "}) {
    text = text.substr(0, text.find(tail));
  }
  std::vector<std::string> lines = split(text, "\n");
  std::erase(lines, "");
  constexpr std::size_t longest = 600;
  text = join(lines, " ");
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

}  // namespace layerprof::detail::observe
