#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/runtime/hooked_pass.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::workflows {

inline std::shared_ptr<const observe::ModelMap> map_of(runtime::Runtime& runtime) {
  runtime::require_dispatcher(runtime, "put hooks on");
  return std::make_shared<const observe::ModelMap>(runtime.describe());
}

inline std::vector<bool> pick_layers(const observe::ModelMap& model, const Selection& selection) {
  using By = Selection::By;
  const observe::LayerTree& tree = model.tree;
  const By kind = selection.by;
  std::vector<bool> picked(tree.modules.size());
  std::vector<std::string> known;
  for (Index index = 0; index < picked.size(); ++index) {
    const trace::Module& module = tree.modules[index];
    const std::string& key = kind == By::type ? module.type : module.path;
    picked[index] = kind == By::leaves ? module.children.empty() : key == selection.text;
    if (tree.facts[index].kind == observe::LayerKind::collection) {
      if (picked[index] && kind != By::leaves) {
        throw UsageError("'{}' is a {}, which is never called. Hook its members.", module.path,
                         module.type);
      }
    } else if (!key.empty()) {
      known.push_back(key);
    }
  }
  if (std::find(picked.begin(), picked.end(), true) != picked.end()) return picked;
  if (kind == By::type) {
    std::sort(known.begin(), known.end());
    known.erase(std::unique(known.begin(), known.end()), known.end());
  }
  throw UsageError(unknown_word(kind == By::type ? "layer type" : "layer", selection.text, known));
}

inline std::shared_ptr<runtime::HookedPass> start_pass(runtime::Runtime& runtime,
                                                       const observe::ModelMap& model,
                                                       const HookList& hooks, const Tensors& inputs,
                                                       std::uintptr_t stack_mark) {
  return std::make_shared<runtime::HookedPass>(*runtime.instrumentation(), model, hooks, inputs,
                                               stack_mark);
}

inline void flush_pass(runtime::HookedPass& pass) { pass.flush(); }

inline void finish_pass(runtime::HookedPass& pass, const Tensors& outputs) { pass.finish(outputs); }

}  // namespace layerprof::detail::workflows
