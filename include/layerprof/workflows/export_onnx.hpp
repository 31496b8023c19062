#pragma once

// Exports a model to ONNX.

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/onnx_export.hpp>
#include <layerprof/report/write_file.hpp>
#include <layerprof/runtime/onnx/load.hpp>
#include <layerprof/variants/onnx/verify.hpp>
#include <layerprof/variants/variants.hpp>

namespace layerprof {

namespace detail::workflows {

inline OnnxExport export_workload(const Workload& workload, const std::filesystem::path& path,
                                  OnnxExportOptions options) {
  check_writable(path);
  if (options.input_names.empty() &&
      workload.input_names.size() == runtime::inputs_of(workload).size())
    options.input_names = workload.input_names;
  const variants::ProgramData program = variants::record_data(workload, options.batch_dims);
  const runtime::ModelRunner runner(workload, {});
  const onnx_export::VerifiedExport made = onnx_export::checked_export(
      program, options, {},
      [&](const Tensors& inputs) { return variants::outputs_of(workload, inputs); });
  const std::string bytes = made.proto().SerializeAsString();
  OnnxExport result{std::ssize(bytes), made.proto().graph().node_size(), made.relative_error,
                    program.notes};
  result.notes.insert(result.notes.end(), made.notes.begin(), made.notes.end());
  write_file(path, bytes);
  return result;
}

inline onnx_export::VerifiedExport export_program(const Program& program,
                                                  const OnnxOptions& options) {
  const variants::ProgramData& data = data_of(program);
  return onnx_export::checked_export(
      data, {.dynamic_batch = program.takes_any_batch()}, onnx_file::settings_of(options),
      [&](const Tensors& inputs) { return variants::run_data(data, inputs); });
}

}  // namespace detail::workflows

inline LoadedModel to_onnx(const Program& program, const OnnxOptions& options) {
  return detail::workflows::export_program(program, options).model;
}

inline void save_onnx(const LoadedModel& model, const std::filesystem::path& path) {
  namespace file = detail::onnx_file;
  check_writable(path);
  const auto* runtime = dynamic_cast<const file::OnnxRuntime*>(model.runtime.get());
  if (runtime == nullptr)
    throw InputError("the model does not run in ONNX Runtime: use export_onnx.");
  file::ModelProto proto = runtime->proto();
  if (std::ranges::count(file::stored_tensors(*proto.mutable_graph()), file::TensorProto::EXTERNAL,
                         &file::TensorProto::data_location) > 0)
    throw InputError("the model's weights lie in files of their own, so copy its files instead.");
  write_file(path, proto.SerializeAsString());
}

}  // namespace layerprof
