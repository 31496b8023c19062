#include "cli/command.hpp"

namespace test {

TEST_CASE("the command has help and a version") {
  CHECK_THAT(run_command({"--help"}).out, ContainsSubstring("profile"));
  CHECK_THAT(run_command({"profile", "--help"}).out, ContainsSubstring("resnet18"));
  CHECK_THAT(run_command({"--version"}).out, Catch::Matchers::StartsWith("layerprof 0."));
}

TEST_CASE("profile writes the documented JSON") {
  const auto json = json_from({"profile", "zoo:mlp", "--input", "2x784", "--steps", "3"});
  CHECK(json["format_version"] == 1);
  CHECK(json["totals"]["macs"] == 2 * (784 * 512 + 512 * 512 + 512 * 10));
  CHECK(json["totals"]["params"] == 785 * 512 + 513 * 512 + 513 * 10);
  CHECK(json["totals"]["peak_activation_bytes"].is_number_integer());
  CHECK(json["latency"]["samples_ms"].size() == 3);
  CHECK(json["uncounted_ops"].empty());
  CHECK(json["layers"][0]["name"] == "fc1");
  for (const char* key : {"calls", "params", "macs", "flops", "bytes", "output_bytes"}) {
    CHECK(json["layers"][0][key].is_number_integer());
  }
  CHECK(json["layers"][0]["speed_ms"].is_number());
}

TEST_CASE("a traced file knows its inputs, and a figure that was not profiled is left out") {
  const auto json = json_from({"profile", "fixtures/net_traced.pt", "--metrics", "compute"});
  CHECK(json["totals"]["macs"] == 3 * 2 * 64);
  CHECK_FALSE(json["totals"].contains("params"));
  CHECK_FALSE(json.contains("latency"));
}

TEST_CASE("profile prints text beside a JSON file") {
  const ScratchFolder folder;
  const std::string model = folder.write("mön modèle.PTH", read_file("fixtures/signatures.pt"));
  const Outcome outcome = run_command({"profile", model, "--method", "project", "--input", "x=3x4",
                                       "--steps", "1", "--table", "--json", folder / "a.json"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("/neg") && ContainsSubstring("Total"));
  CHECK(nlohmann::json::parse(read_file(folder / "a.json"))["totals"]["macs"] == 2 * 3 * 16);
}

TEST_CASE("profile takes a .pt2, and has views of operators and memory") {
  CHECK(json_from({"profile", "fixtures/net.pt2", "--steps", "1"})["totals"]["macs"] == 3 * 2 * 64);
  const Outcome outcome = run_command({"profile", "zoo:mlp", "--steps", "1", "--memory", "--ops",
                                       "--sort", "total_flops", "--top", "1"});
  CHECK_THAT(outcome.out, ContainsSubstring("Peak of the allocator") &&
                              ContainsSubstring("aten::addmm") && !ContainsSubstring("aten::relu"));
  check_refused({"profile", "zoo:mlp", "--ops", "--sort", "cals"}, "Did you mean 'calls'?");
}

TEST_CASE("the exit status says whether a model fits") {
  // The weights take 2.55 MiB.
  CHECK(run_command({"profile", "zoo:mlp", "--metrics", "memory", "--fits", "3 MiB"}).status == 0);
  CHECK(run_command({"profile", "zoo:mlp", "--metrics", "memory", "--fits", "2MB"}).status == 1);
  check_refused({"profile", "zoo:mlp", "--fits", "much"}, "not a size");
}

TEST_CASE("params lists the tensors") {
  const auto json = json_from({"params", "zoo:mlp"});
  CHECK(json["tensors"][0]["name"] == "fc1.weight");
  CHECK(json["int8_bytes"] == 785 * 512 + 513 * 512 + 513 * 10);
}

TEST_CASE("a file that is no model gets the cause and the way out") {
  const ScratchFolder folder;
  const std::string whole = read_file("fixtures/net_traced.pt");
  check_refused({"profile", folder / "absent.pt"}, "no such file");
  check_refused({"profile", folder / ""}, "it is a folder");
  check_refused({"profile", folder.write("empty.pt", "")}, "is empty");
  check_refused({"profile", folder.write("cut.pt", whole.substr(0, whole.size() / 2))},
                "truncated");
  check_refused({"profile", folder.write("text.pt", "hello")}, "not a PyTorch model");
  check_refused({"profile", "fixtures/state_dict.pt"}, "it is a state_dict");
  check_refused({"profile", "fixtures/pickled_model.pt"}, "pickled Python model");
  check_refused({"profile", "fixtures/old_pickle.pt"}, "torch.jit.trace(");
}

TEST_CASE("bad arguments get one clear error") {
  check_refused({}, "no command");
  check_refused({"profile", "zoo:mlp", "--library", "absent.so"}, "cannot load the library");
  check_refused({"profile", "fixtures/net.pt2", "--input", "y=2x8", "--metrics", "size"},
                "unknown input 'y'");
  check_refused({"benchmark", "zoo:mlp", "--batch-dim", "7"}, "no input has the batch dimension");
  check_refused({"profile", "zoo:resnet81"}, "Did you mean 'resnet18'?");
  check_refused({"profile", "zoo:mlp", "--metrics", "flops"}, "unknown metric 'flops'");
  check_refused({"profile", "zoo:mlp", "--input", "1xx784"}, "bad input '1xx784'");
  check_refused({"profile", "zoo:mlp", "--input", "1x783"}, "'fc1' (Linear) failed on 1x783");
  check_refused({"profile", "zoo:mlp", "--steps", "0"}, "at least 1");
  check_refused({"profile", "zoo:mlp", "--device", "cuda:99"}, "not available");
  check_refused({"profile", "zoo:mlp", "--json", "no/such/a.json"}, "there is no folder");
  check_refused({"profile", "fixtures/net_scripted.pt"}, "takes 1 input (x)");
  check_refused({"profile", "fixtures/signatures.pt", "--input", "idz=3:int64"}, "mean 'ids'?");
}

}  // namespace test
