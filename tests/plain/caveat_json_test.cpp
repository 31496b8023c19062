#include <catch2/catch_test_macros.hpp>

#include <string>
#include <vector>

#include <layerprof/report/json.hpp>

#include "made_profile.hpp"

namespace caveat_json_test {

namespace lp = layerprof;
using Names = std::vector<std::string>;

static lp::Profile two_layers() {
  return test::MadeProfile().add("a", "linear", {.macs = 8}).add("b", "mystery", {}).done();
}

TEST_CASE("caveats are saved and read back") {
  lp::Profile profile = two_layers();
  CHECK(lp::detail::report::Json::parse(lp::format_json(profile)).at("caveats").dump() == "[]");

  profile.caveats = {
      {lp::CaveatKind::tied_weights, lp::Certainty::at_most, {"params"}, {"a"}, "?"}};
  const std::string text = lp::format_json(profile);
  CHECK(lp::detail::report::Json::parse(text).at("caveats").dump() ==
        R"([{"kind":"tied-weights","certainty":"at-most","figures":["params"],"layers":["a"],)"
        R"("message":"?"}])");
  CHECK(lp::format_json(lp::parse_profile(text)) == text);
}

TEST_CASE("the uncounted operators of a profile without the key become caveats") {
  lp::Profile profile = two_layers();
  const auto reopened = [&] {
    auto json = lp::detail::report::Json::parse(lp::format_json(profile));
    json.erase("caveats");
    return lp::parse_profile(json.dump());
  };
  CHECK(reopened().caveats.empty());

  profile.uncounted_ops = profile.layers[1].uncounted_ops = {"mine::mystery"};
  const lp::Profile old = reopened();
  REQUIRE(old.caveats.size() == 1);
  CHECK(old.caveats[0].kind == lp::CaveatKind::uncounted_operator);
  CHECK(old.caveats[0].layers == Names{"b"});
  CHECK(lp::certainty_of(old.caveats, "macs") == lp::Certainty::at_least);
}

}  // namespace caveat_json_test
