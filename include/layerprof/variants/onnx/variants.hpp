#pragma once

// The variants of an ONNX file, which are made from its graph.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/variants/file_variants.hpp>
#include <layerprof/variants/onnx/optimized.hpp>
#include <layerprof/variants/onnx/quantize.hpp>
#include <layerprof/variants/onnx/quantize_dynamic.hpp>

namespace layerprof::detail::onnx_file {

class OnnxVariants final : public FileVariants {
 public:
  /// The runtime must outlive it.
  static std::unique_ptr<FileVariants> find(const Runtime& runtime) {
    const auto* onnx = dynamic_cast<const OnnxRuntime*>(&runtime);
    return onnx == nullptr ? nullptr : std::make_unique<OnnxVariants>(*onnx);
  }

  explicit OnnxVariants(const OnnxRuntime& source) : source_(source) {
    for (const auto& [node, scope] : scopes_of(source.proto().graph()))
      paths_[node->name()] = scope.path;
  }

  [[nodiscard]] std::vector<std::string> usual() const override {
    return {"optimized", "dynamic-int8", "static-int8"};
  }

  [[nodiscard]] std::vector<std::string> layers() override {
    NameList names;
    const GraphProto& graph = ready().graph();
    const StoredByName weights = stored_by_name(graph);
    for (const NodeProto* node : all_nodes(graph)) {
      if (is_op(*node, "Conv Gemm MatMul Gather") &&
          weights.contains(input_of(*node, node->op_type() == "Gather" ? 0 : 1)))
        names.add(layer_of(*node));
    }
    return names.names();
  }

  [[nodiscard]] LoadedModel apply(const std::vector<RecipeStep>& steps,
                                  const std::vector<Batch>& calibration, const LayerChoice& choice,
                                  std::vector<std::string>& notes) override {
    const NodeChoice chosen = [&](const NodeProto& node) {
      return is_chosen(choice, layer_of(node));
    };
    SessionSettings settings = source_.settings_now();
    std::optional<ModelProto> model;
    for (const RecipeStep& step : steps) {
      if (step.kind == StepKind::fp32) continue;
      if (step.kind == StepKind::optimized) {
        if (settings.optimization >= OnnxOptimization::extended) {
          notes.emplace_back(
              "ONNX Runtime optimizes the original too, each time that it loads it, so only "
              "loading gains. --onnx-opt none shows what the optimizations buy.");
        }
        model = optimized(model ? *model : source(), settings.folder, OnnxOptimization::extended);
        settings.optimization = OnnxOptimization::all;
      } else if (step.kind != StepKind::dynamic_int8 && step.kind != StepKind::static_int8) {
        throw Error("an ONNX file has only the variants " + join(usual()) +
                    ". For others, start from the PyTorch model.");
      } else if (model) {
        throw Error("int8 must be the first step for an ONNX file.");
      } else {
        model = step.kind == StepKind::dynamic_int8
                    ? DynamicQuantizer::apply(ready(), chosen)
                    : QdqQuantizer::apply(ready(), calibration, chosen);
      }
    }
    if (!model) model = source_.proto();
    return loaded_model_of(std::move(*model), settings, "");
  }

 private:
  [[nodiscard]] const ModelProto& source() const {
    if (!compiled_for(source_.proto()).empty())
      throw Error("the model is compiled already. Start from its source.");
    return source_.proto();
  }

  ModelProto& ready() {
    return ready_ ? *ready_
                  : ready_.emplace(ready_for_int8(source(), source_.settings_now().folder));
  }

  /// ONNX Runtime names a fused node after its first, with a slash and the fusion's name.
  [[nodiscard]] std::string layer_of(const NodeProto& node) const {
    for (std::string name = node.name(); !name.empty();
         name.resize(contains(name, "/") ? name.rfind('/') : 0)) {
      if (const auto found = paths_.find(name); found != paths_.end()) return found->second;
    }
    return scope_of(node, {}, "").path;
  }

  const OnnxRuntime& source_;
  std::map<std::string, std::string> paths_;  ///< Of the layer of each node, by the node's name.
  std::optional<ModelProto> ready_;
};

inline const bool onnx_variants_offered = (file_variants_finder() = OnnxVariants::find) != nullptr;

}  // namespace layerprof::detail::onnx_file
