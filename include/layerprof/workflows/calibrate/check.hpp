#pragma once

// Sets a calibration beside this machine as it is now, and beside a model's measured time.

#include <cmath>
#include <string>
#include <vector>

#include <layerprof/api/calibrate.hpp>
#include <layerprof/estimate/calibrated/paired.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/observe/substituted.hpp>
#include <layerprof/workflows/calibrate/calibrate.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof {
namespace detail::workflows {

inline const CalibrationReadings& readings_of(const Target& target) {
  if (!target.calibration) throw InputError("the target '{}' is not calibrated.", target.name);
  return target.calibration->readings();
}

/// The reference probe's time now, as a multiple of the calibration's.
inline double drift_of(Probes& probes, const CalibrationReadings& readings) {
  const c10::NoGradGuard no_grad;
  const estimate::ProbedMachine machine = machine_with(probes);
  std::vector<double> times(3);
  for (double& ms : times) ms = estimate::time_reference(machine);
  return measure::median(times) / readings.reference_ms;
}

inline estimate::PairedTimes time_paired(const Workload& workload,
                                         const CalibrationReadings& readings,
                                         const CheckOptions& options,
                                         std::vector<std::string>& notes) {
  Probes probes(0);
  runtime::ModelRunner runner(workload, {.threads = readings.context.threads,
                                         .before_pass = options.before_pass,
                                         .may_need_gradients = true});
  const c10::Device device = runner.device();
  if (!(device.is_cpu() || device.is_meta()) || !runner.runtime().engine().empty())
    throw InputError(
        "a calibration predicts only models that LibTorch runs on the CPU. For another engine, fit "
        "a target with `layerprof calibrate --from`.");
  observe::SubstituteLog substitutes;
  // TorchScript plans its graph in the first passes.
  for (int pass = 0; pass < 3; ++pass) runner.time_bare();
  const estimate::PairedTimes times = estimate::time_beside_reference(
      {[&] { return runner.time_bare(); }, [&] { return drift_of(probes, readings); },
       measure::steady_ms},
      options.max_seconds, options.progress);
  for (const std::string& name : substitutes.names)
    notes.push_back(observe::substitute_caveat(name).message);
  return times;
}

inline PredictionCheck check_workload(const Workload& workload, const Target& target,
                                      const CheckOptions& options) {
  if (!std::isfinite(options.max_seconds) || options.max_seconds <= 0)
    throw UsageError("max_seconds must be above 0, not {}.", options.max_seconds);
  const CalibrationReadings& readings = readings_of(target);
  std::vector<std::string> notes;
  // The timing comes first, since a profile leaves the heap in another state.
  const estimate::PairedTimes times = time_paired(workload, readings, options, notes);
  const ProfileOptions counting{.metrics = {Metric::size, Metric::compute},
                                .threads = readings.context.threads,
                                .before_pass = options.before_pass};
  const Profile profile = run_profile(workload, counting);
  if (run_profile(workload, counting).totals.flops != profile.totals.flops) {
    notes.emplace_back(
        "The model does other work in each pass, so the two times are of different work. In C++, "
        "before_pass can reset its state.");
  }
  PredictionCheck check{profile.model, estimate_latency(profile, target), times.measured_ms,
                        times.drift, times.corrected_ms};
  for (const std::string& note : notes) add_once(check.estimate.notes, note);
  return check;
}

}  // namespace detail::workflows

inline double measure_drift(const Target& target) {
  const CalibrationReadings& readings = detail::workflows::readings_of(target);
  detail::Undo undo;
  detail::runtime::use_threads(readings.context.threads, undo);
  detail::workflows::Probes probes(0);
  // The probe is a tenth faster when it follows only itself, which it never does in a calibration.
  const detail::estimate::Kernel other{detail::estimate::Family::binary, {1, 1 << 22}};
  return detail::estimate::time_beside_reference(
             {[&] { return probes.run(other, false).ms; },
              [&] { return detail::workflows::drift_of(probes, readings); },
              detail::measure::steady_ms},
             1)
      .drift;
}

}  // namespace layerprof
