// Passes that are very long, very deep, or endless.

#include <cstdlib>

#include <layerprof/observe/tensor_registry.hpp>

#include "torch/support.hpp"

namespace test {

TEST_CASE("ten thousand chained additions in TorchScript do not overflow the stack") {
  if (!layerprof::detail::uses_linux) SKIP("this build cannot switch stacks");
  std::string source = "def forward(self, x):\n";
  for (int line = 0; line < 10'000; ++line) source += "  x = x + 1\n";
  const torch::jit::Module model = script_of(source + "  return x\n");
  CHECK(counted(model, torch::ones({2})).totals.flops == 2 * 10'000);
  CHECK_THROWS_AS(counted(model, torch::ones({2}), 3), layerprof::ForwardError);
}

struct Spinning : nn::Module {
  std::int64_t rounds = INT64_MAX;

  [[nodiscard]] Tensor forward(Tensor x) const {
    for (std::int64_t round = 0; round < rounds; ++round) x = x.relu();
    return x;
  }
};

TEST_CASE("an endless loop is refused, and LibTorch works afterwards") {
  layerprof::detail::Undo undo;
  undo.add([] { unsetenv("LAYERPROF_MAX_OPERATORS"); });
  setenv("LAYERPROF_MAX_OPERATORS", "100", 1);
  const auto endless = says("stopped after 100 operators");
  const Tensor x = torch::ones({2});
  const auto model = std::make_shared<Spinning>();
  CHECK_THROWS_MATCHES(counted(model, x), layerprof::InputError, endless);
  CHECK_THROWS_MATCHES(layerprof::benchmark(model, x), layerprof::InputError, endless);

  const auto guarded = layerprof::with_forward(model, [&](Tensor y) {
    for (std::int64_t round = 0; round < model->rounds; ++round) {
      const c10::InferenceMode mode;
      y = y.relu();
    }
    return y;
  });
  CHECK_THROWS_MATCHES(counted(guarded, x), layerprof::InputError, endless);

  const auto adding =
      script_of("def forward(self, x):\n  while x.dim() > 0:\n    x = x + 1\n  return x\n");
  CHECK_THROWS_MATCHES(counted(adding, x), layerprof::InputError, endless);
  CHECK_THROWS_MATCHES(layerprof::benchmark(adding, x), layerprof::InputError, endless);
  const auto idle =
      script_of("def forward(self, x):\n  i = 0\n  while i < 1:\n    i = i * 2\n  return x + i\n");
  CHECK_THROWS_MATCHES(counted(idle, x), layerprof::InputError, endless);

  model->rounds = 100;
  CHECK(counted(model, x).layer("/relu").calls == 100);
  setenv("LAYERPROF_MAX_OPERATORS", "many", 1);
  CHECK_THROWS_MATCHES(counted(model, x), layerprof::InputError,
                       says("'many' is not a count for LAYERPROF_MAX_OPERATORS"));
}

TEST_CASE("modules may be nested a thousand deep, and no deeper") {
  const auto nested = [](int depth) {
    std::shared_ptr<nn::Module> inner = nn::Linear(2, 2).ptr();
    for (int level = 0; level < depth; ++level) {
      const auto outer = std::make_shared<Spinning>();
      outer->register_module("m", inner);
      inner = outer;
    }
    return std::static_pointer_cast<Spinning>(inner);
  };
  CHECK(layerprof::parameter_report(nested(1000)).params == 6);
  CHECK_THROWS_MATCHES(layerprof::parameter_report(nested(1001)), layerprof::InputError,
                       says("nested more than 1000 deep"));
}

/// Keeps many tensors of 4 bytes, drops a few unread, and then makes a large one.
struct Hoarding : nn::Module {
  static Tensor forward(const Tensor& x) {
    std::vector<Tensor> kept(3000);
    for (Tensor& each : kept) each = x.neg();
    for (std::size_t at = 0; at < 100; at += 10) kept[at].reset();
    return torch::zeros({1000});
  }
};

TEST_CASE("the peak stays exact among thousands of live tensors") {
  const Profile profile = counted(std::make_shared<Hoarding>(), torch::ones({1}));
  CHECK(profile.totals.peak_activation_bytes == 4 * (3000 - 10 + 1000));
}

TEST_CASE("a watchlist asks a bounded number each time, and finds every death") {
  layerprof::detail::observe::Watchlist list;
  std::vector<bool> dead(20'000);
  std::vector<bool> found(dead.size());
  std::size_t asked = 0;
  const auto has_died = [&](std::size_t item) {
    ++asked;
    found[item] = dead[item];
    return static_cast<bool>(dead[item]);
  };
  for (std::size_t item = 0; item < dead.size(); ++item) {
    list.add(item);
    list.sweep(has_died, false);
  }
  CHECK(asked < 600 * dead.size());  // Asking all would be 10,000 each time.

  dead[7] = true;
  for (std::size_t turn = 0; turn < dead.size() / 32; ++turn) list.sweep(has_died, false);
  CHECK(found == dead);
  dead.assign(dead.size(), true);
  list.sweep(has_died, false);
  CHECK(found == dead);
}

}  // namespace test
