#pragma once

// The work of a compile job. Each result is opened again, and run against its source.

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/api/profiler.hpp>
#include <layerprof/runtime/batches.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/variants/freeze.hpp>
#include <layerprof/variants/onnx/optimized.hpp>
#include <layerprof/variants/onnx/quantize.hpp>
#include <layerprof/workflows/export_onnx.hpp>
#include <layerprof/workflows/job/job_model.hpp>

namespace layerprof::detail::workflows {

class CompileJob {
 public:
  CompileJob(const JobModel& job, jobs::JobOutcome& outcome)
      : job_(job),
        outcome_(outcome),
        format_(*job.order.job.compile_to),
        source_(job.open()),
        arguments_(job.inputs(source_)),
        workload_(make_workload(source_, arguments_)),
        file_(job.folder.output() / file_name()) {}

  void run() {
    refuse_other_sources();
    create_directories(file_.parent_path());
    const LoadedModel compiled =
        format_ == CompileFormat::torchscript ? to_script() : to_onnx_file();
    const Tensors inputs = tensors_in(arguments_);
    for (const at::Tensor& input : inputs) outcome_.compiled_inputs.push_back(spec_of(input));
    const runtime::ModelRunner runner(workload_, {});
    const Tensors& trial = calibration_.empty() ? inputs : calibration_.back();
    const Tensors wanted = variants::outputs_of(workload_, trial);
    const Tensors got =
        variants::outputs_of(make_workload(compiled, variants::by_position(inputs)), trial);
    variants::require_numbers(wanted, got, "the compiled model");
    const double difference = variants::relative_difference(wanted, got);
    if (!std::isfinite(difference))
      throw Error("the compiled model's outputs have other shapes, or infinities in other places.");
    outcome_.relative_error = difference;
    outcome_.compiled_file = file_.filename();
  }

 private:
  /// The source's name, in letters that any file system takes.
  [[nodiscard]] std::string file_name() const {
    const std::string& name = job_.order.job.model_name;
    std::string stem = name.starts_with("zoo:") ? name.substr(4) : name.substr(0, name.rfind('.'));
    std::ranges::replace_if(
        stem, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\' || c > '~'; }, '_');
    constexpr std::array endings{"-frozen.pt", ".onnx", "-optimized.onnx", "-int8.onnx",
                                 "-qnn.onnx"};
    return stem.substr(0, 100) + endings.at(static_cast<std::size_t>(format_));
  }

  static InputSpec spec_of(const at::Tensor& tensor) {
    InputSpec spec{tensor.sizes().vec(), observe::dtype_name(tensor.scalar_type())};
    if (!tensor.is_floating_point() && tensor.numel() > 0)
      spec.range = {tensor.min().item<double>(), tensor.max().item<double>()};
    return spec;
  }

  static const onnx_file::OnnxRuntime& onnx_of(const LoadedModel& model) {
    return dynamic_cast<const onnx_file::OnnxRuntime&>(*model.runtime);
  }

  void refuse_other_sources() const {
    const StoredFormat from = job_.order.format;
    if (from == StoredFormat::pytorch || from == StoredFormat::zoo) return;
    if (from != StoredFormat::onnx || !onnx_file::compiled_for(onnx_of(source_).proto()).empty())
      throw InputError(
          "this model is compiled already. Profile it as it is, or compile its source.");
    if (format_ == CompileFormat::onnx || format_ == CompileFormat::torchscript)
      throw InputError("an ONNX model compiles only to optimized-onnx, int8 and qnn.");
  }

  /// A TorchScript model is saved with its own code and branches. Any other model is recorded, and
  /// that pass is saved.
  LoadedModel to_script() {
    if (dynamic_cast<const torchscript::ScriptRuntime*>(source_.runtime.get()) != nullptr &&
        job_.options().method == "forward") {
      variants::frozen(load_torchscript(job_.order.model_file)).save(file_.string());
    } else {
      const variants::ProgramData program = variants::record_data(workload_, {std::nullopt});
      outcome_.notes = program.notes;
      variants::frozen(variants::traced_script(program)).save(file_.string());
    }
    return load_model(file_);
  }

  LoadedModel to_onnx_file() {
    const ScratchFolder scratch;
    LoadedModel plain = source_;
    if (job_.order.format != StoredFormat::onnx) {
      const std::filesystem::path path =
          format_ == CompileFormat::onnx ? file_ : scratch / "m.onnx";
      outcome_.notes = export_workload(workload_, path, {.batch_dims = {std::nullopt}}).notes;
      plain = load_onnx(path);
    }
    if (format_ == CompileFormat::onnx) return plain;
    if (format_ == CompileFormat::qnn) return to_context(onnx_of(plain));
    const onnx_file::ModelProto& graph = onnx_of(plain).proto();
    const std::filesystem::path folder = onnx_of(plain).settings_now().folder;
    const onnx_file::ModelProto model =
        format_ == CompileFormat::int8
            ? onnx_export::QdqQuantizer::apply(onnx_export::ready_for_int8(graph, folder),
                                               calibration())
            : onnx_export::optimized(graph, folder, OnnxOptimization::extended);
    write_file(file_, model.SerializeAsString());
    return load_onnx(file_);
  }

  std::vector<Batch> calibration() {
    const auto in_folder = [&](const std::string& file) { return job_.folder.path / file; };
    const auto files = mapped(job_.options().calibration, in_folder);
    if (!files.empty()) return calibration_ = load_batches(files, tensors_in(arguments_));
    outcome_.notes.emplace_back(variants::example_calibration_note);
    return {tensors_in(arguments_)};
  }

  /// An NPU needs fixed sizes, so the inputs get those of this job.
  LoadedModel to_context(const onnx_file::OnnxRuntime& plain) {
    const OnnxOptions options = job_.onnx_options();
    onnx_file::SessionSettings settings = onnx_file::settings_of(options);
    settings.folder = plain.settings_now().folder;
    onnx_file::ModelProto model = plain.proto();
    const Tensors inputs = tensors_in(arguments_);
    for (const onnx_file::RawTensor& input : onnx_file::raw_tensors(inputs, plain.input_names())) {
      for (onnx_file::ValueInfoProto& value : *model.mutable_graph()->mutable_input()) {
        if (value.name() == input.name)
          onnx_file::describe_value(value, input.name, input.type, input.shape);
      }
    }
    Profile& placed =
        outcome_.profile.emplace(LayerProfiler(onnx_file::loaded_model_of(model, settings, ""),
                                               variants::by_position(inputs))
                                     .profile({.metrics = {Metric::size, Metric::compute}}));
    placed.model = job_.order.job.model_name;
    const onnx_file::Plugin& plugin = *settings.plugin;
    const auto taken = [&](const Layer& layer) { return contains(layer.provider, plugin.name); };
    if (std::ranges::none_of(placed.layers, taken))
      throw Error("{} takes none of the model's layers. Check its options, and the log.",
                  plugin.name);
    settings.compiled_path = file_;
    const onnx_file::Session session(model, settings);
    if (plugin.name == onnx_file::qnn_name && !plugin.options.contains("soc_model") &&
        !plugin.options.contains("htp_arch")) {
      outcome_.notes.emplace_back(
          "It is compiled for QNN's default chip. The option soc_model or htp_arch names yours.");
    }
    if (plugin.emulated) {
      outcome_.notes.push_back(
          "Its outputs come from the emulator of the " + plugin.unit + "." +
          (plugin.options.contains("soc_model")
               ? ""
               : " Without soc_model they may not show what half precision loses."));
    }
    return load_onnx(file_, options);
  }

  const JobModel& job_;
  jobs::JobOutcome& outcome_;
  CompileFormat format_;
  LoadedModel source_;
  Arguments arguments_;
  Workload workload_;
  std::filesystem::path file_;
  std::vector<Batch> calibration_;
};

}  // namespace layerprof::detail::workflows
