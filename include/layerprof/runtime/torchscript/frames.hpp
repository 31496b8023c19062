#pragma once

// The modules that the TorchScript interpreter is in, for passes that run the model's own code.

#include <torch/csrc/jit/runtime/interpreter.h>

#include <functional>
#include <string>

#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/support/hash.hpp>

namespace layerprof::detail::torchscript {

/// The name that TorchScript's interpreter gives a module in its call stack. That omits the
/// ModuleLists above it, so several modules may share one; attribution treats it as a class.
inline std::string script_class(const std::string& name, const std::string& type) {
  return name + "(" + type + ")";
}

inline observe::StackEvidence read_script_frames(const observe::LayerTree& tree,
                                                 const std::string& op_name) {
  const std::hash<std::string> hash;
  observe::StackEvidence evidence{.available = true};
  std::uint64_t key = 1;
  for (const std::string& entry : torch::jit::currentModuleHierarchy()) {
    key = mix_hash(key, hash(entry));
    const auto found = tree.class_ids.find(entry.substr(0, entry.rfind("::")));
    if (found == tree.class_ids.end()) continue;
    evidence.frames.push_back({.class_id = found->second, .key = key, .is_forward = true});
  }
  evidence.site = mix_hash(key, hash(op_name));
  return evidence;
}

}  // namespace layerprof::detail::torchscript
