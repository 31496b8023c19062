#pragma once

// Builds the usual variants of a model, and says what each costs and buys.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/inputs.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/result/comparison.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

namespace detail::workflows {
struct VariantMaker;
}  // namespace detail::workflows

/// A row of a comparison: a name such as "static-int8" or "fold-bn+channels-last", or what
/// supplied_variant() or onnx_variant() returns.
class Variant {
 public:
  /// @{ A built-in variant, with + between its steps. Throws InputError for an unknown name.
  Variant(const std::string& recipe);
  Variant(const char* recipe);
  /// @}
  /// For layerprof's own use.
  Variant(std::string called, detail::workflows::VariantMaker maker);

  /// For layerprof's own use.
  friend const detail::workflows::VariantMaker& maker_of(const Variant& variant) {
    return *variant.maker_;
  }

  std::string name;  ///< What its row is called.

 private:
  std::shared_ptr<const detail::workflows::VariantMaker> maker_;
};

/// Runs a variant on a batch, and returns its output tensors.
using Runner = std::function<std::vector<at::Tensor>(const Batch&)>;

/// Which variants compare() builds, and how it judges them.
struct CompareOptions {
  /// The variants to build. The original comes first, under the name of its dtype, whether or not
  /// it is listed. For an ONNX file these defaults stand for "optimized", "dynamic-int8" and
  /// "static-int8".
  std::vector<Variant> variants{"fold-bn",      "channels-last", "bf16",
                                "dynamic-int8", "static-int8",   "prune"};
  /// The inputs to compare outputs on. Empty: the example, and up to 31 random ones like it.
  std::vector<Batch> batches{};
  std::vector<Batch> calibration{};  ///< Inputs that set static int8's ranges. Empty: the example.
  std::vector<std::string> skip{};   ///< Patterns of layers that int8 and pruning leave alone.
  /// Your own score of a variant, such as its accuracy on your data. Higher is better.
  std::function<double(const Runner&)> metric{};
  ErrorLimits limits{};       ///< What a variant must keep to in order to be recommended.
  std::string sensitivity{};  ///< A step to rank the layers for, as "static-int8". Empty: none.
  std::vector<std::optional<int>> batch_dims{0};  ///< As in SweepOptions.
  std::optional<int> threads{};                   ///< Unset, LibTorch's present count.
  std::optional<int> warmup{};  ///< Passes before each variant's timed ones. Unset: 2.
  std::optional<int> steps{};   ///< As in CompareSpeedOptions, for each variant.
  double max_seconds = 3;       ///< How long to time each variant, if `steps` is unset.
  ProgressCallback progress{};  ///< If it ends the work, the later variants are left out.
  bool energy = false;          ///< As in BenchmarkOptions, for each variant.
};

namespace detail::workflows {

LAYERPROF_API Variant variant_of(std::string name, Workload workload);

LAYERPROF_API Comparison run_comparison(const Workload& workload, const CompareOptions& options);

}  // namespace detail::workflows

/// A variant that is a model of your own, such as a distilled student. It must take the tensors
/// that the original does.
template <class Model, class Inputs>
Variant supplied_variant(std::string name, Model&& model, Inputs&& inputs) {
  return detail::workflows::variant_of(
      std::move(name),
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)));
}

/// Builds variants of a model, and measures their size, speed and error. It takes the models and
/// the inputs that LayerProfiler does, with several inputs in a tuple, and leaves the model as it
/// was. A variant that cannot be built or run is a row with the reason.
template <class Model, class Inputs>
Comparison compare(Model&& model, Inputs&& inputs, const CompareOptions& options = {}) {
  return detail::workflows::run_comparison(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

}  // namespace layerprof
