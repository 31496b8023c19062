#pragma once

// Writes small traces by hand, so that the formulas are tested without LibTorch.

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/cost/count.hpp>

namespace layerprof::cost_test {

namespace trace = detail::trace;
using detail::cost::count_ops;
using detail::cost::Counts;
using detail::cost::is_view;
using detail::cost::OpCount;

/// An argument whose tensors are not in a trace yet.
struct Given {
  trace::Argument argument{};
  std::vector<Shape> shapes{};
  std::int64_t element_bytes = 4;
};

inline Given tensor(std::string name, Shape shape, std::int64_t element_bytes = 4) {
  return {{.name = std::move(name)}, {std::move(shape)}, element_bytes};
}
inline Given tensors(std::string name, std::vector<Shape> shapes) {
  return {{.name = std::move(name)}, std::move(shapes)};
}
inline Given integers(std::string name, std::vector<std::int64_t> values) {
  return {{.name = std::move(name), .integers = std::move(values)}};
}
inline Given integer(std::string name, std::int64_t value) {
  return integers(std::move(name), {value});
}
inline Given real(std::string name, double value) {
  return {{.name = std::move(name), .reals = {value}}};
}
inline Given text(std::string name, std::string value) {
  return {{.name = std::move(name), .text = std::move(value)}};
}
inline Given none(std::string name) { return {{.name = std::move(name)}}; }
inline Given tensor_if(bool given, std::string name, Shape shape) {
  return given ? tensor(std::move(name), std::move(shape)) : none(std::move(name));
}
inline Given written(Given given) {
  given.argument.written = true;
  return given;
}

class TraceBuilder {
 public:
  /// Appends an operator, as the last child of `parent`. As in a captured trace, only the tensors
  /// of a top-level operator have storages.
  trace::Index add(std::string name, const std::vector<Given>& arguments,
                   const std::vector<Shape>& outputs, trace::Index parent = trace::none) {
    const trace::Index index = trace.ops.size();
    trace::Op op{.name = std::move(name), .parent = parent, .end = index + 1};
    for (const Given& given : arguments) {
      op.arguments.push_back(given.argument);
      for (const Shape& shape : given.shapes) {
        op.arguments.back().tensors.push_back(add_tensor(shape, given.element_bytes, parent));
      }
    }
    for (const Shape& shape : outputs) op.outputs.push_back(add_tensor(shape, 4, parent));
    trace.ops.push_back(std::move(op));
    for (; parent != trace::none; parent = trace.ops[parent].parent) {
      trace.ops[parent].end = index + 1;
    }
    return index;
  }

  /// Puts an operator's outputs on the storage of its first argument.
  trace::Index alias(trace::Index op) {
    const trace::Index storage = trace.tensors[trace.ops[op].arguments[0].tensors[0]].storage;
    for (const trace::Index output : trace.ops[op].outputs) trace.tensors[output].storage = storage;
    return op;
  }

  trace::Trace trace;

 private:
  trace::Index add_tensor(const Shape& shape, std::int64_t element_bytes, trace::Index parent) {
    trace::Tensor made{
        .shape = shape, .element_bytes = element_bytes, .bytes = numel(shape) * element_bytes};
    if (parent == trace::none) {
      made.storage = trace.storages.size();
      trace.storages.push_back({.bytes = made.bytes});
    }
    trace.tensors.push_back(std::move(made));
    return trace.tensors.size() - 1;
  }
};

/// The count of a single call. It throws if the call is uncounted, so that no test of a zero
/// passes for lack of a formula.
inline OpCount count_call(const std::string& name, const std::vector<Given>& arguments,
                          const std::vector<Shape>& outputs) {
  TraceBuilder builder;
  builder.add(name, arguments, outputs);
  const Counts counts = count_ops(builder.trace);
  if (!counts.uncounted.empty()) throw Error(name + " is uncounted");
  return counts.ops.front();
}

inline std::int64_t elementwise_of(const OpCount& count) { return count.flops - 2 * count.macs; }

/// The standard distributions differ between libraries, and a seed should mean the same everywhere.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_()) % (high - low + 1);
  }
  std::size_t below(std::size_t count) { return engine_() % count; }
  bool toss() { return below(2) == 1; }

 private:
  std::mt19937 engine_;
};

/// Calls `visit` with every index of a tensor of this shape.
template <typename Visit>
void for_each_index(const Shape& shape, Visit visit) {
  Shape index(shape.size(), 0);
  for (std::int64_t left = numel(shape); left > 0; --left) {
    visit(index);
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

inline Shape joined(Shape front, const Shape& back) {
  for (const std::int64_t size : back) front.push_back(size);
  return front;
}

}  // namespace layerprof::cost_test
