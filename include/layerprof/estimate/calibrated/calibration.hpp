#pragma once

// Checks a calibration's readings, and fits a model to each family.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/target.hpp>
#include <layerprof/estimate/calibrated/family_model.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/range.hpp>

namespace layerprof {
namespace detail::estimate {

inline std::vector<std::string> columns_of(Family family) {
  std::vector<std::string> columns =
      split(dimension_names.at(static_cast<std::size_t>(facts_of(family).geometry)), " ");
  columns.insert(columns.end(), {"cold_ms", "warm_ms", "reference_ms"});
  return columns;
}

/// Throws InputError.
inline std::vector<Probe> probes_of(const ProbeFamily& table, Family family, double reference_ms) {
  const std::vector<std::string> columns = columns_of(family);
  if (table.columns != columns)
    throw InputError("the columns of the family '{}' must be {}.", table.name, join(columns));
  const std::size_t sizes = columns.size() - 3;
  std::vector<Probe> probes;
  for (const std::vector<double>& row : table.probes) {
    Probe& probe = probes.emplace_back(Probe{.kernel = {family}});
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const bool flag = is_one_of(columns[at], "channels_last transposed bias masked in_place");
      const double least = at < sizes ? 1 : 1e-9;
      if (row.size() != columns.size() || !in_range(row[at], flag ? 0 : least, flag ? 1 : 1e9)) {
        throw InputError("probe {} of the family '{}' has a bad '{}'.", probes.size(), table.name,
                         columns[at]);
      }
      if (at < sizes) probe.kernel.dims.at(at) = static_cast<std::int64_t>(row[at]);
    }
    probe.cold_ms = row[sizes];
    probe.warm_ms = row[sizes + 1];
    probe.slowness = row[sizes + 2] / reference_ms;
  }
  return probes;
}

struct FittedModels {
  std::vector<FamilyModel> by_family;
};

inline const FamilyModel& model_of(const Calibration& calibration, Family family) {
  return models_of(calibration).by_family[static_cast<std::size_t>(family)];
}

}  // namespace detail::estimate

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME Calibration::Calibration(CalibrationReadings readings) {
  using namespace detail::estimate;
  if (!(readings.reference_ms >= 1e-9) || !detail::in_range(readings.reference_spread, 0, 100) ||
      !(readings.fresh_memory_ms_per_mib >= 0) || readings.context.threads < 1) {
    throw InputError(
        "the calibration needs threads and a reference_ms above 0, and no figure out of range.");
  }
  std::vector<FamilyModel> models(families.size());
  for (const ProbeFamily& table : readings.families) {
    for (std::size_t at = 0; at < models.size(); ++at) {
      if (families.at(at).name != table.name) continue;
      models[at] = FamilyModel(probes_of(table, static_cast<Family>(at), readings.reference_ms));
    }
  }
  readings_ = std::make_shared<const CalibrationReadings>(std::move(readings));
  models_ = std::make_shared<const FittedModels>(FittedModels{std::move(models)});
  for (const Family family : {Family::matmul, Family::binary}) {
    if (!model_of(*this, family).empty()) continue;
    throw InputError("the calibration has no probes of '{}'. Calibrate again.",
                     facts_of(family).name);
  }
}

}  // namespace layerprof
