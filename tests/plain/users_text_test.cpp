// Which of a user's characters the reports show as typed, and which they escape.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/core.hpp>
#include <layerprof/json.hpp>
#include <layerprof/report/escape.hpp>

#include "plain/made_profile.hpp"

namespace users_text_test {

using namespace layerprof;
using Catch::Matchers::ContainsSubstring;
using detail::report::printable;

TEST_CASE("ordinary names show as typed") {
  const std::string name =
      GENERATE(R"(say "a" \n \x41 \u202e it's)", "层\u3000一", "слой", "שכבה", "e\u0301",
               "a\u00a0b\u00adc", "\U0001F469\u200d\U0001F4BB", "\U0001FAE8", "\ufffd");
  CHECK(printable(name) == name);
}

TEST_CASE("controls, invalid UTF-8 and what XML forbids are escaped byte by byte") {
  CHECK(printable(std::string("\0\t\n\r\x1b\x7f", 6)) == R"(\x00\x09\x0a\x0d\x1b\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");                  // U+009B starts a command.
  CHECK(printable("\xc0\xaf") == R"(\xc0\xaf)");                  // An overlong '/'.
  CHECK(printable("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)");  // Past U+10FFFF.
  CHECK(printable("\xef\xbf\xbf") == R"(\xef\xbf\xbf)");
  CHECK(printable("\xe5\xb1x\xa0\xc2") == R"(\xe5\xb1x\xa0\xc2)");
}

TEST_CASE("no format lets a name change the direction of its text") {
  const int code = GENERATE(0x202a, 0x202b, 0x202c, 0x202d, 0x202e, 0x2066, 0x2067, 0x2068, 0x2069);
  const std::string character{'\xe2', static_cast<char>(0x80 + code / 64 % 64),
                              static_cast<char>(0x80 + code % 64)};
  const std::string name = "a" + character + "z";
  Profile profile =
      test::MadeProfile().add(name, name, {.speed_ms = 1, .output_bytes = 16, .macs = 4}).done();
  profile.model = name;
  profile.warnings = {name};

  std::vector<std::string> reports{
      format_summary(profile),      format_table(profile, {200}),
      format_tree(profile),         format_markdown(profile),
      format_csv(profile),          format_dot(profile),
      format_html(profile),         format_html(diff(profile, profile)),
      format_chrome_trace(profile), format_json(profile)};
  for (const std::string& report : reports) {
    const std::string json_form = fmt::format(R"(a\u{:x}z)", code);
    CHECK_THAT(report, ContainsSubstring(R"(\xe2)") || ContainsSubstring(json_form));
  }
  for (const Chart& chart : charts(profile)) reports.push_back(chart.svg);
  for (const std::string& report : reports) CHECK_THAT(report, !ContainsSubstring(character));
  CHECK(parse_profile(format_json(profile)).layers[0].name == name);
}

}  // namespace users_text_test
