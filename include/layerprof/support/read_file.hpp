#pragma once

#include <fmt/format.h>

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
#include <layerprof/support/units.hpp>

namespace layerprof::detail::inline support {

/// Throws InputError, which gives the cause and not the path.
inline std::string read_bytes(const std::filesystem::path& path, std::size_t most) {
  const auto too_large = [most] {
    return InputError("it is larger than " + format_bytes(static_cast<std::int64_t>(most)) + ".");
  };
  std::error_code error;
  if (is_directory(path, error)) throw InputError("it is a folder.");
  if (is_regular_file(path, error) && file_size(path, error) > most) throw too_large();
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.string().c_str(), "rb"));
  if (!file && errno == ENOENT) throw InputError("there is no such file.");
  std::string content;
  if (const auto size = file_size(path, error); !error) content.reserve(size);
  std::array<char, 1U << 16U> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (content.size() > most) throw too_large();
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(std::generic_category().message(errno) + ".");
  }
  return content;
}

/// Its first 64 bytes. Throws InputError, as read_bytes does.
inline std::string read_head(const std::filesystem::path& path) {
  std::error_code error;
  if (is_directory(path, error)) throw InputError("it is a folder.");
  if (exists(path, error) && !is_regular_file(path, error))
    throw InputError("it is not a regular file.");
  std::FILE* file = std::fopen(path.string().c_str(), "rb");
  if (file == nullptr) {
    throw InputError(errno == ENOENT ? "there is no such file."
                                     : std::generic_category().message(errno) + ".");
  }
  std::array<char, 64> head{};
  const std::size_t size = std::fread(head.data(), 1, head.size(), file);
  static_cast<void>(std::fclose(file));
  return {head.data(), size};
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
    throw InputError(fmt::format("cannot load '{}': {}", path.string(), error.what()));
  }
}

/// What `parse` makes of a file's content.
template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse,
                std::size_t most = most_text_bytes) {
  return naming_file(path, [&] { return parse(read_bytes(path, most)); });
}

}  // namespace layerprof::detail::inline support
