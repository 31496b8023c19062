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
  Shape shape{};                  ///< Empty for a scalar.
  Shape strides{};                ///< In elements; empty if it is contiguous.
  std::string dtype = "float32";  ///< As in "float32" or "int64".
  std::int64_t bytes = 0;         ///< Its distinct elements: an expanded dimension counts once.
  bool weight = false;            ///< A parameter or a buffer, or a view of one.
  bool kept = false;              ///< The model returned it, or still held it at the end.
  bool stashed = false;  ///< The pass made its memory, and autograd kept that for a backward pass.
};

/// An argument that is no tensor, such as `stride`. Booleans and enumerations are integers.
struct Attribute {
  std::string name{};                    ///< As in the operator's schema.
  std::vector<std::int64_t> integers{};  ///< A single value is a list of one.
  std::vector<double> reals{};           ///< Only the finite ones.
  std::string text{};                    ///< The value of a string argument.
};

/// One call of an operator by the model itself. Its figures add up to those of its row.
struct Operation {
  std::string name{};     ///< With its namespace: "aten::conv2d".
  std::size_t layer = 0;  ///< Its place in Profile::layers.
  std::size_t call = 0;   ///< Operations of one call of one layer share this number.
  std::size_t part = 0;   ///< The place of its row before rows were merged into blocks.
  /// @{ Places in Dataflow::tensors.
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> outputs{};
  /// @}
  std::vector<Attribute> attributes{};  ///< Its arguments that are no tensors.
  bool view = false;                    ///< It only presents existing memory in another way.
  bool fused = false;  ///< It is merged into the convolution or linear map before it.

  double speed_ms = 0;            ///< Its part of its row's time.
  std::int64_t output_bytes = 0;  ///< The outputs of its layer's call, if it ends that call.
  /// @{ As in Figures, for this operation alone.
  std::int64_t allocated_bytes = 0;
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;
  /// @}
  /// The rounds of a loop that it stands for. Its figures are those of them all.
  std::int64_t repeats = 1;
  std::size_t thread = 0;  ///< The calling thread is 0, and the model's own count from 1.
  double start_ms = 0;     ///< When it starts in a typical pass; 0 if there is one thread.
  bool backward = false;   ///< It ran in a backward pass.
  /// @{ The same as `speed_ms`, `macs`, `flops` or `bytes` if `backward` is set, and else 0.
  double backward_ms = 0;
  std::int64_t backward_macs = 0;
  std::int64_t backward_flops = 0;
  std::int64_t backward_bytes = 0;
  /// @}
  /// For a backward operation: the place of the forward one that it differentiates, if known.
  std::optional<std::size_t> origin{};
  std::int64_t stashed_bytes = 0;       ///< What it is the first to keep for a backward pass.
  std::int64_t made_stashed_bytes = 0;  ///< The part of `allocated_bytes` that any operation keeps.

  /// The attribute of this name, or null.
  [[nodiscard]] const Attribute* attribute(std::string_view called) const {
    for (const Attribute& each : attributes) {
      if (each.name == called) return &each;
    }
    return nullptr;
  }

  /// The last integer of an attribute, or `otherwise` if there is none.
  [[nodiscard]] std::int64_t integer(std::string_view called, std::int64_t otherwise = 0) const {
    const Attribute* found = attribute(called);
    return found == nullptr || found->integers.empty() ? otherwise : found->integers.back();
  }
};

/// What a Profile keeps of its pass, so that fusion, graphs and predictions need no model.
struct Dataflow {
  std::vector<FlowTensor> tensors{};    ///< Operations name them by their places here.
  std::vector<Operation> operations{};  ///< In the order that they ran.
  /// @{ The model's own, as places in `tensors`.
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> outputs{};
  /// @}
};

}  // namespace layerprof
