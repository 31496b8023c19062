#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/loaded_model.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/inputs/input_filler.hpp>
#include <layerprof/runtime/inputs/input_hint.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/support/lists.hpp>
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

namespace detail::runtime {

/// For a model that states no inputs, or descriptions that are not of those which it states.
inline Arguments described_inputs(const LoadedModel& model, const std::vector<InputSpec>& specs) {
  const std::vector<std::string>& names = model.input_names;
  Arguments arguments = specs.empty() && model.example ? model.example() : Arguments{};
  for (const InputSpec& spec : specs) {
    if (!spec.name.empty() && std::ranges::count(arguments, spec.name, &Keyword::name) > 0)
      throw InputError("the input '{}' is given twice.", spec.name);
    arguments.push_back({spec.name, make_tensor(spec, arguments.size())});
  }
  const Signature signature = model.runtime->signature();
  for (const InputSpec& spec : specs) {
    if (!signature.ports.empty() && !spec.name.empty() && port_named(signature, spec.name) == none)
      throw InputError(unknown_word("input", spec.name, names));
  }
  if (arguments.size() < names.size() && signature.ports.empty()) {
    throw InputError("the model takes {} ({}) and was given {}. Describe each, as in {}.",
                     format_plural(std::ssize(names), "input"), join(names), arguments.size(),
                     input_hint(names, model.runtime->layers()));
  }
  model.runtime->check_names(arguments);
  // Those without a name come first, and the others in the model's own order.
  const auto place = [&](const Keyword& argument) {
    const auto found = std::ranges::find(names, model.runtime->input_name(argument.name));
    return argument.name.empty() ? -1 : found - names.begin();
  };
  detail::sort_by(arguments, {}, place);
  return arguments;
}

inline Arguments filled_inputs(const LoadedModel& model, const std::vector<Dim>& dims,
                               const std::vector<InputSpec>& specs, bool outline) {
  if (!model.runtime) fail_on_empty("LoadedModel");
  if (dims.empty() && specs.empty() && !outline) return described_inputs(model, {});
  const InputFiller filler(model, dims, specs);
  if (filler.knows_the_inputs()) return filler.arguments(outline);
  Arguments arguments = described_inputs(model, specs);
  if (dims.empty()) return arguments;
  throw InputError(
      "the model's file does not state these inputs, so '{}' cannot be set. Give the "
      "shapes with --input alone.",
      dims.front().name);
}

}  // namespace detail::runtime

inline Arguments LoadedModel::inputs(const std::vector<InputSpec>& specs) const {
  return detail::runtime::filled_inputs(*this, {}, specs, false);
}

inline Arguments LoadedModel::inputs_at(const std::vector<Dim>& dims,
                                        const std::vector<InputSpec>& specs) const {
  const bool cannot_run = runtime && !runtime->why_it_cannot_run().empty();
  return detail::runtime::filled_inputs(*this, dims, specs, cannot_run);
}

inline Arguments LoadedModel::outline_at(const std::vector<Dim>& dims,
                                         const std::vector<InputSpec>& specs) const {
  return detail::runtime::filled_inputs(*this, dims, specs, true);
}

inline InputList LoadedModel::list_inputs(const std::vector<Dim>& dims,
                                          const std::vector<InputSpec>& specs) const {
  if (!runtime) detail::fail_on_empty("LoadedModel");
  const detail::runtime::InputFiller filler(*this, dims, specs);
  InputList list = filler.knows_the_inputs() ? filler.list() : InputList{};
  list.model = name;
  for (std::size_t at = list.inputs.size(); at < input_names.size(); ++at)
    list.inputs.push_back({input_names[at]});
  return list;
}

}  // namespace layerprof
