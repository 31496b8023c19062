#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <memory>
#include <string>
#include <vector>

#include <layerprof/jobs.hpp>

#include "scratch_folder.hpp"

namespace jobs_test {

namespace detail = layerprof::detail;
using Catch::Matchers::ContainsSubstring;
using layerprof::JobState;
using Words = std::vector<std::string>;

const std::vector<layerprof::JobDevice> fleet = detail::slurm::parse_nodes(
    "a1|idle|main|64|GPU,amd|gpu:a100:2(S:0,1)\n"
    "a1|idle|debug|64|GPU,amd|gpu:a100:2(S:0,1)\n"
    "a2|allocated|main|32|GPU|(null)\n"
    "b1|idle*|main|8|(null)|(null)\n"
    "t4|idle~|cloud|8|old|(null)\n");

/// Slurm with those nodes, and with none of its commands run.
class FixedFleet : public detail::slurm::SlurmExecutor {
 public:
  [[nodiscard]] detail::jobs::DeviceList devices() const override { return {fleet}; }

  [[nodiscard]] detail::jobs::DeviceChoice choose(
      const std::string& selector, const std::vector<layerprof::JobDevice>& matching,
      const std::vector<layerprof::JobDevice>& all) const override {
    return {.kind = kind(), .placement = detail::slurm::among_nodes(selector, matching, all).flags};
  }
};

static detail::jobs::DeviceChoice choice_of(const std::string& selector) {
  detail::jobs::Executors executors = detail::jobs::all_executors();
  for (auto& executor : executors) {
    if (executor->kind() == layerprof::DeviceKind::slurm) executor = std::make_shared<FixedFleet>();
  }
  return detail::jobs::DeviceFinder(executors).choose(selector);
}

static Words placement_of(const std::string& selector) { return choice_of(selector).placement; }

TEST_CASE("a node's lines become one device") {
  REQUIRE(fleet.size() == 4);
  CHECK(fleet[0].attributes == Words{"kind:slurm", "feature:GPU", "feature:amd", "partition:main",
                                     "cores:64", "gres:gpu:a100:2", "partition:debug"});
  CHECK(fleet[1].available);
  CHECK_FALSE(fleet[2].available);
  CHECK(fleet[3].available);  // It is only powered down.
}

TEST_CASE("Slurm gets features as a constraint, and other attributes as exclusions") {
  CHECK(placement_of("a2") == Words{"--partition=main", "--nodelist=a2"});
  CHECK(placement_of("gpu") == Words{"--partition=debug,main", "--constraint=GPU"});
  CHECK(placement_of("gpu+cores:32") ==
        Words{"--partition=main", "--constraint=GPU", "--exclude=a1"});
  CHECK(placement_of("partition:debug") == Words{"--partition=debug", "--exclude=a2,b1,t4"});
  CHECK(choice_of("t4").kind == layerprof::DeviceKind::slurm);
  CHECK(choice_of("brand:coral").kind == layerprof::DeviceKind::estimate);
  CHECK_THROWS_WITH(placement_of("b1"), ContainsSubstring("takes no jobs"));
}

TEST_CASE("a state of Slurm's that is not known to be an end is none") {
  CHECK(detail::slurm::standing_of("SUSPENDED", "a1", "None").state == JobState::running);
  CHECK(detail::slurm::standing_of("PENDING", "", "Resources").state == JobState::queued);
  CHECK(detail::slurm::standing_of("TIMEOUT", "a1", "TimeLimit").state == JobState::timed_out);
  CHECK(detail::slurm::standing_of("COMPLETED", "a1", "None").state == JobState::failed);
}

TEST_CASE("Slurm is asked ever more rarely, down to twice a minute") {
  detail::jobs::Backoff backoff;
  std::vector<int> asked;
  for (int second = 0; second < 100; ++second) {
    if (backoff.take_turn(second)) asked.push_back(second);
  }
  CHECK(asked == std::vector{0, 1, 3, 7, 15, 31, 61, 91});
  CHECK(backoff.take_turn(50));  // The clock was set back.
}

TEST_CASE("a job asks for all of a node's memory, up to Slurm's limit") {
  using detail::slurm::memory_limit_in;
  const auto flag = [](const std::string& shown, const std::string& node) {
    return detail::slurm::memory_flag({memory_limit_in(shown).value()}, {node},
                                      "a|2000|4\nb|400|4\n");
  };
  CHECK_FALSE(memory_limit_in("DefMemPerNode=100 MaxMemPerNode=UNLIMITED\n"));
  CHECK(flag("MaxMemPerNode           = 500\nMaxStepCount = 9", "a") == "--mem=500");
  CHECK(flag("MaxMemPerNode=500", "b") == "--mem=0");
  CHECK(flag("MaxMemPerCPU=400 TRES=cpu=4", "a") == "--mem-per-cpu=400");
  CHECK(flag("MaxMemPerCPU=500", "a") == "--mem=0");
}

TEST_CASE("a store that is open outlives its database") {
  const test::ScratchFolder scratch;
  Words news;
  layerprof::JobStore store({.home = scratch / "store",
                             .on_rebuild = [&](const std::string& text) { news.push_back(text); }});
  const std::string id = store.upload("fixtures/cnn.tflite", {.name = "mine"}).id;
  CHECK(news.empty());
  std::filesystem::remove(scratch / "store/store.sqlite");
  store.upload("fixtures/net.pt2");
  CHECK(layerprof::JobStore({.home = scratch / "store"}).models().size() == 2);
  scratch.write("store/store.sqlite", std::string(5000, 'x'));
  CHECK(store.model(id).name == "mine");
  REQUIRE(news.size() == 2);
  CHECK_THAT(news[0], ContainsSubstring("was lost") && ContainsSubstring("0 jobs and 1 model."));
  CHECK_THAT(news[1], ContainsSubstring("kept as"));
}

TEST_CASE("the first outcome of a job stands") {
  const test::ScratchFolder scratch;
  const detail::jobs::JobFolder folder{scratch / ""};
  folder.end(JobState::success, "");
  folder.end(JobState::cancelled, "too late");
  CHECK(folder.outcome().state == JobState::success);
}

TEST_CASE("a program runs jobs through the store") {
  const test::ScratchFolder scratch;
  layerprof::JobStore store({.home = scratch / "store"});
  const layerprof::StoredModel model = store.upload(
      "fixtures/resnet18_hollow.pt", {.inputs = {layerprof::parse_input("1x3x224x224")}});
  const std::vector<layerprof::Job> jobs =
      store.submit_profile(model.id, {"a100"}, {.precision = layerprof::Precision::fp16});
  REQUIRE(jobs.size() == 1);
  CHECK(jobs[0].state == JobState::queued);

  const layerprof::Job job = store.wait(jobs[0].id);
  REQUIRE(job.message.empty());
  CHECK(job.estimated());
  CHECK(job.profile->totals.macs == 1'814'073'344);
  CHECK(job.estimate->precision == "fp16");
  CHECK(store.jobs({.model = model.id}).at(0).latency_ms == job.estimate->latency_ms);
  CHECK_THROWS_AS(store.submit_profile(model.id, {}, {.steps = 0}), layerprof::UsageError);
  CHECK_THROWS_WITH(store.job("../store"), ContainsSubstring("has no job"));
}

}  // namespace jobs_test
