#pragma once

// layerprof's own checks. Within each kind of cure, their order is the order of the cures.

#include <optional>
#include <string>
#include <vector>

#include <layerprof/workflows/diagnose/checks/precisions.hpp>
#include <layerprof/workflows/diagnose/checks/settings.hpp>
#include <layerprof/workflows/diagnose/checks/torchscript.hpp>

namespace layerprof::detail::workflows {

/// Training mode is not among them, since outputs are compared in evaluation mode.
inline constexpr const char* skippable_causes =
    "allocator autograd threads denormals strided-input inference-mode "
    "unoptimized-build first-calls not-frozen recording unused-results float64 attention "
    "constant-work activations batch-norm copies memory-format weight-layout casts growing-cache "
    "host-reads "
    "slow-layer dispatch dynamic-int8 dynamic-int8-in-part static-int8 "
    "static-int8-in-part bf16 onnx optimized";

inline Remedies check_training_mode(const Examination& examination) {
  Remedies found = check_of(
      analysis::training_sign, [](RunSetup& setup) { setup.eval = true; },
      CureKind::required)(examination);
  if (!found.empty() &&
      dynamic_cast<torchscript::ScriptRuntime*>(examination.model.runtime.get()) != nullptr)
    found.front().finding.code = {"model.eval();"};
  return found;
}

/// A recording leaves out what nothing reads, and the model's own code between the operators.
inline Remedies check_recording(const Examination& examination) {
  const std::optional<analysis::Sign> unused =
      analysis::unused_sign(analysis::Flow(examination.profile));
  if (!examination.program && unused) return {{unused->finding}};
  if (!examination.program) return {};
  Remedy remedy{
      .finding = {.cause = "recording",
                  .summary = "A recording of the pass is faster than the model itself.",
                  .evidence = "It runs the same operators, without the code between them.",
                  .cure = "Look for work in forward that is no operator, or use the recording."},
      .apply = [program = *examination.program](RunSetup& setup) { setup.program = program; },
      .kind = CureKind::recording,
      .hunch = !unused};
  if (unused) remedy.finding = unused->finding;
  remedy.finding.code = {"layerprof::Program fast = layerprof::record_program(model, input);"};
  return {remedy};
}

/// A recording settles whether one operator can stand for the formula.
inline Remedies check_activations(const Examination& examination) {
  Remedies found = check_of(analysis::activations_sign, fuse_activations)(examination);
  for (Remedy& remedy : found) remedy.hunch = examination.program.has_value();
  return found;
}

inline std::vector<DiagnosisCheck> own_checks(const DiagnoseOptions& options) {
  using namespace analysis;
  const auto int8 = [skip = options.skip](Int8Form (*form_for)(const Examination&)) {
    return [skip, form_for](const Examination& examination) {
      return examination.program ? int8_remedies(examination, form_for(examination), skip)
                                 : Remedies();
    };
  };
  return {
      [measurable = static_cast<bool>(options.in_plain_heap)](const Examination& examination) {
        return check_allocator(examination, measurable);
      },
      check_training_mode,
      check_of(fixed_training_sign),
      check_threads,
      check_of(autograd_sign, [](RunSetup& setup) { setup.gradients = false; }),
      check_denormals,
      check_of(strided_input_sign, [](RunSetup& setup) { setup.contiguous_inputs = true; }),
      check_inference_mode,
      check_of(build_sign),
      check_first_calls,
      check_freezing,
      check_recording,
      check_of(float64_sign, to_fp32),
      check_of(attention_sign, fuse_attention),
      check_of(constants_sign, fold_constants),
      check_activations,
      check_of(batch_norm_sign, fold_batch_norm),
      check_of(copies_sign, drop_copies),
      check_of(memory_format_sign, channels_last),
      check_of(convolution_weights_sign, pack_convolutions, CureKind::packing),
      check_of(linear_weights_sign, pack_linear_layers, CureKind::packing),
      check_of(casts_sign),
      check_of(cache_sign),
      check_of(host_reads_sign),
      check_of(slow_layers_sign),
      check_of(dispatch_sign),
      int8(dynamic_form),
      int8(static_form),
      check_bf16,
      variants_of_file,
  };
}

}  // namespace layerprof::detail::workflows
