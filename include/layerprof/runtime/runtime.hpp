#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/measure/node_timer.hpp>
#include <layerprof/observe/leaf_timer.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::runtime {

inline constexpr const char* opaque_model_message =
    "an AOTInductor package is compiled code, so only the speed of the whole can be measured. For "
    "layers, counts and memory, profile the .pt2 that torch.export.save writes.";

/// What layerprof needs of a kind of model, apart from calling it.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The model as it is now.
  [[nodiscard]] virtual observe::ModelMap describe() const = 0;

  /// Has `undo` restore the runtime's own state, such as training flags, and with `eval` turns
  /// training off.
  virtual void prepare(bool eval, Undo& undo) = 0;

  /// Until `undo` ends, passes tell the recorder of the exact boundaries that there are. With no
  /// recorder, they only run the same operators as with one.
  virtual void instrument(observe::Recorder* recorder, Undo& undo) = 0;

  /// Until `undo` ends, the leaves that are `in_sequence` tell the timer of their calls.
  virtual void time_leaves(const observe::ModelMap& /*model*/, observe::LeafTimer& /*timer*/,
                           Undo& /*undo*/) {}

  /// Does what else the model's own `to` would, once its weights are on another device.
  virtual void settle_weights() {}

  /// From now on the model may be run by code that calls it directly, not through layerprof.
  virtual void expect_foreign_calls() {}

  /// The size of the model when saved.
  [[nodiscard]] virtual std::int64_t serialized_bytes() const = 0;

  // A runtime that reads its weights late answers these without them.

  [[nodiscard]] virtual observe::LayerTree layers() const { return describe().tree; }

  [[nodiscard]] virtual c10::Device device() const {
    return observe::device_of(describe().weights).value_or(at::kCPU);
  }

  /// The trace of a pass on these inputs, if the model's description is enough to give it.
  [[nodiscard]] virtual std::optional<trace::Trace> trace_without_running(
      const Tensors& /*inputs*/) const {
    return std::nullopt;
  }

  /// Of a model that can be counted and not run: the cause, and the way out. Else empty.
  [[nodiscard]] virtual std::string why_it_cannot_run() const {
    return device().is_meta()
               ? "its weights are on the meta device, and have no values. To run it, "
                 "give it weights on the CPU."
               : "";
  }

  /// The model's own name for an input that a user named so.
  [[nodiscard]] virtual std::string input_name(const std::string& typed) const { return typed; }

  /// Throws InputError for arguments that are not the model's, which counting without a run would
  /// not notice.
  virtual void check_names(const std::vector<Keyword>& /*arguments*/) const {}

  /// Whether it is compiled code, of which only the whole can be timed.
  [[nodiscard]] virtual bool is_opaque() const { return false; }

  /// Whether another engine runs it. Its trace then always comes from `trace_without_running`, and
  /// its operators' times from `node_timer`.
  [[nodiscard]] virtual bool is_foreign() const { return false; }

  [[nodiscard]] virtual std::string engine() const { return {}; }

  [[nodiscard]] virtual std::unique_ptr<measure::NodeTimer> node_timer(
      const Tensors& /*inputs*/) const {
    return nullptr;
  }

  /// Where a plug-in of that engine puts each operator, found without running any.
  [[nodiscard]] virtual std::optional<measure::NodeTimes> placement(
      const Tensors& /*inputs*/) const {
    return std::nullopt;
  }

  /// Called before the clock starts on a pass. Throws Error if its time would mean nothing.
  virtual void get_ready(const Tensors& /*inputs*/) const {}

  /// The calls that it takes to reach full speed, whatever the clock suggests.
  [[nodiscard]] virtual int min_warmup() const { return 0; }
};

}  // namespace layerprof::detail::runtime
