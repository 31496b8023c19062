// Regions, several models in one profile, and code with no model.

#include <ATen/record_function.h>

#include <optional>

#include "torch/support.hpp"

namespace test {

using layerprof::Region;
using layerprof::with_forward;

template <class Model, class... Inputs>
static Profile timed_briefly(Model&& model, Inputs&&... inputs) {
  return LayerProfiler(std::forward<Model>(model), std::forward<Inputs>(inputs)...)
      .profile({.warmup = 1, .steps = 3, .operators = true});
}

/// The operations of a row, by name.
static Names operations_of(const Profile& profile, const std::string& row) {
  Names names;
  for (const auto& op : profile.dataflow.operations) {
    if (profile.layers[op.layer].name == row) names.push_back(op.name);
  }
  return names;
}

TEST_CASE("a region is a row with its own operators, and layers in it keep theirs") {
  nn::Sequential detector(nn::Linear(8, 16), nn::ReLU());
  nn::Linear head(16, 4);
  const auto pipeline = [&](const Tensor& image) {
    const Tensor boxes = detector->forward(image);
    const Region post("post");
    for (int round = 0; round < 2; ++round) const Region nms("nms");
    return head(boxes).softmax(1);
  };
  const auto program =
      with_forward(layerprof::Models{{"detector", detector}, {"head", head}}, pipeline);
  const Names rows{"detector.0", "detector.1", "post", "post.nms", "head"};
  const Profile counts = counted(program, torch::randn({1, 8}));
  CHECK(names_of(counts) == rows);
  CHECK(operations_of(counts, "post") == Names{"aten::softmax"});
  CHECK(counts.layer("post").output_shapes == Shapes{{1, 4}});
  CHECK(counts.layer("post.nms").calls == 2);
  CHECK(counts.layer("head").macs == 64);
  CHECK(counts.totals.params == (8 + 1) * 16 + (16 + 1) * 4);

  const Profile profile = timed_briefly(program, torch::randn({1, 8}));
  CHECK(names_of(profile) == rows);
  CHECK(operations_of(profile, "post") == Names{"layerprof::code", "aten::softmax"});
  CHECK(profile.totals.macs == 128 + 64);
  CHECK(profile.totals.output_bytes == counts.totals.output_bytes);
  CHECK(profile.totals.peak_activation_bytes == counts.totals.peak_activation_bytes);
  CHECK(profile.caveats.empty());
  REQUIRE(profile.regions.size() == 2);
  CHECK(profile.regions[1].name == "post.nms");
  CHECK(profile.regions[1].calls == 2);
  // linear's t and addmm, relu; the code of post, and twice of nms; t, addmm and softmax.
  const auto span = [&](std::size_t region, std::size_t call) {
    const layerprof::RegionSpan& found = profile.regions[region].spans.at(call);
    return std::pair<int, int>(found.first, found.end);
  };
  CHECK(span(0, 0) == std::pair(3, 9));
  CHECK(span(1, 0) == std::pair(4, 5));
  CHECK(span(1, 1) == std::pair(5, 6));

  CHECK_THAT(layerprof::format_summary(profile), ContainsSubstring("With all within"));
  CHECK_THAT(layerprof::format_tree(profile), ContainsSubstring("(itself)"));
  CHECK_THAT(layerprof::format_chrome_trace(profile),
             ContainsSubstring(R"("cat":"region","name":"post.nms")"));
  CHECK_THAT(layerprof::format_html(profile), ContainsSubstring("Regions"));
  for (const auto mode : {layerprof::Mode::cba, layerprof::Mode::block})
    CHECK(layerprof::group(profile, {.mode = mode}).totals.macs == 128 + 64);
  const auto estimate = layerprof::estimate_latency(profile, layerprof::catalogue_target("t4"));
  CHECK(estimate.layers.size() == rows.size());
}

struct Phased : nn::Module {
  [[gnu::noinline]] Tensor forward(const Tensor& x) const {
    const Region region("scores");
    return x.matmul(x.t()) * gain;
  }
  double gain = 2;
};

TEST_CASE("a region within a layer takes the layer's operators, and one around it does not") {
  needs_stack();
  nn::Module model;
  const auto phased = model.register_module("phased", std::make_shared<Phased>());
  const nn::ReLU relu = model.register_module("relu", nn::ReLU());
  const auto code = [&](const Tensor& x) {
    const Tensor scores = phased->forward(x);
    const Region region("relu");
    return relu.ptr()->forward(scores);
  };
  const Profile profile = counted(with_forward(model, code), torch::randn({2, 4}));
  CHECK(profile.layer("scores").macs == 2 * 2 * 4);
  CHECK(profile.layer("phased").calls == 1);
  CHECK(operations_of(profile, "relu") == Names{"aten::relu"});
  CHECK(operations_of(profile, "relu (region)").empty());
}

TEST_CASE("regions may end in any order, by an exception, or after the pass") {
  std::optional<Region> left_open;
  const auto code = [&] {
    left_open.reset();
    std::optional<Region> first(std::in_place, "first");
    const Region second("second");
    first.reset();
    try {
      const Region failing("failing");
      throw std::runtime_error("caught");
    } catch (const std::runtime_error&) {
      left_open.emplace("last");
    }
    return torch::ones({3});
  };
  const Profile profile = timed_briefly(with_forward(code));
  CHECK(names_of(profile) == Names{"first", "first.second", "failing", "last"});
  CHECK(profile.observer.passes == 3);
}

TEST_CASE("RECORD_USER_SCOPE ranges are regions, if that is asked for") {
  const auto code = with_forward([](const Tensor& x) {
    RECORD_USER_SCOPE("gram");
    return x.mm(x);
  });
  LayerProfiler profiler(code, torch::ones({2, 2}));
  CHECK(names_of(profiler.profile({.steps = 1})) == Names{"/mm"});
  const Profile profile = profiler.profile({.steps = 2, .user_scopes = true});
  CHECK(profile.layer("gram").macs == 8);
  CHECK(profile.observer.passes == 2);
  CHECK_FALSE(at::hasCallbacks());
}

struct Sorter : nn::Module {
  [[nodiscard]] Tensor forward(const Tensor& x) const {
    const layerprof::LayerScope scope(*this);
    return scope.result(x);
  }
};

TEST_CASE("a LayerScope that runs no operator has a place for its time") {
  nn::Module model;
  const auto sorter = model.register_module("sorter", std::make_shared<Sorter>());
  const auto code = [&](const Tensor& x) { return sorter->forward(x.neg()).exp(); };
  const Profile profile = timed_briefly(with_forward(model, code), torch::ones({2}));
  CHECK(names_of(profile) == Names{"/neg", "sorter", "/exp"});
  CHECK(operations_of(profile, "sorter") == Names{"layerprof::code"});
  CHECK(profile.layer("sorter").output_shapes == Shapes{{2}});
}

TEST_CASE("a service has rows for regions, and learns those that come later") {
  nn::Linear model(4, 4);
  const Tensor x = torch::ones({1, 4});
  layerprof::ServiceProfiler service(with_forward(layerprof::Models{{"fc", model}}, 0),
                                     {.sample_every = 1, .deadline_ms = 1e9, .keep_slowest = 2});
  for (int request = 0; request < 8; ++request) {
    const layerprof::RequestScope scope(service);
    const Region reply("reply");
    static_cast<void>(model(x).exp());
    if (request >= 3) const Region late("log");
  }
  const layerprof::ServiceProfile profile = service.snapshot();
  Names names;
  for (const auto& layer : profile.layers) names.push_back(layer.name);
  CHECK(names == Names{"fc", "reply", "reply.log"});
  CHECK(profile.timed_requests == 7);  // The first was recorded, to learn from.
  CHECK(profile.layers[1].calls == 1);
  CHECK(profile.layers[2].calls == 5.0 / 7);
  CHECK(profile.slowest.size() == 2);
  CHECK_THAT(layerprof::format_service(profile), ContainsSubstring("0 of 7 missed the deadline"));
}

TEST_CASE("native, TorchScript and recorded models join in one profile, and take hooks") {
  nn::Sequential stem(nn::Linear(8, 8), nn::ReLU());
  torch::jit::Module script = fixture("net_traced");
  const Tensor x = torch::randn({2, 8});
  const layerprof::Program recorded = layerprof::record_program(stem, x);
  const layerprof::Models models{{"stem", stem}, {"copy", recorded}, {"net", script}};
  const auto program = with_forward(models, [&](const Tensor& input) {
    return script.forward({recorded.forward({{"", stem->forward(input)}})});
  });
  const Profile alone = counted(script, x);
  const Profile profile = counted(program, x);
  CHECK(profile.layer("stem.0").macs == 128);
  CHECK(profile.layer("copy.0").macs == 128);
  for (const auto& row : alone.layers) {
    const auto& joined = profile.layer((row.name.starts_with('/') ? "net" : "net.") + row.name);
    CHECK(joined.macs == row.macs);
    CHECK(joined.calls == row.calls);
  }
  CHECK(profile.totals.macs == alone.totals.macs + 256);

  layerprof::Hooks hooks(program);
  const auto handle = hooks.after("net.blocks.1", [](const layerprof::LayerCall&) {});
  hooks.forward(x);
  CHECK(handle.calls() == 1);
}

TEST_CASE("several models need names of their own") {
  nn::Linear a(2, 2);
  nn::Sequential b(a);
  using layerprof::Models;
  using layerprof::UsageError;
  CHECK_THROWS_MATCHES((Models{{"", a}}), UsageError, says("needs a name"));
  CHECK_THROWS_MATCHES((Models{{"x", a}, {"x", b}}), UsageError, says("the name 'x'"));
  CHECK_THROWS_MATCHES((Models{{"a", a}, {"b", b}}), UsageError, says("'a' and 'b.0' are one"));
}

struct OwnNet : nn::Module {
  nn::Linear fc = register_module("fc", nn::Linear(nn::LinearOptions(8, 8).bias(false)));
  nn::ReLU relu = register_module("relu", nn::ReLU());
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return relu(fc(x)); }
};

TEST_CASE("the work of a model that was not named lands on no layer") {
  needs_stack();
  OwnNet own;
  OwnNet twin;
  nn::Sequential other(nn::Linear(8, 100), nn::ReLU());
  const bool alike = GENERATE(false, true);
  const auto both = with_forward(own, [&](const Tensor& x) {
    const Tensor y = own.forward(x);
    return alike ? twin.forward(y) : other->forward(y);
  });
  const Profile profile = counted(both, torch::randn({1, 8}));
  CHECK(profile.layer("fc").calls == 1);
  CHECK(profile.layer("fc").macs == 64);
  CHECK(profile.layer("relu").calls == 1);
  CHECK(profile.totals.macs == 64 + (alike ? 64 : 800));
  CHECK(profile.totals.state_bytes == (alike ? 4 * 64 : 4 * 900));

  layerprof::Hooks hooks(both);
  const auto handle = hooks.after(layerprof::all_leaves(), [](const layerprof::LayerCall&) {});
  hooks.forward(torch::randn({1, 8}));
  CHECK(handle.calls() == 2);
}

TEST_CASE("a weight that was assigned to a layer's member is that layer's") {
  OwnNet model;
  model.fc->weight = torch::ones({8, 8});
  const Profile profile = counted(model, torch::randn({1, 8}));
  CHECK(profile.layer("fc").macs == 64);
  CHECK(profile.totals.state_bytes == 0);
}

}  // namespace test
