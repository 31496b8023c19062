#pragma once

#include <torch/script.h>
#include <torch/torch.h>

// LibTorch's logging has a CHECK of its own.
#undef CHECK
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <string>
#include <vector>

#include <layerprof/layerprof.hpp>
#include <layerprof/support/platform/features.hpp>

namespace test {

namespace nn = torch::nn;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::MessageMatches;
using layerprof::LayerProfiler;
using layerprof::Metric;
using layerprof::Profile;
using layerprof::Shape;
using torch::Tensor;
using Names = std::vector<std::string>;
using Shapes = std::vector<Shape>;

/// Every metric but speed.
template <class Model, class... Inputs>
Profile counted(Model&& model, Inputs&&... inputs) {
  return LayerProfiler(std::forward<Model>(model), std::forward<Inputs>(inputs)...)
      .profile({.metrics = {Metric::memory, Metric::size, Metric::compute}});
}

inline Names names_of(const Profile& profile) {
  Names names;
  for (const auto& layer : profile.layers) names.push_back(layer.name);
  return names;
}

inline torch::jit::Module fixture(const std::string& name) {
  return layerprof::load_torchscript("fixtures/" + name + ".pt");
}

/// The one caveat of this kind.
inline layerprof::Caveat caveat_of(const Profile& profile, layerprof::CaveatKind kind) {
  std::vector<layerprof::Caveat> found = profile.caveats;
  std::erase_if(found, [&](const layerprof::Caveat& each) { return each.kind != kind; });
  REQUIRE(found.size() == 1);
  return found.front();
}

/// A TorchScript module with this one method.
inline torch::jit::Module script_of(const std::string& source) {
  torch::jit::Module module("Script");
  module.register_attribute("training", c10::BoolType::get(), false);
  module.define(source);
  return module;
}

/// Skips a test of what only frames show. without_stack_test.cpp checks what happens instead.
inline void needs_stack() {
  if (!layerprof::detail::uses_linux) SKIP("this build cannot read the stack");
}

inline auto says(const std::string& text) { return MessageMatches(ContainsSubstring(text)); }

}  // namespace test
