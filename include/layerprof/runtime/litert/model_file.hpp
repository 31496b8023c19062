#pragma once

// A .tflite model on disk, with any files of weights beside it. Throws InputError.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <layerprof/runtime/litert/patch.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/read_file.hpp>

namespace layerprof::detail::litert {

class ModelFile {
 public:
  ModelFile(const std::filesystem::path& path, const std::string& signature)
      : folder_(std::filesystem::absolute(path).parent_path()) {
    std::error_code error;
    const std::uintmax_t size = file_size(path, error);
    if (!error && size > most_graph_bytes) mapping_ = mapped_file(path, size);
    if (mapping_)
      bytes_ = {static_cast<const char*>(mapping_.get()), static_cast<std::size_t>(size)};
    // The limit is on the tables, not on buffers after them. Past it, read_bytes refuses the file.
    const auto fits = [&] { return end_of_tables(bytes_) <= most_graph_bytes; };
    if (bytes_.empty() || !if_possible(fits).value_or(false))
      bytes_ = content_ = read_bytes(path, most_graph_bytes);
    model_ = read_model(bytes_, signature);
  }

  [[nodiscard]] const FileModel& model() const { return model_; }

  [[nodiscard]] std::int64_t size() const {
    std::uint64_t total = bytes_.size();
    for (const DataFile& file : model_.files) total += file.needed_bytes;
    return static_cast<std::int64_t>(total);
  }

  /// The bytes to give LiteRT. Files of weights get absolute paths, since it would look for them in
  /// the working directory. Counting needs no such file, so only this refuses a missing one.
  [[nodiscard]] std::string_view runnable() const {
    if (model_.files.empty()) return bytes_;
    const std::scoped_lock lock(mutex_);
    if (patched_.empty()) {
      const auto full_path = [&](const DataFile& file) {
        return file.needed_bytes == 0 ? "" : locate(file);
      };
      patched_ = with_data_files(bytes_, mapped(model_.files, full_path));
    }
    return patched_;
  }

 private:
  [[nodiscard]] std::string locate(const DataFile& file) const {
    const std::filesystem::path inside = std::filesystem::path(file.name).lexically_normal();
    if (leaves_folder(inside)) {
      throw InputError(
          "the model's weights '{}' lie outside its folder. Convert it with a name within it.",
          file.name);
    }
    std::error_code error;
    const std::uintmax_t size = file_size(folder_ / inside, error);
    if (error || size < file.needed_bytes) {
      throw InputError(
          "the model's weights '{}' are {}. Put that file beside it, or count it with "
          "--metrics size,compute.",
          file.name, error ? "missing" : "truncated");
    }
    return (folder_ / inside).string();
  }

  std::filesystem::path folder_;
  std::string content_;
  std::shared_ptr<void> mapping_;
  std::string_view bytes_;
  FileModel model_;
  mutable std::mutex mutex_;
  mutable std::string patched_;
};

}  // namespace layerprof::detail::litert
