#pragma once

#include <ATen/core/function.h>
#include <ATen/record_function.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/api/binding/script_arguments.hpp>
#include <layerprof/capture/tensors.hpp>
#include <layerprof/core/error.hpp>
#include <layerprof/core/units.hpp>

namespace layerprof::detail {

inline c10::TypePtr without_optional(const c10::TypePtr& type) {
  const auto optional = type->cast<c10::OptionalType>();
  return optional ? optional->getElementType() : type;
}

inline void unwrap_number(c10::IValue& value, const c10::TypePtr& declared) {
  if (!value.isTensor() || !value.toTensor().defined() || value.toTensor().dim() != 0) return;
  const c10::TypePtr type = without_optional(declared);
  const at::DisableRecordFunctionGuard unobserved;
  if (type->kind() == c10::TypeKind::IntType) value = value.toTensor().item().toLong();
  if (type->kind() == c10::TypeKind::FloatType) value = value.toTensor().item().toDouble();
  if (type->kind() == c10::TypeKind::BoolType) value = value.toTensor().item().toBool();
}

/// Tensors in a row fill a parameter that is a tuple or a list, which an InputSpec cannot
/// describe. A list leaves one for each later parameter that needs it.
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

/// Puts all in the schema's order. A tensor without dimensions may stand for a number, as an
/// InputSpec has no other way to describe one.
inline void fit_arguments(ScriptArguments& arguments, const c10::FunctionSchema& schema) {
  auto& [positional, keywords] = arguments;
  const std::vector<c10::Argument>& parameters = schema.arguments();
  pack_tensors(arguments, parameters);
  std::vector<std::string> names;
  for (std::size_t i = 1; i < parameters.size(); ++i) {
    names.push_back(parameters[i].name());
    const auto named = keywords.find(names.back());
    if (i < positional.size()) unwrap_number(positional[i], parameters[i].type());
    if (named != keywords.end()) unwrap_number(named->second, parameters[i].type());
  }
  for (const auto& keyword : keywords) {
    if (!schema.argumentIndexWithName(keyword.first)) {
      throw UsageError(unknown_word("input", keyword.first, names));
    }
  }
  if (positional.size() > parameters.size()) {
    throw UsageError(fmt::format("{} takes at most {} ({}), not {}.", schema.name(),
                                 format_plural(std::ssize(names), "input"), join(names),
                                 positional.size() - 1));
  }
  schema.checkAndNormalizeInputs(positional, keywords);
}

}  // namespace layerprof::detail
