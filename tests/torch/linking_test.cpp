// Programs whose parts are built with different flags.
//
// With IN_HIDDEN_LIBRARY, this file is the source of a shared library that is built with
// -fvisibility=hidden. A file of its own would cost clang-tidy one more pass over LibTorch.

#include <torch/nn/module.h>

#include <typeinfo>

#pragma GCC visibility push(default)
namespace hidden_library {

at::Tensor negate_as(const torch::nn::Module& module, const at::Tensor& x);
bool is_made_up(const at::Tensor& x);
const std::type_info& input_error();

}  // namespace hidden_library
#pragma GCC visibility pop

#ifdef IN_HIDDEN_LIBRARY

#include <layerprof/observe/layer_scope.hpp>
#include <layerprof/observe/made_up.hpp>

at::Tensor hidden_library::negate_as(const torch::nn::Module& module, const at::Tensor& x) {
  const layerprof::LayerScope scope(module);
  return x.neg();
}

bool hidden_library::is_made_up(const at::Tensor& x) {
  return layerprof::detail::observe::is_made_up(x);
}

const std::type_info& hidden_library::input_error() { return typeid(layerprof::InputError); }

#else

#include "torch/support.hpp"

namespace test {

TEST_CASE("a result tells how the caller was built, whatever built the profiler") {
#ifdef __OPTIMIZE__
  const std::string build = "optimized";
#else
  const std::string build = "unoptimized";
#endif
  CHECK(layerprof::benchmark(nn::ReLU(), torch::ones({2}), {.steps = 1}).context.build == build);
}

#ifdef WITH_HIDDEN_LIBRARY
struct CallsLibrary : nn::Module {
  std::shared_ptr<nn::Module> inner = register_module("inner", std::make_shared<nn::Module>());
  Tensor forward(const Tensor& x) { return hidden_library::negate_as(*inner, x); }
};

TEST_CASE("a library with hidden symbols shares layerprof's state and exception classes") {
  CallsLibrary model;
  CHECK(names_of(counted(model, torch::ones({2}))) == Names{"inner"});
  CHECK(hidden_library::is_made_up(layerprof::make_tensor({.shape = {2}})));
  CHECK(&hidden_library::input_error() == &typeid(layerprof::InputError));
}
#endif

#ifdef LAYERPROF_COMPILED
// This file comes last in its unit. So the tests before it ran on the compiled library's code.
template <class Class>
concept Defined = requires { sizeof(Class); };
static_assert(Defined<layerprof::ProfileOptions> && !Defined<layerprof::detail::observe::Recorder>,
              "this unit includes the core's definitions");
#endif

}  // namespace test

#endif
