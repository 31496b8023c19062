// SSH devices, packages' sources and energy. Later releases must pass this file unchanged.

#include <catch2/catch_test_macros.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/jobs.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>

#include "scratch_folder.hpp"

namespace layerprof::promised_devices {

template <class Type, class... Owners>
static constexpr bool are([[maybe_unused]] Type Owners::*... fields) {
  return true;
}

static_assert(are<bool>(&BenchmarkOptions::energy, &SweepOptions::energy, &CompareOptions::energy,
                        &GenerateOptions::energy, &JobOptions::energy));
static_assert(are<std::optional<Energy>>(&BenchmarkResult::energy, &SweepPoint::energy,
                                         &VariantResult::energy, &Generation::energy,
                                         &JobResult::energy));
static_assert(are<double>(&EnergyDraw::joules_per_pass, &EnergyDraw::watts, &EnergyDraw::idle_watts,
                          &Energy::joules_per_pass, &Energy::joules_per_sample,
                          &Energy::joules_above_idle, &EnergyCounter::watts) &&
              are<std::string>(&Energy::failure, &EnergyCounter::name) &&
              are<std::int64_t>(&Energy::passes) &&
              are<std::vector<EnergyCounter>>(&Energy::counters) &&
              are<std::vector<std::string>>(&Energy::warnings));
static_assert(are<std::optional<Conditions>>(&JobResult::conditions) &&
              are<std::string>(&Conditions::governor) &&
              are<std::optional<double>>(&Conditions::clock_mhz, &Conditions::max_clock_mhz,
                                         &Conditions::start_celsius, &Conditions::max_celsius) &&
              are<std::optional<bool>>(&Conditions::throttled) &&
              are<std::vector<std::string>>(&Conditions::throttling));
static_assert(are<std::filesystem::path>(&LoadOptions::source) &&
              are<std::string>(&JobOptions::source, &DeviceOptions::command));

TEST_CASE("a store lists, adds and removes its own devices") {
  const test::ScratchFolder folder;
  JobStore store({.home = folder / "store"});
  create_directories(store.home() / "devices");
  std::filesystem::copy_file("compatibility/samples/devices/pi.json",
                             store.home() / "devices" / "pi.json");
  REQUIRE(store.devices("pi").at(0).kind == DeviceKind::ssh);
  REQUIRE_THROWS_AS(store.add_device("pi", "127.0.0.1", {.command = "layerprof"}), InputError);
  store.remove_device("pi");
  REQUIRE_THROWS_AS(store.devices("pi"), InputError);
}

}  // namespace layerprof::promised_devices
