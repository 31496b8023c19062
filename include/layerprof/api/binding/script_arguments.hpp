#pragma once

#include <ATen/core/function.h>

#include <vector>

#include <layerprof/api/binding/tensors.hpp>

namespace layerprof::detail::inline api {

/// The arguments of a call of a TorchScript method.
struct ScriptArguments {
  torch::jit::Stack positional{};
  torch::jit::Kwargs keywords{};
  std::vector<Keyword> members{};  ///< Of dicts and tuples, in the order given: "data.pos".

  void add(const c10::IValue& value) { positional.push_back(value); }
  void add(const Keyword& keyword) {
    if (keyword.name.empty()) {
      add(keyword.value);
    } else if (keyword.name.find('.') == std::string::npos) {
      keywords[keyword.name] = keyword.value;
    } else {
      members.push_back(keyword);
    }
  }
  void add(const std::vector<Keyword>& values) {
    for (const Keyword& keyword : values) add(keyword);
  }
  void add(const torch::jit::Stack& values) {
    positional.insert(positional.end(), values.begin(), values.end());
  }
  void add(const torch::jit::Kwargs& values) { keywords.insert(values.begin(), values.end()); }
};

}  // namespace layerprof::detail::inline api
