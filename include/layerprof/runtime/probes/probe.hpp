#pragma once

// A probe is a way of seeing what a model's pass does. There are three:
//
//   DispatcherProbe  LibTorch tells of each operator as it runs. Hooks and services need this.
//   EngineProbe      Another engine runs the model, and its own profiler gives the nodes' times.
//   WholePassProbe   Nothing inside the pass can be seen, so only its latency is measured.

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::runtime {

struct RecordSettings {
  bool allocator = false;  ///< Measures what each operator allocates.
  bool nested = false;     ///< Lists every nested operator, even those that counting skips.
};

class Probe {
 public:
  virtual ~Probe() = default;

  /// The trace of one pass. Throws ForwardError.
  virtual trace::Trace record(const RecordSettings& settings) = 0;

  /// The latency, and the times of the operators in `trace`; with `nested`, of the nested ones too.
  /// It may add doubts to the trace, or record it anew.
  virtual analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                                     bool nested) = 0;

  /// Called when a bare pass has failed. A probe that can tell in which layer throws a ForwardError
  /// that names it.
  virtual void locate_failure() {}
};

}  // namespace layerprof::detail::runtime
