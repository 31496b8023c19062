// Exports with control flow, without weights, and with operators or weights that Python defines.

#include <layerprof/load_model.hpp>
#include <layerprof/runtime/substitutes/registry.hpp>

#include "scratch_folder.hpp"
#include "torch/support.hpp"

namespace test {

using layerprof::CaveatKind;
using layerprof::Certainty;

static layerprof::LoadedModel export_named(const std::string& name) {
  return layerprof::load_model("fixtures/" + name + ".pt2");
}

static Profile counts_of_export(const std::string& name) {
  const auto model = export_named(name);
  return layerprof::complexity(model, model.inputs()).profile;
}

static c10::IValue saved_by_python(const std::string& name) {
  const std::string saved = read_file("fixtures/" + name + "_python.pt");
  return torch::jit::pickle_load(std::vector<char>(saved.begin(), saved.end()));
}

static void check_like_python(const c10::IValue& ours, const c10::IValue& pythons) {
  const auto got = layerprof::detail::tensors_in(ours);
  const auto wanted = layerprof::detail::tensors_in(pythons);
  REQUIRE(got.size() == wanted.size());
  for (std::size_t output = 0; output < got.size(); ++output) {
    CAPTURE(output);
    REQUIRE(got[output].sizes() == wanted[output].sizes());
    REQUIRE(got[output].scalar_type() == wanted[output].scalar_type());
    // Another processor may round bfloat16 the other way.
    const double tolerance = got[output].scalar_type() == torch::kBFloat16 ? 1e-2 : 1e-5;
    CHECK(torch::allclose(got[output], wanted[output], tolerance, tolerance));
  }
}

TEST_CASE("today's exports give Python's outputs") {
  const std::string name =
      GENERATE("cond", "while_loop", "map_and_scan", "autocast", "quantized_decomposed", "experts",
               "bits", "torchao_int8_decomposed", "torchao_int4_decomposed");
  CAPTURE(name);
  const auto model = export_named(name);
  check_like_python(model.forward(model.inputs()),
                    saved_by_python("exports").toGenericDict().at(name));
  CHECK(counted(model, model.inputs()).uncounted_ops.empty());
}

TEST_CASE("a branch costs what ran, and has all its weights") {
  const auto model = export_named("cond");
  const Profile first = counted(model, torch::ones({3, 8}));
  CHECK(first.layer("a").macs == 3 * 64);
  CHECK(first.layer("b").calls == 0);
  const Profile second = counted(model, -torch::ones({3, 8}));
  CHECK(second.layer("b").macs == 2 * 3 * 64);
  CHECK(second.layer("b").calls == 2);
  CHECK(second.totals.params == 2 * 72);
  CHECK(second.caveats.empty());
  caveat_of(counted(model, model.inputs({layerprof::input({3, 8})})), CaveatKind::made_up_inputs);
}

TEST_CASE("loops cost each of their rounds") {
  const Profile loop = counts_of_export("while_loop");
  CHECK(loop.layer("a").calls == 5);
  CHECK(loop.totals.macs == 5 * 3 * 64);
  CHECK(loop.caveats.empty());

  const auto model = export_named("map_and_scan");
  const Profile rows = LayerProfiler(model, model.inputs()).profile({.warmup = 0, .steps = 2});
  for (const char* layer : {"a", "b"}) {
    CHECK(rows.layer(layer).calls == 3);
    CHECK(rows.layer(layer).macs == 3 * 64);
  }
  CHECK(rows.caveats.empty());
}

TEST_CASE("without a run, the costlier branch and one round are counted, with a caveat") {
  const Profile branch = counts_of_export("meta_cond");
  CHECK(branch.totals.macs == 2 * 3 * 64);
  CHECK(branch.totals.params == 2 * 72);
  CHECK(caveat_of(branch, CaveatKind::branch).layers == Names{"b", "a"});
  CHECK(certainty_of(branch.caveats, "params") == Certainty::exact);

  const Profile loop = counts_of_export("meta_while_loop");
  CHECK(loop.totals.macs == 3 * 64);
  CHECK(layerprof::detail::concerns(caveat_of(loop, CaveatKind::loop), "macs", "a"));
}

TEST_CASE("weights without values are separate, unless the graph suggests a tie") {
  const Profile fake = counts_of_export("fake");
  CHECK(fake.totals.params == 2 * 72);
  CHECK(fake.totals.weight_bytes == 4 * 2 * 72);
  CHECK(fake.caveats.empty());

  const Profile tied = counts_of_export("meta_tied");
  CHECK(tied.totals.params == 40);
  CHECK(caveat_of(tied, CaveatKind::tied_weights).certainty == Certainty::at_least);

  const Profile unread = counts_of_export("meta_unread");
  CHECK(unread.totals.params == 2 * 72);
  CHECK(caveat_of(unread, CaveatKind::tied_weights).certainty == Certainty::at_most);
  CHECK(caveat_of(unread, CaveatKind::tied_weights).layers == Names{"b"});
}

TEST_CASE("a file without values has an operator table, and memory from its graph") {
  const auto model = export_named("meta_tied");
  const Profile profile = LayerProfiler(model, model.inputs()).profile({.operators = true});
  CHECK(layerprof::operator_table(profile).front().total_flops == 2 * 3 * 40);
  CHECK(layerprof::operator_table(profile).front().total_allocated_bytes == 3 * 10 * 4);
  CHECK(layerprof::fit_in(profile, 1000).fits);
  CHECK_THAT(layerprof::format_parameters(layerprof::parameter_report(model)),
             ContainsSubstring("Buffers: 0 in 0 B"));
}

TEST_CASE("a module on the meta device is counted, and not timed") {
  const at::TensorOptions meta = torch::device(torch::kMeta);
  torch::jit::Module model = script_of("def other(self):\n  return 0\n");
  model.register_parameter("fc", torch::empty({5, 6}, meta), false);
  model.define("def forward(self, x):\n  return torch.linear(x, self.fc).sigmoid()\n");
  const Tensor x = torch::ones({4, 6});
  const Profile profile = LayerProfiler(model, x).profile();
  CHECK(profile.totals.params == 30);
  CHECK(profile.totals.macs == 4 * 30);
  CHECK_FALSE(profile.has(Metric::speed));
  CHECK_THROWS_MATCHES(layerprof::benchmark(model, x), layerprof::InputError, says("meta device"));
}

TEST_CASE("a branch of a strict export has the model's own layers") {
  const Profile profile = counts_of_export("strict_cond");
  CHECK(profile.layer("a").macs == 3 * 64);
  CHECK(profile.containers.size() == 1);
}

TEST_CASE("work within vmap is counted for one sample, and says so") {
  const Profile profile = counts_of_export("vmap");
  CHECK(profile.layer("a").macs == 64);
  CHECK(certainty_of(profile.caveats, "macs", "a") == Certainty::at_least);
  CHECK(counts_of_export("vmap_decomposed").totals.macs == 3 * 64);
}

TEST_CASE("torchao's weights have their logical count and their stored bytes") {
  const std::string form = GENERATE("", "_decomposed");
  CAPTURE(form);
  const Profile int8 = counts_of_export("torchao_int8" + form);
  CHECK(int8.totals.params == 32 * 16 + 16);
  CHECK(int8.totals.macs == 3 * 32 * 16);
  // A float32 bias and scale, and an int8 zero point, for each of the 16 rows.
  CHECK(int8.totals.weight_bytes == 32 * 16 + 16 * (4 + 4 + 1));
  CHECK(int8.caveats.empty());
  CHECK(names_of(int8) == Names{"0"});

  // Its four bits are stored in a byte each, and a row has two groups.
  const Profile int4 = counts_of_export("torchao_int4" + form);
  CHECK(int4.totals.params == 32 * 16 + 16);
  CHECK(int4.totals.buffers == 2 * (16 * 2));
  CHECK(int4.totals.weight_bytes == 32 * 16 + 16 * 4 + 16 * 2 * (4 + 1));
}

TEST_CASE("the list of parameters has the same doubts as a profile") {
  const auto tied = layerprof::parameter_report(export_named("meta_tied"));
  CHECK(tied.params == 40);
  CHECK(certainty_of(tied.caveats, "params") == Certainty::at_least);
  CHECK(layerprof::parameter_report(export_named("meta_cond")).caveats.empty());

  const nn::Linear packed(2, 2);
  CHECK(layerprof::parameter_report(packed).caveats.empty());
  packed.ptr()->register_buffer("codes", torch::zeros({4, 4}, torch::kByte));
  CHECK(certainty_of(layerprof::parameter_report(packed).caveats, "params", "codes") ==
        Certainty::uncertain);
}

TEST_CASE("a mixture of experts costs each row once") {
  const Profile profile = counts_of_export("experts");
  CHECK(profile.totals.macs == 3 * 8 * 4);
  CHECK(certainty_of(profile.caveats, "macs") == Certainty::exact);
  CHECK(certainty_of(profile.caveats, "bytes") == Certainty::at_most);
}

TEST_CASE("without a run, the work on a size that depends on values is left out") {
  const Profile profile = counts_of_export("meta_mask");
  CHECK(profile.totals.macs == 3 * 64);
  CHECK(certainty_of(profile.caveats, "macs", "a") == Certainty::exact);
  CHECK(certainty_of(profile.caveats, "macs", "b") == Certainty::at_least);
}

TEST_CASE("& and | on sizes go bit by bit") {
  const auto outputs =
      layerprof::detail::tensors_in(export_named("bits").forward(torch::ones({13, 8})));
  CHECK(outputs.at(0).numel() == (13U & 6U));
  CHECK(outputs.at(1).numel() == (13U | 8U));
}

TEST_CASE("torchvision's operators are supplied, and their times are called ours") {
  const torch::jit::Module model = fixture("detecting");
  const c10::IValue python = saved_by_python("detecting");
  const torch::jit::Stack inputs = python.toTupleRef().elements()[0].toTupleRef().elements().vec();
  check_like_python(model.get_method("forward")(inputs), python.toTupleRef().elements()[1]);

  const Profile timed = LayerProfiler(model, inputs).profile({.warmup = 0, .steps = 2});
  CHECK(timed.uncounted_ops.empty());
  for (const char* row : {"/nms", "/roi_align", "/deform_conv2d"})
    CHECK(certainty_of(timed.caveats, "speed_ms", row) == Certainty::uncertain);
  CHECK(timed.layer("/deform_conv2d").macs == 2 * (2 * 6 * 4 * 6) * (2 * 3 * 2));
}

TEST_CASE("a library that comes later takes over an operator from its substitute") {
  const torch::jit::Module model = fixture("detecting");
  const auto origin = [] {
    return c10::Dispatcher::singleton().findSchemaOrThrow("torchvision::nms", "").debug();
  };
  auto& registry = layerprof::detail::substitutes::Registry::instance();
  std::optional<torch::Library> library;
  registry.while_withdrawn([&] {
    library.emplace(torch::Library::FRAGMENT, "torchvision", std::nullopt, "theirs.cpp", 1);
    library->def("nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor");
  });
  CHECK_THAT(origin(), ContainsSubstring("theirs.cpp"));
  registry.while_withdrawn([&] { library.reset(); });
  CHECK(origin() == layerprof::detail::substitutes::origin);
}

}  // namespace test
