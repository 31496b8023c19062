#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/loaded_model.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {
namespace detail::runtime {

/// Wraps a native module that maps one tensor to another.
inline LoadedModel model_of_one_input(std::string name, std::shared_ptr<torch::nn::Module> module,
                                      std::function<at::Tensor(const at::Tensor&)> forward,
                                      const InputSpec& example) {
  auto call = [forward = std::move(forward)](const Arguments& arguments) -> c10::IValue {
    if (arguments.size() != 1) {
      throw InputError(fmt::format("it takes 1 input, not {}.", arguments.size()));
    }
    return forward(arguments.front().value.toTensor());
  };
  return {{std::make_shared<native::NativeRuntime>(std::move(module)), {std::move(call)}},
          std::move(name),
          {},
          [example] { return Arguments{{"", make_tensor(example)}}; }};
}

}  // namespace detail::runtime

inline Arguments LoadedModel::inputs(const std::vector<InputSpec>& specs) const {
  if (!runtime) detail::fail_on_empty("LoadedModel");
  Arguments arguments = specs.empty() && example ? example() : Arguments{};
  for (const InputSpec& spec : specs) {
    for (const Keyword& earlier : arguments) {
      if (!spec.name.empty() && spec.name == earlier.name) {
        throw InputError(fmt::format("the input '{}' is given twice.", spec.name));
      }
    }
    arguments.push_back({spec.name, make_tensor(spec, arguments.size())});
  }
  if (arguments.size() < input_names.size()) {
    throw InputError(fmt::format(
        "the model takes {} ({}) and was given {}. Describe each, as in --input 1x3x224x224.",
        detail::format_plural(std::ssize(input_names), "input"), detail::join(input_names),
        arguments.size()));
  }
  runtime->check_names(arguments);
  // Those without a name come first, and the others in the model's own order.
  const auto place = [&](const Keyword& argument) {
    const auto found =
        std::find(input_names.begin(), input_names.end(), runtime->input_name(argument.name));
    return argument.name.empty() ? -1 : found - input_names.begin();
  };
  std::stable_sort(arguments.begin(), arguments.end(),
                   [&](const Keyword& a, const Keyword& b) { return place(a) < place(b); });
  return arguments;
}

}  // namespace layerprof
