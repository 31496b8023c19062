// A new kind of device is one class. This one is a board that shares no folder with the store.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <layerprof/jobs.hpp>

#include "scratch_folder.hpp"

namespace executor_test {

namespace fs = std::filesystem;
namespace jobs = layerprof::detail::jobs;
using Catch::Matchers::ContainsSubstring;
using layerprof::JobState;

struct Board {
  fs::path disk;
  bool full = false;
  bool copies_fail = false;
  int listings = 0;
  int polls = 0;

  [[nodiscard]] jobs::JobFolder folder(const std::string& id) const { return {disk / id}; }
};

class BoardExecutor : public jobs::Executor {
 public:
  explicit BoardExecutor(Board& board) : board_(&board) {}

  /// A real executor would add a kind of its own.
  [[nodiscard]] layerprof::DeviceKind kind() const override { return layerprof::DeviceKind::slurm; }
  [[nodiscard]] bool is_remote() const override { return true; }

  [[nodiscard]] jobs::DeviceList devices() const override {
    ++board_->listings;
    return {.devices = {layerprof::JobDevice{"pi", kind(), "A toy", {"arch:toy"}}}};
  }

  void submit(const jobs::JobOrder& order, const jobs::DeviceChoice& /*device*/,
              const jobs::JobFolder& /*folder*/, const jobs::Descriptor& /*lock*/) const override {
    if (board_->full) throw layerprof::InputError("the board's disk is full.");
    const jobs::JobFolder there = board_->folder(order.job.id);
    create_directories(there.path);
    there.write_order(order);
  }

  [[nodiscard]] std::vector<jobs::Standing> poll(
      const std::vector<jobs::JobFolder>& folders) const override {
    ++board_->polls;
    std::vector<jobs::Standing> standings;
    standings.reserve(folders.size());
    for (const jobs::JobFolder& folder : folders)
      standings.push_back(standing_of(board_->folder(folder.id())));
    return standings;
  }

  void fetch(const jobs::JobFolder& job) const override {
    if (board_->copies_fail) throw layerprof::InputError("the cable is out.");
    for (const char* name : {"start.json", "outcome.json"}) {
      const fs::path file = board_->folder(job.id()).path / name;
      if (exists(file)) jobs::publish(job.path / name, jobs::read_tail(file, 10'000));
    }
  }

  [[nodiscard]] std::string cancel(const jobs::JobFolder& job) const override {
    layerprof::detail::remove_tree(board_->folder(job.id()).path);
    return {};
  }

 private:
  static jobs::Standing standing_of(const jobs::JobFolder& there) {
    if (!there.has("order")) return {JobState::failed, "the board has lost it.", false};
    if (there.has("outcome")) return {JobState::failed, "it left no result."};
    if (there.has("start")) return {JobState::running};
    return {JobState::queued, "the board is busy."};
  }

  Board* board_;
};

struct BoardAndStore {
  test::ScratchFolder scratch;
  Board board{.disk = scratch / "board"};

  /// A new JobStore each time, as each command has, so that no pause between polls applies.
  layerprof::JobStore open() {
    return {{.home = scratch / "store", .command = "/bin/true"},
            {std::make_shared<jobs::LocalExecutor>(), std::make_shared<BoardExecutor>(board)}};
  }

  layerprof::Job submit(const std::string& device = "pi") {
    return open().submit_profile("fixtures/cnn.tflite", {device}).at(0);
  }
};

TEST_CASE_METHOD(BoardAndStore, "a new executor takes a job from submission to its result") {
  const std::string id = submit("arch:toy").id;
  const jobs::JobFolder there = board.folder(id);
  CHECK(there.order().job.device == "pi");
  CHECK(open().status(id).message == "the board is busy.");

  there.mark_started();
  CHECK(open().status(id).state == JobState::running);

  jobs::JobOutcome outcome;
  outcome.needed_bytes = 1234;
  there.end(outcome);
  board.copies_fail = true;
  const layerprof::Job stuck = open().status(id);
  CHECK(stuck.state == JobState::running);
  CHECK_THAT(stuck.message, ContainsSubstring("the cable is out"));

  board.copies_fail = false;
  const layerprof::Job done = open().job(id);
  CHECK(done.state == JobState::success);
  CHECK(done.needed_bytes == 1234);
}

TEST_CASE_METHOD(BoardAndStore, "a new executor cancels, loses and refuses jobs") {
  const std::string cancelled = submit().id;
  const std::string lost = submit().id;
  const std::string waiting = submit().id;
  layerprof::detail::remove_tree(board.folder(lost).path);
  CHECK(open().status(waiting).state == JobState::queued);
  CHECK(open().status(lost).message == "the board has lost it.");
  CHECK(board.polls == 1);  // One answer served them all.

  REQUIRE(exists(board.folder(cancelled).path));
  CHECK(open().cancel(cancelled).state == JobState::cancelled);
  CHECK_FALSE(exists(board.folder(cancelled).path));

  board.full = true;
  const layerprof::Job refused = submit();
  CHECK(refused.state == JobState::failed);
  CHECK(refused.message == "the board's disk is full.");
}

TEST_CASE_METHOD(BoardAndStore, "an executor lists its devices once, and only if they matter") {
  jobs::DeviceFinder finder(
      {std::make_shared<jobs::LocalExecutor>(), std::make_shared<BoardExecutor>(board)});
  CHECK(finder.choose("Local").name == "local");
  CHECK(board.listings == 0);
  CHECK(finder.choose("pi").name == "pi");
  CHECK_THROWS_WITH(finder.choose("arch:tyo"), ContainsSubstring("Did you mean 'arch:toy'"));
  CHECK(board.listings == 1);
}

}  // namespace executor_test
