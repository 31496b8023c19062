#pragma once

// Variants of a model. Each is a new model, and leaves the one that it was made from as it was.
//
//     const layerprof::Program program = layerprof::record_program(model, image);
//     const layerprof::Program small = layerprof::dynamic_int8(program, {.skip = {"head"}});

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/inputs.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/result/comparison.hpp>

namespace layerprof {

namespace detail::variants {
struct ProgramData;
}  // namespace detail::variants

/// One recorded pass of a model, with weights of its own. It is a model like any other, takes the
/// tensors that the original took, and returns its tensors: one, or a flat tuple.
///
/// record_program() makes one. dynamic_int8() and the other rewrites each return a new one, and
/// throw Error if the program has nothing for them to change.
class Program : public LoadedModel {
 public:
  /// For layerprof's own use.
  explicit Program(detail::variants::ProgramData data);

  /// Where it may differ from the original, such as in control flow that depends on values.
  [[nodiscard]] LAYERPROF_API const std::vector<std::string>& notes() const;

  /// Whether the batch size may vary. If not, it takes only the shapes that it was recorded on.
  [[nodiscard]] LAYERPROF_API bool takes_any_batch() const;

  /// The size of its weights in LibTorch's archive format.
  [[nodiscard]] LAYERPROF_API std::int64_t size_bytes() const;
  /// The size of that archive when deflated, which shows what pruning gains.
  [[nodiscard]] LAYERPROF_API std::int64_t compressed_bytes() const;

  /// For layerprof's own use.
  friend const detail::variants::ProgramData& data_of(const Program& program) {
    return *program.data_;
  }

 private:
  std::shared_ptr<const detail::variants::ProgramData> data_;
};

/// Tells record_program() where the batch is, so that its size may vary.
struct RecordOptions {
  std::vector<std::optional<int>> batch_dims{0};  ///< As in SweepOptions.
};

namespace detail::variants {

LAYERPROF_API Program record_workload(const Workload& workload, const RecordOptions& options);

}  // namespace detail::variants

/// Records one pass in evaluation mode, and checks the copy against the model. It takes the models
/// and the inputs that LayerProfiler does, with several inputs in a tuple. Throws Error.
template <class Model, class Inputs>
Program record_program(Model&& model, Inputs&& inputs, const RecordOptions& options = {}) {
  return detail::variants::record_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

/// The layers that a rewrite changes, by patterns of their names, in which `*` stands for any text.
struct LayerChoice {
  std::vector<std::string> skip{};  ///< These stay as they are.
  std::vector<std::string> only{};  ///< If there are any, all other layers stay as they are.
};

/// Which weights prune() zeroes.
struct PruneOptions {
  double amount = 0.5;   ///< The share of the weights that becomes zero.
  bool global = true;    ///< Takes the smallest of all layers together; else that share of each.
  LayerChoice layers{};  ///< By default, all convolutions and linear layers.
};

/// Linear layers get int8 weights, and their inputs are quantized anew in each pass.
LAYERPROF_API Program dynamic_int8(const Program& program, const LayerChoice& layers = {});

/// As dynamic_int8, with inputs of 8 bits in place of 7. On x86 it needs AVX-512 with VNNI.
LAYERPROF_API Program full_range_int8(const Program& program, const LayerChoice& layers = {});

/// Folds batch norms, and runs 2-D convolutions and linear layers in int8, with the ranges that
/// their inputs have on these batches.
LAYERPROF_API Program static_int8(const Program& program, const std::vector<Batch>& calibration,
                                  const LayerChoice& layers = {});

/// @{ Converts to half precision as `model.bfloat16()` and `model.half()` do: the model's own casts
/// to float32 stay. The inputs and outputs keep their dtypes.
LAYERPROF_API Program to_bf16(const Program& program);
LAYERPROF_API Program to_fp16(const Program& program);
/// @}
/// Makes a program in bf16, fp16 or fp64 compute in float32.
LAYERPROF_API Program to_fp32(const Program& program);

/// Gives 2-D convolutions, and what follows them, the channels-last layout.
LAYERPROF_API Program channels_last(const Program& program);

/// Merges each batch norm into the weights of the convolution straight before it.
LAYERPROF_API Program fold_batch_norm(const Program& program);

/// Works out once what no input has any effect on, such as a weight norm or a causal mask.
LAYERPROF_API Program fold_constants(const Program& program);

/// Puts scaled_dot_product_attention in the place of a softmax between two products.
LAYERPROF_API Program fuse_attention(const Program& program);

/// Puts one operator in the place of a GELU, SiLU, Hardswish or Mish that is written out.
LAYERPROF_API Program fuse_activations(const Program& program);

/// Leaves out each `clone` and `contiguous` whose tensors nothing writes to.
LAYERPROF_API Program drop_copies(const Program& program);

/// @{ Lays float32 weights out once for the CPU's kernels, and for the example's shapes.
/// Activations become a part of the convolution before them. Apply these last.
LAYERPROF_API Program pack_convolutions(const Program& program);
LAYERPROF_API Program pack_linear_layers(const Program& program);
/// @}

/// Writes a file for torch::jit::load, after checking that it gives the program's outputs. Throws
/// Error.
LAYERPROF_API void save_torchscript(const Program& program, const std::filesystem::path& path);

/// Zeroes the weights of least magnitude in convolutions and linear layers.
LAYERPROF_API Program prune(const Program& program, const PruneOptions& options = {});

/// The share of zeros among the weights of convolutions and linear layers, from 0 to 1.
LAYERPROF_API double sparsity(const Program& program);

/// Applies "dynamic-int8", "static-int8" or a pruning such as "prune:0.8" to one layer at a time,
/// and ranks the layers by the mean difference that it makes on these batches. Pass the first few
/// as `skip` to leave them out. Static int8 calibrates on `calibration`, or else on the batches.
LAYERPROF_API std::vector<LayerSensitivity> sensitivity(const Program& program,
                                                        const std::string& step,
                                                        const std::vector<Batch>& batches,
                                                        const std::vector<Batch>& calibration = {});

}  // namespace layerprof
