#pragma once

// Runs the probes of a calibration on this machine.

#include <fmt/format.h>

#include <cmath>
#include <utility>
#include <vector>

#include <layerprof/api/calibrate.hpp>
#include <layerprof/estimate/calibrated/probe_loop.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/support/platform/features.hpp>
#include <layerprof/support/units.hpp>
#include <layerprof/workflows/calibrate/probes.hpp>
#include <layerprof/workflows/calibrate/roofs.hpp>

namespace layerprof {
namespace detail::workflows {

inline estimate::ProbedMachine machine_with(Probes& probes) {
  return {at::get_num_threads(),
          [&](const estimate::Kernel& kernel, bool again) { return probes.run(kernel, again); },
          [] { return measure::steady_ms() / 1000; }, Probes::fresh_memory_ms_per_mib};
}

}  // namespace detail::workflows

inline Target calibrate(const CalibrateOptions& options) {
  if (!std::isfinite(options.max_seconds) || options.max_seconds <= 0)
    throw UsageError("max_seconds must be above 0, not {}.", options.max_seconds);
  // A probe's time must be parted from that of its page faults, which a prediction adds again.
  if (!detail::uses_linux)
    throw Error(
        "a calibration needs a build for Linux, which tells page faults and caches' sizes.");
  const c10::NoGradGuard no_grad;
  detail::Undo undo;
  detail::runtime::use_threads(options.threads, undo);
  detail::workflows::RoofMeter roofs;
  detail::workflows::Probes probes(roofs.beyond_caches());
  detail::estimate::ProbedMachine machine = detail::workflows::machine_with(probes);
  machine.measure_roofs = [&] { roofs.measure_round(); };
  CalibrationReadings readings =
      detail::estimate::ProbeLoop(machine).run(options.max_seconds, options.progress);
  readings.context = detail::runtime::context_of(at::kCPU);
  readings.caches = roofs.caches;

  Target target{.name = options.name,
                .description = fmt::format("{}, {}, LibTorch {}", readings.context.cpu,
                                           detail::format_plural(machine.threads, "thread"),
                                           readings.context.libtorch),
                .peaks = roofs.peaks,
                .bandwidth_gbs = roofs.bandwidth_gbs,
                .sources = {"Measured: LibTorch's fastest products and convolutions",
                            "Measured: copies larger than the caches"}};
  if (!roofs.caches.empty()) {
    target.sram_mb = static_cast<double>(roofs.caches.back().bytes) / 0x1p20;
    target.sram_speedup = std::max(roofs.caches.back().bandwidth_gbs / roofs.bandwidth_gbs, 1.0);
    target.sources.sram = "The last cache, as the system reports it; its speed is measured";
  }
  target.calibration.emplace(std::move(readings));
  return target;
}

}  // namespace layerprof
