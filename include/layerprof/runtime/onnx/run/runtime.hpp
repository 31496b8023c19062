#pragma once

// An ONNX model as one that layerprof can run and profile.

#include <ATen/Parallel.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/pass_size.hpp>
#include <layerprof/runtime/engine.hpp>
#include <layerprof/runtime/onnx/read/ports.hpp>
#include <layerprof/runtime/onnx/run/node_timer.hpp>
#include <layerprof/runtime/onnx/run/observed_course.hpp>
#include <layerprof/support/platform/threads.hpp>

namespace layerprof::detail::onnx_file {

/// Views of the tensors, which must be contiguous. A hollow one has no data.
inline std::vector<RawTensor> raw_tensors(const Tensors& tensors,
                                          const std::vector<std::string>& names) {
  std::vector<RawTensor> raw;
  for (const at::Tensor& tensor : tensors) {
    raw.push_back({names.at(raw.size()), code_of(observe::dtype_name(tensor.scalar_type())),
                   tensor.sizes().vec(),
                   observe::is_hollow(tensor) ? nullptr : tensor.const_data_ptr()});
  }
  return raw;
}

/// The tensor keeps the value alive.
inline at::Tensor tensor_from(Ort::Value value) {
  if (!value.IsTensor()) return {};
  const auto facts = value.GetTensorTypeAndShapeInfo();
  const std::string_view name = element_type(facts.GetElementType()).name;
  if (!runtime::libtorch_takes(name)) return {};
  const Shape shape = facts.GetShape();
  if (numel(shape) == 0) return at::empty(shape, observe::dtype_called(name));
  const auto owner = std::make_shared<Ort::Value>(std::move(value));
  return at::from_blob(
      owner->GetTensorMutableRawData(), shape, [owner](void*) {},
      at::dtype(observe::dtype_called(name)));
}

class OnnxRuntime final : public runtime::EngineRuntime {
 public:
  OnnxRuntime(ModelProto model, SessionSettings settings)
      : runtime::EngineRuntime("ONNX", PortReader::read(model.graph())),
        model_(std::move(model)),
        settings_(std::move(settings)),
        missing_data_(missing_data(*model_.mutable_graph(), settings_.folder)) {
    for (const NodeProto* node : all_nodes(std::as_const(model_).graph()))
      has_loop_ |= is_op(*node, "Loop");
  }

  [[nodiscard]] const ModelProto& proto() const { return model_; }

  [[nodiscard]] std::string engine() const override {
    return "ONNX Runtime " + Ort::GetVersionString();
  }

  [[nodiscard]] std::string other_unit() const override {
    return settings_.plugin && settings_.plugin->unit != "CPU" ? settings_.plugin->unit : "";
  }

  /// ONNX Runtime gets as many threads as LibTorch has now.
  [[nodiscard]] SessionSettings settings_now() const {
    SessionSettings settings = settings_;
    settings.threads = at::get_num_threads();
    return settings;
  }

  /// The trace for these inputs. The latest is cached, so that counts and times are of the same
  /// operators even if random numbers pick the branches.
  [[nodiscard]] std::shared_ptr<const SourceTrace> traced(Tensors inputs) const {
    const std::vector<RawTensor> raw = raw_inputs(inputs);
    Integers key;
    for (const RawTensor& input : raw) {
      const std::string_view bytes(static_cast<const char*>(input.data),
                                   bytes_of(input.shape, input.type));
      key.insert(key.end(), input.shape.begin(), input.shape.end());
      key.push_back(static_cast<std::int64_t>(std::hash<std::string_view>()(bytes)));
    }
    const std::scoped_lock lock(mutex_);
    if (!traced_ || key != traced_inputs_) {
      traced_ = std::make_shared<SourceTrace>(
          Tracer::trace_of(model_.graph(), course_of(model_, raw, settings_now()), raw));
      traced_inputs_ = std::move(key);
    }
    return traced_;
  }

  [[nodiscard]] Tensors run(Tensors inputs) const override {
    if (!seen_to_end_) require_end(inputs);
    Tensors outputs;
    for (Ort::Value& value : session().run(raw_inputs(inputs)))
      outputs.push_back(tensor_from(std::move(value)));
    return outputs;
  }

  [[nodiscard]] std::optional<trace::Trace> trace_without_running(
      const Tensors& inputs) const override {
    if (missing_data_.empty() && !runtime::are_outlines(inputs)) return traced(inputs)->trace;
    trace::Trace trace = assumed_trace(inputs, !missing_data_.empty());
    const auto is_open = [](const trace::Doubt& doubt) {
      return std::ranges::count(doubt.caveat.figures, "macs") > 0;
    };
    if (!missing_data_.empty() || !analysis::is_worth_a_run(trace)) return trace;
    const bool settled = !has_loop_ && std::ranges::none_of(trace.doubts, is_open) &&
                         cost::count_ops(trace).assumed.empty();
    // Unknown shapes hide how large a run would be, but the number of tokens gives an idea.
    const auto is_long = [](const at::Tensor& input) {
      return input.scalar_type() == at::kLong && input.numel() > 16384;
    };
    return settled || std::ranges::any_of(inputs, is_long) ? trace : traced(inputs)->trace;
  }

  [[nodiscard]] std::string why_it_cannot_run() const override {
    if (missing_data_.empty()) return {};
    return "its external data '" + missing_data_ +
           "' is missing. To run it, put that file beside the model.";
  }

  [[nodiscard]] std::unique_ptr<measure::NodeTimer> node_timer(
      const Tensors& inputs) const override {
    const auto own = std::make_shared<Tensors>(inputs);
    get_ready(inputs);
    return std::make_unique<OnnxNodeTimer>(model_, *traced(inputs), settings_now(),
                                           raw_inputs(*own), own);
  }

  [[nodiscard]] std::optional<measure::NodeTimes> placement(const Tensors& inputs) const override {
    if (!settings_.plugin) return std::nullopt;
    const SourceTrace source = *traced(inputs);
    ModelProto marked = model_;
    mark_nodes(*marked.mutable_graph(), source);
    return Placement(source.trace, Session(marked, settings_now()), *settings_.plugin).describe();
  }

  [[nodiscard]] observe::LayerTree layers() const override {
    return tree_of(assumed_trace(tensors_in(example(true)), true));
  }

  void get_ready(const Tensors& inputs) const override {
    session();
    require_end(inputs);
    if (settings_.plugin) require_hardware(*settings_.plugin);
    rest_openmp_threads();
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    auto bytes = static_cast<std::int64_t>(model_.ByteSizeLong());
    for (const GraphProto* graph : all_graphs(model_.graph())) {
      for (const TensorProto& tensor : graph->initializer()) {
        if (tensor.data_location() == TensorProto::EXTERNAL)
          bytes += bytes_of(shape_of(tensor), tensor.data_type());
      }
    }
    return bytes;
  }

 private:
  [[nodiscard]] trace::Trace assumed_trace(Tensors inputs, bool stated_shapes) const {
    conform(inputs, true);
    const std::vector<RawTensor> raw = raw_tensors(inputs, input_names());
    return Tracer::trace_of(model_.graph(), AssumedCourse::of(model_, raw, stated_shapes), raw)
        .trace;
  }

  /// Nothing could stop an endless loop in a plain session, so a run with taps goes first.
  void require_end(const Tensors& inputs) const {
    if (has_loop_ && traced(inputs)->too_long) refuse_endless_pass();
    seen_to_end_ = true;
  }

  /// The result views `inputs`, which are made contiguous.
  [[nodiscard]] std::vector<RawTensor> raw_inputs(Tensors& inputs) const {
    conform(inputs);
    return raw_tensors(inputs, input_names());
  }

  Session& session() const {
    if (!missing_data_.empty()) throw InputError("cannot run the model: " + why_it_cannot_run());
    const std::scoped_lock lock(mutex_);
    const auto found = sessions_.find(at::get_num_threads());
    return found != sessions_.end()
               ? found->second
               : sessions_.try_emplace(at::get_num_threads(), model_, settings_now()).first->second;
  }

  ModelProto model_;
  SessionSettings settings_;
  std::string missing_data_;
  mutable std::mutex mutex_;
  mutable std::map<int, Session> sessions_;
  bool has_loop_ = false;
  mutable std::atomic<bool> seen_to_end_ = false;
  mutable std::shared_ptr<const SourceTrace> traced_;
  mutable Integers traced_inputs_;  ///< Their shapes, and hashes of their values.
};

inline LoadedModel loaded_model_of(ModelProto proto, const SessionSettings& settings,
                                   std::string name) {
  return runtime::engine_model(std::make_shared<OnnxRuntime>(std::move(proto), settings),
                               std::move(name));
}

}  // namespace layerprof::detail::onnx_file
