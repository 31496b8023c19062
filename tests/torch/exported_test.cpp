#include <layerprof/load_model.hpp>
#include <layerprof/runtime/exported/values.hpp>

#include "scratch_folder.hpp"
#include "torch/support.hpp"

#if TORCH_VERSION_MINOR >= 9
#include <torch/csrc/utils/generated_serialization_types.h>
#endif

namespace test {

using layerprof::InputError;
using layerprof::load_model;

/// A copy of a fixture with each record passed through `edit`.
static std::string edited(const ScratchFolder& folder, const std::string& name,
                          const std::function<void(const std::string&, std::string&)>& edit) {
  caffe2::serialize::PyTorchStreamReader reader("fixtures/" + name);
  caffe2::serialize::PyTorchStreamWriter writer(folder / name);
  for (const std::string& record : reader.getAllRecords()) {
    if (record.starts_with(".data/") || record == "byteorder") continue;
    const auto [data, size] = reader.getRecord(record);
    std::string content(static_cast<const char*>(data.get()), size);
    edit(record, content);
    writer.writeRecord(record, content.data(), content.size());
  }
  writer.writeEndOfFile();
  return folder / name;
}

TEST_CASE("an exported model gives Python's outputs at sizes that it was not exported with") {
  const std::string saved = read_file("fixtures/dynamic_python.pt");
  const auto python = layerprof::detail::tensors_in(
      torch::jit::pickle_load(std::vector<char>(saved.begin(), saved.end())));
  const auto model = load_model("fixtures/dynamic.pt2");
  const layerprof::Arguments inputs{{"mask", python[1]}, {"x", python[0]}};
  const auto outputs = layerprof::detail::tensors_in(model.forward(inputs));
  REQUIRE(outputs.size() == 2);
  CHECK(torch::allclose(outputs[0], python[2], 1e-5, 1e-6));
  CHECK(torch::allclose(outputs[1], python[3], 1e-5, 1e-6));
  CHECK(counted(model, inputs).totals.macs == 3 * 7 * 4 * 6 + 3 * 7 * 7 * 3);
}

TEST_CASE("an exported model has the rows of its TorchScript twin, and takes hooks") {
  const auto model = load_model("fixtures/net.pt2");
  const Profile exported = counted(model, model.inputs());
  const Profile script = counted(fixture("net_traced"), torch::randn({2, 8}));
  CHECK(names_of(exported) == names_of(script));
  CHECK(exported.layer("heads.0.relu").calls == 2);
  CHECK(exported.totals.params == 16 + 2 * 64 + 3 * 8 + 27);
  CHECK(exported.totals.flops == script.totals.flops);

  layerprof::Hooks hooks(model);
  Tensor last;
  const auto handle = hooks.after("heads.0", [&](auto& call) { last = call.outputs.at(0); });
  const Tensor y = hooks.forward(model.inputs()).toTensor();
  CHECK(torch::equal(y, last));
}

TEST_CASE("counting at the saved shapes needs no weights, and agrees with a run") {
  const std::string name = GENERATE("net.pt2", "dynamic.pt2");
  const ScratchFolder folder;
  const auto hollow = load_model(edited(folder, name, [](const auto& record, auto& content) {
    if (record.find("/weight_") != std::string::npos) content.clear();
  }));
  const Profile read = layerprof::complexity(hollow, hollow.inputs()).profile;
  const auto whole = load_model("fixtures/" + name);
  const Profile run = counted(whole, whole.inputs());
  REQUIRE(names_of(read) == names_of(run));
  for (const auto& layer : run.layers) {
    const auto facts = [](const layerprof::Layer& row) {
      return std::tuple(row.calls, row.params, row.macs, row.flops, row.bytes, row.output_shapes);
    };
    CAPTURE(layer.name);
    CHECK(facts(read.layer(layer.name)) == facts(layer));
  }
  CHECK(counted(hollow, hollow.inputs()).totals.peak_activation_bytes ==
        run.totals.peak_activation_bytes);
  CHECK_THROWS_MATCHES(layerprof::benchmark(hollow, hollow.inputs()), InputError,
                       says("without the values"));
}

TEST_CASE("inputs that an exported graph does not hold for are refused") {
  const auto model = load_model("fixtures/dynamic.pt2");
  const auto refused = [&](const char* x, const char* mask, const char* cause) {
    const auto inputs = model.inputs({layerprof::parse_input(x), layerprof::parse_input(mask)});
    CHECK_THROWS_MATCHES(counted(model, inputs), layerprof::Error, says(cause));
  };
  refused("2x5x3", "2x5:int64", "'x' was exported as ?x?x4 float32, and is 2x5x3");
  refused("2x5x4", "2x6:int64", "must equal another, which is 5");
  refused("17x5x4", "17x5:int64", "at most 16");
  refused("2x5x4", "2x5:float32", "dtype");
}

TEST_CASE("what is unknown in an exported file is refused by name") {
  const ScratchFolder folder;
  const auto with = [&](const std::string& from, const std::string& to) {
    return edited(folder, "net.pt2", [&](const auto& record, std::string& content) {
      if (record == "models/model.json") content.replace(content.find(from), from.size(), to);
    });
  };
  CHECK_THROWS_MATCHES(load_model(with(R"("major": 8)", R"("major": 9)")), InputError,
                       says("schema version 9."));
  CHECK_THROWS_MATCHES(load_model(with(R"("nodes")", "nodes")), InputError, says("damaged"));
}

TEST_CASE("an export with an operator that cannot run is counted, and says what is missing") {
  const ScratchFolder folder;
  const auto model =
      load_model(edited(folder, "net.pt2", [](const auto& record, std::string& content) {
        if (record == "models/model.json")
          content.replace(content.find("aten.linear."), 12, "acme.fused.");
      }));
  const Profile profile = LayerProfiler(model, model.inputs()).profile();
  CHECK_FALSE(profile.has(Metric::speed));
  CHECK(profile.totals.macs == 2 * (2 * 8 * 8));  // Two of its three products.
  CHECK(profile.uncounted_ops == Names{"acme::fused"});
  CHECK(certainty_of(profile.caveats, "macs", "blocks.0.fc") == layerprof::Certainty::at_least);
  CHECK(certainty_of(profile.caveats, "macs", "blocks.1.fc") == layerprof::Certainty::exact);
  CHECK(certainty_of(profile.caveats, "params") == layerprof::Certainty::exact);
  CHECK_THAT(profile.warnings.back(), ContainsSubstring("lacks: acme::fused"));
  CHECK_THROWS_MATCHES(layerprof::benchmark(model, model.inputs()), InputError,
                       says("--metrics size,memory,compute"));
}

TEST_CASE("a weight that only Python can use is counted, and the way to run it is named") {
  const ScratchFolder folder;
  const auto model =
      load_model(edited(folder, "torchao_int4.pt2", [](const auto& record, std::string& content) {
        if (record != "models/model.json") return;
        nlohmann::json program = nlohmann::json::parse(content);
        nlohmann::json& nodes = program["graph_module"]["graph"]["nodes"];
        nodes.erase(nodes.begin(), nodes.end() - 1);
        nodes[0]["inputs"][1]["arg"]["as_tensor"]["name"] = "p_0_weight";
        content = program.dump();
      }));
  CHECK(layerprof::complexity(model, model.inputs()).macs == 3 * 32 * 16);
  CHECK_THROWS_MATCHES(layerprof::benchmark(model, model.inputs()), InputError,
                       says("run_decompositions()"));
}

#if TORCH_VERSION_MINOR >= 9
TEST_CASE("every dtype of LibTorch's own export schema is read") {
  namespace lp = layerprof::detail;
  const auto letters = [](std::string_view name) {
    return lp::join(lp::split(lp::lowercase(name), "_"), "");
  };
  int known = 0;
  for (int code = 1; code < 256; ++code) {
    std::string name;
    try {
      name = printEnum(static_cast<torch::_export::ScalarType>(code));
    } catch (const std::runtime_error&) {
      continue;  // The schema has no such number.
    }
    ++known;
    CHECK(letters(c10::toString(lp::exported::read_dtype(code))) == letters(name));
  }
  CHECK(known >= 18);
}
#endif

}  // namespace test
