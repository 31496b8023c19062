// Energy and a machine's conditions, from made-up folders of counters and a made-up clock.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <layerprof/measure/condition_watch.hpp>
#include <layerprof/measure/energy_meter.hpp>
#include <layerprof/support/platform/library.hpp>
#include <layerprof/support/platform/machine.hpp>

#include "scratch_folder.hpp"

namespace energy_test {

namespace detail = layerprof::detail;
namespace measure = detail::measure;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

/// A made-up /sys. Each zone draws its watts at rest, and three times as many during a pass.
class Machine {
 public:
  [[nodiscard]] std::filesystem::path root() const { return folder_ / "sys"; }

  void write(const std::string& name, const std::string& value) const {
    create_directories((root() / name).parent_path());
    folder_.write("sys/" + name, value + "\n");
  }

  void add_zone(const std::string& zone, const std::string& name, std::int64_t watts) {
    write("class/powercap/" + zone + "/name", name);
    write("class/powercap/" + zone + "/max_energy_range_uj", std::to_string(range_uj));
    zones_[zone] = {watts, range_uj - 1000};
    spend(0, 1);
  }

  double spend(double ms, std::int64_t load) {
    now_ms_ += ms;
    for (auto& [zone, state] : zones_) {
      state.microjoules += static_cast<std::int64_t>(1000 * ms) * load * state.watts;
      write("class/powercap/" + zone + "/energy_uj", std::to_string(state.microjoules % range_uj));
    }
    return ms;
  }

  measure::EnergyMeter meter(const layerprof::ProgressCallback& progress = {}) {
    return measure::EnergyMeter(measure::energy_sources({}, root()), progress,
                                {[this] { return now_ms_; }, [this](double ms) { spend(ms, 1); }});
  }

  measure::Subject pass_of(double ms) {
    return [this, ms] { return spend(ms, 3); };
  }

  std::int64_t range_uj = 7'000'000;

 private:
  struct Zone {
    std::int64_t watts = 0;
    std::int64_t microjoules = 0;
  };

  test::ScratchFolder folder_;
  std::map<std::string, Zone> zones_;
  double now_ms_ = 0;
};

TEST_CASE("energy is the sum of the zones that do not overlap, through many wrap-arounds") {
  Machine machine;
  machine.write("class/powercap/intel-rapl/enabled", "1");
  machine.add_zone("intel-rapl:0", "package-0", 10);
  machine.add_zone("intel-rapl:0:0", "core", 7);
  machine.add_zone("intel-rapl:0:1", "dram", 2);
  machine.add_zone("intel-rapl:1", "package-1", 8);
  machine.add_zone("intel-rapl:1:0", "dram", 0);
  machine.add_zone("intel-rapl:2", "psys", 30);
  machine.add_zone("intel-rapl-mmio:0", "package-0", 10);
  const layerprof::Energy energy = machine.meter().measure(machine.pass_of(20), 4);
  CHECK(energy.failure.empty());
  CHECK(detail::mapped(energy.counters, &layerprof::EnergyCounter::name) ==
        Names{"package-0", "package-0/dram", "package-1"});
  CHECK(energy.idle_watts == Approx(10 + 2 + 8));
  CHECK(energy.watts == Approx(3 * 20));
  CHECK(energy.joules_per_pass == Approx(60 * 0.020));
  CHECK(energy.joules_per_sample == Approx(60 * 0.020 / 4));
  CHECK(energy.joules_above_idle == Approx(40 * 0.020));
  CHECK(energy.counters.at(1).joules_per_pass == Approx(6 * 0.020));
  CHECK(energy.warnings.empty());
}

TEST_CASE("energy that cannot be trusted gives a reason, and no figure") {
  Machine machine;
  machine.range_uj = 262'143'328'850;
  const auto failure = [&](const measure::Subject& pass) {
    const layerprof::Energy energy = machine.meter().measure(pass, 1);
    CHECK(energy.joules_per_pass == 0);
    return energy.failure;
  };
  CHECK_THAT(failure(machine.pass_of(20)), ContainsSubstring("has no counter"));
  machine.add_zone("intel-rapl:0", "package-0", 0);
  CHECK_THAT(failure(machine.pass_of(20)), ContainsSubstring("did not move"));
  machine.add_zone("intel-rapl:0", "package-0", 10);
  CHECK_THAT(failure(machine.pass_of(61'000)), ContainsSubstring("more than once"));
  const auto leaving = [&](const char* value) -> measure::Subject {
    return [&machine, value, calls = 0]() mutable {
      const double ms = machine.spend(100, 3);
      if (++calls == 5) machine.write("class/powercap/intel-rapl:0/energy_uj", value);
      return ms;
    };
  };
  CHECK_THAT(failure(leaving("0")), ContainsSubstring("jumped"));
  CHECK_THAT(failure(leaving("")), ContainsSubstring("gives no number"));
  // Root can read any file, so a broken link stands for one that is forbidden.
  const std::filesystem::path counter = machine.root() / "class/powercap/intel-rapl:0/energy_uj";
  remove(counter);
  create_symlink("nowhere", counter);
  CHECK_THAT(failure(machine.pass_of(20)), ContainsSubstring("chmod"));
}

TEST_CASE("energy warns of what is not the passes', and can be interrupted") {
  Machine machine;
  machine.add_zone("intel-rapl:0", "psys", 10);
  const auto warning = [&](const measure::Subject& pass) {
    return machine.meter().measure(pass, 1).warnings.at(0);
  };
  CHECK_THAT(warning([&] { return machine.spend(20, 3) / 2; }), ContainsSubstring("too high"));
  CHECK_THAT(warning([&] { return machine.spend(25, 1); }), ContainsSubstring("other programs"));
  const auto stop = [](const layerprof::Progress& /*progress*/) { return false; };
  CHECK(machine.meter(stop).measure(machine.pass_of(20), 1).failure == "interrupted.");
}

TEST_CASE("a GPU's counter is found by its place on the bus") {
  if (!detail::uses_linux) SKIP("this build opens no driver");
  const std::filesystem::path traps = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* name : {"libcuda.so.1", "libnvidia-ml.so.1"})
    detail::load_library(traps / "nvidia" / name, name);
  const Machine machine;
  const measure::EnergySources first = measure::energy_sources(0, machine.root());
  REQUIRE(first.counters.size() == 1);
  const double before = first.counters[0].read();
  CHECK(first.counters[0].read() - before == Approx(2.5));
  CHECK_THAT(first.warnings.at(0), ContainsSubstring("the GPU's alone"));
  CHECK_THAT(measure::energy_sources(1, machine.root()).failure,
             ContainsSubstring("Not Supported"));
  CHECK_THAT(measure::energy_sources(2, machine.root()).failure, ContainsSubstring("cuda:2"));
}

TEST_CASE("a machine's conditions are what can be read of them") {
  const Machine machine;
  int runs = 0;
  CHECK_FALSE(measure::conditions_during([&] { ++runs; }, machine.root()));
  CHECK(runs == 1);

  const std::string cpu = "devices/system/cpu/";
  machine.write(cpu + "cpufreq/policy0/scaling_governor", "schedutil");
  machine.write(cpu + "cpufreq/policy0/scaling_cur_freq", "729600");
  machine.write(cpu + "cpufreq/policy4/scaling_cur_freq", "1510400");
  machine.write("class/thermal/thermal_zone0/temp", "45000");
  machine.write("class/thermal/thermal_zone1/type", "PMIC-Die");
  machine.write("class/thermal/thermal_zone1/temp", "100000");
  machine.write("class/thermal/cooling_device0/type", "pwm-fan");
  machine.write("class/thermal/cooling_device0/cur_state", "2");
  const auto during = [&](const std::string& name, const std::string& value) {
    return measure::conditions_during([&] { machine.write(name, value); }, machine.root()).value();
  };
  const layerprof::Conditions warm = during("class/thermal/thermal_zone0/temp", "71500");
  CHECK(warm.governor == "schedutil");
  CHECK(warm.clock_mhz == 1510.4);
  CHECK(warm.start_celsius == 45);
  CHECK(warm.max_celsius == 71.5);
  CHECK_FALSE(warm.throttled.has_value());

  // What happened before the work does not count.
  const std::string events = cpu + "cpu0/thermal_throttle/core_throttle_count";
  machine.write(events, "7");
  machine.write("devices/platform/soc/soc:firmware/get_throttled", "50000");
  CHECK(during(events, "7").throttled == false);
  CHECK(during(events, "8").throttling == Names{"heat"});
  machine.write("class/hwmon/hwmon1/name", "rpi_volt");
  CHECK(during("class/hwmon/hwmon1/in0_lcrit_alarm", "1").throttling == Names{"under-voltage"});
  machine.write("class/thermal/cooling_device1/type", "cpufreq-cpu0");
  CHECK(during("class/thermal/cooling_device1/cur_state", "3").throttling ==
        Names{"under-voltage", "heat"});
  CHECK_THROWS_AS(measure::conditions_during([] { throw layerprof::Error("no"); }, machine.root()),
                  layerprof::Error);
}

TEST_CASE("an Arm machine is named by its board, or else by its core") {
  const test::ScratchFolder folder;
  const std::string cpuinfo =
      folder.write("cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0b\n");
  CHECK(detail::cpu_name_in(cpuinfo, folder / "none") == "Arm core 0xd0b of maker 0x41");
  const std::string board = folder.write("model", std::string("Raspberry Pi 5") + '\0');
  CHECK(detail::cpu_name_in(cpuinfo, board) == "Raspberry Pi 5");
}

}  // namespace energy_test
