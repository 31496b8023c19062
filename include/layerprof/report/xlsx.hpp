#pragma once

// A profile as an Excel workbook.

#include <zip.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/roles.hpp>
#include <layerprof/report/writers/workbook.hpp>

namespace layerprof {

namespace detail::report {

/// The same parts always give the same bytes.
inline std::string zip_in_memory(const std::vector<std::pair<std::string, std::string>>& parts) {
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

inline std::string title_with_unit(const std::string& title, std::optional<Unit> unit) {
  if (unit == Unit::bytes && !contains(lowercase(title), "bytes")) return title + " (bytes)";
  return unit == Unit::ms ? title + " (ms)" : title;
}

inline Sheet layer_sheet(const Profile& profile, const ReportOptions& options) {
  const std::vector<LayerColumn> columns = layer_columns(profile, options);
  const analysis::CaveatIndex index(profile);
  Sheet sheet{"Profile Report", {{.heading = true}}, true};
  for (const LayerColumn& column : columns)
    sheet.rows[0].cells.push_back({title_with_unit(column.title, column.unit)});
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    SheetRow& line = sheet.rows.emplace_back(
        SheetRow{.fill = analysis::bound_at(profile, options.estimate, row)});
    for (const LayerColumn& column : columns)
      line.cells.push_back({column.cell(row), column.unit, index.rows[row].of(column.key)});
  }
  return sheet;
}

inline Sheet statistics_sheet(const Profile& profile, const ReportOptions& options) {
  Sheet sheet{"Statistics"};
  std::vector<SheetRow>& rows = sheet.rows;
  rows.push_back({{{"Total"}, {"Value"}}, {}, true});
  rows.push_back({{{"Layers"}, {std::ssize(profile.layers), Unit::count}}});
  for (const auto& [title, value, unit, certainty] : totals_of(profile, options))
    rows.push_back({{{title_with_unit(title, unit)}, {value, unit, certainty}}});
  if (profile.has(Metric::compute)) {
    rows.emplace_back();
    rows.push_back({{{"Bound"}, {"Layers"}, {"FLOPs"}, {"Bytes"}}, {}, true});
    if (profile.has(Metric::speed)) rows.back().cells.push_back({"Measured time (ms)"});
    if (options.estimate) rows.back().cells.push_back({"Estimated latency (ms)"});
    const auto tallies = analysis::tally_bounds(profile, options.estimate);
    const analysis::CaveatIndex index(profile);
    std::array<analysis::Certainties, 4> certainties;
    for (std::size_t row = 0; row < index.rows.size(); ++row)
      certainties.at(static_cast<std::size_t>(analysis::bound_at(profile, options.estimate, row)))
          .add(index.rows[row]);
    for (const Bound bound : {Bound::memory, Bound::balanced, Bound::compute, Bound::none}) {
      const auto& [count, figures, estimated_ms] = tallies.at(static_cast<std::size_t>(bound));
      const analysis::Certainties& sure = certainties.at(static_cast<std::size_t>(bound));
      rows.push_back({{{label_of(bound)},
                       {count, Unit::count},
                       {figures.flops, Unit::count, sure.of("flops")},
                       {figures.bytes, Unit::bytes, sure.of("bytes")}},
                      bound});
      if (profile.has(Metric::speed))
        rows.back().cells.push_back({figures.speed_ms, Unit::ms, sure.of("speed_ms")});
      if (options.estimate)
        rows.back().cells.push_back({estimated_ms, Unit::ms, sure.of("estimated_ms")});
    }
  }
  rows.emplace_back();
  rows.push_back({{{"Model"}, {profile.model}}});
  rows.push_back({{{"Setting"}, {setting_of(profile)}}});
  if (options.estimate)
    rows.push_back(
        {{{"Estimated for"}, {options.estimate->target + ", " + options.estimate->precision}}});
  for (const std::string& note : analysis::notes_of(profile, options.estimate))
    rows.push_back({{{"Note"}, {note}}});
  return sheet;
}

}  // namespace detail::report

/// The bytes of an .xlsx file, for write_file, with the sheets "Profile Report" and "Statistics".
inline std::string format_xlsx(const Profile& profile, const ReportOptions& options = {}) {
  const detail::report::Sheet layers = detail::report::layer_sheet(profile, options);
  return detail::report::zip_in_memory(
      detail::report::workbook_parts({layers, detail::report::statistics_sheet(profile, options)}));
}

}  // namespace layerprof
