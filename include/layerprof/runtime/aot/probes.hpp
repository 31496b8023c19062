#pragma once

// Gives the time of a compiled pass to its steps, or to the layers of its source.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/aot/kernel_map.hpp>
#include <layerprof/runtime/aot/sites.hpp>
#include <layerprof/runtime/probes/whole_pass.hpp>

namespace layerprof::detail::aot {

/// The milliseconds before the first step, then of each step and of the pause after it.
inline measure::PassTimes stretches_of(const Steps& steps) {
  measure::PassTimes times = steps.stamps_ms;
  for (std::size_t at = 1; at < times.size(); ++at) times[at] -= steps.stamps_ms[at - 1];
  return times;
}

/// Samples the latency, and in turns with it the stretches of the passes that take these steps.
inline analysis::Measurement sample_steps(runtime::ModelRunner& runner,
                                          const measure::SamplingPlan& plan,
                                          const std::vector<std::string>& names,
                                          trace::Trace& trace) {
  analysis::Measurement result;
  bool varies = false;
  const measure::Subject watched = [&] {
    const Steps steps = StepWatcher::watch(runner);
    varies |= steps.names != names;
    if (steps.names == names) result.passes.push_back(stretches_of(steps));
    return steps.stamps_ms.back();
  };
  runtime::LatencyMeter(runner, plan).sample({watched}, {}, result);
  if (varies) {
    trace.doubts.push_back(
        {{CaveatKind::varying_passes,
          Certainty::uncertain,
          {"speed_ms"},
          {},
          "some passes ran other kernels than the first, and the rows' times leave those out."}});
  }
  return result;
}

/// `places` has the operator that gets each stretch, or none.
inline void give_to_ops(const std::vector<Index>& places, std::size_t op_count,
                        analysis::Measurement& result) {
  for (measure::PassTimes& pass : result.passes) {
    measure::PassTimes times(op_count);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (places[at] != none) times[places[at]] += pass[at];
    }
    pass = std::move(times);
  }
  result.self_times = result.passes;
}

/// A row for each generated kernel and each library call. In a package that does not mark its
/// kernels, they run in the pauses, which then get rows too.
class StepProbe final : public runtime::Probe {
 public:
  StepProbe(runtime::ModelRunner& runner, bool marks_kernels)
      : runner_(runner), marks_kernels_(marks_kernels) {}

  trace::Trace record(const runtime::RecordSettings& settings) override {
    trace::Trace trace = runtime::WholePassProbe(runner_).record(settings);
    runner_.time_bare();  // The first pass sets the package up.
    names_ = StepWatcher::watch(runner_).names;
    places_.clear();
    std::map<std::string, Index> kernels;
    std::map<std::string, int> uses;
    std::string last;
    for (const std::string& name : names_) {
      const bool is_call = is_library_call(name);
      last = is_call ? fmt::format("{}#{}", function_of(name), ++uses[function_of(name)]) : name;
      add_pause(trace, "before " + last);
      if (!kernels.contains(last))
        kernels[last] = add_module(trace, last, is_call ? "Library call" : "Kernel");
      places_.push_back(add_op(trace, kernels[last]));
    }
    if (!names_.empty()) add_pause(trace, "after " + last);
    trace.calls.front().end_op = trace.ops.size();
    return trace;
  }

  analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                             bool /*nested*/) override {
    analysis::Measurement result = sample_steps(runner_, plan, names_, trace);
    give_to_ops(places_, trace.ops.size(), result);
    return result;
  }

 private:
  /// "addmm" for "aten::addmm" and for "aoti_torch_cpu_addmm_out".
  static std::string function_of(std::string name) {
    for (const std::string_view start : {"aten::", "aoti_torch_", "cpu_", "_"}) {
      if (name.starts_with(start)) name.erase(0, start.size());
    }
    return name.ends_with("_out") ? name.substr(0, name.size() - 4) : name;
  }

  static Index add_module(trace::Trace& trace, const std::string& name, const char* type) {
    trace.modules.front().children.push_back(trace.modules.size());
    trace.modules.push_back({.path = name, .type = type, .parent = 0});
    return trace.modules.size() - 1;
  }

  static Index add_op(trace::Trace& trace, Index module) {
    const Index op = trace.ops.size();
    trace.ops.push_back(
        {.name = trace.modules[module].path, .end = op + 1, .call = trace.calls.size()});
    trace.calls.push_back({.module = module, .parent = 0, .first_op = op, .end_op = op + 1});
    return op;
  }

  /// Between marked kernels the code only frees and allocates, which goes to the step before.
  void add_pause(trace::Trace& trace, const std::string& name) {
    const Index previous = places_.empty() ? none : places_.back();
    places_.push_back(marks_kernels_ ? previous
                                     : add_op(trace, add_module(trace, name, "Compiled code")));
  }

  runtime::ModelRunner& runner_;
  bool marks_kernels_;
  std::vector<std::string> names_;
  std::vector<Index> places_;
};

/// The source's trace, with the name of each operator's node.
struct NamedTrace {
  trace::Trace trace{};
  std::vector<std::string> nodes{};
};

/// The rows are the source's layers.
class SourceProbe final : public runtime::Probe {
 public:
  SourceProbe(runtime::ModelRunner& runner, const std::vector<CallSite>& sites,
              std::function<NamedTrace(const Tensors&)> trace_of)
      : runner_(runner), sites_(sites), trace_of_(std::move(trace_of)) {}

  trace::Trace record(const runtime::RecordSettings& /*settings*/) override {
    NamedTrace named = trace_of_(runner_.bind().inputs);
    nodes_ = std::move(named.nodes);
    return std::move(named.trace);
  }

  analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                             bool /*nested*/) override {
    runner_.time_bare();  // The first pass sets the package up.
    const std::vector<std::string> names = StepWatcher::watch(runner_).names;
    const MatchedSteps matched = match_steps(names, sites_);
    const KernelMap map(trace, nodes_, matched.sites);
    std::vector<Index> places{none};
    for (const Index op : receivers_of(names, matched, map, trace))
      places.insert(places.end(), 2, op);
    analysis::Measurement result = sample_steps(runner_, plan, names, trace);
    add_doubts(trace, map, places, measure::typical_pass(result.passes));
    give_to_ops(places, trace.ops.size(), result);
    result.nodes = {.providers = std::vector<std::string>(trace.ops.size()), .hosts = map.hosts};
    if (!runner_.device().is_cpu()) result.nodes->units.assign(trace.ops.size(), "GPU");
    return result;
  }

 private:
  /// An operator of the user's own has no site, and is called by its name, as in the source.
  static std::vector<Index> receivers_of(const std::vector<std::string>& steps,
                                         const MatchedSteps& matched, const KernelMap& map,
                                         const trace::Trace& trace) {
    std::map<std::string, std::vector<Index>> ops_named;
    for (Index op = 0; op < trace.ops.size(); ++op) ops_named[trace.ops[op].name].push_back(op);
    std::map<std::string, std::size_t> totals;
    for (const std::string& name : steps) ++totals[name];
    std::map<std::string, std::size_t> seen;
    return mapped(places_up_to(steps.size()), [&](Index step) {
      if (matched.of_steps[step] != none) return map.receivers[matched.of_steps[step]];
      const std::vector<Index>& ops = ops_named[steps[step]];
      return ops.size() == totals[steps[step]] ? ops[seen[steps[step]]++] : none;
    });
  }

  static void add_doubts(trace::Trace& trace, const KernelMap& map,
                         const std::vector<Index>& places, const measure::PassTimes& stretches) {
    const auto doubt = [&](std::string message, std::vector<Index> ops) {
      trace.doubts.push_back(
          {{CaveatKind::missing_times, Certainty::at_least, {"speed_ms"}, {}, std::move(message)},
           std::move(ops)});
    };
    double all_ms = 0;
    double lost_ms = 0;
    for (std::size_t at = 1; at < stretches.size(); ++at) {
      all_ms += stretches[at];
      lost_ms += places[at] == none ? stretches[at] : 0;
    }
    if (lost_ms > all_ms / 100) {
      doubt(fmt::format("{:.0f}% of the time is in kernels that the package ties to no layer, as "
                        "in a branch or a loop. "
                        "Without the source, each has a row.",
                        100 * lost_ms / all_ms),
            {});
    }
    if (map.lost_products.empty()) return;
    doubt(
        "some products have no kernel that is known as theirs, and so no time. They lie in a "
        "branch or a loop, or the compiler merged or dropped them.",
        map.lost_products);
  }

  runtime::ModelRunner& runner_;
  const std::vector<CallSite>& sites_;
  std::function<NamedTrace(const Tensors&)> trace_of_;
  std::vector<std::string> nodes_;
};

}  // namespace layerprof::detail::aot
