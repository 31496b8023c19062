#pragma once

// The entry type of the built-in table, and the pieces that formulas of several families share.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <layerprof/cost/checked.hpp>
#include <layerprof/cost/cost.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

enum class OpKind {
  computes,
  free,        ///< Does no arithmetic, though it may move bytes.
  view,        ///< Never copies.
  maybe_view,  ///< Copies only when it has to, as `reshape` does.
};

struct Builtin {
  /// Separated by spaces, and in `aten` unless they say otherwise. Each covers its in-place form.
  std::string_view names;
  Cost (*formula)(const OpCall&);
  OpKind kind = OpKind::computes;
  bool knows_complex = false;  ///< Else its count is for real numbers, and is scaled.
};

/// The maximum, the subtraction, the exponential, the sum and the division.
inline constexpr std::int64_t softmax_flops = 5;
/// The mean, the centring, the square, its mean and the scaling.
inline constexpr std::int64_t standardize_flops = 5;

inline std::int64_t input_numel(const OpCall& op, ArgumentKey key = 0) {
  return checked_numel(op.shape(key));
}

inline std::int64_t output_numel(const OpCall& op) { return checked_numel(op.output()); }

inline bool name_contains(const OpCall& op, std::string_view part) {
  return contains(op.name(), part);
}

inline bool has_input(const OpCall& op, std::size_t place) {
  return op.has(place) && op.tensor_count(place) > 0;
}

inline std::int64_t numel_if_given(const OpCall& op, std::size_t place) {
  return has_input(op, place) ? input_numel(op, place) : 0;
}

/// The elements of the arguments from `first` to `last`, of those that are given.
inline std::int64_t numel_of_inputs(const OpCall& op, std::size_t first, std::size_t last) {
  std::int64_t sum = 0;
  for (std::size_t place = first; place <= last; ++place)
    sum = checked_sum({sum, numel_if_given(op, place)});
  return sum;
}

inline std::int64_t integer_or(const OpCall& op, const char* name, std::int64_t otherwise) {
  return op.has(name) ? op.integer(name) : otherwise;
}

inline bool is_set(const OpCall& op, const char* flag) { return integer_or(op, flag, 0) != 0; }

/// The arithmetic of both, without their bytes and assumptions.
inline Cost sum_of(const Cost& a, const Cost& b) {
  return {checked_sum({a.macs, b.macs}), checked_sum({a.elementwise, b.elementwise})};
}

/// The arithmetic of `count` steps, tokens or the like, given that of one.
inline Cost times(std::int64_t count, const Cost& each) {
  return {checked_product({count, each.macs}), checked_product({count, each.elementwise})};
}

/// The bytes of reading every input and writing every output.
inline std::int64_t default_traffic(const OpCall& op) {
  return checked_sum({op.input_bytes(), op.output_bytes()});
}

/// The elements that arithmetic on a tensor touches: of a sparse one, those that it stores.
inline std::int64_t elements_of(const trace::Tensor& tensor) {
  return tensor.stored ? *tensor.stored : checked_numel(tensor.shape);
}

/// Where neither size is 1, that of `first` counts.
inline Shape broadcast_shape(Shape first, const Shape& second) {
  if (first.size() < second.size()) first.insert(first.begin(), second.size() - first.size(), 1);
  const std::size_t offset = first.size() - second.size();
  for (std::size_t dim = 0; dim < second.size(); ++dim) {
    if (first[offset + dim] == 1) first[offset + dim] = second[dim];
  }
  return first;
}

/// The real multiply-accumulates in a complex one.
inline constexpr std::int64_t complex_macs = 4;

inline bool is_complex(const OpCall& op, std::size_t place) {
  return has_input(op, place) && contains(op.tensor(place).dtype, "complex");
}

/// An operator's operands are among its first three arguments.
inline bool is_complex(const OpCall& op) {
  return is_complex(op, 0) || is_complex(op, 1) || is_complex(op, 2);
}

/// Operators that are overloaded on plain numbers, such as `add.int`, return no tensor.
inline Cost flops_per_output(const OpCall& op, std::int64_t flops) {
  if (op.output_count() == 0) return {};
  return {.elementwise = checked_product({elements_of(op.output_tensor()), flops})};
}

inline Cost flops_per_input(const OpCall& op, std::int64_t flops) {
  if (op.tensor_count(0) == 0) return {};
  return {.elementwise = checked_product({elements_of(op.tensor(0)), flops})};
}

template <std::int64_t flops>
Cost per_output(const OpCall& op) {
  return flops_per_output(op, flops);
}

template <std::int64_t flops>
Cost per_input(const OpCall& op) {
  return flops_per_input(op, flops);
}

/// A complex product is four real products and two sums. With one real factor it is two products.
inline Cost multiplication(const OpCall& op) {
  if (!is_complex(op)) return flops_per_output(op, 1);
  const bool both = is_complex(op, 0) && (is_complex(op, 1) || name_contains(op, "square"));
  return flops_per_output(op, both ? 6 : 2);
}

inline Cost no_arithmetic(const OpCall& /*op*/) { return {}; }

inline std::int64_t one_if(bool condition) { return condition ? 1 : 0; }

/// The FLOPs per output element of what a backend fused into an operator. Some spell it in the
/// name (`conv2d_add_relu`), and others in string arguments.
inline std::int64_t fused_steps(const OpCall& op) {
  std::int64_t steps = one_if(name_contains(op, "_relu") || name_contains(op, "_tanh")) +
                       one_if(op.name().ends_with("_add") || name_contains(op, "_add_"));
  for (const char* step :
       {"attr", "binary_attr", "unary_attr", "post_op_name", "binary_post_op", "unary_post_op"}) {
    if (op.has(step) && op.text(step) != "none") steps += op.text(step) == "swish" ? 2 : 1;
  }
  return steps;
}

/// The elementwise work that follows a convolution or a linear map: bias and fused steps.
inline std::int64_t epilogue_flops(const OpCall& op, ArgumentKey weight) {
  const bool packed_bias = op.tensor_count(weight) > 1;
  const bool bias = packed_bias || op.has("bias") || op.has("B");
  return checked_product({output_numel(op), one_if(bias) + fused_steps(op)});
}

}  // namespace layerprof::detail::cost
