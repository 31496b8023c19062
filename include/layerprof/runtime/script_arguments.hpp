#pragma once

#include <ATen/core/function.h>
#include <ATen/record_function.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/capture/tensors.hpp>
#include <layerprof/core/error.hpp>
#include <layerprof/core/units.hpp>

namespace layerprof::detail {

/// The arguments of a call of a TorchScript method. The first is the module.
struct ScriptArguments {
  torch::jit::Stack positional{};
  torch::jit::Kwargs keywords{};

  void add(const c10::IValue& value) { positional.push_back(value); }
  void add(const Keyword& keyword) {
    keyword.name.empty() ? add(keyword.value) : void(keywords[keyword.name] = keyword.value);
  }
  void add(const std::vector<Keyword>& values) {
    for (const Keyword& keyword : values) add(keyword);
  }
  void add(const torch::jit::Stack& values) {
    positional.insert(positional.end(), values.begin(), values.end());
  }
  void add(const torch::jit::Kwargs& values) { keywords.insert(values.begin(), values.end()); }

  /// Puts all in the schema's order. A tensor without dimensions may stand for a number, as an
  /// InputSpec has no other way to describe one.
  void fit(const c10::FunctionSchema& schema) {
    const std::vector<c10::Argument>& parameters = schema.arguments();
    pack_tensors(parameters);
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

  /// Tensors in a row fill a parameter that is a tuple or a list, which an InputSpec cannot
  /// describe. A list leaves one for each later parameter that needs it.
  void pack_tensors(const std::vector<c10::Argument>& parameters) {
    for (std::size_t i = 1; i < std::min(parameters.size(), positional.size()); ++i) {
      const c10::TypePtr type = without_optional(parameters[i].type());
      const auto tuple = type->cast<c10::TupleType>();
      if (!positional[i].isTensor() || (!tuple && *type != *c10::ListType::ofTensors())) continue;
      const auto first = positional.begin() + static_cast<std::ptrdiff_t>(i);
      const auto needed_later =
          std::count_if(parameters.begin() + static_cast<std::ptrdiff_t>(i) + 1, parameters.end(),
                        [&](const c10::Argument& later) {
                          return !later.default_value() && !keywords.contains(later.name());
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

  static c10::TypePtr without_optional(const c10::TypePtr& type) {
    const auto optional = type->cast<c10::OptionalType>();
    return optional ? optional->getElementType() : type;
  }

  static void unwrap_number(c10::IValue& value, const c10::TypePtr& declared) {
    if (!value.isTensor() || !value.toTensor().defined() || value.toTensor().dim() != 0) return;
    const c10::TypePtr type = without_optional(declared);
    const at::DisableRecordFunctionGuard unobserved;
    if (type->kind() == c10::TypeKind::IntType) value = value.toTensor().item().toLong();
    if (type->kind() == c10::TypeKind::FloatType) value = value.toTensor().item().toDouble();
    if (type->kind() == c10::TypeKind::BoolType) value = value.toTensor().item().toBool();
  }
};

}  // namespace layerprof::detail
