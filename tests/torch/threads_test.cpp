// Models that run operators on threads of their own, and strangers that run beside them.

#include <ATen/Parallel.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "support.hpp"

namespace test::threads {
namespace {

using Task = std::function<Tensor()>;
using Launch = std::function<std::future<Tensor>(Task)>;

std::future<Tensor> on_new_thread(Task task) {
  return std::async(std::launch::async, std::move(task));
}

std::future<Tensor> on_libtorchs_pool(Task task) {
  const auto packaged = std::make_shared<std::packaged_task<Tensor()>>(std::move(task));
  std::future<Tensor> result = packaged->get_future();
  at::launch([packaged] { (*packaged)(); });
  return result;
}

/// Threads that were there before the pass, and take tasks as they come.
class Pool {
 public:
  Pool() {
    for (int i = 0; i < 3; ++i) workers_.emplace_back([this](const auto& stop) { work(stop); });
  }

  std::future<Tensor> submit(Task task) {
    const std::scoped_lock lock(mutex_);
    wake_.notify_one();
    return tasks_.emplace_back(std::move(task)).get_future();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
      std::packaged_task<Tensor()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<Tensor()>> tasks_;
  std::vector<std::jthread> workers_;
};

struct Branches : nn::Module {
  explicit Branches(Launch how = on_new_thread) : launch(std::move(how)) {}

  Launch launch;
  nn::Linear stem = register_module("stem", nn::Linear(4, 8));
  nn::Sequential left = register_module(
      "left", nn::Sequential(nn::Linear(8, 16), nn::ReLU(), nn::Identity(), nn::Linear(16, 2)));
  nn::Linear middle = register_module("middle", nn::Linear(8, 2));
  nn::Linear right = register_module("right", nn::Linear(8, 2));

  /// For each row of its input.
  static constexpr std::int64_t macs = 4 * 8 + 8 * 16 + 16 * 2 + 8 * 2 + 8 * 2;

  Tensor forward(const Tensor& x) {
    const Tensor y = stem(x);
    auto a = launch([&] { return left->forward(y); });
    auto b = launch([&] { return middle(y).tanh(); });
    const Tensor c = right(y);
    return a.get() * b.get() + c;
  }
};

/// Runs something over and over on a thread, from before a test's passes until after them.
class Stranger {
 public:
  explicit Stranger(std::function<void()> work)
      : thread_([this, work = std::move(work)](const std::stop_token& stop) {
          for (; !stop.stop_requested(); ++rounds_) work();
        }) {}

  /// Returns once it has done a whole round since this call.
  void wait() const {
    for (const int until = rounds_ + 2; rounds_ < until;) std::this_thread::yield();
  }

 private:
  std::atomic<int> rounds_ = 0;
  std::jthread thread_;
};

std::set<std::size_t> threads_of(const Profile& profile, const std::string& row) {
  std::set<std::size_t> threads;
  for (const layerprof::Operation& op : profile.dataflow.operations) {
    if (profile.layers[op.layer].name == row) threads.insert(op.thread);
  }
  return threads;
}

}  // namespace

TEST_CASE("layers on a model's own threads are counted and timed") {
  Pool pool;
  const Launch on_pool = [&](Task task) { return pool.submit(std::move(task)); };
  const std::vector<Launch> ways{on_new_thread, on_libtorchs_pool, on_pool};
  const auto model = std::make_shared<Branches>(ways[GENERATE(0, 1, 2)]);
  const Profile profile =
      LayerProfiler(model, torch::ones({3, 4})).profile({.steps = 5, .operators = true});

  CHECK(profile.totals.macs == 3 * Branches::macs);
  CHECK(profile.totals.state_bytes == 0);
  for (const char* name :
       {"stem", "left.0", "left.1", "left.2", "left.3", "middle", "right", "/tanh", "/mul"}) {
    INFO(name);
    CHECK(profile.layer(name).calls == 1);
    CHECK_FALSE(profile.layer(name).inferred);
  }
  CHECK(profile.layer("left.3").output_shapes == Shapes{{3, 2}});
  CHECK(threads_of(profile, "right") == std::set<std::size_t>{0});
  CHECK_FALSE(threads_of(profile, "left.0").contains(0));
  CHECK(profile.observer.passes == 5);
  CHECK(profile.layer("left.0").speed_ms > 0);
  CHECK(caveat_of(profile, layerprof::CaveatKind::other_threads).figures.front() ==
        "peak_activation_bytes");
  CHECK(profile.caveats.size() == 1);
  CHECK_THAT(layerprof::format_chrome_trace(profile), ContainsSubstring("Its thread 1"));
}

TEST_CASE("each operator of a threaded pass comes after those whose results it reads") {
  const Profile profile = counted(std::make_shared<Branches>(), torch::ones({3, 4}));
  const layerprof::Dataflow& flow = profile.dataflow;
  std::set<std::size_t> known(flow.inputs.begin(), flow.inputs.end());
  for (const layerprof::Operation& op : flow.operations) {
    for (const std::size_t input : op.inputs)
      CHECK((known.contains(input) || flow.tensors[input].weight));
    known.insert(op.outputs.begin(), op.outputs.end());
  }
  CHECK(known.contains(flow.outputs.at(0)));
}

TEST_CASE(
    "a thread's work counts if the pass only returns its result, or it only writes in place") {
  nn::Linear layer(4, 2);
  const Tensor constant = torch::ones({5, 4});
  const auto returns = [&](const Tensor& /*x*/) {
    return on_new_thread([&] { return layer(constant); }).get();
  };
  CHECK(counted(layerprof::with_forward(layer, returns), constant.clone()).totals.macs ==
        5 * 4 * 2);

  const auto writes = [&](const Tensor& /*x*/) {
    const Tensor all = torch::empty({5, 2});
    on_new_thread([&] { return all.copy_(layer(constant).detach()); }).get();
    return all.sum();
  };
  CHECK(counted(layerprof::with_forward(layer, writes), constant.clone()).totals.macs == 5 * 4 * 2);
}

TEST_CASE("a model's own parallel_for is counted whole, and an operator's only once") {
  const auto by_rows = [](const Tensor& x) {
    at::parallel_for(0, 4, 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t row = first; row < end; ++row) static_cast<void>(x[row].mm(x[row]));
    });
    return x;
  };
  CHECK(counted(layerprof::with_forward(by_rows), torch::ones({4, 8, 8})).totals.macs ==
        4 * 8 * 8 * 8);

  const auto batched = [](const Tensor& x) { return x.bmm(x); };
  const Profile profile =
      counted(layerprof::with_forward(batched), torch::ones({4, 32, 32}, torch::kInt64));
  CHECK(profile.totals.macs == 4 * 32 * 32 * 32);
  CHECK(profile.caveats.empty());
}

TEST_CASE("a stranger's thread stays out, and keeps its own tensors") {
  Branches other;
  const Tensor counter = torch::zeros({2});
  std::atomic<int> rounds = 0;
  const auto model = std::make_shared<Branches>();
  {
    const Stranger stranger([&] {
      other.forward(torch::ones({7, 4}));
      counter.add_(1);
      ++rounds;
    });
    const auto beside = [&](const Tensor& x) {
      stranger.wait();
      return model->forward(x);
    };
    const Profile profile =
        LayerProfiler(layerprof::with_forward(model, beside), torch::ones({3, 4}))
            .profile({.steps = 3});
    CHECK(profile.totals.macs == 3 * Branches::macs);
    CHECK(profile.observer.passes == 3);
    CHECK(layerprof::certainty_of(profile.caveats, "macs") == layerprof::Certainty::exact);
  }
  CHECK(counter[0].item<int>() == rounds);
  CHECK_FALSE(at::hasCallbacks());
}

TEST_CASE("another request to the same model is left out, with a caveat") {
  nn::Linear layer(4, 2);
  layer->eval();
  const Stranger stranger([&] {
    const layerprof::LayerScope scope(layer);
    layer(torch::ones({7, 4}));
  });
  const auto beside = [&](const Tensor& x) {
    stranger.wait();
    return layer(x);
  };
  const Profile profile = counted(layerprof::with_forward(layer, beside), torch::ones({3, 4}));
  CHECK(profile.totals.macs == 3 * 4 * 2);
  CHECK(layerprof::certainty_of(profile.caveats, "macs") == layerprof::Certainty::at_least);
}

TEST_CASE("a thread's work on state alone has a caveat") {
  const Tensor cache = torch::ones({4, 4});
  Tensor product = torch::zeros({4, 4});
  const auto model = [&](const Tensor& x) {
    on_new_thread([&] { return torch::mm_out(product, cache, cache); }).get();
    return x + product;
  };
  const Profile profile = counted(layerprof::with_forward(model), torch::ones({4, 4}));
  CHECK(layerprof::certainty_of(profile.caveats, "macs") == layerprof::Certainty::at_least);
}

TEST_CASE("a LayerScope on another thread tells two like layers apart") {
  struct Twins : nn::Module {
    nn::ReLU first = register_module("first", nn::ReLU());
    nn::ReLU second = register_module("second", nn::ReLU());

    Tensor forward(const Tensor& x) {
      return on_new_thread([&] {
               const layerprof::LayerScope scope(second);
               return scope.result(second(x));
             })
          .get();
    }
  };
  const Profile profile = counted(std::make_shared<Twins>(), torch::ones({3}));
  CHECK(profile.layer("first").calls == 0);
  CHECK(profile.layer("second").calls == 1);
  CHECK_FALSE(profile.layer("second").inferred);
}

TEST_CASE("a scope around the wait for a layer's thread is not a second call") {
  nn::Module model;
  nn::Linear fc = model.register_module("fc", nn::Linear(3, 2));
  const auto code = [&](const Tensor& x) {
    const layerprof::LayerScope scope(fc);
    return scope.result(on_new_thread([&] { return fc(x); }).get());
  };
  const Profile profile = counted(layerprof::with_forward(model, code), torch::ones({1, 3}));
  CHECK(profile.layer("fc").calls == 1);
  CHECK(profile.layer("fc").output_bytes == 2 * 4);
}

TEST_CASE("a buffer that a model's thread changes is restored") {
  struct Counting : nn::Module {
    Tensor seen = register_buffer("seen", torch::zeros({3}));

    [[nodiscard]] Tensor forward(const Tensor& x) const {
      return on_new_thread([&] { return seen.add_(x); }).get() * 2;
    }
  };
  const auto model = std::make_shared<Counting>();
  CHECK(counted(model, torch::ones({3})).layer("/add").calls == 1);
  CHECK(model->seen.sum().item<float>() == 0);
}

}  // namespace test::threads
