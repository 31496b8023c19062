#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>

namespace layerprof {

/// One measurement in a CSV list of latencies. What a cell leaves empty is unset.
/// docs/reference/predictions.md describes the columns.
struct LatencyRow {
  std::size_t number = 0;                ///< The row's number, as a spreadsheet counts it.
  std::string model{};                   ///< A model file, a saved profile or "zoo:NAME".
  double ms = 0;                         ///< The time of one pass, whatever unit the file has.
  std::optional<Precision> precision{};  ///< What it ran in, if not the file's own.
  std::optional<std::int64_t> batch{};   ///< The first dimension of the first input.
  /// @{ As in MeasuredLatency.
  bool backward = false;
  bool channels_last = false;
  std::string family{};
  /// @}
  std::string target{};               ///< The hardware's data sheet, for load_target().
  std::vector<std::string> inputs{};  ///< Each is text for parse_input().
  std::vector<std::string> dims{};    ///< Each is text for parse_dim().
};

/// What load_latency_list() read.
struct LatencyList {
  std::vector<LatencyRow> rows{};    ///< In the file's order, and at least five.
  std::vector<std::string> notes{};  ///< Sentences on the rows and columns that were not read.
};

/// Reads a CSV file as spreadsheets save it. Throws InputError, which names the row.
LAYERPROF_API LatencyList load_latency_list(const std::filesystem::path& path);

}  // namespace layerprof
