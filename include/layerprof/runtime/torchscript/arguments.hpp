#pragma once

#include <ATen/core/function.h>

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/api/binding/script_arguments.hpp>
#include <layerprof/observe/tensors.hpp>
#include <layerprof/runtime/torchscript/members.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::torchscript {

/// Packs consecutive tensors into a parameter that is a tuple or a list, since an InputSpec
/// describes only one tensor. A list takes all but those that later parameters need.
inline void pack_tensors(ScriptArguments& arguments, const std::vector<c10::Argument>& parameters) {
  torch::jit::Stack& positional = arguments.positional;
  for (std::size_t i = 1; i < std::min(parameters.size(), positional.size()); ++i) {
    const c10::TypePtr type = without_optional(parameters[i].type());
    const auto tuple = type->cast<c10::TupleType>();
    if (!positional[i].isTensor() || (!tuple && *type != *c10::ListType::ofTensors())) continue;
    const auto first = positional.begin() + static_cast<std::ptrdiff_t>(i);
    const auto needed_later =
        std::count_if(parameters.begin() + static_cast<std::ptrdiff_t>(i) + 1, parameters.end(),
                      [&](const c10::Argument& later) {
                        return !later.default_value() && !arguments.keywords.contains(later.name());
                      });
    const auto count =
        tuple ? std::ssize(tuple->elements()) : positional.end() - first - needed_later;
    if (count < 1 || count > positional.end() - first) continue;
    const std::vector<c10::IValue> items(first, first + count);
    *first =
        tuple ? c10::IValue(c10::ivalue::Tuple::create(items)) : c10::IValue(tensors_in(items));
    positional.erase(first + 1, first + count);
  }
}

/// Joins keywords such as "data.pos" and "data.ids" into one keyword, "data".
inline void pack_members(ScriptArguments& arguments, const c10::FunctionSchema& schema) {
  for (const auto& [name, members] : by_key(arguments.members, true)) {
    if (arguments.keywords.contains(name))
      throw InputError("the input '{}' is given both whole and by its members.", name);
    const auto place = schema.argumentIndexWithName(name);
    arguments.keywords[name] =
        place ? from_members(name, schema.arguments()[*place].type(), members) : c10::IValue();
  }
}

inline void fit_value(c10::IValue& value, const c10::Argument& parameter) {
  unwrap_number(value, parameter.type());
  if (value.isTensor() && *without_optional(parameter.type()) == *c10::ListType::ofTensors())
    value = tensors_in(value);
  if (value.isTensor() && without_optional(parameter.type())->cast<c10::DictType>()) {
    throw InputError(
        "the input '{0}' is a dict. Give each of its tensors, as in --input {0}.KEY=1x8.",
        parameter.name());
  }
}

/// Puts the arguments, by position and by keyword, in the order of the method's schema.
inline void fit_arguments(ScriptArguments& arguments, const c10::FunctionSchema& schema) {
  auto& [positional, keywords, members] = arguments;
  const std::vector<c10::Argument>& parameters = schema.arguments();
  pack_members(arguments, schema);
  pack_tensors(arguments, parameters);
  std::vector<std::string> names;
  for (std::size_t i = 1; i < parameters.size(); ++i) {
    names.push_back(parameters[i].name());
    const auto named = keywords.find(names.back());
    if (i < positional.size()) fit_value(positional[i], parameters[i]);
    if (named != keywords.end()) fit_value(named->second, parameters[i]);
  }
  for (const auto& keyword : keywords) {
    if (!schema.argumentIndexWithName(keyword.first))
      throw UsageError(unknown_word("input", keyword.first, names));
  }
  if (positional.size() > parameters.size()) {
    throw UsageError("{} takes at most {} ({}), not {}.", schema.name(),
                     format_plural(std::ssize(names), "input"), join(names), positional.size() - 1);
  }
  schema.checkAndNormalizeInputs(positional, keywords);
}

}  // namespace layerprof::detail::torchscript
