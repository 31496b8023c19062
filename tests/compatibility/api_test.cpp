// Every public entry point of release 0.1. Later releases must pass this file unchanged: what they
// add gets a file of its own.

#include <torch/torch.h>

// LibTorch's logging has a CHECK of its own.
#undef CHECK
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/catch2.hpp>
#include <layerprof/graphviz.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/json.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>
#include <layerprof/onnx.hpp>
#include <layerprof/xlsx.hpp>

#include "scratch_folder.hpp"

namespace release_0_1 {

namespace lp = layerprof;
namespace nn = torch::nn;
using Catch::Matchers::ContainsSubstring;

struct Net : nn::Module {
  nn::Linear fc1 = register_module("fc1", nn::Linear(8, 16));
  nn::ReLU act = register_module("act", nn::ReLU());
  nn::Linear fc2 = register_module("fc2", nn::Linear(16, 4));

  torch::Tensor forward(const torch::Tensor& x) {
    const lp::LayerScope scope(*this);
    return fc2(act(fc1(x)));
  }
};

constexpr std::int64_t macs = 8 * 16 + 16 * 4;
constexpr std::int64_t params = macs + 16 + 4;

static bool go_on(const lp::Progress& progress) { return progress.fraction <= 1; }

static torch::Tensor sample() { return torch::randn({1, 8}); }

static lp::Profile profile_of_net() {
  Net net;
  return lp::LayerProfiler(net, sample()).profile({.warmup = 1, .steps = 3, .operators = true});
}

TEST_CASE("0.1: typed text and numbers") {
  REQUIRE(lp::parse_shape("2x3") == lp::Shape{2, 3});
  REQUIRE(lp::numel({2, 3}) == 6);
  REQUIRE(lp::parse_input("ids=2x3:int64:0..9").name == "ids");
  REQUIRE(
      lp::make_tensor(lp::input({2}, torch::kLong, lp::ValueRange{3, 3}), 1).sum().item<int>() ==
      6);
  REQUIRE(lp::parse_bytes("2KiB") == 2048);
  REQUIRE(lp::parse_count("2k") == 2000);
  REQUIRE(lp::parse_device("cpu").is_cpu());
  REQUIRE(lp::parse_metrics("speed,memory,size,compute").size() == lp::all_metrics().size());
  REQUIRE(lp::from_string<lp::Mode>("cba") == lp::Mode::cba);
  REQUIRE(lp::parse_precision("half") == lp::Precision::fp16);
  REQUIRE(lp::from_string<lp::OperatorColumn>("calls") == lp::OperatorColumn::calls);
  REQUIRE(lp::to_string(lp::Bound::memory) == "memory");
  REQUIRE(lp::format_shape({2, 3}) == "2x3");
  REQUIRE(lp::format_shapes({{2, 3}}) == "2x3");
  REQUIRE(lp::format_count(1500, "Mac") == "1.50 kMac");
  REQUIRE(lp::format_exact(1500) == "1,500");
  REQUIRE(lp::format_bytes(1536) == "1.50 KiB");
  REQUIRE(lp::format_time(1500) == "1.50 s");
  CHECK_FALSE(lp::version.empty());
  CHECK_THROWS_AS(lp::parse_shape("tall"), lp::InputError);
}

TEST_CASE("0.1: profiles") {
  Net net;
  lp::CostTable costs;
  costs.set_free("myops::log").set("aten::relu", [](const lp::OpCall& op) {
    return lp::Cost{.macs = 0, .elementwise = op.size(0, -1), .bytes = op.output_bytes()};
  });
  lp::ProgressBar bar;
  lp::LayerProfiler profiler(net, lp::input({1, 8}));
  CHECK_THROWS_AS(profiler.summary(), lp::UsageError);
  lp::Profile profile =
      profiler.profile({.metrics = lp::all_metrics(),
                        .device = torch::kCPU,
                        .threads = 1,
                        .warmup = 1,
                        .steps = 3,
                        .max_seconds = 1,
                        .eval = true,
                        .operators = true,
                        .costs = costs,
                        .rows = {.mode = lp::Mode::raw, .depth = 1, .groups = {}},
                        .bound_limits = {.memory_below = 10, .compute_above = 100},
                        .progress = std::ref(bar)});
  REQUIRE(profile.totals.macs == macs);
  REQUIRE(profile.latency.samples_ms.size() >= 3);
  REQUIRE(profiler.top(lp::Metric::size, 1, false).at(0).name == "fc1");
  REQUIRE(lp::top(profile, lp::Metric::compute).at(1).name == "fc2");
  REQUIRE(lp::layer_tree(profile).at(0).params == params);
  REQUIRE(lp::dataflow_graph(profile).edges.size() == 4);
  REQUIRE(
      lp::operator_table(profile, {.by_shape = true, .sort_by = lp::OperatorColumn::name, .top = 1})
          .size() == 1);
  REQUIRE(lp::group(profile, {.mode = lp::Mode::cba}).layers.size() == 2);
  REQUIRE(lp::group(profile, {.mode = lp::Mode::block, .groups = {lp::parse_group("head=fc2")}})
              .layers.back()
              .name == "head");
  REQUIRE(lp::fit_in(profile, 1 << 20).fits);
  CHECK_FALSE(lp::findings(profile).empty());
  lp::set_bounds(profile, {.memory_below = 0.01, .compute_above = 0.01});
  REQUIRE(lp::bound_of(profile.layers.at(0), profile.bound_limits) == lp::Bound::compute);

  const lp::TextOptions text{.width = 100, .hide = {lp::RowKind::activations}};
  for (const std::string& shown :
       {profiler.summary(3, text), profiler.table(text), profiler.tree(2, text)})
    CHECK_THAT(shown, ContainsSubstring("fc1"));
  REQUIRE(lp::complexity(net, sample()).macs == macs);
  REQUIRE(lp::complexity(net, sample(), costs).params == params);
  REQUIRE(lp::complexity(lp::with_forward(net, [&](const torch::Tensor& x) { return net.fc1(x); }),
                         sample())
              .macs == 128);
  REQUIRE(lp::parameter_report(net).fp16_bytes == 2 * params);
  CHECK_THAT(lp::format_parameters(lp::parameter_report(net)), ContainsSubstring("fc1"));
  CHECK_THROWS_AS(lp::complexity(net, torch::ones({1, 7})), lp::ForwardError);
}

TEST_CASE("0.1: reports") {
  const lp::Profile profile = profile_of_net();
  const lp::ReportOptions options{.estimate =
                                      lp::estimate_latency(profile, lp::catalogue_target("t4"))};
  for (const std::string& report :
       {lp::format_summary(profile), lp::format_table(profile), lp::format_tree(profile),
        lp::format_bounds(profile), lp::format_memory(profile), lp::format_csv(profile, options),
        lp::format_markdown(profile, options), lp::format_html(profile, options),
        lp::format_dot(profile, options), lp::format_chrome_trace(profile)})
    CHECK_THAT(report, ContainsSubstring("fc1"));
  CHECK_THAT(lp::format_operators(profile), ContainsSubstring("relu"));
  CHECK_THAT(lp::format_fit(lp::fit_in(profile, 1 << 20)), ContainsSubstring("1.00 MiB"));
  REQUIRE(lp::format_xlsx(profile, options).starts_with("PK"));
  CHECK_THAT(lp::charts(profile, options).at(0).svg, ContainsSubstring("<svg"));

  const test::ScratchFolder folder;
  lp::check_writable(folder / "p.json");
  lp::write_file(folder / "p.json", lp::format_json(profile));
  REQUIRE(lp::load_profile(folder / "p.json").totals.params == params);
  REQUIRE(lp::parse_profile(lp::format_json(profile)).layers.size() == 3);
  REQUIRE(exists(lp::write_graph(folder / "g.dot", profile).dot));
}

TEST_CASE("0.1: gates") {
  const lp::Profile profile = profile_of_net();
  const lp::Budget roomy{.layers = "fc*",
                         .each = true,
                         .max_params = params,
                         .max_macs = macs,
                         .max_weight_bytes = 4 * params,
                         .max_peak_activation_bytes = 1 << 20,
                         .max_latency_ms = 1e9,
                         .max_estimated_ms = 1,
                         .target = lp::catalogue_target("t4"),
                         .estimate = {.precision = lp::Precision::int8, .fused = false}};
  REQUIRE(lp::check_budgets(profile, {roomy}).passed);
  CHECK_THAT(lp::format_budget(lp::check_budget(profile, {.max_macs = macs - 1})),
             ContainsSubstring("fc1"));
  CHECK_THAT(profile, lp::within_budget(roomy));
  CHECK_THAT(profile, !lp::within_budgets({roomy, {.max_params = params - 1}}));
  CHECK_THAT(profile, lp::no_worse_than(profile, {.threshold_percent = 1}));

  const lp::Diff diff = lp::diff(profile, profile);
  REQUIRE(diff.unchanged_layers == 3);
  for (const std::string& report : {lp::format_diff(diff), lp::format_markdown(diff),
                                    lp::format_html(diff), lp::format_json(diff)})
    CHECK_THAT(report, ContainsSubstring("macs", Catch::CaseSensitive::No));
}

TEST_CASE("0.1: estimates") {
  const lp::Profile profile = profile_of_net();
  const lp::Target target{
      .name = "chip", .tops = 1e-9, .bandwidth_gbs = 1e3, .sram_mb = 1, .sram_speedup = 10};
  const lp::Estimate estimate = lp::estimate_latency(profile, target);
  REQUIRE(estimate.latency_ms == Catch::Approx(profile.totals.flops));  // A FLOP a millisecond.
  REQUIRE(lp::estimate_latencies(profile, {target, target}).size() == 2);
  REQUIRE(lp::catalogue().size() > 10);
  REQUIRE(lp::parse_target(lp::format_json(target)).tops_at(lp::Precision::fp16) == 1e-9);
  for (const std::string& report :
       {lp::format_estimate(profile, estimate), lp::format_target(target),
        lp::format_targets({target}), lp::format_json(profile, {estimate})})
    CHECK_THAT(report, ContainsSubstring("chip"));
  CHECK_THAT(lp::format_headroom(lp::headroom(profile, lp::load_target("t4"))),
             ContainsSubstring("fc1"));

  const lp::Target here = lp::load_target("compatibility/samples/target_calibrated.json");
  CHECK_THAT(lp::format_drift(here, lp::measure_drift(here)), ContainsSubstring(here.name));
  CHECK_FALSE(here.calibrated_on({}));
  const lp::CalibrateOptions stopped{
      .name = "here", .threads = 1, .max_seconds = 1, .progress = [](const lp::Progress&) {
        return false;
      }};
  CHECK_THROWS_AS(lp::calibrate(stopped), lp::Cancelled);
}

TEST_CASE("0.1: timing") {
  Net net;
  const lp::BenchmarkResult timed = lp::benchmark(net, torch::ones({2, 8}),
                                                  {.device = torch::kCPU,
                                                   .threads = 1,
                                                   .warmup = 1,
                                                   .steps = 3,
                                                   .max_seconds = 1,
                                                   .eval = true,
                                                   .batch_dim = 0,
                                                   .progress = go_on});
  REQUIRE(timed.batch_size == 2);
  CHECK_THAT(lp::format_benchmark(timed), ContainsSubstring("2x8"));

  int calls = 0;
  const auto call = [&] { return ++calls + sample(); };
  CHECK_FALSE(lp::format_speed_comparison(lp::compare_speed(call, call,
                                                            {.warmup = 1,
                                                             .steps = 9,
                                                             .max_seconds = 1,
                                                             .min_difference = 0.1,
                                                             .progress = go_on}))
                  .empty());
  REQUIRE(calls >= 20);

  const lp::SweepOptions options{.device = torch::kCPU,
                                 .threads = {},
                                 .warmup = 1,
                                 .steps = 2,
                                 .max_seconds = 1,
                                 .eval = true,
                                 .batch_dims = {0},
                                 .limits = {.max_latency_ms = 1e9, .max_memory_bytes = 1 << 30},
                                 .progress = go_on};
  const lp::Sweep sweep = lp::sweep_batch_sizes(net, sample(), {1, 2}, options);
  REQUIRE(lp::parse_sweep(lp::format_json(sweep)).points.at(1).batch_size == 2);
  const test::ScratchFolder folder;
  REQUIRE(lp::load_sweep(folder.write("s.json", lp::format_json(sweep))).model == "Net");
  CHECK_FALSE(lp::advise(sweep, {.max_memory_bytes = 1}).best);
  CHECK_THAT(lp::format_sweep(sweep), ContainsSubstring("Net"));
  CHECK_THAT(lp::format_html(sweep), ContainsSubstring("<svg"));
  CHECK_FALSE(lp::charts(sweep).empty());
  REQUIRE(lp::sweep_threads(net, sample(), {1}, options).points.size() == 1);
  REQUIRE(lp::sweep_batch_and_threads(net, sample(), {1, 2}, {1}, options).points.size() == 2);
  REQUIRE(lp::sweep_input_shapes(net, sample(), {{lp::Shape{3, 8}}}, options).points.size() == 1);
  REQUIRE(lp::sweep_latency(net, sample(), {lp::Shape{3, 8}}, options).points.size() == 1);
}

TEST_CASE("0.1: hooks and services") {
  Net net;
  {
    lp::Hooks hooks(net);
    STATIC_CHECK(std::is_same_v<decltype(hooks), lp::HooksOf<Net>>);
    std::string seen;
    const lp::Hook note = [&](const lp::LayerCall& call) { seen += call.name + " "; };
    lp::HookHandle named = hooks.before("act", note);
    const lp::HookHandle typed = hooks.after(lp::by_type("Linear"), note);
    const lp::HookHandle leaves = hooks.after(lp::all_leaves(), [](const lp::LayerCall&) {});
    hooks.forward(sample());
    named.remove();
    hooks.run([&] { return net.forward(sample()); });
    REQUIRE(seen == "fc1 act fc2 fc1 fc2 ");
    REQUIRE(leaves.calls() == 6);
  }
  lp::ServiceProfiler service(net, {.sample_every = 1});
  const torch::Tensor x = sample();
  for (int request = 0; request < 3; ++request) {
    const lp::RequestScope scope(service);
    net.forward(x);
  }
  CHECK_THAT(lp::format_service(service.snapshot()), ContainsSubstring("fc2"));
  service.reset();
  REQUIRE(service.snapshot().requests == 0);
}

TEST_CASE("0.1: model files") {
  const lp::LoadedModel model =
      lp::load_model("fixtures/resnet18_hollow.pt", {.method = "forward"});
  REQUIRE(lp::complexity(model, model.inputs({lp::input({1, 3, 32, 32})})).params == 11'689'512);
  const torch::jit::Module script = lp::load_torchscript("fixtures/resnet18_hollow.pt");
  REQUIRE(lp::complexity(lp::with_method(script, "forward"),
                         lp::Keyword{"x", torch::ones({1, 3, 32, 32})})
              .params == 11'689'512);

  const test::ScratchFolder folder;
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (4, 1), }\n";
  const std::string file =
      folder.write("x.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
                                '\0' + header + "\1\2\3\4");
  REQUIRE(lp::load_npy(file).sum().item<int>() == 10);
  REQUIRE(lp::load_batches({file}, {torch::ones({2, 1}, torch::kByte)}).size() == 2);
  CHECK_THROWS_AS(lp::load_operator_library(file), lp::Error);
  CHECK_THROWS_AS(lp::load_qnn_context(file), lp::Error);
  const auto provider = [] { return lp::qnn_provider({{"backend_type", "htp"}}); };
  STATIC_CHECK(std::is_same_v<decltype(provider()), lp::OnnxProvider>);
}

TEST_CASE("0.1: variants and ONNX") {
  Net net;
  const std::vector<lp::Batch> batches{{sample()}, {sample()}};
  const lp::Program program = lp::record_program(net, sample(), {.batch_dims = {0}});
  REQUIRE(program.takes_any_batch());
  REQUIRE(program.notes().empty());
  REQUIRE(program.size_bytes() > 4 * params);
  const lp::Program pruned = lp::prune(program, {.amount = 0.5, .global = false, .layers = {}});
  REQUIRE(lp::sparsity(pruned) == Catch::Approx(0.5).margin(0.05));
  REQUIRE(pruned.compressed_bytes() < program.compressed_bytes());
  for (const lp::Program& variant :
       {lp::dynamic_int8(program, {.skip = {"fc2"}, .only = {}}), lp::static_int8(program, batches),
        lp::to_bf16(program), lp::to_fp16(program)})
    REQUIRE(lp::complexity(variant, sample()).macs == macs);
  const nn::Sequential block(nn::Conv2d(2, 3, 1), nn::BatchNorm2d(3));
  const torch::Tensor image = torch::randn({1, 2, 4, 4});
  REQUIRE(lp::complexity(lp::channels_last(lp::fold_batch_norm(lp::record_program(block, image))),
                         image)
              .params == 2 * 3 + 3);
  CHECK_THAT(lp::format_sensitivity(lp::sensitivity(program, "prune", batches)),
             ContainsSubstring("fc2"));

  const test::ScratchFolder folder;
  REQUIRE(lp::export_onnx(net, sample(), folder / "m.onnx",
                          {.opset = 17,
                           .input_names = {"x"},
                           .output_names = {"y"},
                           .dynamic_batch = true,
                           .max_error = 1e-4,
                           .batch_dims = {0}})
              .relative_error < 1e-4);
  const lp::OnnxOptions onnx{.optimization = lp::OnnxOptimization::basic, .provider = {}};
  REQUIRE(lp::complexity(lp::load_onnx(folder / "m.onnx", onnx), sample()).macs == macs);
  REQUIRE(lp::complexity(lp::load_any_model(folder / "m.onnx", {}, onnx), sample()).profile.model ==
          "m.onnx");
  REQUIRE(lp::complexity(lp::to_onnx(program, onnx), sample()).macs == macs);

  Net student;
  const lp::Comparison comparison = lp::compare(
      net, sample(),
      {.variants = {"prune", lp::onnx_variant(),
                    lp::supplied_variant("student", student, sample())},
       .batches = batches,
       .calibration = batches,
       .skip = {"fc2"},
       .metric = [&](const lp::Runner& run) { return run(batches[0]).at(0).sum().item<double>(); },
       .limits = {.max_error = 0.1, .min_agreement = 0.9, .max_metric_drop = 1},
       .sensitivity = "prune",
       .batch_dims = {0},
       .threads = 1,
       .warmup = 1,
       .steps = 2,
       .max_seconds = 1,
       .progress = go_on});
  REQUIRE(comparison.variants.size() == 4);
  CHECK_FALSE(lp::charts(comparison).empty());
  for (const std::string& report : {lp::format_comparison(comparison), lp::format_html(comparison),
                                    lp::format_json(comparison)})
    CHECK_THAT(report, ContainsSubstring("student"));
}

TEST_CASE("0.1: jobs") {
  const test::ScratchFolder folder;
  lp::JobStore store({.home = folder / "store", .command = {}});
  const lp::StoredModel model = store.upload("fixtures/net.pt2", {.name = "net", .inputs = {}});
  const lp::JobOptions options{.name = "mine",
                               .inputs = {},
                               .threads = 1,
                               .warmup = 1,
                               .steps = 2,
                               .max_seconds = 1,
                               .max_memory_bytes = 1 << 30,
                               .time_limit_seconds = 600,
                               .torch_device = "",
                               .precision = lp::Precision::fp16,
                               .method = "forward",
                               .libraries = {},
                               .optimization = lp::OnnxOptimization::all,
                               .provider = "",
                               .provider_options = {},
                               .calibration = {}};
  const lp::Job job = store.wait(store.submit_profile(model.id, {"t4"}, options).at(0).id, 600);
  REQUIRE(job.passed());
  store.download_result(job.id, folder / "p.json");
  REQUIRE(lp::load_profile(folder / "p.json").model == "net");
  REQUIRE(store.job(job.id).estimate.has_value());
  REQUIRE(
      store.jobs({.state = lp::JobState::success, .model = model.id, .device = "t4", .limit = 9})
          .size() == 1);
  for (const std::string& report :
       {lp::format_status(store.status(job.id)), lp::format_job(job), lp::format_job_results({job}),
        lp::format_jobs({job}), lp::format_html(std::vector{job}), lp::format_json(job),
        lp::format_devices(lp::job_devices("t4"))})
    CHECK_THAT(report, ContainsSubstring("t4"));
  CHECK_THAT(lp::format_models(store.models()), ContainsSubstring(store.model(model.id).id));
  CHECK_THAT(store.log(job.id), !ContainsSubstring("terminate"));
  CHECK_THROWS_AS(store.target(job.id), lp::Error);

  for (const std::vector<lp::Job>& each :
       {store.rerun(job.id), store.submit_compile(model.id, lp::CompileFormat::onnx),
        store.submit_calibration()})
    store.remove_job(store.cancel(each.at(0).id).id);
  REQUIRE(store.jobs().size() == 1);
  store.download_model(model.id, folder / "copy.pt2");
  REQUIRE(test::read_file(folder / "copy.pt2") == test::read_file("fixtures/net.pt2"));
  store.remove_model(model.id);
  CHECK_FALSE(exists(store.home() / "models" / model.id));
}

}  // namespace release_0_1
