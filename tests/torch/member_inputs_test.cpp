// Tensors within an argument, named as in "data.pos".

#include <layerprof/load_model.hpp>
#include <layerprof/runtime/aot/inputs.hpp>
#include <layerprof/runtime/aot/package.hpp>
#include <layerprof/runtime/resize_inputs.hpp>

#include "scratch_folder.hpp"
#include "torch/support.hpp"

namespace test {

static layerprof::Arguments described(const Names& specs) {
  layerprof::Arguments arguments;
  for (const std::string& text : specs) {
    const layerprof::InputSpec spec = layerprof::parse_input(text);
    arguments.push_back({spec.name, layerprof::make_tensor(spec)});
  }
  return arguments;
}

TEST_CASE("TorchScript's dicts, tuples and lists are filled by their members") {
  const auto model = script_of(R"(
def forward(self, data: Dict[str, Tensor], levels: Optional[Dict[int, List[Tensor]]] = None,
            state: Optional[Tuple[Tensor, int, Optional[Tensor]]] = None):
  y = data.values()[0] @ data["w.0"]
  if levels is not None:
    y = y @ levels[3][1]
  if state is not None:
    y = y @ state[0].repeat(1, state[1])
  return y
)");
  const auto macs = [&](const Names& specs) {
    return counted(model, described(specs)).totals.macs;
  };
  CHECK(macs({"data.z=2x8", "data.w.0=8x4"}) == 2 * 8 * 4);
  CHECK(macs({"levels.3.1=4x5", "data.z=2x8", "levels.3.0=1", "data.w.0=8x4"}) == 64 + 2 * 4 * 5);
  CHECK(macs({"data.z=2x8", "data.w.0=8x4", "state.0=4x1", "state.1=scalar:int64:3..3"}) ==
        64 + 2 * 4 * 3);

  const auto listed = script_of("def forward(self, images: List[Tensor]):\n  return -images[0]\n");
  CHECK(counted(listed, described({"images=2x3"})).totals.flops == 6);

  const auto refused = [&](const Names& specs, const char* cause) {
    CHECK_THROWS_MATCHES(macs(specs), layerprof::Error, says(cause));
  };
  refused({"2x8"}, "--input data.KEY=1x8");
  refused({"dta.z=2x8"}, "'data'");
  refused({"data.z=2x8", "data=2x8"}, "both whole and by its members");
  refused({"data.z=2x8", "levels.top.0=1"}, "'top' is no key of 'levels'");
  refused({"data.z=2x8", "state.0=4x1"}, "'state.1' is missing");
  refused({"data.z=2x8", "state.0.x=4x1"}, "has no members");
}

TEST_CASE("an export's dict is filled by its keys, in any order") {
  const auto model = layerprof::load_model("fixtures/members.pt2");
  const auto inputs = model.inputs(
      {layerprof::parse_input("data.Shift-by=3x4"), layerprof::parse_input("data.pos=3x8")});
  const Profile profile = counted(model, inputs);
  CHECK(profile.totals.macs == 3 * 8 * 4);
  CHECK(profile.input_shapes == Shapes{{3, 8}, {3, 4}});
}

TEST_CASE("a compiled package takes its tensors, and not its constant arguments") {
  const ScratchFolder folder;
  {
    caffe2::serialize::PyTorchStreamWriter writer(folder / "m.pt2");
    const std::string source =
        "  inputs_info_[0].name;\n  inputs_info_[1].name;\n  inputs_info_[2].name;\n  in_spec_ = ";
    writer.writeRecord("data/aotinductor/model/m.wrapper.cpp", source.data(), source.size());
  }
  using Json = nlohmann::json;
  const auto node = [](const char* type, const char* context, const std::vector<Json>& children) {
    return Json{{"type", type}, {"context", context}, {"children_spec", children}};
  };
  const Json leaf{{"type", nullptr}, {"context", nullptr}, {"children_spec", Json::array()}};
  // forward(x, {"pos": ...}, scale=2, mask=...)
  const Json spec =
      node("builtins.tuple", "null",
           {node("builtins.tuple", "null", {leaf, node("builtins.dict", R"(["pos"])", {leaf})}),
            node("builtins.dict", R"(["scale", "mask"])", {leaf, leaf})});
  const layerprof::detail::aot::AotInputs inputs(
      layerprof::detail::aot::PackageReader::read(folder / "m.pt2").input_count,
      Json::array({1, spec}).dump());
  const auto order = [&](const Names& specs) {
    return layerprof::detail::runtime::shapes_of(inputs.in_order(described(specs)));
  };
  CHECK(order({"1", "2", "3"}) == Shapes{{1}, {2}, {3}});
  CHECK(order({"mask=3", "data.pos=2", "x=1"}) == Shapes{{1}, {2}, {3}});
  CHECK_THROWS_MATCHES(order({"1", "2", "3", "4"}), layerprof::InputError,
                       says("takes 3 inputs, not 4"));
}

}  // namespace test
