#pragma once

// The variants of an ONNX file, which are made from its graph.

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

namespace layerprof::detail::onnx_export {

class OnnxVariants final : public variants::FileVariants {
 public:
  /// The runtime must outlive it.
  static std::unique_ptr<variants::FileVariants> find(const runtime::Runtime& runtime) {
    const auto* onnx = dynamic_cast<const onnx_file::OnnxRuntime*>(&runtime);
    return onnx == nullptr ? nullptr : std::make_unique<OnnxVariants>(*onnx);
  }

  explicit OnnxVariants(const onnx_file::OnnxRuntime& source) : source_(source) {
    for (const auto& [node, scope] : onnx_file::scopes_of(source.proto().graph()))
      paths_[node->name()] = scope.path;
  }

  [[nodiscard]] std::vector<std::string> usual() const override {
    return {"optimized", "dynamic-int8", "static-int8"};
  }

  [[nodiscard]] std::vector<std::string> layers() override {
    variants::NameList names;
    const GraphProto& graph = ready().graph();
    const onnx_file::StoredByName weights = onnx_file::stored_by_name(graph);
    for (const NodeProto* node : onnx_file::all_nodes(graph)) {
      if (onnx_file::is_op(*node, "Conv Gemm MatMul Gather") &&
          weights.contains(onnx_file::input_of(*node, node->op_type() == "Gather" ? 0 : 1)))
        names.add(layer_of(*node));
    }
    return names.names();
  }

  [[nodiscard]] LoadedModel apply(const std::vector<variants::RecipeStep>& steps,
                                  const std::vector<Batch>& calibration, const LayerChoice& choice,
                                  std::vector<std::string>& notes) override {
    const NodeChoice chosen = [&](const NodeProto& node) {
      return variants::is_chosen(choice, layer_of(node));
    };
    onnx_file::SessionSettings settings = source_.settings_now();
    std::optional<ModelProto> model;
    for (const variants::RecipeStep& step : steps) {
      if (step.kind == variants::StepKind::fp32) continue;
      if (step.kind == variants::StepKind::optimized) {
        if (settings.optimization >= OnnxOptimization::extended) {
          notes.emplace_back(
              "ONNX Runtime optimizes the original too, each time that it loads it, so only "
              "loading gains. --onnx-opt none shows what the optimizations buy.");
        }
        model = optimized(model ? *model : source(), settings.folder, OnnxOptimization::extended);
        settings.optimization = OnnxOptimization::all;
      } else if (step.kind != variants::StepKind::dynamic_int8 &&
                 step.kind != variants::StepKind::static_int8) {
        throw Error("an ONNX file has only the variants " + join(usual()) +
                    ". For others, start from the PyTorch model.");
      } else if (model) {
        throw Error("int8 must be the first step for an ONNX file.");
      } else {
        model = step.kind == variants::StepKind::dynamic_int8
                    ? DynamicQuantizer::apply(ready(), chosen)
                    : QdqQuantizer::apply(ready(), calibration, chosen);
      }
    }
    if (!model) model = source_.proto();
    return onnx_file::loaded_model_of(std::move(*model), settings, "");
  }

 private:
  [[nodiscard]] const ModelProto& source() const {
    if (!onnx_file::compiled_for(source_.proto()).empty())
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
    return onnx_file::scope_of(node, {}, "").path;
  }

  const onnx_file::OnnxRuntime& source_;
  std::map<std::string, std::string> paths_;  ///< Of the layer of each node, by the node's name.
  std::optional<ModelProto> ready_;
};

inline const bool onnx_variants_offered =
    (variants::file_variants_finder() = OnnxVariants::find) != nullptr;

}  // namespace layerprof::detail::onnx_export
