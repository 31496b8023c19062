#pragma once

#include <fmt/format.h>
#include <malloc.h>
#include <torch/torch.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>

namespace bench {

struct Settings {
  std::filesystem::path models;  ///< The folder that make_models.py wrote, or empty.
  double seconds = 30;           ///< For each ratio.
};

using Benchmark = std::pair<std::string, void (*)(const Settings&)>;

inline std::vector<Benchmark>& benchmarks() {
  static std::vector<Benchmark> all;
  return all;
}

inline bool add(const char* name, void (*run)(const Settings&)) {
  benchmarks().emplace_back(name, run);
  return true;
}

inline int& misses() {
  static int count = 0;
  return count;
}

/// Prints a figure beside the range that it should lie in.
inline void report(const std::string& what, double value, double least, double most,
                   const std::string& detail = "") {
  const bool met = value >= least && value <= most;
  misses() += met ? 0 : 1;
  fmt::print("{:4}  {:52} {:8.3f}  target {:g} to {:g}  {}\n", met ? "ok" : "MISS", what, value,
             least, most, detail);
  static_cast<void>(std::fflush(stdout));
}

inline void report(const std::string& what, const layerprof::SpeedComparison& comparison,
                   double most) {
  report(what, comparison.ratio, 0, most,
         fmt::format("(99%: {:.3f} to {:.3f}; baseline {})", comparison.ratio_low,
                     comparison.ratio_high, layerprof::format_time(comparison.baseline.p50_ms)));
}

/// Compares for the whole of `seconds`, so that the interval is as narrow as they allow.
inline layerprof::SpeedComparison compare(const layerprof::detail::measure::Subject& baseline,
                                          const layerprof::detail::measure::Subject& candidate,
                                          double seconds) {
  baseline();
  candidate();
  const double steps = std::clamp(1000 * seconds / (baseline() + candidate()), 16.0, 20'000.0);
  return layerprof::detail::measure::compare_subjects(
      baseline, candidate, {.warmup = 1, .steps = static_cast<int>(steps)});
}

/// Pairs of Linear(32, 32) and ReLU: so little work an operator that observing shows the most.
inline torch::nn::Sequential small_model(int pairs = 50) {
  torch::nn::Sequential model;
  for (int pair = 0; pair < pairs; ++pair) {
    model->push_back(torch::nn::Linear(32, 32));
    model->push_back(torch::nn::ReLU());
  }
  return model;
}

inline double process_mib(const char* key) {
  return std::stod(layerprof::detail::system_value("/proc/self/status", key)) / 1024;
}

/// How far the process's resident memory rises during some work.
inline double peak_growth_mib(const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the high-water mark.
  const double before = process_mib("VmRSS");
  work();
  return process_mib("VmHWM") - before;
}

/// Whether a file from tests/reference is there. If not, it says what is skipped.
inline bool have(const Settings& settings, const std::string& name) {
  if (!settings.models.empty() && exists(settings.models / name)) return true;
  fmt::print("skip  {}: pass --models FOLDER, written by tests/reference\n", name);
  return false;
}

}  // namespace bench
