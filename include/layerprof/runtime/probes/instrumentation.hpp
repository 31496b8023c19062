#pragma once

#include <layerprof/observe/leaf_timer.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::runtime {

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
