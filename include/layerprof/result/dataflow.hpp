#pragma once

// What a Profile keeps of its pass, so that fusion, graphs and predictions need no model.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/shape.hpp>

namespace layerprof {

/// One value of a tensor: an in-place operator reads one value and yields another.
struct FlowTensor {
  Shape shape{};
  Shape strides{};  ///< In elements; empty if it is contiguous.
  std::string dtype = "float32";
  std::int64_t bytes = 0;
  bool weight = false;   ///< A parameter or a buffer, or a view of one.
  bool kept = false;     ///< The model returned it, or still held it at the end.
  bool stashed = false;  ///< The pass made its memory, and autograd kept that for a backward pass.
};

/// An argument that is no tensor, such as `stride`. Booleans and enumerations are integers.
struct Attribute {
  std::string name{};
  std::vector<std::int64_t> integers{};
  std::vector<double> reals{};  ///< Only the finite ones.
  std::string text{};
};

/// One call of an operator by the model itself. Its figures add up to those of its row.
struct Operation {
  std::string name{};                 ///< "aten::conv2d"
  std::size_t layer = 0;              ///< Its place in Profile::layers.
  std::size_t call = 0;               ///< Operations of one call of one layer share this number.
  std::size_t part = 0;               ///< Its row before rows were merged into blocks.
  std::vector<std::size_t> inputs{};  ///< Places in Dataflow::tensors.
  std::vector<std::size_t> outputs{};
  std::vector<Attribute> attributes{};
  bool view = false;   ///< It only presents existing memory in another way.
  bool fused = false;  ///< It is merged into the convolution or linear map before it.

  double speed_ms = 0;
  std::int64_t output_bytes = 0;  ///< Of its layer's call, if it is the last operation of that.
  std::int64_t allocated_bytes = 0;
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;
  /// The rounds of a loop that it stands for. Its figures are those of them all.
  std::int64_t repeats = 1;
  std::size_t thread = 0;  ///< The calling thread is 0, and the model's own count from 1.
  double start_ms = 0;     ///< From the start of a typical pass. It is 0 if there is one thread.
  bool backward = false;   ///< It ran in a backward pass, and the next four repeat its figures.
  double backward_ms = 0;
  std::int64_t backward_macs = 0;
  std::int64_t backward_flops = 0;
  std::int64_t backward_bytes = 0;
  /// Of a backward one: the place of the forward operation that it differentiates, if that is
  /// known.
  std::optional<std::size_t> origin{};
  std::int64_t stashed_bytes = 0;       ///< What it is the first to keep for a backward pass.
  std::int64_t made_stashed_bytes = 0;  ///< The part of `allocated_bytes` that any operation keeps.

  /// Null if it has none of this name.
  [[nodiscard]] const Attribute* attribute(std::string_view called) const {
    for (const Attribute& each : attributes) {
      if (each.name == called) return &each;
    }
    return nullptr;
  }

  /// The last integer of an attribute.
  [[nodiscard]] std::int64_t integer(std::string_view called, std::int64_t otherwise = 0) const {
    const Attribute* found = attribute(called);
    return found == nullptr || found->integers.empty() ? otherwise : found->integers.back();
  }
};

struct Dataflow {
  std::vector<FlowTensor> tensors{};
  std::vector<Operation> operations{};  ///< In the order that they ran.
  std::vector<std::size_t> inputs{};    ///< Of the model.
  std::vector<std::size_t> outputs{};
};

}  // namespace layerprof
