#pragma once

// Searches for the largest batch that fits in some memory. It runs the sizes that this machine has
// the memory and the time for, and estimates beyond those.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/batch_fit.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/support/platform/memory.hpp>

namespace layerprof::detail::workflows {

class BatchSearch {
 public:
  BatchSearch(Workload workload, std::int64_t limit_bytes, const SweepOptions& options)
      : workload_(std::move(workload)),
        runner_(workload_, runtime::settings_of(options)),
        shapes_(runtime::shapes_of(runtime::inputs_of(workload_))),
        dims_(runtime::batch_dims_of(shapes_, options.batch_dims)),
        max_ms_(1000 * options.max_seconds),
        result_{.limit_bytes = limit_bytes} {}

  LargestBatch run() {
    const std::optional<std::int64_t> own = runtime::batch_size_of(shapes_, dims_);
    if (!own || *own < 1) runtime::fail_without_batch(shapes_);
    measure(*own);
    // LibTorch runs a single sample with other kernels than a batch, so that gives no slope.
    if (*own == 1 && fits_ == 1) measure(2);
    const std::int64_t last = points_.rbegin()->first;
    const auto doubled = 2 * static_cast<double>(points_[last].needed_bytes);
    const bool grows = fits_ == last && (last < 4 || can_afford(2 * last, doubled));
    if (!is_settled()) measure(grows ? 2 * last : (last + 1) / 2);
    while (!is_settled()) {
      const auto [smaller, larger] = nearest();
      const std::int64_t guess =
          analysis::predict_largest(*smaller, *larger, result_.limit_bytes, fits_, too_large_);
      const std::int64_t next = std::max({guess, fits_ + 1, smallest_});
      const auto need = [&, from = smaller, to = larger](std::int64_t size) {
        return analysis::predict_need(*from, *to, size);
      };
      const std::int64_t step = 4 * fits_;
      if (try_size(next, need(next)) || (step > 0 && step < guess && try_size(step, need(step))))
        continue;
      return conclude(guess, std::llround(need(std::max(guess, smallest_))));
    }
    result_.measured = true;
    return conclude(fits_, points_.lower_bound(fits_)->second.needed_bytes);
  }

 private:
  static constexpr std::int64_t most_samples = std::int64_t{1} << 40U;

  [[nodiscard]] bool is_settled() const { return too_large_ <= std::max(fits_ + 1, smallest_); }

  void measure(std::int64_t size) {
    runner_.use(std::make_shared<const Workload>(
        runtime::with_shapes(workload_, runtime::with_batch(shapes_, dims_, size))));
    const double start_ms = measure::steady_ms();
    trace::Trace trace;
    try {
      trace = runner_.record({.allocator = true});
    } catch (const ForwardError&) {
      // A batch norm cannot train on one sample.
      if (size > 1 || too_large_ == most_samples) throw;
      smallest_ = 2;
      return;
    }
    const Profile profile = analysis::build_profile(trace, {Metric::memory}, {});
    if (points_.empty() || size > points_.rbegin()->first)
      ms_per_sample_ = (measure::steady_ms() - start_ms) / static_cast<double>(size);
    merge_caveats(result_.caveats, fit_in(profile, 0).caveats);
    const analysis::BatchMemory& point = points_[size] = analysis::batch_memory_of(profile, size);
    if (point.needed_bytes <= result_.limit_bytes) fits_ = std::max(fits_, size);
    if (point.needed_bytes > result_.limit_bytes) too_large_ = size;
  }

  /// Returns whether it ran. A file may have a largest batch of its own.
  bool try_size(std::int64_t size, double needed_bytes) {
    if (!can_afford(size, needed_bytes)) return false;
    try {
      measure(size);
    } catch (const ForwardError&) {
      return false;
    }
    return true;
  }

  /// The two measured sizes around the answer, or else the two that are next to it.
  [[nodiscard]] std::pair<const analysis::BatchMemory*, const analysis::BatchMemory*> nearest()
      const {
    auto larger = points_.upper_bound(fits_);
    if (larger == points_.end()) --larger;
    if (larger == points_.begin()) ++larger;
    return {&std::prev(larger)->second, &larger->second};
  }

  [[nodiscard]] bool can_afford(std::int64_t size, double needed_bytes) const {
    constexpr std::size_t most_runs = 12;
    // Another device's free memory is not known, so no size beyond the limit is tried there.
    const double room = static_cast<double>(
        runner_.device().is_cpu() ? available_memory().value_or(0) / 2 : result_.limit_bytes);
    return points_.size() < most_runs && needed_bytes <= room &&
           ms_per_sample_ * static_cast<double>(size) <= max_ms_;
  }

  LargestBatch conclude(std::int64_t size, std::int64_t needed_bytes) {
    if (size + 1 == most_samples)
      throw UsageError("the model's memory does not grow with its batch.");
    result_.batch_size = size;
    result_.needed_bytes = needed_bytes;
    return std::move(result_);
  }

  Workload workload_;
  runtime::ModelRunner runner_;
  std::vector<Shape> shapes_;
  runtime::BatchDims dims_;
  double max_ms_;
  LargestBatch result_;
  std::map<std::int64_t, analysis::BatchMemory> points_;
  std::int64_t smallest_ = 1;  ///< That the model takes.
  std::int64_t fits_ = 0;
  std::int64_t too_large_ = most_samples;
  double ms_per_sample_ = 0;  ///< At the largest size so far.
};

inline LargestBatch find_largest_batch(Workload workload, std::int64_t limit_bytes,
                                       const SweepOptions& options) {
  if (limit_bytes < 1) throw UsageError("the limit must be at least 1 byte, not {}.", limit_bytes);
  runtime::require_dispatcher(*workload.runtime, "find the largest batch of");
  return BatchSearch(std::move(workload), limit_bytes, options).run();
}

}  // namespace layerprof::detail::workflows
