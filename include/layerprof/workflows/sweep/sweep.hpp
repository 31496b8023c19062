#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/sweep_advice.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/measure/sweep_loop.hpp>
#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/units.hpp>
#include <layerprof/workflows/sweep/estimates.hpp>

namespace layerprof {
namespace detail::workflows {

class Sweeper {
 public:
  Sweeper(Workload workload, const SweepOptions& options)
      : workload_(std::move(workload)),
        options_(options),
        plan_(measure::plan_of(options)),
        shapes_(runtime::shapes_of(runtime::inputs_of(workload_))),
        batch_dims_(runtime::batch_dims_of(shapes_, options.batch_dims)) {
    analysis::validate(options.limits);
    if (options.energy && options.target)
      throw UsageError("energy is only measured, and never estimated. Leave out the target.");
    if (options.batch_dims == runtime::BatchDims{0}) follow_the_file();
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
    if (options_.target)
      throw UsageError("an estimate has no threads to vary. Leave out the target.");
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

  /// `shapes_at` and `workload_at` throw for a size that the model does not take.
  Sweep dimension(const std::vector<Dim>& dims,
                  const std::function<std::vector<Shape>(const Dim&)>& shapes_at,
                  std::function<Workload(const Dim&)> workload_at) {
    workload_at_ = std::move(workload_at);
    Sweep sweep{.kind = SweepKind::dim};
    for (const Dim& dim : dims)
      add_point(sweep, if_possible([&] { return shapes_at(dim); }).value_or(shapes_), own_threads())
          .dim = dim;
    return finish(std::move(sweep));
  }

 private:
  /// A cache may have its batch on another axis than the first. The file ties it to the tokens'.
  void follow_the_file() {
    const runtime::Signature signature = workload_.runtime->signature();
    const runtime::InputRoles roles(signature, {.cache_by_shape = true});
    if (signature.ports.size() != shapes_.size() || roles.growing_cache() == none) return;
    for (Index port = 0; port < shapes_.size(); ++port) {
      const runtime::InputRoles::Input& input = roles.inputs[port];
      if (input.batch_axis < shapes_[port].size())
        batch_dims_[port] = static_cast<int>(input.batch_axis);
      if (input.batch_axis == none && input.length_axis == 0) batch_dims_[port].reset();
    }
  }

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
    Sweep sweep{.kind = kind};
    for (const int count : threads) {
      for (const std::vector<Shape>& shapes : points) add_point(sweep, shapes, count);
    }
    return finish(std::move(sweep));
  }

  SweepPoint& add_point(Sweep& sweep, const std::vector<Shape>& shapes, int threads) const {
    SweepPoint& point = sweep.points.emplace_back();
    point.threads = threads;
    point.input_shapes = shapes;
    point.batch_size = runtime::batch_size_of(shapes, batch_dims_).value_or(1);
    return point;
  }

  [[nodiscard]] Workload workload_of(const SweepPoint& point) const {
    if (workload_at_) return workload_at_(point.dim);
    if (options_.target) return with_outlines(workload_, point.input_shapes);
    return point.input_shapes == shapes_ ? workload_
                                         : runtime::with_shapes(workload_, point.input_shapes);
  }

  Sweep finish(Sweep sweep) {
    if (options_.target) {
      estimate_points(
          sweep, [&](SweepPoint& point) { return workload_of(point); }, *options_.target, options_);
    } else {
      measure(sweep);
    }
    sweep.advice = advise(sweep, options_.limits);
    return sweep;
  }

  void measure(Sweep& sweep) {
    runtime::ModelRunner runner(workload_, runtime::settings_of(options_));
    sweep.model = runner.model_name();
    sweep.context = runner.context();
    measure::measure_points(
        sweep, [&](SweepPoint& point) { return prepare(runner, point, sweep.caveats); },
        runner.adapted(plan_),
        options_.energy ? std::optional(runner.energy_meter(options_.progress)) : std::nullopt);
    const int own = sweep.context.threads;
    sweep.context = runner.context();
    sweep.context.threads = own;
    for (SweepPoint& point : sweep.points)
      std::ranges::copy(runner.warnings(), std::back_inserter(point.warnings));
  }

  measure::Subject prepare(runtime::ModelRunner& runner, SweepPoint& point,
                           std::vector<Caveat>& caveats) {
    if (runner.device().is_cpu()) refuse_if_too_large(point);
    const auto workload = std::make_shared<const Workload>(workload_of(point));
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
  std::function<Workload(const Dim&)> workload_at_;  ///< In a sweep of a dimension.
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

}  // namespace detail::workflows

inline Sweep sweep_dim(const LoadedModel& model, const std::string& name,
                       const std::vector<std::int64_t>& sizes, const SweepOptions& options,
                       const std::vector<Dim>& dims, const std::vector<InputSpec>& specs) {
  if (sizes.empty()) throw UsageError("the sweep has no sizes.");
  const auto with = [&](const Dim& dim) {
    std::vector<Dim> all = dims;
    all.push_back(dim);
    return all;
  };
  const auto shapes_at = [&](const Dim& dim) {
    return detail::mapped(model.list_inputs(with(dim), specs).inputs, &ListedInput::shape);
  };
  const auto workload_at = [&](const Dim& dim) {
    return detail::make_workload(model, options.target ? model.outline_at(with(dim), specs)
                                                       : model.inputs_at(with(dim), specs));
  };
  const std::vector<Dim> points =
      detail::mapped(sizes, [&](std::int64_t size) { return Dim{name, size}; });
  const auto taken = std::ranges::find_if(points, [&](const Dim& dim) {
    return detail::if_possible([&] { return shapes_at(dim); }).has_value();
  });
  const Arguments first =
      model.outline_at(with(taken == points.end() ? points.front() : *taken), specs);
  return detail::workflows::Sweeper(detail::make_workload(model, first), options)
      .dimension(points, shapes_at, workload_at);
}

}  // namespace layerprof
