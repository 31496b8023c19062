// The reports' text. tests/outside opens them with other programs.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <clocale>
#include <locale>

#include <layerprof/gates/diff.hpp>
#include <layerprof/report/charts.hpp>
#include <layerprof/report/chrome_trace.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>
#include <layerprof/report/writers/xlsx.hpp>

#include "plain/made_profile.hpp"

namespace formats_test {

using namespace layerprof;
using Catch::Matchers::ContainsSubstring;

static Profile named(const std::string& name) {
  return test::MadeProfile({1000, 1000})
      .add(name, "mul",
           {.speed_ms = 1234.5,
            .output_bytes = 4'000'000,
            .params = 12'345,
            .macs = 5000,
            .flops = 10'000,
            .bytes = 4000})
      .done();
}

static std::string all_reports(const Profile& profile) {
  std::string text = format_html(profile) + format_markdown(profile) + format_csv(profile) +
                     format_dot(profile) + format_json(parse_profile(format_json(profile))) +
                     format_table(profile) + format_html(diff(profile, profile));
  if (profile.has(Metric::speed)) text += format_chrome_trace(profile);
  return text + sheets_of(detail::report::rows_view(profile, {})).front().xml();
}

TEST_CASE("reports are the same in any locale") {
  struct Commas : std::numpunct<char> {
   protected:
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::string plain = all_reports(named("a"));
  std::locale::global(std::locale(std::locale::classic(), new Commas));
  const char* chosen = std::setlocale(LC_ALL, "");
  const std::string locale = chosen == nullptr ? "none" : chosen;
  const bool same = all_reports(named("a")) == plain;
  std::locale::global(std::locale::classic());
  CAPTURE(locale);
  CHECK(same);
}

TEST_CASE("every report takes any one metric, and a model that does nothing") {
  for (Profile profile : {named("a"), test::MadeProfile().done(),
                          test::MadeProfile().add("idle", "view", {}).done()}) {
    for (const Metric metric : all_metrics()) {
      profile.metrics = {metric};
      std::string text = all_reports(profile);
      for (const Chart& chart : charts(profile)) text += chart.svg;
      const bool numbers = !detail::contains(text, "nan") && !detail::contains(text, "inf\"") &&
                           !detail::contains(text, "inf,");
      CHECK(numbers);
    }
  }
}

TEST_CASE("names stay text in Markdown, CSV and cells") {
  CHECK_THAT(format_markdown(named("a|b `c` <b>@x")),
             ContainsSubstring("| `` a\\|b `c` <b>@x `` |"));
  CHECK(detail::report::markdown_cell("a\\|b") == "a\\x5c\\|b");
  CHECK_THAT(format_csv(named(" @SUM(1,\"2\")")),
             ContainsSubstring("\r\n\"' @SUM(1,\"\"2\"\")\",mul,1000x1000"));
  CHECK(detail::report::cell_text("_x0041_ _x41_") == "_x005F_x0041_ _x41_");
  CHECK(detail::report::xml_text("\xed\xa0\x80\xff") == R"(\xed\xa0\x80\xff)");
  CHECK(parse_profile(format_json(named("a\x01\n\"\\"))).layers[0].name == "a\x01\n\"\\");
}

}  // namespace formats_test
