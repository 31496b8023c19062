#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>

namespace layerprof {

using Catch::Matchers::ContainsSubstring;

static Profile sample_profile(const std::string& odd_name) {
  Profile profile;
  profile.model = "Net";
  profile.metrics = all_metrics();
  profile.containers = {{.type = "Net"}, {.name = "block", .type = "Block"}};
  std::int64_t scale = 1;
  for (const std::string& name : {std::string("block.a"), std::string("block/add"), odd_name}) {
    Layer& layer = profile.layers.emplace_back();
    layer.name = name;
    layer.type = "AVeryLongNameForATypeOfLayer";
    layer.container = name.starts_with("block") ? 1 : 0;
    layer.calls = 1;
    layer.input_shapes = layer.output_shapes = {{128, 1024, 1024}, {128, 1024, 1024}};
    layer.speed_ms = static_cast<double>(scale);
    layer.macs = layer.params = layer.output_bytes = scale * 1000;
    profile.totals.add(layer);
    scale *= 10;
  }
  for (Layer& layer : profile.layers) detail::analysis::set_shares(layer, profile.totals);
  return profile;
}

TEST_CASE("units") {
  CHECK(format_count(1'814'073'344, "Mac") == "1.81 GMac");
  CHECK(format_count(11'689'512) == "11.69 M");
  CHECK(format_count(999'999) == "1.00 M");
  CHECK(format_count(12) == "12");
  CHECK(format_bytes(131'072) == "128.00 KiB");
  CHECK(format_exact(-123'456) == "-123,456");
  CHECK(format_time(0.0125) == "12.5 us");
}

TEST_CASE("every view fits the terminal, whatever the names") {
  const std::size_t width = GENERATE(60, 80, 132);
  const bool wide = GENERATE(false, true);
  std::string name;
  for (int i = 0; i < 90; ++i) name += wide ? "層" : "x.";
  const Profile profile = sample_profile(name);
  for (const std::string& text :
       {format_summary(profile, 10, {width}), format_table(profile, {width}),
        format_tree(profile, 9, {width})}) {
    for (std::size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
      const std::string line = text.substr(start, text.find('\n', start) - start);
      // The wide character takes three bytes and two columns.
      const auto wide_count =
          static_cast<std::size_t>(std::count(line.begin(), line.end(), '\xe5'));
      CAPTURE(line);
      CHECK(line.size() - wide_count <= width);
    }
  }
}

TEST_CASE("a name cannot steer the terminal or break the JSON") {
  const Profile profile = sample_profile("a\x1b[2J\n{}\"\xff");
  CHECK_THAT(format_table(profile, {200}), ContainsSubstring(R"(a\x1b[2J\x0a{}"\xff)"));
  CHECK(nlohmann::json::parse(format_json(profile))["layers"][2]["name"] == "a\x1b[2J\n{}\"\uFFFD");
}

TEST_CASE("the tree has subtotals") {
  const std::vector<TreeNode> nodes = layer_tree(sample_profile("head"));
  std::vector<std::tuple<std::string, std::size_t, std::int64_t>> found;
  found.reserve(nodes.size());
  for (const TreeNode& node : nodes) found.emplace_back(node.label, node.depth, node.macs);
  CHECK(found == decltype(found){{"Net", 0, 111'000},
                                 {"block", 1, 11'000},
                                 {"a", 2, 1'000},
                                 {"/add", 2, 10'000},
                                 {"head", 1, 100'000}});
}

TEST_CASE("every view tells of uncounted operators") {
  Profile profile = sample_profile("head");
  profile.uncounted_ops = {"mine::mystery"};
  for (const std::string& text : {format_summary(profile), format_table(profile),
                                  format_tree(profile), format_json(profile)}) {
    CHECK_THAT(text, ContainsSubstring("mine::mystery"));
  }
}

}  // namespace layerprof
