#pragma once

// A model's files on their way into the store, and the id that their content gives.

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include <layerprof/jobs/store/files.hpp>
#include <layerprof/jobs/store/onnx_companions.hpp>
#include <layerprof/result/job.hpp>
#include <layerprof/support/read_file.hpp>

namespace layerprof::detail::jobs {

/// The name of the main file in a model's folder, by format. Its other files keep their own names.
/// ONNX comes first, since those may have any name.
inline constexpr auto stored_files = std::to_array<std::pair<StoredFormat, const char*>>({
    {StoredFormat::onnx, "stored-model.onnx"},
    {StoredFormat::pytorch, "stored-model.pt"},
    {StoredFormat::tflite, "stored-model.tflite"},
    {StoredFormat::qnn, "stored-model.bin"},
    {StoredFormat::zoo, "stored-model.txt"},
});

inline std::string stored_file_name(StoredFormat format) {
  return std::ranges::find(stored_files, format, [](const auto& row) { return row.first; })->second;
}

class Sha256 {
 public:
  Sha256() { EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

  /// Returns the file's size.
  std::int64_t add_file(const std::filesystem::path& path) {
    const Descriptor file(path, O_RDONLY);
    std::string block(std::size_t{1} << 20U, '\0');
    for (std::int64_t size = 0;;) {
      const ssize_t count = read(file.number(), block.data(), block.size());
      if (count == 0) return size;
      if (count < 0) throw InputError(errno_text(errno) + ".");
      add({block.data(), static_cast<std::size_t>(count)});
      size += count;
    }
  }

  /// The first 16 hexadecimal digits.
  std::string finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    if (EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr) != 1)
      throw Error("OpenSSL has no SHA-256.");
    return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + 8, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

inline StoredFormat stored_format_of(const std::filesystem::path& path) {
  const std::string head = read_head(path);
  const std::string ending = lowercase(path.extension().string());
  if (head.starts_with("PK")) return StoredFormat::pytorch;
  if (is_tflite(head)) return StoredFormat::tflite;
  refuse_lfs_pointer(head);
  if (ending == ".onnx") return StoredFormat::onnx;
  if (ending == ".bin" && is_qnn_context(head)) return StoredFormat::qnn;
  throw InputError(
      "it is not a TorchScript, torch.export, ONNX or LiteRT model, nor a QNN context binary.");
}

/// Copies a file that a model names. It must lie in the model's folder, or be a link into the
/// folder that the model itself links to, as in a model hub's cache. Throws InputError.
inline void copy_companion(const std::string& name, const std::filesystem::path& model,
                           const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  const fs::path from = absolute(model).parent_path();
  const fs::path inside = fs::path(name).lexically_normal();
  const fs::path real = weakly_canonical(from / inside);
  if (leaves_folder(inside) || (leaves_folder(real.lexically_relative(canonical(from))) &&
                                real.parent_path() != canonical(model).parent_path()))
    throw InputError("its data '{}' lies outside its folder.", name);
  if (inside == Draft::lock_name || inside == stored_file_name(StoredFormat::onnx))
    throw InputError("its data has the name '{}', which the store needs.", name);
  if (!is_regular_file(real)) throw InputError("its data '{}' is missing.", name);
  create_directories((to / inside).parent_path());
  copy_file(from / inside, to / inside, std::filesystem::copy_options::skip_existing);
}

/// Copies a model into a folder, and describes the copy. Throws InputError.
inline StoredModel copy_model(const std::string& source, const std::filesystem::path& folder) {
  const std::filesystem::path path(source);
  StoredModel model{.name = path.filename().string(), .uploaded_s = seconds_since_1970()};
  try {
    const bool zoo = lowercase(source).starts_with("zoo:");
    model.format = zoo ? StoredFormat::zoo : stored_format_of(path);
    const std::filesystem::path copy = folder / stored_file_name(model.format);
    if (zoo) {
      write_file(copy, model.name = lowercase(source));
    } else {
      copy_file(path, copy);
    }
    Sha256 hash;
    model.size_bytes = hash.add_file(copy);
    if (model.format == StoredFormat::onnx) {
      for (const std::string& name : OnnxCompanions::of(read_bytes(copy, most_graph_bytes))) {
        copy_companion(name, path, folder);
        const std::int64_t size = hash.add_file(folder / name);
        hash.add(fmt::format("/{}/", size));
        model.size_bytes += size;
      }
    }
    model.id = "m" + hash.finish();
  } catch (const InputError& error) {
    throw InputError("cannot store '{}': {}", source, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError("cannot store '{}': {}.", source, error.code().message());
  }
  return model;
}

/// Writes a stored model to a file, and its other files beside that. Throws InputError, before
/// anything is written, if one of those is there with another content.
inline void export_model_files(const std::filesystem::path& folder, StoredFormat format,
                               const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  check_writable(file);
  const fs::path main = folder / stored_file_name(format);
  const auto digest = [](const fs::path& path) {
    Sha256 hash;
    hash.add_file(path);
    return hash.finish();
  };
  const auto others = format == StoredFormat::onnx
                          ? OnnxCompanions::of(read_bytes(main, most_graph_bytes))
                          : std::set<std::string>{};
  for (const std::string& name : others) {
    const fs::path place = file.parent_path() / name;
    if (place == file || (exists(place) && digest(place) != digest(folder / name)))
      report::fail_to_write(
          place,
          "the model needs that name for its data, and another file has it. Use another folder");
  }
  for (const std::string& name : others)
    copy_companion(name, main, fs::absolute(file).parent_path());
  write_file(file, read_bytes(main, SIZE_MAX));
}

}  // namespace layerprof::detail::jobs
