#pragma once

// An export that ONNX Runtime has run, and whose outputs are held against the model's.

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/variants/dtypes.hpp>
#include <layerprof/variants/onnx/model.hpp>

namespace layerprof::detail::onnx_export {

struct VerifiedExport {
  LoadedModel model{};
  double relative_error = 0;
  std::vector<std::string> notes{};

  [[nodiscard]] const ModelProto& proto() const {
    return dynamic_cast<const onnx_file::OnnxRuntime&>(*model.runtime).proto();
  }
};

/// Gives the original's outputs for these inputs.
using Reference = std::function<Tensors(const Tensors&)>;

/// The error to allow a model in half precision, which rounds after each operator where ONNX
/// Runtime does not: twice its distance from its float32 form, `wide`, and one step for the last
/// rounding.
inline double own_rounding(const variants::ProgramData& program, const variants::ProgramData& wide,
                           const Tensors& inputs, const Tensors& wanted) {
  const bool coarse = variants::uses_dtype(program, at::kBFloat16);
  if (!coarse && !variants::uses_dtype(program, at::kHalf)) return 0;
  const double distance = variants::relative_difference(wanted, variants::run_data(wide, inputs));
  return (std::isfinite(distance) ? 2 * distance : 0) + (coarse ? 1.0 / 128 : 1.0 / 1024);
}

/// Runs an export on the example, and with a dynamic batch at a size that was not recorded.
inline VerifiedExport verified(LoadedModel model, const variants::ProgramData& program,
                               const variants::ProgramData& wide, const OnnxExportOptions& options,
                               const Reference& reference) {
  VerifiedExport result{std::move(model)};
  std::vector<Tensors> trials{program.example};
  if (options.dynamic_batch)
    trials.push_back(variants::example_at(program, program.batch_of(program.example) == 5 ? 7 : 5));
  for (const Tensors& inputs : trials) {
    Arguments arguments;
    for (const at::Tensor& input : inputs) arguments.push_back({"", input.cpu()});
    const Tensors wanted = reference(inputs);
    const Tensors got = tensors_in(result.model.forward(arguments));
    variants::require_numbers(wanted, got, "the export");
    const double difference = variants::relative_difference(wanted, got);
    result.relative_error = std::max(result.relative_error, difference);
    if (difference <= options.max_error) continue;
    const double limit = options.max_error + own_rounding(program, wide, inputs, wanted);
    if (difference <= limit) continue;
    throw Error("on {} the export differs from the original by {:.2g}, past the limit of {:.3g}.",
                format_shapes(runtime::shapes_of(inputs)), difference, limit);
  }
  if (result.relative_error > options.max_error) {
    result.notes.emplace_back(
        "Its difference from the original is within what that loses by its own half precision.");
  }
  return result;
}

/// Throws Error, also past `max_error`.
inline VerifiedExport checked_export(variants::ProgramData program,
                                     const OnnxExportOptions& options,
                                     const onnx_file::SessionSettings& settings,
                                     const Reference& reference) {
  const bool writes = variants::writes_to_inputs(program.graph);
  variants::tidy(program, /*only_outputs=*/true);
  std::optional<variants::ProgramData> wide;  // In float32, if the program has another dtype.
  for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf, at::kDouble}) {
    if (variants::uses_dtype(program, dtype))
      wide = variants::retyped(wide ? *wide : program, dtype, at::kFloat);
  }
  const auto check = [&](ModelProto proto) {
    const std::string& name = program.graph.tree.modules.front().type;
    VerifiedExport made = verified(onnx_file::loaded_model_of(std::move(proto), settings, name),
                                   program, wide ? *wide : program, options, reference);
    if (writes)
      made.notes.emplace_back("The model writes to one of its inputs, and the graph does not.");
    return made;
  };
  if (!wide) return check(model_of(program, options));
  // ONNX Runtime's CPU has next to no kernels for bfloat16, and lacks some for the other two.
  std::string why = "ONNX Runtime has no bfloat16 kernels for the CPU";
  try {
    if (!variants::uses_dtype(program, at::kBFloat16)) return check(model_of(program, options));
  } catch (const Error& error) {
    why = "In the model's own dtype it failed (" + observe::cause_of(error) + ")";
  }
  VerifiedExport result = check(model_of(*wide, options, variants::main_dtype(program)));
  result.notes.push_back(
      why + ", so the graph computes in float32. Its inputs and outputs keep their dtypes.");
  return result;
}

}  // namespace layerprof::detail::onnx_export
