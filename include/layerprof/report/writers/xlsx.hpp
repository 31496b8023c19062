#pragma once

// A Document as the bytes of an .xlsx file.

#include <zip.h>

#include <memory>
#include <string>

#include <layerprof/report/writers/workbook.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::report {

/// The same Document always gives the same bytes.
inline std::string write_xlsx(const Document& document) {
  const auto parts = workbook_parts(document);
  const auto check = [](bool done) {
    if (!done) throw Error("libzip could not pack the workbook.");
  };
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  check(memory != nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  check(archive != nullptr);
  zip_source_keep(memory.get());
  for (const auto& [name, content] : parts) {
    zip_source_t* source = zip_source_buffer(archive.get(), content.data(), content.size(), 0);
    const zip_int64_t index =
        source == nullptr ? -1 : zip_file_add(archive.get(), name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    constexpr zip_uint16_t first_day_of_1980 = 33;
    check(index >= 0 && zip_file_set_dostime(archive.get(), index, 0, first_day_of_1980, 0) == 0);
    check(zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 6) == 0);
  }
  zip_t* closing = archive.release();
  const bool closed = zip_close(closing) == 0;
  if (!closed) zip_discard(closing);
  zip_stat_t facts;
  check(closed && zip_source_stat(memory.get(), &facts) == 0 && zip_source_open(memory.get()) == 0);
  std::string bytes(facts.size, '\0');
  check(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace layerprof::detail::report
