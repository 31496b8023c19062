#pragma once

// The findings about a profile's parts: which lead, which stand out, and which only copy.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/copies.hpp>
#include <layerprof/analysis/folding.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/analysis/standouts.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::analysis {

/// Marks up text that comes from the user, and makes it safe for a format.
using Quote = std::function<std::string(const std::string&)>;

inline std::string unquoted(const std::string& text) { return text; }

/// "a (40%), b.* (32 times, 20%) and c (9%)". `share` gives a row's, in percent.
inline std::string leaders(const std::vector<Fold>& parts,
                           const std::function<double(std::size_t row)>& share, const Quote& quote,
                           std::size_t most = 3) {
  std::vector<double> shares(parts.size());
  for (std::size_t at = 0; at < parts.size(); ++at) {
    for (const std::size_t row : parts[at].rows) shares[at] += share(row);
  }
  std::vector<std::size_t> order = places_up_to(parts.size());
  sort_by(order, std::greater(), [&](std::size_t at) { return shares[at]; });
  std::vector<std::string> names;
  for (const std::size_t at : first_few(order, most)) {
    const std::string times = parts[at].times > 1 ? fmt::format("{} times, ", parts[at].times) : "";
    const std::string start = quote(parts[at].name) + " (" + times;
    if (shares[at] >= 99.5) return start + "100%)";
    if (shares[at] > 0)
      names.push_back(fmt::format("{}{:.2g}%)", start, std::min(shares[at], 99.0)));
  }
  if (names.size() < 2) return names.empty() ? "no layer" : names.front();
  const std::string last = names.back();
  names.pop_back();
  return join(names) + " and " + last;
}

/// Empty unless pure copies make 5% of the traffic.
inline std::string copies_finding(const Profile& profile, const std::vector<Fold>& rows,
                                  const Certainties& total, const Quote& quote) {
  constexpr double least_percent = 5;
  const std::int64_t copied = copied_bytes(profile);
  if (percent(copied, profile.totals.bytes) < least_percent) return "";
  std::vector<double> shares(profile.layers.size());
  for (const Operation& op : profile.dataflow.operations) {
    if (is_pure_copy(profile.dataflow, op)) shares[op.layer] += percent(op.bytes, copied);
  }
  return fmt::format("Pure copies move {}, of {} in all. The most are in {}.",
                     total.qualify("bytes", format_bytes(copied)),
                     total.qualify("bytes", format_bytes(profile.totals.bytes)),
                     leaders(rows, [&](std::size_t row) { return shares[row]; }, quote, 2));
}

/// Empty if no instance stands out.
inline std::string standouts_finding(const Profile& profile, const Folding& folding,
                                     const Certainties& total, const Quote& quote) {
  constexpr std::size_t most = 3;
  const std::vector<Standout> all = StandoutFinder::find(profile, folding);
  std::vector<std::string> parts;
  bool exact = true;
  for (const Standout& each : first_few(all, most)) {
    parts.push_back(
        fmt::format("{} has {:.2f} times their {}", quote(each.name), each.ratio, each.words));
    exact &= total.of(each.key) == Certainty::exact;
  }
  if (all.size() > most) parts.push_back(fmt::format("and {} more", all.size() - most));
  if (parts.empty()) return "";
  return "Unlike the other repeats, " + join(parts, "; ") + "." +
         (exact ? "" : " This rests on a caveat.");
}

}  // namespace layerprof::detail::analysis
