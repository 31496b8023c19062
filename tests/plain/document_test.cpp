// A new kind of result needs a view and no writer, and a new format a writer and no view.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <layerprof/core.hpp>
#include <layerprof/report/writers/xlsx.hpp>

#include "doubted_profile.hpp"

namespace document_test {

using namespace layerprof;
using namespace layerprof::detail::report;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

/// The toy result, of which no writer has heard.
struct Brew {
  std::string tea = "sencha";
  double steep_ms = 2.5;
  std::int64_t leaves = 1500;
};

static Document brew_view(const Brew& brew) {
  Table table({text_column("Tea"), {.title = "Steep", .key = "steep_ms"}, {"Leaves"}});
  Row& row = table.add(
      {brew.tea, {brew.steep_ms, Unit::ms}, {brew.leaves, Unit::count, Certainty::at_least}});
  row.remarks = {"Mild."};
  Canvas cup{.name = "cup", .title = "A cup"};
  cup.text({0, 0}, brew.tea);
  Document document(brew.tea, "one pot");
  document.say("Drink " + brew.tea + ".", Role::finding);
  document.section("Pots").add(std::move(table)).add(Charts{{cup}});
  return document;
}

static std::map<std::string, std::string> workbook_of(const Document& document) {
  const auto parts = workbook_parts(document);
  return {parts.begin(), parts.end()};
}

TEST_CASE("every writer writes a new result's one view") {
  const Document document = brew_view({});
  CHECK(write_text(document, 80) ==
        "sencha: one pot\n"
        "Drink sencha.\n"
        "\n"
        "  Tea       Steep   Leaves\n"
        "  sencha  2.50 ms  ≥1.50 k\n"
        "    Mild.\n");
  CHECK(write_markdown(document) ==
        "# `sencha`\n\n`one pot`\n\n"
        "- Drink sencha.\n\n"
        "| Tea | Steep | Leaves |\n|---|--:|--:|\n"
        "| `sencha` | 2.50 ms | ≥1.50 k |\n\n"
        "> Note: `sencha: Mild.`\n");
  CHECK(write_csv(document) ==
        "Tea,steep_ms,Leaves,inexact\r\nsencha,2.5,1500,at least Leaves\r\n");
  for (const char* part : {"<h1>sencha</h1>", ">Drink sencha.</li>", "<h2>Pots</h2>",
                           ">≥1.50 k</td>", ">sencha: Mild.</p>", R"(<figure data-name="cup">)"}) {
    CHECK_THAT(write_html(document), ContainsSubstring(part));
  }
  auto book = workbook_of(document);
  CHECK_THAT(book["xl/workbook.xml"], ContainsSubstring(R"(<sheet name="Pots" sheetId="2")"));
  CHECK_THAT(book["xl/worksheets/sheet1.xml"], ContainsSubstring(">Drink sencha.<"));
  for (const char* part : {">Steep (ms)<", "<v>2.5</v>", "<v>1500</v>", ">sencha: Mild.<"})
    CHECK_THAT(book["xl/worksheets/sheet2.xml"], ContainsSubstring(part));
  CHECK_THAT(write_xlsx(document), StartsWith("PK"));
}

TEST_CASE("a user's text stays text, though the view does not escape it") {
  const std::string name = "=<b>\x1b|@x";
  Document document = brew_view({name});
  document.section(name).say(name);
  document.add(Table({{name}}, Layout::sortable));
  std::string book;
  for (const auto& [path, content] : workbook_parts(document)) book += content;
  const std::string markdown = write_markdown(document);
  for (const std::string& text :
       {write_text(document, 80), markdown, write_csv(document), write_html(document), book}) {
    CHECK_THAT(text, !ContainsSubstring("\x1b") && ContainsSubstring("\\x1b"));
  }
  CHECK_THAT(write_html(document) + book, !ContainsSubstring("=<b>"));
  CHECK_THAT(write_csv(document), ContainsSubstring("\r\n'=<b>") && !ContainsSubstring("\n="));
  CHECK_THAT(markdown, ContainsSubstring("- `Drink =<b>\\x1b|@x.`\n") &&
                           ContainsSubstring("| `=<b>\\x1b\\|@x` | 2.50 ms |"));
  CHECK(write_markdown(Document().say("- no list")) == "\n`- no list`\n");
}

TEST_CASE("the writers take a Document with no table, a NaN, or sections of one name") {
  CHECK((write_text({}, 80) + write_markdown({}) + write_csv({})).empty());
  CHECK_THAT(workbook_of({})["xl/worksheets/sheet1.xml"],
             ContainsSubstring("</sheetViews><sheetData>"));
  CHECK(write_csv(Document().say("One, two.")) == "\"One, two.\"\r\n");

  Document twice = brew_view({.steep_ms = std::nan("")});
  twice.section("pots").say("Again.");
  auto book = workbook_of(twice);
  CHECK_THAT(book["xl/workbook.xml"], ContainsSubstring(R"(name="pots.2")"));
  CHECK_THAT(book["xl/worksheets/sheet2.xml"], !ContainsSubstring("<v>nan"));
}

/// The toy format, of which no view has heard: a line "row/column=value" for each figure.
static std::string write_figures(const Document& document) {
  std::string text = "\n";
  for (const Section& section : document.sections) {
    for (const Block& block : section.blocks) {
      const auto* table = std::get_if<Table>(&block);
      if (table == nullptr) continue;
      for (const Row& row : table->rows) {
        for (std::size_t at = 0; at < row.cells.size(); ++at) {
          if (!row.cells[at].value) continue;
          text += fmt::format("{}/{}={}\n", row.cells[0].text, table->columns[at].title,
                              row.cells[at].digits());
        }
      }
    }
  }
  return text;
}

TEST_CASE("a new writer gets the figures of real results") {
  const Profile profile = test::three_rows();
  const auto has = [](const Document& document, const std::string& line) {
    CHECK_THAT(write_figures(document), ContainsSubstring("\n" + line + "\n"));
  };
  has(table_view(profile, {}), "Total/MACs=3000");
  has(tree_view(profile, 1, {}), "body/FLOPs=2010");
  has(memory_view(profile, {}), "head/Weights=800");
  has(full_view(profile, {}), "body/Measured time=3");
  has(budget_view(check_budget(profile, {.max_params = 250}), {}), "Parameters/Limit=250");
  has(diff_view(diff(profile, profile), 5, Extent::full), "Parameters/After=300");
  // 4,000 FLOPs at a million a second.
  const Estimate estimate = estimate_latency(profile, {.tops = 1e-6, .bandwidth_gbs = 1000});
  has(estimates_view(profile, {estimate}, 1, {}), "head/Estimate=4");
  Sweep sweep;
  sweep.points.emplace_back().p50_ms = 0.25;
  has(sweep_view(sweep, Extent::brief), "batch 1/Median=0.25");
}

}  // namespace document_test
