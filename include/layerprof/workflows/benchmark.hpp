#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/benchmark.hpp>
#include <layerprof/measure/warnings.hpp>
#include <layerprof/observe/load_watch.hpp>
#include <layerprof/observe/substituted.hpp>
#include <layerprof/result/benchmark_result.hpp>
#include <layerprof/runtime/bench.hpp>
#include <layerprof/runtime/make_workload.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail {

inline BenchmarkResult run_benchmark(Bench& bench, SamplingPlan plan, int batch_dim,
                                     LoadWatch* watch = nullptr) {
  const std::vector<Shape> shapes = shapes_of(bench.bind().inputs);
  const auto batch_size = batch_size_of(shapes, batch_dims_of(shapes, {batch_dim}));
  if (!batch_size && batch_dim != 0) fail_without_batch(shapes);
  plan.min_warmup = bench.runtime().min_warmup();
  Sampler sampler(std::move(plan));
  const Subject bare = [&] { return bench.time_bare(); };
  const Warmup warmup = sampler.warm_up(bare);

  BenchmarkResult result;
  const Subject watched = [&] { return watch->sample(bare); };
  static_cast<Timing&>(result) = sampler.sample({watch == nullptr ? bare : watched}).front();
  result.warmup = std::ssize(warmup.times_ms);
  const std::vector<double>& first = warmup.times_ms.empty() ? result.samples_ms : warmup.times_ms;
  result.first_call_ms = first.empty() ? 0 : first.front();
  result.model = bench.model_name();
  result.context = bench.context();
  result.input_shapes = shapes;
  result.batch_size = batch_size.value_or(1);
  if (result.p50_ms > 0)
    result.throughput_s = 1000 * static_cast<double>(result.batch_size) / result.p50_ms;
  result.warnings = warnings_of(result, warmup);
  warn_of_interruption(result, result.warnings);
  return result;
}

inline BenchmarkResult benchmark_workload(const Workload& workload,
                                          const BenchmarkOptions& options) {
  const SamplingPlan plan = plan_of(options);
  Bench bench(workload,
              {.device = options.device, .threads = options.threads, .eval = options.eval});
  std::set<std::string> substitutes;
  Undo undo;
  undo.add([before = std::exchange(substitutes_that_ran, &substitutes)] {
    substitutes_that_ran = before;
  });
  BenchmarkResult result = run_benchmark(bench, plan, options.batch_dim);
  for (const std::string& name : substitutes)
    result.warnings.push_back(result.caveats.emplace_back(substitute_caveat(name)).message);
  warn_of_tail(result, result.warnings);
  return result;
}

}  // namespace layerprof::detail
