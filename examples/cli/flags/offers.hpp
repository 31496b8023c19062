#pragma once

// What the Tab key offers for a flag's value. CLI11 has no place for that, so a table keeps it.

#include <CLI/CLI.hpp>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <layerprof/core.hpp>

#include "cli/requests.hpp"
#include "cli/shell/outline.hpp"
#include "cli/words.hpp"

namespace cli {

using shell::Paths;
using Words = std::vector<std::string>;

struct Offer {
  Words (*words)() =
      nullptr;  ///< A function, so that only `completion` and `man` pay for the list.
  Paths paths = Paths::none;
  const char* separators = "";  ///< For a list, the characters between its items.
};

inline std::map<const CLI::Option*, Offer>& offers() {
  static std::map<const CLI::Option*, Offer> table;
  return table;
}

/// A flag or an argument whose value is called FILE or FOLDER gets paths without this.
inline void offer(const CLI::App& command, const std::string& name, const Offer& values) {
  offers()[command.get_option(name)] = values;
}

/// The library does not say how many values an enumeration has, but has no name past the last.
template <class Enum>
Words names_of() {
  Words names;
  try {
    for (;;) names.push_back(layerprof::to_string(static_cast<Enum>(names.size())));
  } catch (const std::out_of_range&) {
    return names;
  }
}

inline Words zoo_models() {
  Words names = zoo_names();
  for (std::string& name : names) name.insert(0, "zoo:");
  return names;
}

inline Words torch_devices() { return {"cpu", "cuda"}; }

inline bool is_built_in_target(const std::string& name) {
  try {
    layerprof::catalogue_target(name);
    return true;
  } catch (const layerprof::InputError&) {
    return false;
  }
}

/// "t4", and "t4@pytorch" for each stack that it can predict with.
inline Words target_names() {
  Words names;
  for (const layerprof::Target& target : layerprof::catalogue()) {
    names.push_back(target.name);
    for (const std::string& stack : names_of<layerprof::SoftwareStack>()) {
      const std::string name = target.name + "@" + stack;
      if (is_built_in_target(name)) names.push_back(name);
    }
  }
  return names;
}

// The library's own lists of these are private, or are in headers that take long to compile. A test
// holds each to the choices that the library names when it refuses a word.

inline Words onnx_levels() { return {"none", "basic", "extended", "all"}; }

inline Words compile_formats() { return {"torchscript", "onnx", "optimized-onnx", "int8", "qnn"}; }

inline Words job_states() {
  return items_of("queued running success failed cancelled timed_out", ' ');
}

inline Words sweep_kinds() { return {"batch", "threads", "shape", "dim"}; }

inline Words variant_names() {
  return items_of(
      "fp32 fold-bn channels-last bf16 fp16 dynamic-int8 full-range-int8 static-int8 prune "
      "prune-layers onnx optimized",
      ' ');
}

inline Words causes_to_skip() {
  return items_of(
      "allocator autograd threads denormals strided-input inference-mode unoptimized-build "
      "first-calls not-frozen recording unused-results float64 attention constant-work activations "
      "batch-norm copies memory-format weight-layout casts growing-cache host-reads slow-layer "
      "dispatch dynamic-int8 dynamic-int8-in-part static-int8 static-int8-in-part bf16 onnx "
      "optimized",
      ' ');
}

}  // namespace cli
