#pragma once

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

inline LoadedModel as_loaded_model(std::string name, std::shared_ptr<torch::nn::Module> module,
                                   std::function<c10::IValue(const Batch&)> forward,
                                   const std::vector<InputSpec>& example) {
  if (!module) detail::fail_on_empty("pointer");
  auto call = [run = std::move(forward), count = std::ssize(example)](const Arguments& arguments) {
    const Batch tensors = tensors_of(arguments);
    if (std::ssize(tensors) == count) return run(tensors);
    throw InputError("it takes {}, not {}.", detail::format_plural(count, "input"), tensors.size());
  };
  const auto make_example = [example] {
    Arguments arguments;
    for (const InputSpec& spec : example)
      arguments.push_back({"", make_tensor(spec, arguments.size())});
    return arguments;
  };
  return {{detail::runtime::native_runtime(std::move(module)), {std::move(call)}},
          std::move(name),
          {},
          make_example};
}

inline Arguments LoadedModel::inputs(const std::vector<InputSpec>& specs) const {
  if (!runtime) detail::fail_on_empty("LoadedModel");
  Arguments arguments = specs.empty() && example ? example() : Arguments{};
  for (const InputSpec& spec : specs) {
    if (!spec.name.empty() && std::ranges::count(arguments, spec.name, &Keyword::name) > 0)
      throw InputError("the input '{}' is given twice.", spec.name);
    arguments.push_back({spec.name, make_tensor(spec, arguments.size())});
  }
  if (arguments.size() < input_names.size()) {
    throw InputError(
        "the model takes {} ({}) and was given {}. Describe each, as in --input 1x3x224x224.",
        detail::format_plural(std::ssize(input_names), "input"), detail::join(input_names),
        arguments.size());
  }
  runtime->check_names(arguments);
  // Those without a name come first, and the others in the model's own order.
  const auto place = [&](const Keyword& argument) {
    const auto found = std::ranges::find(input_names, runtime->input_name(argument.name));
    return argument.name.empty() ? -1 : found - input_names.begin();
  };
  std::ranges::stable_sort(arguments, {}, place);
  return arguments;
}

}  // namespace layerprof
