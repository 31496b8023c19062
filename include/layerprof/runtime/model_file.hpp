#pragma once

// Tells what a model file holds from its content, whatever its name.

#include <caffe2/serialize/inline_container.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <layerprof/observe/failure.hpp>
#include <layerprof/support/read_file.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::runtime {

enum class ModelFormat : std::uint8_t { torchscript, exported_program, aot_package, tflite };

inline bool is_zip(std::string_view head) { return head.starts_with("PK"); }

[[noreturn]] inline void fail_to_load(const std::filesystem::path& path, const std::string& cause) {
  throw InputError("cannot load '{}': {}", path.string(), cause);
}

inline std::string export_advice() {
  return "Export the model from Python, with its weights loaded:\n"
         "  torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\")\n"
         "  or torch.jit.trace(model.eval(), example).save(\"model.pt\")";
}

inline std::string old_export_advice() {
  return "it has the layout of torch.export in PyTorch 2.8 or older. Save it with 2.9 or later.";
}

[[noreturn]] inline void refuse_other_file(const std::filesystem::path& path,
                                           const std::string& head) {
  if (head.empty()) fail_to_load(path, "the file is empty.");
  naming_file(path, [&] { refuse_lfs_pointer(head); });
  if (head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) {
    fail_to_load(path, "it is a Python pickle, a state_dict or a model that only Python can run. " +
                           export_advice());
  }
  if (head.size() > 9 && head.substr(8, 2) == "{\"") {
    fail_to_load(path,
                 "it is a safetensors file, which holds weights but no model. " + export_advice());
  }
  if (lowercase(path.extension().string()) == ".onnx")
    fail_to_load(path, "an ONNX model is loaded by load_onnx, in <layerprof/onnx.hpp>.");
  if (lowercase(path.extension().string()) == ".tflite")
    fail_to_load(path, "it is not a LiteRT model, or is damaged. Copy or convert it again.");
  fail_to_load(path, "it is not a PyTorch model file. " + export_advice());
}

/// Throws InputError, with the way out, for a file that holds no model that C++ can run.
inline ModelFormat detect_format(const std::filesystem::path& path) {
  const std::string head = naming_file(path, [&] { return read_head(path); });
  if (is_tflite(head)) return ModelFormat::tflite;
  if (!is_zip(head)) refuse_other_file(path, head);
  if (contains(head, "serialized_exported_program")) fail_to_load(path, old_export_advice());
  std::string pickle;
  try {
    caffe2::serialize::PyTorchStreamReader archive(path.string());
    if (archive.hasRecord("constants.pkl")) return ModelFormat::torchscript;
    bool exported = false;
    for (const std::string& record : archive.getAllRecords()) {
      if (contains(record, "aotinductor/")) return ModelFormat::aot_package;
      exported |= record.starts_with("models/") && record.ends_with(".json");
    }
    if (exported) return ModelFormat::exported_program;
    if (archive.hasRecord("data.pkl")) {
      const auto [data, size] = archive.getRecord("data.pkl");
      pickle.assign(static_cast<const char*>(data.get()), size);
    }
  } catch (const c10::Error& error) {
    const std::string cause = observe::cause_of(error);
    if (contains(cause, "central directory") || contains(cause, "not a ZIP archive"))
      fail_to_load(path, "the file is truncated or damaged. Copy or export it again.");
    fail_to_load(path, "it is not an archive that PyTorch wrote, or is damaged: " + cause);
  }
  if (pickle.empty()) fail_to_load(path, "the archive holds no model. " + export_advice());
  fail_to_load(path, (contains(pickle, "_forward_hooks")
                          ? "it is a pickled Python model, from torch.save(model), which only "
                            "Python can run. "
                          : "it is a state_dict or a checkpoint, from torch.save, which holds "
                            "weights but no model. ") +
                         export_advice());
}

}  // namespace layerprof::detail::runtime
