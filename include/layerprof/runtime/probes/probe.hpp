#pragma once

// A probe is a way of seeing what a model's pass does. Three serve any runtime:
//
//   DispatcherProbe  LibTorch tells of each operator as it runs. Hooks and services need this.
//   EngineProbe      Another engine runs the model, and its own profiler gives the nodes' times.
//   WholePassProbe   Nothing inside the pass can be seen, so only its latency is measured.
//
// AOTInductor has probes of its own, in runtime/aot/.

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/observe/leaf_timer.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/undo.hpp>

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

/// How a model that LibTorch runs reports where its layers start and end. The defaults suit a graph
/// interpreter, which always reports that.
class Instrumentation {
 public:
  virtual ~Instrumentation() = default;

  /// Until `undo` ends, passes tell the recorder of every layer boundary that is known exactly.
  /// With a null recorder they report nothing, and run the same operators as with one.
  virtual void instrument(observe::Recorder* /*recorder*/, Undo& /*undo*/) {}

  /// Until `undo` ends, the leaves that are children of a Sequential tell the timer of their calls.
  virtual void time_leaves(const observe::ModelMap& /*model*/, observe::LeafTimer& /*timer*/,
                           Undo& /*undo*/) {}
};

}  // namespace layerprof::detail::runtime
