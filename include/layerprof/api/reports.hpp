#pragma once

// Pages, charts and other files. Each function gives the content, for write_file.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/api/diff.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/result/comparison.hpp>
#include <layerprof/result/estimate.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof {

/// What a profile's page, charts and other files show.
struct ReportOptions {
  /// An estimate of the same profile. It adds its times, and its target decides the bounds.
  std::optional<Estimate> estimate{};
  /// A page, its charts and Markdown show every row, and fold no repeated blocks. CSV, a workbook
  /// and DOT always do.
  bool unfold = false;
  /// Estimates of the same profile. If there are several, a page sets them side by side.
  std::vector<Estimate> estimates{};
};

/// A profile as one HTML page that needs no other file and no network.
LAYERPROF_API std::string format_html(const Profile& profile, const ReportOptions& options = {});

/// A sweep as a page: the advice, the curves and every point.
LAYERPROF_API std::string format_html(const Sweep& sweep);

/// A comparison as a page: the recommendation, every variant, and the charts.
LAYERPROF_API std::string format_html(const Comparison& comparison);

/// A diff as a page: the verdict, the totals, and every layer that changed.
LAYERPROF_API std::string format_html(const Diff& diff);

/// The findings, the totals and the rows, in GitHub's dialect.
LAYERPROF_API std::string format_markdown(const Profile& profile,
                                          const ReportOptions& options = {});

/// For a pull request: the verdict and the totals, with at most `top` layers folded away.
LAYERPROF_API std::string format_markdown(const Diff& diff, std::size_t top = 100);

/// A line for each row, in UTF-8, under the JSON's keys. Text that a spreadsheet would take for a
/// formula gets an apostrophe before it.
LAYERPROF_API std::string format_csv(const Profile& profile, const ReportOptions& options = {});

/// The dataflow for Graphviz, clustered by module, with shapes on the edges and nodes coloured by
/// bound. It follows the profile's mode.
LAYERPROF_API std::string format_dot(const Profile& profile, const ReportOptions& options = {});

/// For Perfetto: modules over layers over operators, and memory as a counter. It shows the typical
/// pass that the profile's times describe, without the remainder. Throws UsageError unless speed
/// was profiled.
LAYERPROF_API std::string format_chrome_trace(const Profile& profile);

/// One chart as an SVG file's content. It follows the viewer's light or dark setting.
struct Chart {
  std::string name{};  ///< Fit for a file's name: "roofline".
  std::string svg{};   ///< A whole document, for write_file().
};

/// The flame views, roofline, memory and graph, as far as the profile's metrics allow.
LAYERPROF_API std::vector<Chart> charts(const Profile& profile, const ReportOptions& options = {});

/// A sweep's curves: throughput, latency, and memory where that is known.
LAYERPROF_API std::vector<Chart> charts(const Sweep& sweep);

/// The variants side by side, and the histograms of their weights and errors.
LAYERPROF_API std::vector<Chart> charts(const Comparison& comparison);

/// Several targets side by side. There is none for fewer than two.
LAYERPROF_API std::vector<Chart> charts(const std::vector<Estimate>& estimates);

/// Throws InputError if `path` is plainly no place for a file. Call it before long work.
LAYERPROF_API void check_writable(const std::filesystem::path& path);

/// Writes a file whole or not at all: on failure an older file stays. Throws InputError.
LAYERPROF_API void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace layerprof
