#pragma once

// What the models that another engine runs have in common: named inputs of stated shapes.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/runtime/probes/latency_meter.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::runtime {

/// An input, as its file states it.
struct Port {
  struct Size {
    std::int64_t value = 0;  ///< Under 1 if it is free.
    std::string symbol{};
    bool empty = false;  ///< The file states a length of 0.
  };

  std::string name{};
  std::string dtype{};
  bool ranked = true;
  std::vector<Size> sizes{};

  /// "batch x 3 x 224", with ? for a size that has no name.
  [[nodiscard]] std::string shape() const {
    std::vector<std::string> parts;
    for (const auto& [value, symbol, empty] : sizes) {
      const std::string free = symbol.empty() ? "?" : symbol;
      parts.push_back(value > 0 || empty ? std::to_string(value) : free);
    }
    return parts.empty() ? "scalar" : join(parts, " x ");
  }

  [[nodiscard]] bool takes(const at::Tensor& tensor) const {
    return dtype == observe::dtype_name(tensor.scalar_type()) &&
           (!ranked || std::equal(sizes.begin(), sizes.end(), tensor.sizes().begin(),
                                  tensor.sizes().end(), [](const Size& size, std::int64_t given) {
                                    return (size.value < 1 && !size.empty) || size.value == given;
                                  }));
  }
};

/// The base of every runtime that hands the model to another engine. A derived class gives `run`,
/// `node_timer`, `trace_without_running`, `layers`, `engine` and `serialized_bytes`.
class EngineRuntime : public Runtime {
 public:
  EngineRuntime(std::string type, std::vector<Port> ports)
      : type_(std::move(type)), ports_(std::move(ports)) {}

  /// Inputs and outputs are in the model's order. An output that LibTorch cannot hold is undefined.
  [[nodiscard]] virtual Tensors run(Tensors inputs) const = 0;

  /// Times the operators that `trace_without_running` lists for these inputs.
  [[nodiscard]] virtual std::unique_ptr<measure::NodeTimer> node_timer(
      const Tensors& inputs) const = 0;

  [[nodiscard]] const std::vector<Port>& ports() const { return ports_; }

  [[nodiscard]] std::vector<std::string> input_names() const { return mapped(ports_, &Port::name); }

  /// A free first dimension is taken as 1. Throws InputError for any other, unless `lenient`.
  [[nodiscard]] Arguments example(bool lenient = false) const {
    std::vector<Shape> shapes;
    for (const Port& port : ports_) {
      Shape& shape = shapes.emplace_back();
      for (const Port::Size& size : port.sizes) {
        if (size.value < 1 && !size.empty && !shape.empty() && !lenient) {
          throw InputError(
              "the input '{}' is {}, so give its sizes with --input. The inputs are {}.", port.name,
              port.shape(), describe_inputs());
        }
        shape.push_back(std::max<std::int64_t>(size.value, size.empty ? 0 : 1));
      }
    }
    return example_of(shapes);
  }

  /// Takes a shape for each input.
  [[nodiscard]] Arguments example_of(const std::vector<Shape>& shapes) const {
    Arguments arguments;
    for (const Port& port : ports_) {
      InputSpec spec{.shape = shapes[arguments.size()], .dtype = port.dtype};
      // A mask of zeros would hide everything.
      if (contains(port.name, "mask") && find_dtype(spec.dtype).integral) spec.range = {1, 1};
      arguments.push_back(
          {port.name, observe::marked_made_up(make_tensor(spec, arguments.size()))});
    }
    return arguments;
  }

  /// In the model's order, whether they are named or not. Throws InputError.
  [[nodiscard]] Tensors in_order(const Arguments& arguments) const {
    const std::vector<std::string> names = input_names();
    if (arguments.size() != names.size()) {
      throw InputError("it takes {} ({}), not {}.", format_plural(std::ssize(names), "input"),
                       describe_inputs(), arguments.size());
    }
    Tensors tensors(names.size());
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const Keyword& argument = arguments[at];
      const std::size_t place =
          argument.name.empty() ? at : std::ranges::find(names, argument.name) - names.begin();
      if (place == names.size()) throw InputError(unknown_word("input", argument.name, names));
      if (tensors[place].defined() || !argument.value.isTensor())
        throw InputError("the input '{}' must be one tensor.", names[place]);
      tensors[place] = argument.value.toTensor();
    }
    return tensors;
  }

  [[nodiscard]] observe::ModelMap describe() const override { return one_module(type_, false); }

  [[nodiscard]] std::vector<trace::Weight> weights_for(const Tensors& inputs) const override {
    return trace_without_running(inputs).value().weights;
  }

  [[nodiscard]] std::unique_ptr<Probe> open_probe(ModelRunner& runner) final;

  void check_names(const Arguments& arguments) const override {
    static_cast<void>(in_order(arguments));
  }

 protected:
  /// Makes the tensors contiguous. Throws InputError for one that does not fit.
  void conform(Tensors& inputs) const {
    if (inputs.size() != ports_.size()) throw InputError("it takes {}.", describe_inputs());
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      if (!inputs[at].is_cpu()) throw UsageError("another engine takes its inputs from the CPU.");
      inputs[at] = inputs[at].contiguous();
      if (ports_[at].takes(inputs[at])) continue;
      throw InputError("the input '{}' must be {} of {}, not {} of {}.", ports_[at].name,
                       ports_[at].shape(), ports_[at].dtype, format_shape(inputs[at].sizes().vec()),
                       observe::dtype_name(inputs[at].scalar_type()));
    }
  }

  static observe::LayerTree tree_of(trace::Trace trace) {
    observe::LayerTree tree;
    tree.modules = std::move(trace.modules);
    tree.weights = std::move(trace.weights);
    tree.doubts = std::move(trace.doubts);
    tree.weights_as_used = true;
    return tree;
  }

 private:
  [[nodiscard]] std::string describe_inputs() const {
    const auto parts = mapped(ports_, [](const Port& port) {
      return fmt::format("{}: {} of {}", port.name, port.shape(), port.dtype);
    });
    return join_some(parts, 6);
  }

  std::string type_;
  std::vector<Port> ports_;
};

/// For a model that another engine runs. The trace comes from the model's graph, and the times from
/// the engine's own profiler.
class EngineProbe final : public Probe {
 public:
  EngineProbe(ModelRunner& runner, const EngineRuntime& engine)
      : runner_(runner), engine_(engine) {}

  trace::Trace record(const RecordSettings& /*settings*/) override {
    return engine_.trace_without_running(runner_.bind().inputs).value();
  }

  analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                             bool /*nested*/) override {
    const auto timer = engine_.node_timer(runner_.bind().inputs);
    analysis::Measurement result;
    LatencyMeter(runner_, plan).sample({[&] { return timer->run(); }}, {.bursts = true}, result);
    const measure::NodeTimes& nodes = result.nodes.emplace(timer->finish());
    result.passes = result.self_times = nodes.passes;
    result.warnings.insert(result.warnings.end(), nodes.warnings.begin(), nodes.warnings.end());
    trace.doubts.insert(trace.doubts.end(), nodes.doubts.begin(), nodes.doubts.end());
    return result;
  }

 private:
  ModelRunner& runner_;
  const EngineRuntime& engine_;
};

inline std::unique_ptr<Probe> EngineRuntime::open_probe(ModelRunner& runner) {
  return std::make_unique<EngineProbe>(runner, *this);
}

inline bool libtorch_takes(std::string_view dtype) {
  return std::ranges::count(input_dtypes, dtype, &DtypeFacts::name) > 0;
}

inline LoadedModel engine_model(const std::shared_ptr<EngineRuntime>& runtime, std::string name) {
  const auto call = [runtime](const Arguments& arguments) {
    return as_result(runtime->run(runtime->in_order(arguments)));
  };
  return {{runtime, {call}}, std::move(name), runtime->input_names(), [runtime] {
            return runtime->example();
          }};
}

}  // namespace layerprof::detail::runtime
