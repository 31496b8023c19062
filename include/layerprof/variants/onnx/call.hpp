#pragma once

// What a lowering is given: one call of an operator, and the graph to add its nodes to.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/cost/cost.hpp>
#include <layerprof/variants/onnx/builder.hpp>
#include <layerprof/variants/program_data.hpp>

namespace layerprof::detail::onnx_export {

/// A tensor as runs of the program showed it.
struct Observed {
  c10::ScalarType dtype = at::kFloat;
  std::vector<Size> shape{};
  Index parent = none;  ///< The slot whose memory it lies in.

  [[nodiscard]] std::int64_t rank() const { return std::ssize(shape); }

  /// A negative `dim` counts from the end.
  [[nodiscard]] std::int64_t axis(std::int64_t dim) const { return dim < 0 ? dim + rank() : dim; }
  [[nodiscard]] Size size(std::int64_t dim) const { return shape.at(axis(dim)); }

  [[nodiscard]] std::int64_t fixed_size(std::int64_t dim) const {
    if (size(dim).per_batch != 0) throw Unsupported{"along the dynamic batch"};
    return size(dim).value;
  }
};

/// The state of the export, as lowerings may ask it.
class Values {
 public:
  virtual ~Values() = default;
  virtual Name name_of(Index slot) = 0;
  [[nodiscard]] virtual const Observed& observed(Index slot) const = 0;
  /// Undefined if it depends on the inputs.
  [[nodiscard]] virtual at::Tensor known(Index slot) const = 0;
};

struct Call {
  Builder& b;
  Values& values;
  const graph::Node& source;
  std::string name;  ///< "add" for aten::add and aten::add_.

  [[nodiscard]] const graph::Operand* find(ArgumentKey key) const {
    if (!key.name.empty()) return variants::find_argument(source, key.name);
    return key.position < source.arguments.size() ? &source.arguments[key.position] : nullptr;
  }

  [[nodiscard]] bool has(ArgumentKey key) const { return variants::is_given(find(key)); }

  [[nodiscard]] const graph::Operand& operand(ArgumentKey key) const {
    if (!has(key)) throw Unsupported{"in this form"};
    return *find(key);
  }

  [[nodiscard]] bool is_tensor(ArgumentKey key) const {
    return has(key) && operand(key).slot != none;
  }

  [[nodiscard]] const Observed& in(ArgumentKey key = 0) const {
    if (!is_tensor(key)) throw Unsupported{"on plain numbers"};
    return values.observed(operand(key).slot);
  }

  [[nodiscard]] const Observed& out(std::size_t place = 0) const {
    return values.observed(variants::slots_in(source.results).at(place));
  }

  /// An argument as a tensor of this dtype, be it one or a number.
  [[nodiscard]] Name as(const graph::Operand& given, c10::ScalarType dtype) const {
    if (given.slot != none)
      return b.cast(values.name_of(given.slot), values.observed(given.slot).dtype, dtype);
    if (given.per_batch == 0) return b.scalar(given.constant.toScalar(), dtype);
    return b.cast(b.reshape(b.sizes({{given.constant.toInt(), given.per_batch}}), {}), at::kLong,
                  dtype);
  }

  [[nodiscard]] Name as(ArgumentKey key, c10::ScalarType dtype) const {
    return as(operand(key), dtype);
  }
  [[nodiscard]] Name x(ArgumentKey key = 0) const { return as(key, in(key).dtype); }
  [[nodiscard]] Name like_out(ArgumentKey key) const { return as(key, out().dtype); }
  [[nodiscard]] Name number(double value) const { return b.scalar(value, out().dtype); }

  /// A vector with a value for each channel, in the shape that broadcasts against the input.
  [[nodiscard]] Name per_channel(ArgumentKey key) const {
    Shape along(in().rank() > 1 ? in().rank() - 1 : 1, 1);
    along[0] = -1;
    return op("Reshape", {x(key), b.integers(along)});
  }

  /// Throws Unsupported unless it is the same in every pass.
  [[nodiscard]] at::Tensor weight(const graph::Operand& given) const {
    const at::Tensor tensor = values.known(given.slot);
    if (!tensor.defined()) throw Unsupported{"with weights that depend on the inputs"};
    return tensor;
  }

  [[nodiscard]] Size size(ArgumentKey key, std::int64_t otherwise = 0) const {
    return has(key) ? Size{operand(key).constant.toInt(), operand(key).per_batch} : Size{otherwise};
  }

  [[nodiscard]] std::int64_t integer(ArgumentKey key, std::int64_t otherwise = 0) const {
    return size(key, otherwise).value;
  }
  [[nodiscard]] double real(ArgumentKey key, double otherwise = 0) const {
    return has(key) ? operand(key).constant.toScalar().toDouble() : otherwise;
  }
  [[nodiscard]] bool flag(ArgumentKey key) const {
    return has(key) && operand(key).constant.toBool();
  }
  [[nodiscard]] std::string text(ArgumentKey key) const {
    return has(key) ? operand(key).constant.toStringRef() : "";
  }

  /// With `count`, a single integer is repeated so often.
  [[nodiscard]] Shape integers(ArgumentKey key, std::int64_t count = 1) const {
    const Shape list = has(key) ? variants::integers_in(operand(key)) : Shape{};
    return list.size() == 1 ? Shape(count, list[0]) : list;
  }

  Name op(const std::string& type, const Names& inputs, const Settings& settings = {}) const {
    return b.node(type, inputs, settings);
  }
};

struct Rule {
  std::string_view names;  ///< With spaces between them.
  std::function<Names(const Call&)> lower;

  /// `function` may return one Name, or several.
  template <class Lower>
  Rule(std::string_view called, Lower function)
      : names(called), lower([function](const Call& call) { return Names{function(call)}; }) {}
};

inline Shape axes_from(std::int64_t first, std::int64_t end) {
  Shape axes;
  for (std::int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace layerprof::detail::onnx_export
