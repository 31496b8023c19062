// Timing through a dispatch key, where that is cheaper than through RecordFunction.

#include <functional>
#include <utility>

#include "support.hpp"

namespace test {

/// Counts the passes that have an operator callback, around its one layer.
struct CallbackCounter : nn::Module {
  explicit CallbackCounter(std::function<Tensor(const Tensor&)> after) : tail(std::move(after)) {}

  Tensor forward(const Tensor& x) {
    with_callback += at::hasCallbacks() ? 1 : 0;
    return tail(fc(x));
  }

  nn::Linear fc = register_module("fc", nn::Linear(4, 4));
  std::function<Tensor(const Tensor&)> tail;
  int with_callback = 0;
};

/// All four observed passes must have counted, and have left no key behind.
static Profile timed_cleanly(CallbackCounter& model) {
  const c10::DispatchKeySet before = c10::impl::tls_local_dispatch_key_set().included_;
  const Profile profile = LayerProfiler(model, torch::ones(4)).profile({.warmup = 1, .steps = 4});
  CHECK(profile.observer.passes == 4);
  CHECK(profile.caveats.empty());
  CHECK(c10::impl::tls_local_dispatch_key_set().included_ == before);
  return profile;
}

TEST_CASE("operators that take only tensors and numbers are timed with no callback") {
  Tensor last;
  CallbackCounter model([&](const Tensor& x) { return last = x.mul(0).add_(3); });
  CHECK(names_of(timed_cleanly(model)) == Names{"fc", "/mul", "/add"});
  CHECK(model.with_callback == 1);  // The recorded pass.
  CHECK(last.equal(torch::full({4}, 3.0)));
}

TEST_CASE("an operator that takes a list is timed through the callback") {
  CallbackCounter model([](const Tensor& x) { return x.view({2, 2}); });
  timed_cleanly(model);
  CHECK(model.with_callback == 5);
}

TEST_CASE("a model that sets its own dispatch keys is timed through the callback") {
  const c10::impl::LocalDispatchKeySet plain = c10::impl::tls_local_dispatch_key_set();
  CallbackCounter model([&](const Tensor& x) {
    const c10::impl::ForceDispatchKeyGuard own(plain);
    return x.neg();
  });
  CHECK(names_of(timed_cleanly(model)) == Names{"fc", "/neg"});
  CHECK(model.with_callback == 5);
}

TEST_CASE("a model that fails under the timing key leaves the key off") {
  const c10::DispatchKeySet before = c10::impl::tls_local_dispatch_key_set().included_;
  CallbackCounter model([&](const Tensor& x) {
    const bool keyed = c10::impl::tls_local_dispatch_key_set().included_ != before;
    return keyed ? x.mm(x) : x.neg();
  });
  CHECK_THROWS_AS(timed_cleanly(model), layerprof::ForwardError);
  CHECK(c10::impl::tls_local_dispatch_key_set().included_ == before);
}

}  // namespace test
