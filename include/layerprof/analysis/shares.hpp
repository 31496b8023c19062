#pragma once

#include <cstdint>

#include <layerprof/result/profile.hpp>

namespace layerprof::detail::analysis {

inline double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

inline double percent(std::int64_t part, std::int64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}

inline void set_shares(SharedFigures& figures, const Figures& totals) {
  figures.speed_percent = percent(figures.speed_ms, totals.speed_ms);
  figures.output_bytes_percent = percent(figures.output_bytes, totals.output_bytes);
  figures.params_percent = percent(figures.params, totals.params);
  figures.macs_percent = percent(figures.macs, totals.macs);
  figures.flops_percent = percent(figures.flops, totals.flops);
}

}  // namespace layerprof::detail::analysis
