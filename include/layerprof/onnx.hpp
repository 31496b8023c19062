#pragma once

// ONNX models and ONNX export. Opt-in: link layerprof::onnx, which needs ONNX Runtime and libonnx.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/entry/compare.hpp>
#include <layerprof/load_model.hpp>
#include <layerprof/onnx/load.hpp>
#include <layerprof/onnx/write/model.hpp>
#include <layerprof/report/write_file.hpp>

namespace layerprof {

struct OnnxExport {
  std::int64_t size_bytes = 0;
  std::int64_t nodes = 0;
  /// The largest difference from the original's outputs, over their largest value.
  double relative_error = 0;
  std::vector<std::string> notes{};
};

namespace detail {

inline constexpr const char* provider_needs_onnx =
    "a provider runs only ONNX models. Export this one first.";

inline OnnxExport export_workload(const Workload& workload, const std::filesystem::path& path,
                                  OnnxExportOptions options) {
  check_writable(path);
  if (options.input_names.empty() && workload.input_names.size() == inputs_of(workload).size())
    options.input_names = workload.input_names;
  const ProgramData program = record_data(workload, options.batch_dims);
  onnx_file::ModelProto model = onnx_file::model_of(program, options);
  const std::string bytes = model.SerializeAsString();
  OnnxExport result{std::ssize(bytes), model.graph().node_size(), 0, program.notes};
  const Bench bench(workload, {});
  result.relative_error =
      onnx_file::verify(onnx_file::loaded_model_of(std::move(model), {}, ""), program, options,
                        [&](const Tensors& inputs) { return outputs_of(workload, inputs); });
  write_file(path, bytes);
  return result;
}

}  // namespace detail

/// `load_onnx` for a file that ends in .onnx, `load_qnn_context` for such a .bin, and else
/// `load_model`. Throws InputError, also for options that are not for this format.
inline LoadedModel load_any_model(const std::filesystem::path& path,
                                  const LoadOptions& options = {}, const OnnxOptions& onnx = {}) {
  const std::string ending = detail::lowercase(path.extension().string());
  // A .bin file may also be one of PyTorch's.
  const bool context = ending == ".bin" && detail::is_qnn_context(detail::naming_file(
                                               path, [&] { return detail::read_head(path); }));
  if (!context && ending != ".onnx") {
    if (onnx.provider) throw InputError(detail::provider_needs_onnx);
    return load_model(path, options);
  }
  if (options.method != "forward") throw InputError("an ONNX model has only forward.");
  return context ? load_qnn_context(path, onnx) : load_onnx(path, onnx);
}

/// Records a pass, lowers it, checks it, and runs it against the model; only then is the file
/// written. It takes the models and the inputs that LayerProfiler does, with several inputs in a
/// tuple. Throws Error, which lists every operator that has no lowering.
template <class Model, class Inputs>
OnnxExport export_onnx(Model&& model, Inputs&& inputs, const std::filesystem::path& path,
                       const OnnxExportOptions& options = {}) {
  return detail::export_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), path,
      options);
}

/// The program in ONNX Runtime, without a file, and with a dynamic batch if it takes any.
inline LoadedModel to_onnx(const Program& program, const OnnxOptions& options = {}) {
  const detail::ProgramData& data = data_of(program);
  const OnnxExportOptions form{.dynamic_batch = program.takes_any_batch()};
  LoadedModel model =
      detail::onnx_file::loaded_model_of(detail::onnx_file::model_of(data, form),
                                         detail::onnx_file::settings_of(options), program.name);
  detail::onnx_file::verify(model, data, {}, [&](const detail::Tensors& inputs) {
    return detail::run_data(data, inputs);
  });
  return model;
}

/// For CompareOptions::variants: the model in ONNX Runtime, after any steps such as "prune".
inline Variant onnx_variant(const OnnxOptions& options = {}, const std::string& steps = "") {
  return {steps.empty() ? "onnx" : steps + "+onnx", {[options, steps](detail::Workshop& shop) {
            const detail::Entry source = shop.build(steps.empty() ? "fp32" : steps);
            detail::Entry entry = shop.entry_of(to_onnx(*source.program, options), source.notes);
            entry.pruned = source.pruned;
            return entry;
          }}};
}

}  // namespace layerprof
