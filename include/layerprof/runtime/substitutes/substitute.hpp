// An operator that models use and LibTorch lacks, with a plain kernel of layerprof's own.
#pragma once

#include <ATen/ATen.h>
#include <ATen/core/function_schema.h>

#include <cstdint>
#include <string_view>

#include <layerprof/api/binding/tensors.hpp>

namespace layerprof::detail::substitutes {

/// The arguments of one call, by their names in the schema.
class Call {
 public:
  Call(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> values)
      : schema_(schema), values_(values) {}

  /// None for an argument that this overload lacks.
  [[nodiscard]] c10::IValue operator[](std::string_view name) const {
    const auto place = schema_.argumentIndexWithName(name);
    return place ? values_[*place] : c10::IValue();
  }
  [[nodiscard]] at::Tensor tensor(std::string_view name) const { return (*this)[name].toTensor(); }

  /// Some overloads pass a number as a tensor of one element.
  [[nodiscard]] double real(std::string_view name, double if_none = 0) const {
    const c10::IValue value = (*this)[name];
    if (value.isNone()) return if_none;
    return value.isTensor() ? value.toTensor().item<double>() : value.toScalar().toDouble();
  }
  [[nodiscard]] std::int64_t integer(std::string_view name) const { return (*this)[name].toInt(); }
  [[nodiscard]] bool flag(std::string_view name) const { return (*this)[name].toBool(); }
  [[nodiscard]] c10::ScalarType dtype(std::string_view name,
                                      c10::ScalarType if_none = at::kFloat) const {
    const c10::IValue value = (*this)[name];
    return value.isNone() ? if_none : value.toScalarType();
  }

 private:
  const c10::FunctionSchema& schema_;
  c10::ArrayRef<c10::IValue> values_;
};

struct Substitute {
  std::string_view name;       ///< With its overload, if it has one: "space::name.overload".
  std::string_view signature;  ///< As its makers declare it.
  Tensors (*kernel)(const Call&);
};

}  // namespace layerprof::detail::substitutes
