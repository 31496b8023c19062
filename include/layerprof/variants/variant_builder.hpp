#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/needs.hpp>
#include <layerprof/variants/file_variants.hpp>
#include <layerprof/variants/recipe.hpp>
#include <layerprof/variants/variants.hpp>

namespace layerprof::detail::variants {

/// A variant that is ready to be measured.
struct BuiltVariant {
  Workload workload{};
  std::vector<std::string> notes{};
  std::optional<Program> program{};
  std::optional<Program> pruned{};  ///< What it was made from, if that was pruned.
};

/// The name of a comparison's first row: the dtype of most of the model's parameters, as "bf16" or
/// "int8", or without any, that of its first floating input. Compiled code shows none.
inline std::string original_name(const Workload& workload) {
  const runtime::Runtime& runtime = *workload.runtime;
  const Tensors inputs = runtime::inputs_of(workload);
  if (!runtime::shows_layers(runtime)) return "original";
  std::map<std::string, std::int64_t> counts;
  for (const trace::Weight& weight : runtime.weights_for(inputs)) {
    const std::int64_t count = numel(weight.shape);
    // A packed weight has the dtype of its container.
    const bool packed = weight.bytes < count && contains(weight.dtype, "int");
    if (weight.parameter)
      counts[packed ? "int" + std::to_string(8 * weight.bytes / count) : weight.dtype] += count;
  }
  for (const at::Tensor& input : inputs) {
    if (counts.empty() && input.is_floating_point())
      counts[observe::dtype_name(input.scalar_type())] = 1;
  }
  const auto most = std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second);
  if (most == counts.end()) return "original";
  const std::string& dtype = most->first;
  if (dtype == "bfloat16") return "bf16";
  if (dtype.starts_with("float")) return "fp" + dtype.substr(5);
  return contains(dtype, "int") ? dtype.substr(dtype.find("int")) : dtype;
}

inline Program apply_step(const Program& program, const RecipeStep& step,
                          const std::vector<Batch>& calibration, const LayerChoice& layers) {
  switch (step.kind) {
    case StepKind::fp32:
      return to_fp32(program);
    case StepKind::fold_bn:
      return fold_batch_norm(program);
    case StepKind::channels_last:
      return channels_last(program);
    case StepKind::bf16:
      return to_bf16(program);
    case StepKind::fp16:
      return to_fp16(program);
    case StepKind::dynamic_int8:
      return dynamic_int8(program, layers);
    case StepKind::full_range_int8:
      return full_range_int8(program, layers);
    case StepKind::static_int8:
      return static_int8(program, calibration, layers);
    case StepKind::prune:
    case StepKind::prune_layers:
      return prune(program, {step.amount, step.kind == StepKind::prune, layers});
    case StepKind::optimized:
      throw Error("this step is for an ONNX file. For a PyTorch model, use onnx.");
    case StepKind::onnx:
      break;
  }
  throw Error(
      "ONNX is opt-in, and must be the last step: include <layerprof/onnx.hpp>, and pass "
      "onnx_variant().");
}

/// Builds variants by their recipes, from one recording of the original or from its file.
class VariantBuilder {
 public:
  VariantBuilder(Workload original, std::vector<Batch> calibration, std::vector<std::string> skip,
                 const runtime::BatchDims& batch_dims)
      : original_(std::move(original)),
        calibration_(std::move(calibration)),
        layers_{std::move(skip)} {
    if (file_variants_finder() != nullptr) file_ = file_variants_finder()(*original_.runtime);
    if (file_) {
      if (!layers_.skip.empty()) check_choice(file_->layers(), layers_);
      return;
    }
    try {
      ProgramData data = record_data(original_, batch_dims, true);
      require_readable_weights(data);
      program_.emplace(std::move(data));
    } catch (const ForwardError&) {
      throw;
    } catch (const UsageError& refusal) {
      failure_ = refusal.what();
    } catch (const std::exception& error) {
      failure_ = "the model cannot be recorded: " + observe::cause_of(error);
    }
    if (program_) check_choice(weighted_layers(data_of(*program_)), layers_);
  }

  [[nodiscard]] const Workload& original() const { return original_; }
  [[nodiscard]] const std::optional<Program>& recorded() const { return program_; }
  /// Null unless the variants are made from the model's file.
  [[nodiscard]] FileVariants* file() const { return file_.get(); }

  [[nodiscard]] std::vector<Batch> calibration() const {
    return calibration_.empty() ? std::vector<Batch>{runtime::inputs_of(original_)} : calibration_;
  }

  /// An empty recipe changes nothing. Throws Error.
  [[nodiscard]] Program apply(const std::string& recipe) const {
    if (!program_) throw Error(failure_);
    Program program = *program_;
    for (const RecipeStep& step : steps_of(recipe))
      program = apply_step(program, step, calibration(), layers_);
    return program;
  }

  /// Binds a model to the original's inputs.
  [[nodiscard]] BuiltVariant from_model(const LoadedModel& model,
                                        std::vector<std::string> notes) const {
    return {make_workload(model, by_position(runtime::inputs_of(original_))), std::move(notes)};
  }

  [[nodiscard]] BuiltVariant build(const std::string& recipe) const {
    const std::vector<RecipeStep> steps = steps_of(recipe);
    BuiltVariant built;
    if (file_) {
      std::vector<std::string> notes;
      const LoadedModel model = file_->apply(steps, calibration(), layers_, notes);
      built = from_model(model, notes);
    } else {
      const Program program = apply(recipe);
      built = from_model(program, program.notes());
      built.program = program;
    }
    for (const RecipeStep& step : steps) {
      if (step.prunes()) built.pruned = built.program;
      if (step.kind == StepKind::static_int8 && calibration_.empty())
        built.notes.emplace_back(example_calibration_note);
    }
    return built;
  }

 private:
  static std::vector<RecipeStep> steps_of(const std::string& recipe) {
    return recipe.empty() ? std::vector<RecipeStep>{} : parse_recipe(recipe);
  }

  Workload original_;
  std::vector<Batch> calibration_;
  LayerChoice layers_;
  std::optional<Program> program_;
  std::unique_ptr<FileVariants> file_;
  std::string failure_;
};

}  // namespace layerprof::detail::variants
