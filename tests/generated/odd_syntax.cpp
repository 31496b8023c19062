// layerprof_scope_layers on the ways to write a `forward` that generate.py lacks. If one did not
// compile with scopes, the whole file would have none, and the twin ReLUs would be inferred.

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "torch/support.hpp"

namespace test {

struct Twins : nn::Module {
  nn::ReLU second = register_module("second", nn::ReLU());
  nn::ReLU first = register_module("first", nn::ReLU());
  auto forward(const Tensor& x) -> Tensor;
};

auto Twins::forward(const Tensor& x) -> Tensor { return (*second).forward(first(x)); }

template <int Power>
struct Raised final : nn::Module {
  template <class... More>
  [[nodiscard]] auto forward(const Tensor& x, More&&... /*more*/) const {
    return x.pow(Power);
  }
};

struct Base : nn::Module {
  virtual Tensor forward(const Tensor& x) { return x.neg(); }
};

struct Derived : Base {
  Tensor forward(const Tensor& x) override { return Base::forward(x).exp(); }
};

struct Swapped : nn::Module {
  const char* text = R"(forward(x) { ")";
  std::tuple<Tensor, Tensor> forward(const Tensor& x, int /*unused*/ = std::max({1, 2})) const {
    const Tensor made_first = x.sin();
    if (text == nullptr) return {};
    return {made_first.cos(), made_first};
  }
};

struct Doubled : torch::autograd::Function<Doubled> {
  static Tensor forward(torch::autograd::AutogradContext* /*context*/, const Tensor& x) {
    return x * 2;
  }
  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* /*context*/,
                                                 const torch::autograd::variable_list& grads) {
    return {grads[0] * 2};
  }
};

struct Cursor {
  int place = 0;
  int& forward(int steps) { return place += steps; }
};

struct Tripled : nn::Linear {
  using nn::Linear::Linear;
  Tensor forward(const Tensor& x) { return (*this)(x) * 3; }
};

struct Logged : nn::Module {
  [[nodiscard]] Tensor forward(const Tensor& x, const std::filesystem::path& file) const {
    return file.empty() || is_training() ? x.abs() : x.neg();
  }
};

struct Odd : nn::Module {
  std::shared_ptr<Twins> twins = register_module("twins", std::make_shared<Twins>());
  std::shared_ptr<Raised<2>> square = register_module("square", std::make_shared<Raised<2>>());
  std::shared_ptr<Base> derived = register_module("derived", std::make_shared<Derived>());
  std::shared_ptr<Swapped> swapped = register_module("swapped", std::make_shared<Swapped>());

  [[nodiscard]] Tensor forward(Tensor x) const {
    x = square->forward(twins->forward(x), 1, "two");
    return Doubled::apply(std::get<0>(swapped->forward(derived->forward(x))));
  }
};

TEST_CASE("every forward of a module gets a scope") {
  Odd model;
  const Profile profile = counted(model, torch::randn({2, 4}));
  const Names layers{"twins.first", "twins.second", "square", "derived", "swapped"};
  Names names = names_of(profile);
  names.resize(layers.size());
  CHECK(names == layers);
  for (const auto& layer : profile.layers) CHECK_FALSE(layer.inferred);
  CHECK(profile.layer("derived").calls == 1);
}

TEST_CASE("a scoped layer's hook gets all its results in their order, even one that is dropped") {
  Odd model;
  layerprof::Hooks hooks(model);
  const auto handle = hooks.after("swapped", [](const layerprof::LayerCall& call) {
    REQUIRE(call.outputs.size() == 2);
    CHECK(call.outputs[1].equal(call.inputs.at(0).sin()));
    CHECK(call.outputs[0].equal(call.outputs[1].cos()));
    CHECK_FALSE(call.inferred);
  });
  hooks.forward(torch::randn({2, 4}));
  CHECK(handle.calls() == 1);
}

TEST_CASE("a forward of something else is left as it was") {
  Cursor cursor;
  CHECK(&cursor.forward(2) == &cursor.place);
  CHECK(cursor.place == 2);
  Tripled holder(2, 1);
  CHECK(holder.forward(torch::ones(2)).equal(holder(torch::ones(2)) * 3));
}

TEST_CASE("an argument whose items are of its own type is passed over") {
  Logged model;
  CHECK(names_of(counted(model, torch::ones(2), std::filesystem::path("a/b"))) == Names{"/neg"});
}

}  // namespace test
