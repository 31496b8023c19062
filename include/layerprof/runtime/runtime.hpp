#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/measure/node_timer.hpp>
#include <layerprof/runtime/inputs/signature.hpp>
#include <layerprof/runtime/probes/probe.hpp>

namespace layerprof::detail::runtime {

class ModelRunner;

/// What layerprof needs of a kind of model, apart from calling it. Most runtimes derive from
/// DispatchedRuntime or EngineRuntime, which bring their probes.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // Describing the model. A runtime that reads its weights late needs them only for `describe`.

  /// The model as it is now: its modules, and the tensors of its weights.
  [[nodiscard]] virtual observe::ModelMap describe() const = 0;

  [[nodiscard]] virtual observe::LayerTree layers() const { return describe().tree; }

  /// The weights that a pass on these inputs would use.
  [[nodiscard]] virtual std::vector<trace::Weight> weights_for(const Tensors& /*inputs*/) const {
    return layers().weights;
  }

  [[nodiscard]] virtual c10::Device device() const {
    return observe::device_of(describe().weights).value_or(at::kCPU);
  }

  /// The size of the model when saved.
  [[nodiscard]] virtual std::int64_t serialized_bytes() const = 0;

  /// The name of what runs the model, such as "LiteRT". Empty for LibTorch.
  [[nodiscard]] virtual std::string engine() const { return {}; }

  /// What a plug-in of the engine runs the model on, such as "NPU". Empty for the device itself.
  [[nodiscard]] virtual std::string other_unit() const { return {}; }

  /// What a reader of any profile of it should know.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }

  /// It has no ports unless the model's file states its inputs.
  [[nodiscard]] virtual Signature signature() const { return {}; }

  /// The model's own name for an input that a user named so.
  [[nodiscard]] virtual std::string input_name(const std::string& typed) const { return typed; }

  /// Throws InputError for arguments that are not the model's, which counting without a run would
  /// not notice.
  virtual void check_names(const std::vector<Keyword>& /*arguments*/) const {}

  /// The trace of a pass on these inputs, if the model's description is enough to give it.
  [[nodiscard]] virtual std::optional<trace::Trace> trace_without_running(
      const Tensors& /*inputs*/) const {
    return std::nullopt;
  }

  /// Which processor each operator would run on, if a plug-in of the engine decides that.
  [[nodiscard]] virtual std::optional<measure::NodeTimes> placement(
      const Tensors& /*inputs*/) const {
    return std::nullopt;
  }

  // Running it.

  /// Of a model that can be counted and not run: the cause, and the way out. Else empty.
  [[nodiscard]] virtual std::string why_it_cannot_run() const {
    return device().is_meta()
               ? "its weights are on the meta device, and have no values. To run it, "
                 "give it weights on the CPU."
               : "";
  }

  /// Whether any module is in training mode.
  [[nodiscard]] virtual bool is_training() const { return false; }

  /// Has `undo` restore the runtime's own state, such as training flags, and with `eval` turns
  /// training off.
  virtual void prepare(bool /*eval*/, Undo& /*undo*/) {}

  /// Called once the weights have moved to another device, to do what else `Module::to` would.
  virtual void settle_weights() {}

  /// From now on the user's own code may call the model, and not only layerprof.
  virtual void expect_direct_calls() {}

  /// Called before the clock starts on a pass. Throws Error if its time would mean nothing.
  virtual void get_ready(const Tensors& /*inputs*/) const {}

  /// The calls that it takes to reach full speed, whatever the clock suggests.
  [[nodiscard]] virtual int min_warmup() const { return 0; }

  // Seeing into a pass. needs.hpp turns the lack of these into errors.

  /// A probe for the passes of this runner. The runner must outlive the probe.
  [[nodiscard]] virtual std::unique_ptr<Probe> open_probe(ModelRunner& runner) = 0;

  /// Null unless the model's operators go through LibTorch's dispatcher.
  [[nodiscard]] virtual Instrumentation* instrumentation() { return nullptr; }

  /// Of a model in which no layer can be seen: the cause, and the way out. Else empty.
  [[nodiscard]] virtual std::string why_it_shows_no_layers() const { return {}; }

 protected:
  /// The description of a model that LibTorch sees as one module without weights.
  static observe::ModelMap one_module(const std::string& type, bool standard) {
    observe::ModelMap map;
    map.tree.finish(map.tree.add(none, "", type, standard));
    return map;
  }
};

/// What a model with these outputs returns: the only one, or a tuple.
inline c10::IValue as_result(const Tensors& outputs) {
  if (outputs.size() == 1) return outputs.front();
  return c10::ivalue::Tuple::create(std::vector<c10::IValue>(outputs.begin(), outputs.end()));
}

}  // namespace layerprof::detail::runtime
