// What differs between systems, and what a build does without its system's facilities.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <typeinfo>
#include <vector>

#include <layerprof/gates/diff.hpp>
#include <layerprof/measure/condition_watch.hpp>
#include <layerprof/measure/energy_meter.hpp>
#include <layerprof/report/write_file.hpp>
#include <layerprof/runtime/litert/library.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/platform/threads.hpp>
#include <layerprof/support/platform/ticks.hpp>
#include <layerprof/support/platform/type_info.hpp>
#include <layerprof/support/read_file.hpp>
#include <layerprof/support/scratch_folder.hpp>

namespace platform_test {

namespace detail = layerprof::detail;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a build tells what its system says, or that it does not know") {
  CHECK(detail::available_memory().has_value() == detail::uses_linux);
  CHECK((detail::reserved_pages(4096) != nullptr) == detail::uses_linux);
  if (detail::uses_linux) return;
  CHECK(detail::cpu_name() == "unknown");
  CHECK(detail::gpu_name(0) == "unknown");
  CHECK(detail::cache_sizes().empty());
  CHECK_FALSE(detail::own_core_use()());
  CHECK_FALSE(detail::measure::conditions_during([] {}));
  CHECK_THROWS_WITH(detail::peak_memory(), ContainsSubstring("does not tell"));
  CHECK_THAT(detail::measure::energy_sources().failure, ContainsSubstring("build for Linux"));
  CHECK_THAT(detail::measure::energy_sources(0).failure, ContainsSubstring("build for Linux"));
  CHECK_THROWS_WITH(detail::litert::find_package(), ContainsSubstring("build for Linux"));
  CHECK_THROWS_WITH(detail::load_library("none", "it"), ContainsSubstring("cannot load it"));
}

TEST_CASE("two processors without names are not taken for the same") {
  const auto warnings_on = [](const char* cpu) {
    layerprof::Profile profile;
    profile.metrics = {layerprof::Metric::speed};
    profile.context.cpu = cpu;
    return detail::join(layerprof::diff(profile, profile).warnings);
  };
  CHECK_THAT(warnings_on("unknown"), ContainsSubstring("machines may differ"));
  CHECK_THAT(warnings_on("Zen 4"), !ContainsSubstring("machines may differ"));
}

TEST_CASE("a decimal number is read exactly, and nothing else is") {
  const auto read = detail::parse_number<double>;
  CHECK(read("0.1") == 0.1);
  CHECK(read("-12.5e+3") == -12500.0);
  CHECK(read(".5E-2") == 0.005);
  CHECK(read("5.") == 5.0);
  CHECK(read("1.7976931348623157e308") == 1.7976931348623157e308);
  CHECK(read("5e-324") == 5e-324);
  CHECK(read("0e999") == 0.0);
  CHECK(std::signbit(read("-0").value()));
  for (const char* text : {"", "-", ".", "e3", "1e", "1e+", "1e+-2", "+1", " 1", "1 ", "1,5",
                           "1.2.3", "--1", "0x10", "inf", "nan", "1e309", "1e-999"}) {
    CAPTURE(text);
    CHECK_FALSE(read(text).has_value());
  }
}

struct Layer {};

TEST_CASE("a class has its plain name, whatever the compiler") {
  CHECK(detail::demangle(typeid(Layer).name()) == "platform_test::Layer");
  CHECK(detail::demangle("class torch::nn::ReLUImpl") == "torch::nn::ReLUImpl");
  CHECK(detail::demangle("struct Net") == "Net");
}

TEST_CASE("a file keeps its bytes, and a name in any script") {
  const detail::ScratchFolder folder;
  const std::filesystem::path path = (folder / "").append(u8"\u6a21\u578b.json");
  const std::string content = "a\nb\r\n\x1a.";
  layerprof::write_file(path, "old");
  layerprof::write_file(path, content);
  CHECK(file_size(path) == content.size());
  CHECK(detail::read_bytes(path, 100) == content);
}

TEST_CASE("a path from the root leaves a model's folder, with or without a drive") {
  CHECK(detail::leaves_folder("/weights"));
  CHECK_FALSE(detail::leaves_folder("data/weights"));
}

TEST_CASE("ticks share out the time that the steady clock measured") {
  using Ticks = std::vector<std::int64_t>;
  // So large that a double could not tell these ticks apart.
  constexpr std::int64_t start = std::int64_t{1} << 62;
  CHECK(detail::ticks_to_ms(Ticks{start, start + 10, start + 30, start + 40}, 2) ==
        std::vector{0.5, 1.5, 2.0});
  CHECK(detail::ticks_to_ms(Ticks{7, 7}, 0.25) == std::vector{0.25});
}

TEST_CASE("the cycle counter is trusted only where the system keeps time by it") {
  const detail::ScratchFolder sysfs;
  const std::filesystem::path folder = sysfs / "devices/system/clocksource/clocksource0";
  std::filesystem::create_directories(folder);
  CHECK_FALSE(detail::trusts_cycle_counter(sysfs / ""));
  std::ofstream(folder / "current_clocksource") << "hpet\n";
  CHECK_FALSE(detail::trusts_cycle_counter(sysfs / ""));
  std::ofstream(folder / "current_clocksource") << "tsc\n";
  CHECK(detail::trusts_cycle_counter(sysfs / ""));
}

}  // namespace platform_test
