#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/api/training.hpp>
#include <layerprof/cost/table.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// What LayerProfiler::profile() measures, and how.
struct ProfileOptions {
  std::vector<Metric> metrics = all_metrics();  ///< Without speed, no pass is timed.
  /// Moves the model and its inputs there while profiling. Unset, they run where they are.
  std::optional<c10::Device> device{};
  std::optional<int> threads{};  ///< Unset, LibTorch's present count.
  std::optional<int> warmup{};   ///< Passes before the timed ones. Unset, until times settle.
  std::optional<int> steps{};    ///< Observed passes. Unset, until the ranking is settled.
  double max_seconds = 5;        ///< Without `steps`, caps the passes. Raise it for more precision.
  bool eval = true;              ///< False keeps each module's training flag as it is.
  bool operators = false;        ///< Gathers the operator table too.
  CostTable costs{};             ///< Formulas for your own operators.
  GroupOptions rows{};           ///< Merges rows: `{.mode = Mode::cba}`.
  BoundLimits bound_limits{};    ///< Decide each row's Layer::bound.
  ProgressCallback progress{};   ///< Can end the timing early.
  /// If the model cannot run, gives the figures that need no run, with a warning in place of an
  /// error. A profile of all metrics does so anyway.
  bool fall_back_to_counts = false;
  std::function<void()> before_pass{};  ///< Resets the model's state. It is not timed or counted.
  bool user_scopes = false;             ///< LibTorch's RECORD_USER_SCOPE ranges are regions too.
  /// Adds a loss and a backward pass. Each module keeps its training flag, whatever `eval` is.
  bool backward = false;
  Loss loss{};  ///< Unset, the sum of the outputs that have gradients. It implies `backward`.
  torch::optim::Optimizer* optimizer = nullptr;  ///< Adds its step. It implies `backward`.
};

namespace detail::workflows {

LAYERPROF_API Profile run_profile(const Workload& workload, const ProfileOptions& options);

}  // namespace detail::workflows

/// Profiles a model layer by layer. The model needs no change, and is left as it was.
///
///     layerprof::LayerProfiler profiler(model, torch::randn({1, 3, 224, 224}));
///     profiler.profile();
///     fmt::print("{}", profiler.summary(10));
///
/// No other thread may use the model while it is profiled.
template <class Model>
class LayerProfiler {
 public:
  /// `inputs` are the arguments of `forward`, any of which may be an InputSpec in place of a
  /// tensor; or a tuple of them; or a function that returns either.
  template <class Given, class... Inputs>
    requires(!std::is_same_v<std::remove_cvref_t<Given>, LayerProfiler>)
  explicit LayerProfiler(Given&& model, Inputs&&... inputs)
      : workload_(
            detail::make_workload(std::forward<Given>(model), std::forward<Inputs>(inputs)...)) {}

  /// Profiles the model, and keeps the result for the methods below, which throw UsageError until
  /// there is one. Throws UsageError for bad options, and ForwardError if the model fails.
  Profile profile(const ProfileOptions& options = {}) {
    latest_ = detail::workflows::run_profile(workload_, options);
    return *latest_;
  }

  /// The costliest rows of the latest profile: see layerprof::top().
  [[nodiscard]] std::vector<Layer> top(Metric metric, std::size_t count = 10,
                                       bool ascending = false) const {
    return layerprof::top(latest(), metric, count, ascending);
  }

  /// The latest profile, as format_summary() prints it.
  [[nodiscard]] std::string summary(std::size_t top = 10, const TextOptions& options = {}) const {
    return format_summary(latest(), top, options);
  }

  /// The latest profile, as format_table() prints it.
  [[nodiscard]] std::string table(const TextOptions& options = {}) const {
    return format_table(latest(), options);
  }

  /// The latest profile, as format_tree() prints it.
  [[nodiscard]] std::string tree(std::size_t max_depth = SIZE_MAX,
                                 const TextOptions& options = {}) const {
    return format_tree(latest(), max_depth, options);
  }

 private:
  [[nodiscard]] const Profile& latest() const {
    if (!latest_) throw UsageError("nothing has been profiled yet. Call profile() first.");
    return *latest_;
  }

  detail::Workload workload_;
  std::optional<Profile> latest_;
};

/// Deduces the type from the model: `layerprof::LayerProfiler profiler(model, x)`.
template <class Model, class... Inputs>
LayerProfiler(Model&&, Inputs&&...) -> LayerProfiler<std::remove_cvref_t<Model>>;

}  // namespace layerprof
