#pragma once

#include <layerprof/capture/model_map.hpp>
#include <layerprof/capture/recorder.hpp>
#include <layerprof/capture/undo.hpp>

namespace layerprof::detail {

/// What layerprof needs of a kind of model, apart from calling it.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The model as it is now.
  [[nodiscard]] virtual ModelMap describe() const = 0;

  /// Has `undo` restore the runtime's own state, such as training flags, and with `eval` turns
  /// training off.
  virtual void prepare(bool eval, Undo& undo) = 0;

  /// Until `undo` ends, passes tell the recorder of the exact boundaries that there are. With no
  /// recorder, they only run the same operators as with one.
  virtual void instrument(Recorder* recorder, Undo& undo) = 0;

  /// The calls that it takes to reach full speed, whatever the clock suggests.
  [[nodiscard]] virtual int min_warmup() const { return 0; }
};

}  // namespace layerprof::detail
