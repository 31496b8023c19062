#pragma once

// The model and the inputs of a job, as its worker opens them.

#include <functional>
#include <string>
#include <vector>

#include <layerprof/jobs/store/job_folder.hpp>
#include <layerprof/runtime/load_model.hpp>
#include <layerprof/runtime/onnx/load.hpp>

namespace layerprof::detail::workflows {

/// Opens the model behind the NAME of "zoo:NAME".
using Zoo = std::function<LoadedModel(const std::string&)>;

struct JobModel {
  jobs::JobFolder folder;
  jobs::JobOrder order;
  Zoo zoo;

  [[nodiscard]] const JobOptions& options() const { return order.job.options; }

  [[nodiscard]] OnnxOptions onnx_options() const {
    const bool qnn =
        order.job.compile_to == CompileFormat::qnn || order.format == StoredFormat::qnn;
    return {options().optimization,
            parse_provider(qnn && options().provider.empty() ? "qnn" : options().provider,
                           options().provider_options)};
  }

  /// The source of a compile job or an estimate runs on the CPU.
  /// Without `with_export`, a package is opened as an application would.
  [[nodiscard]] LoadedModel open(bool with_export = true) const {
    const OnnxOptions onnx =
        order.job.compile_to || order.job.estimated() ? OnnxOptions{} : onnx_options();
    if (order.format == StoredFormat::onnx) return load_onnx(order.model_file, onnx);
    if (order.format == StoredFormat::qnn) return load_qnn_context(order.model_file, onnx);
    if (order.format == StoredFormat::zoo) return zoo(read_bytes(order.model_file, 1024).substr(4));
    const std::string source = with_export ? options().source : "";
    return load_model(order.model_file,
                      {options().method, source.empty() ? "" : folder.path / source});
  }

  [[nodiscard]] Arguments inputs(const LoadedModel& model, bool outline = false) const {
    std::vector<InputSpec> specs = options().inputs;
    for (InputSpec& spec : specs) {
      if (!spec.file.empty()) spec.file = folder.path / spec.file;
    }
    return outline ? model.outline_at(options().dims, specs)
                   : model.inputs_at(options().dims, specs);
  }
};

}  // namespace layerprof::detail::workflows
