#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include <layerprof/api/benchmark.hpp>
#include <layerprof/measure/warnings.hpp>
#include <layerprof/observe/substituted.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/resize_inputs.hpp>

namespace layerprof::detail::workflows {

inline BenchmarkResult benchmark_workload(const Workload& workload,
                                          const BenchmarkOptions& options) {
  const measure::SamplingPlan plan = measure::plan_of(options);
  measure::check_deadline(options.deadline_ms);
  runtime::ModelRunner runner(workload, runtime::settings_of(options));
  observe::SubstituteLog substitutes;
  const std::vector<Shape> shapes = runtime::shapes_of(runtime::inputs_of(workload));
  const auto batch_size =
      runtime::batch_size_of(shapes, runtime::batch_dims_of(shapes, {options.batch_dim}));
  if (!batch_size && options.batch_dim != 0) runtime::fail_without_batch(shapes);
  measure::Sampler sampler = runner.sampler(plan);
  const measure::Subject bare = [&] { return runner.time_bare(); };
  const measure::Warmup warmup = sampler.warm_up(bare);

  BenchmarkResult result;
  static_cast<Timing&>(result) = sampler.sample({bare}).front();
  const std::vector<double>& first = warmup.times_ms.empty() ? result.samples_ms : warmup.times_ms;
  result.first_call_ms = first.empty() ? 0 : first.front();
  result.model = runner.model_name();
  result.context = runner.context();
  result.input_shapes = shapes;
  result.batch_size = batch_size.value_or(1);
  if (result.p50_ms > 0)
    result.throughput_s = 1000 * static_cast<double>(result.batch_size) / result.p50_ms;
  if (options.energy && !sampler.cancelled())
    result.energy = runner.energy_meter(options.progress).measure(bare, result.batch_size);
  result.deadline_ms = options.deadline_ms;
  for (const double sample_ms : result.samples_ms)
    result.deadline_misses += options.deadline_ms && sample_ms > *options.deadline_ms ? 1 : 0;
  result.warnings = measure::conclude(result, warmup);
  std::ranges::copy(runner.warnings(), std::back_inserter(result.warnings));
  for (const std::string& name : substitutes.names)
    result.warnings.push_back(
        result.caveats.emplace_back(observe::substitute_caveat(name)).message);
  measure::warn_of_tail(result, result.warnings);
  return result;
}

}  // namespace layerprof::detail::workflows
