#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include <layerprof/support/limits.hpp>
#include <layerprof/support/platform/files.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::inline support {

/// "Permission denied", for EACCES.
inline std::string errno_text(int error) { return std::generic_category().message(error); }

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Throws InputError, which gives the cause and not the path. So do the two that follow.
inline OpenFile open_to_read(const std::filesystem::path& path) {
  std::error_code error;
  if (is_directory(path, error)) throw InputError("it is a folder.");
  OpenFile file(open_file(path, "rb"));
  if (file) return file;
  throw InputError(errno == ENOENT ? "there is no such file." : errno_text(errno) + ".");
}

inline std::string read_bytes(const std::filesystem::path& path, std::size_t most) {
  const auto check_size = [most](std::uintmax_t size) {
    if (size <= most) return;
    throw InputError("it is larger than " + format_bytes(static_cast<std::int64_t>(most)) + ".");
  };
  const OpenFile file = open_to_read(path);
  std::string content;
  std::error_code no_size;  // A pipe has none.
  if (const std::uintmax_t size = file_size(path, no_size); !no_size) {
    check_size(size);
    content.reserve(size);
  }
  std::array<char, 1U << 16U> block{};
  while (std::feof(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw InputError(errno_text(errno) + ".");
    check_size(content.size());
  }
  return content;
}

inline void refuse_lfs_pointer(std::string_view content) {
  if (content.starts_with("version https://git-lfs"))
    throw InputError("it is a Git LFS pointer, not the model. Run `git lfs pull`.");
}

/// Whether a path that a model's file names, in its normal form, leads out of the model's folder.
inline bool leaves_folder(const std::filesystem::path& relative) {
  // Windows calls neither "/weights" nor "C:weights" absolute.
  return relative.empty() || relative.has_root_path() || *relative.begin() == "..";
}

/// The first 64 bytes of a file, which cannot be a pipe.
inline std::string read_head(const std::filesystem::path& path) {
  std::error_code error;
  if (is_other(path, error)) throw InputError("it is not a regular file.");
  std::array<char, 64> head{};
  return {head.data(), std::fread(head.data(), 1, head.size(), open_to_read(path).get())};
}

inline bool is_tflite(std::string_view head) {
  return head.size() >= 8 && head.substr(4, 4) == "TFL3";
}

/// A context binary has no mark but a small big-endian version.
inline bool is_qnn_context(std::string_view head) {
  return head.starts_with(std::string_view("\0\0\0", 3));
}

/// An InputError of `load` gets the file's name.
template <class Load>
auto naming_file(const std::filesystem::path& path, const Load& load) {
  try {
    return load();
  } catch (const InputError& error) {
    throw InputError("cannot load '{}': {}", path.string(), error.what());
  }
}

/// What `parse` makes of a file's content.
template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse,
                std::size_t most = most_text_bytes) {
  return naming_file(path, [&] { return parse(read_bytes(path, most)); });
}

}  // namespace layerprof::detail::inline support
