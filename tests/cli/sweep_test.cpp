#include "cli/command.hpp"

namespace test {

TEST_CASE("a warning names every point of a sweep that it holds for") {
  const Outcome outcome = run_command({"sweep", "batch", "zoo:mlp", "--values", "1,64", "--target",
                                       "rtx-4090@pytorch", "--width", "200"});
  CHECK_THAT(
      outcome.out,
      ContainsSubstring("Warning, every point: rtx-4090@pytorch was fitted to runs in fp16") &&
          ContainsSubstring("Warning, batch 1: rtx-4090@pytorch was fitted to runs with"));
}

TEST_CASE("sweep writes the documented JSON for each kind") {
  const auto batch = json_from(
      {"sweep", "batch", "zoo:mlp", "--values", "1, 4", "--threads", "1,2", "--steps", "2"});
  REQUIRE(batch["points"].size() == 4);
  CHECK(batch["format_version"] == 1);
  CHECK(batch["points"][3]["batch_size"] == 4);
  CHECK(batch["points"][3]["threads"] == 2);
  for (const char* key : {"p50_ms", "mean_ms", "throughput_s"})
    CHECK(batch["points"][0][key].is_number());
  CHECK(json_from({"sweep", "threads", "zoo:mlp", "--values", "2,1", "--steps",
                   "1"})["points"][1]["threads"] == 1);

  const auto shape = json_from({"sweep", "shape", "fixtures/dynamic.pt2", "--values",
                                "(2, 9, 4)+2x9,2x9x4", "--steps", "1"});
  CHECK(shape["points"][0]["shape"] == std::vector{2, 9, 4});
  CHECK(shape["points"][1].contains("failure"));
}

TEST_CASE("sweep and benchmark print their answers") {
  CHECK_THAT(run_command({"sweep", "batch", "zoo:mlp", "--values", "1,512", "--steps", "2",
                          "--max-memory", "3MB"})
                 .out,
             ContainsSubstring("Best throughput within 3.00 MiB: batch 1,"));
  CHECK_THAT(run_command({"benchmark", "zoo:mlp", "--warmup", "1", "--steps", "4"}).out,
             ContainsSubstring("4 samples after 1 to warm up, as asked"));
}

TEST_CASE("a bad sweep gets one clear error") {
  check_refused({"sweep", "batch", "zoo:mlp", "--values", "512,1,024"}, "between thousands");
  check_refused({"sweep", "bacth", "zoo:mlp", "--values", "1"}, "Did you mean 'batch'?");
  check_refused({"sweep", "batch", "zoo:mlp", "--values", "1,two"}, "not 'two'");
  check_refused({"sweep", "threads", "zoo:mlp", "--values", "0"}, "from 1");
  check_refused({"sweep", "shape", "zoo:mlp", "--values", "1x5"}, "every point failed");
  check_refused({"sweep", "batch", "zoo:mlp", "--values", "1", "--batch-dim", "2"},
                "no input has the batch dimension");
}

}  // namespace test
