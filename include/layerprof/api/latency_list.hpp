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

/// What a cell leaves empty is unset. docs/reference/predictions.md describes the columns.
struct LatencyRow {
  std::size_t number = 0;  ///< As a spreadsheet counts it.
  std::string model{};
  double ms = 0;
  std::optional<Precision> precision{};
  std::optional<std::int64_t> batch{};
  bool backward = false;
  bool channels_last = false;
  std::string family{};
  std::string target{};
  std::vector<std::string> inputs{};
  std::vector<std::string> dims{};
};

struct LatencyList {
  std::vector<LatencyRow> rows{};
  std::vector<std::string> notes{};  ///< On the rows and columns that were not read.
};

/// Reads a CSV file as spreadsheets save it. Throws InputError, which names the row.
LAYERPROF_API LatencyList load_latency_list(const std::filesystem::path& path);

}  // namespace layerprof
