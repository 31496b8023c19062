#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/sweep_advice.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/measure/sweep_loop.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::workflows {

class Sweeper {
 public:
  Sweeper(Workload workload, const SweepOptions& options)
      : workload_(std::move(workload)),
        options_(options),
        plan_(measure::plan_of(options)),
        shapes_(runtime::shapes_of(runtime::inputs_of(workload_))),
        batch_dims_(runtime::batch_dims_of(shapes_, options.batch_dims)) {
    analysis::validate(options.limits);
  }

  /// The list that `kind` does not vary is empty.
  Sweep batches_and_threads(SweepKind kind, const std::vector<std::int64_t>& batch_sizes,
                            const std::vector<int>& threads) {
    std::vector<std::vector<Shape>> points{shapes_};
    if (kind != SweepKind::threads) {
      require_values(batch_sizes, "batch size");
      points = mapped(batch_sizes, [&](std::int64_t size) {
        return runtime::with_batch(shapes_, batch_dims_, size);
      });
    }
    if (kind == SweepKind::batch) return run(kind, points, {own_threads()});
    require_values(threads, "thread count");
    return run(kind, points, threads);
  }

  Sweep shapes(std::vector<std::vector<Shape>> points) {
    if (points.empty()) throw UsageError("the sweep has no shapes.");
    for (std::vector<Shape>& point : points) {
      if (point.size() == 1 && !shapes_.empty()) {
        const Shape shape = point.front();
        point = shapes_;
        std::replace(point.begin(), point.end(), shapes_.front(), shape);
      } else if (point.size() != shapes_.size()) {
        throw UsageError("a point has {}, and the model has {}.",
                         format_plural(std::ssize(point), "shape"),
                         format_plural(std::ssize(shapes_), "input tensor"));
      }
    }
    return run(SweepKind::shape, points, {own_threads()});
  }

 private:
  template <class Number>
  static void require_values(const std::vector<Number>& values, const char* what) {
    if (values.empty()) throw UsageError("the sweep has no {}s.", what);
    for (const Number value : values) {
      if (value < 1) throw UsageError("a {} must be at least 1, not {}.", what, value);
    }
  }

  [[nodiscard]] int own_threads() const { return options_.threads.value_or(at::get_num_threads()); }

  Sweep run(SweepKind kind, const std::vector<std::vector<Shape>>& points,
            const std::vector<int>& threads) {
    runtime::ModelRunner runner(workload_, runtime::settings_of(options_));
    Sweep sweep{.kind = kind, .model = runner.model_name(), .context = runner.context()};
    for (const int count : threads) {
      for (const std::vector<Shape>& shapes : points) {
        SweepPoint& point = sweep.points.emplace_back();
        point.threads = count;
        point.input_shapes = shapes;
        point.batch_size = runtime::batch_size_of(shapes, batch_dims_).value_or(1);
      }
    }
    measure::measure_points(
        sweep, [&](SweepPoint& point) { return prepare(runner, point, sweep.caveats); },
        runner.adapted(plan_));
    const int own = sweep.context.threads;
    sweep.context = runner.context();
    sweep.context.threads = own;
    for (SweepPoint& point : sweep.points)
      std::ranges::copy(runner.warnings(), std::back_inserter(point.warnings));
    sweep.advice = advise(sweep, options_.limits);
    return sweep;
  }

  measure::Subject prepare(runtime::ModelRunner& runner, SweepPoint& point,
                           std::vector<Caveat>& caveats) {
    if (runner.device().is_cpu()) refuse_if_too_large(point);
    const auto workload = std::make_shared<const Workload>(
        point.input_shapes == shapes_ ? workload_
                                      : runtime::with_shapes(workload_, point.input_shapes));
    const auto select = [&runner, workload, threads = point.threads] {
      runner.use(workload);
      runtime::set_threads(threads);
    };
    select();
    if (runtime::shows_layers(runner.runtime())) {
      const trace::Trace trace = runner.record({.allocator = true});
      const Profile profile = analysis::build_profile(trace, {Metric::memory}, {});
      const Fit fit = fit_in(profile, 0);
      merge_caveats(caveats, fit.caveats);
      merge_caveats(caveats, analysis::latency_caveats(trace));
      point.peak_activation_bytes = profile.totals.peak_activation_bytes;
      point.peak_memory_bytes = fit.needed_bytes;
      if (analysis::input_elements(point) > largest_elements_) {
        largest_elements_ = analysis::input_elements(point);
        largest_bytes_ = static_cast<double>(fit.input_bytes + fit.peak_bytes);
      }
    }
    return [&runner, &point, select] {
      select();
      const double ms = runner.time_bare();
      point.threads = at::get_num_threads();
      return ms;
    };
  }

  /// Linux grants more memory than it has, and kills the process when that is touched. So a point
  /// is judged beforehand, from the largest one that has run.
  void refuse_if_too_large(const SweepPoint& point) const {
    const std::optional<std::int64_t> available = available_memory();
    if (!available || analysis::input_elements(point) <= largest_elements_) return;
    // Part of a small point's memory is a fixed workspace, which does not grow with the input. Up
    // to 64 MiB is left out of the scaling, so that a point that would fit is not refused.
    constexpr double workspace_bytes = 64 << 20U;
    const double scaled_bytes = std::max(largest_bytes_ - workspace_bytes, largest_bytes_ / 4);
    const double per_element = largest_elements_ > 0 ? scaled_bytes / largest_elements_ : 0;
    const double estimate = std::min(per_element * analysis::input_elements(point), 9e18);
    if (estimate <= static_cast<double>(*available)) return;
    throw Error("not run: it would need an estimated {} of memory, and {} is available.",
                format_bytes(static_cast<std::int64_t>(estimate)), format_bytes(*available));
  }

  Workload workload_;
  SweepOptions options_;
  measure::SamplingPlan plan_;
  std::vector<Shape> shapes_;
  runtime::BatchDims batch_dims_;
  double largest_elements_ = 0;
  double largest_bytes_ = 0;
};

inline Sweep sweep_sizes(Workload workload, const SweepOptions& options, SweepKind kind,
                         const std::vector<std::int64_t>& batch_sizes,
                         const std::vector<int>& threads) {
  return Sweeper(std::move(workload), options).batches_and_threads(kind, batch_sizes, threads);
}

inline Sweep sweep_shapes(Workload workload, const SweepOptions& options,
                          const std::vector<std::vector<Shape>>& points) {
  return Sweeper(std::move(workload), options).shapes(points);
}

}  // namespace layerprof::detail::workflows
