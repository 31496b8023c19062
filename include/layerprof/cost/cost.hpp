#pragma once

// What a cost formula is given, and what it returns.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/cost/checked.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof {

/// What a formula had to take for granted. It becomes a caveat of the profile.
struct Assumption {
  std::string text{};  ///< Continues "the count of myops::gemm assumes": "that no row is skipped".
  Certainty certainty = Certainty::uncertain;  ///< On which side of the count the truth may lie.
  bool of_macs = true;                         ///< False if only the elementwise FLOPs rest on it.
  bool only_bytes = false;                     ///< The traffic rests on it, and no arithmetic does.
};

/// The work of one call of an operator. Its FLOPs are 2 x `macs` + `elementwise`.
struct Cost {
  std::int64_t macs = 0;         ///< Multiply-accumulates of contractions.
  std::int64_t elementwise = 0;  ///< All other arithmetic, in FLOPs.
  /// The traffic, where it is not that of reading every input and writing every output.
  std::optional<std::int64_t> bytes{};
  std::optional<Assumption> assumption{};  ///< Set it if the count rests on a guess.
};

/// Picks an argument by its position or its name in the operator's schema.
struct ArgumentKey {
  /// By position, counting from 0.
  template <std::integral Position>
  ArgumentKey(Position at) : position(static_cast<std::size_t>(at)) {}
  /// @{ By name. The key does not copy the text.
  ArgumentKey(const char* called) : name(called) {}
  ArgumentKey(std::string_view called) : name(called) {}
  ArgumentKey(const std::string& called) : name(called) {}
  /// @}

  std::size_t position = detail::trace::none;  ///< Read only if `name` is empty.
  std::string_view name{};                     ///< Empty for a key by position.
};

/// One call of an operator, as a formula sees it. It refers to the trace, so do not keep it.
/// Asking for something that the call lacks throws a UsageError.
///
///     Cost{.macs = numel(op.output()) * op.size("weight", -1),
///          .elementwise = op.has("bias") ? numel(op.output()) : 0}
class OpCall {
 public:
  /// For layerprof's own use.
  OpCall(const detail::trace::Trace& trace, const detail::trace::Op& op)
      : trace_(&trace), op_(&op) {}

  [[nodiscard]] const std::string& name() const { return op_->name; }          ///< "aten::add_"
  [[nodiscard]] const std::string& overload() const { return op_->overload; }  ///< "Tensor"

  /// Whether the operator has this argument, and it is neither None nor empty.
  [[nodiscard]] bool has(ArgumentKey key) const {
    const detail::trace::Argument* found = find(key);
    return found != nullptr && !(found->tensors.empty() && found->integers.empty() &&
                                 found->reals.empty() && found->text.empty());
  }

  /// The length of a list of tensors; 1 for a tensor, and 0 for anything else.
  [[nodiscard]] std::size_t tensor_count(ArgumentKey key) const {
    return argument(key).tensors.size();
  }

  /// A tensor argument, or one item of a list of them.
  [[nodiscard]] const detail::trace::Tensor& tensor(ArgumentKey key, std::size_t item = 0) const {
    const auto& tensors = argument(key).tensors;
    if (item >= tensors.size())
      fail(key, item == 0 ? "is not a tensor" : "has no tensor " + std::to_string(item));
    return trace_->tensors[tensors[item]];
  }

  /// The shape of a tensor argument, or of one item of a list of them.
  [[nodiscard]] const Shape& shape(ArgumentKey key, std::size_t item = 0) const {
    return tensor(key, item).shape;
  }

  /// The shapes of a list of tensors.
  [[nodiscard]] std::vector<Shape> shapes(ArgumentKey key) const {
    return detail::trace::shapes_of(*trace_, argument(key).tensors);
  }

  /// The size of one dimension of a tensor argument. A negative `dim` counts from the end.
  [[nodiscard]] std::int64_t size(ArgumentKey key, std::int64_t dim) const {
    const Shape& sizes = shape(key);
    const auto rank = static_cast<std::int64_t>(sizes.size());
    if (dim < -rank || dim >= rank)
      fail(key, "has no dimension " + std::to_string(dim) + ", being " + format_shape(sizes));
    return sizes[static_cast<std::size_t>(dim < 0 ? dim + rank : dim)];
  }

  /// An argument that is a single integer, boolean or enumeration.
  [[nodiscard]] std::int64_t integer(ArgumentKey key) const {
    const auto& values = argument(key).integers;
    if (values.size() != 1) fail(key, "is not an integer");
    return values.front();
  }

  /// A list of integers, which is empty for None.
  [[nodiscard]] const std::vector<std::int64_t>& integers(ArgumentKey key) const {
    return argument(key).integers;
  }

  /// A boolean argument, or whether an integer one is not 0.
  [[nodiscard]] bool flag(ArgumentKey key) const { return integer(key) != 0; }

  /// A float, or a Scalar of either kind.
  [[nodiscard]] double real(ArgumentKey key) const {
    const detail::trace::Argument& found = argument(key);
    if (found.reals.size() == 1) return found.reals.front();
    if (found.integers.size() != 1) fail(key, "is not a number");
    return static_cast<double>(found.integers.front());
  }

  /// A string, which is empty for None.
  [[nodiscard]] const std::string& text(ArgumentKey key) const { return argument(key).text; }

  /// The number of tensors returned, with lists flattened.
  [[nodiscard]] std::size_t output_count() const { return op_->outputs.size(); }

  /// An output's record, with its `shape`, `dtype`, `element_bytes` and `bytes`.
  [[nodiscard]] const detail::trace::Tensor& output_tensor(std::size_t index = 0) const {
    if (index >= output_count()) fail("it has no output " + std::to_string(index));
    return trace_->tensors[op_->outputs[index]];
  }

  /// The shape of an output.
  [[nodiscard]] const Shape& output(std::size_t index = 0) const {
    return output_tensor(index).shape;
  }

  /// The bytes of the tensor arguments from position `first` on. One that is passed twice is read
  /// once, and an `out=` argument is not read.
  [[nodiscard]] std::int64_t input_bytes(std::size_t first = 0) const {
    std::vector<detail::trace::Index> seen;
    std::int64_t total = 0;
    for (std::size_t position = first; position < op_->arguments.size(); ++position) {
      if (is_destination(position)) continue;
      for (const detail::trace::Index each : op_->arguments[position].tensors) {
        if (std::find(seen.begin(), seen.end(), each) != seen.end()) continue;
        seen.push_back(each);
        total = detail::cost::checked_sum({total, trace_->tensors[each].bytes});
      }
    }
    return total;
  }

  /// The bytes of all outputs. With input_bytes(), they make the default traffic.
  [[nodiscard]] std::int64_t output_bytes() const {
    std::int64_t total = 0;
    for (const detail::trace::Index each : op_->outputs)
      total = detail::cost::checked_sum({total, trace_->tensors[each].bytes});
    return total;
  }

  /// Gives up on this call, with a UsageError that names the operator.
  [[noreturn]] void fail(const std::string& reason) const {
    throw UsageError("the cost formula of " + op_->name + " cannot count a call: " + reason);
  }

 private:
  [[nodiscard]] const detail::trace::Argument* find(ArgumentKey key) const {
    if (key.name.empty())
      return key.position < op_->arguments.size() ? &op_->arguments[key.position] : nullptr;
    const auto found = std::ranges::find(op_->arguments, key.name, &detail::trace::Argument::name);
    return found == op_->arguments.end() ? nullptr : &*found;
  }

  [[nodiscard]] const detail::trace::Argument& argument(ArgumentKey key) const {
    if (const detail::trace::Argument* found = find(key)) return *found;
    std::string names;
    for (const detail::trace::Argument& each : op_->arguments)
      names += (names.empty() ? "" : ", ") + each.name;
    fail(key, "does not exist; the arguments are (" + names + ")");
  }

  // An in-place operator updates its first argument, and a norm its running statistics. Any other
  // argument that is written only receives a result.
  [[nodiscard]] bool is_destination(std::size_t position) const {
    const detail::trace::Argument& each = op_->arguments[position];
    return each.written && position > 0 && !each.name.starts_with("running_");
  }

  [[noreturn]] void fail(ArgumentKey key, const std::string& problem) const {
    const detail::trace::Argument* found = find(key);
    const std::string_view called = found != nullptr ? found->name : key.name;
    const std::string which =
        called.empty() ? std::to_string(key.position) : "'" + std::string(called) + "'";
    fail("argument " + which + " " + problem);
  }

  const detail::trace::Trace* trace_;
  const detail::trace::Op* op_;
};

}  // namespace layerprof
