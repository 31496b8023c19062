#pragma once

// A graph with dynamic dimensions computes its sizes with Python's own operators.

#include <ATen/core/ivalue.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::graph {

/// Sizes are far below 2^53, so doubles hold them exactly.
struct SizeFunction {
  enum class Result : std::uint8_t { like_operands, integer, real, boolean };
  double (*apply)(double, double);
  Result result = Result::like_operands;
};

inline const auto& size_functions() {
  using enum SizeFunction::Result;
  static const std::unordered_map<std::string, SizeFunction> functions{
      {"add", {[](double a, double b) { return a + b; }}},
      {"sub", {[](double a, double b) { return a - b; }}},
      {"mul", {[](double a, double b) { return a * b; }}},
      {"floordiv", {[](double a, double b) { return std::floor(a / b); }}},
      {"mod", {[](double a, double b) { return a - b * std::floor(a / b); }}},
      {"pow", {[](double a, double b) { return std::pow(a, b); }}},
      {"lshift", {[](double a, double b) { return a * std::exp2(b); }}},
      {"rshift", {[](double a, double b) { return std::floor(a / std::exp2(b)); }}},
      {"neg", {[](double a, double) { return -a; }}},
      {"pos", {[](double a, double) { return a; }}},
      {"abs", {[](double a, double) { return std::abs(a); }}},
      {"sym_max", {[](double a, double b) { return std::fmax(a, b); }}},
      {"sym_min", {[](double a, double b) { return std::fmin(a, b); }}},
      {"truediv", {[](double a, double b) { return a / b; }, real}},
      {"sym_float", {[](double a, double) { return a; }, real}},
      {"_sym_sqrt", {[](double a, double) { return std::sqrt(a); }, real}},
      {"sym_sqrt", {[](double a, double) { return std::sqrt(a); }, real}},
      {"sym_int", {[](double a, double) { return std::trunc(a); }, integer}},
      {"trunc", {[](double a, double) { return std::trunc(a); }, integer}},
      {"floor", {[](double a, double) { return std::floor(a); }, integer}},
      {"ceil", {[](double a, double) { return std::ceil(a); }, integer}},
      {"eq", {[](double a, double b) -> double { return a == b; }, boolean}},
      {"ne", {[](double a, double b) -> double { return a != b; }, boolean}},
      {"lt", {[](double a, double b) -> double { return a < b; }, boolean}},
      {"le", {[](double a, double b) -> double { return a <= b; }, boolean}},
      {"gt", {[](double a, double b) -> double { return a > b; }, boolean}},
      {"ge", {[](double a, double b) -> double { return a >= b; }, boolean}},
      {"sym_not", {[](double a, double) -> double { return a == 0; }, boolean}},
  };
  return functions;
}

/// On two booleans these give a boolean, and on integers they go bit by bit.
inline c10::IValue apply_bitwise(const std::string& name, const c10::Scalar& left,
                                 const c10::Scalar& right) {
  const auto a = static_cast<std::uint64_t>(left.toLong());
  const auto b = static_cast<std::uint64_t>(right.toLong());
  std::uint64_t bits = a ^ b;
  if (name == "and_") bits = a & b;
  if (name == "or_") bits = a | b;
  if (left.isBoolean() && right.isBoolean()) return bits != 0;
  return static_cast<std::int64_t>(bits);
}

inline bool is_size_function(const std::string& name) {
  return is_one_of(name, "sym_ite and_ or_ xor") || size_functions().contains(name);
}

inline c10::IValue apply_size_function(const std::string& name,
                                       const std::vector<c10::IValue>& operands) {
  if (name == "sym_ite") return operands.at(operands.at(0).toBool() ? 1 : 2);
  if (is_one_of(name, "and_ or_ xor"))
    return apply_bitwise(name, operands.at(0).toScalar(), operands.at(1).toScalar());
  using enum SizeFunction::Result;
  const SizeFunction& function = size_functions().at(name);
  const c10::Scalar a = operands.at(0).toScalar();
  const c10::Scalar b = operands.size() > 1 ? operands[1].toScalar() : 0;
  const double value = function.apply(a.toDouble(), b.toDouble());
  if (function.result == boolean) return value != 0;
  const bool any_real = a.isFloatingPoint() || b.isFloatingPoint() || value != std::trunc(value);
  if (function.result == real || (function.result == like_operands && any_real)) return value;
  if (!(std::abs(value) < 9e18)) throw InputError("'{}' of its sizes is out of range.", name);
  return static_cast<std::int64_t>(value);
}

}  // namespace layerprof::detail::graph
