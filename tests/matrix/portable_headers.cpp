// The headers that must compile on macOS and Windows, with a use of their templates.

#include <torch/script.h>
#include <torch/torch.h>

// A program may have included this, with all its macros. LibTorch itself needs NOMINMAX.
#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#define small char  // As in Microsoft's own rpcndr.h.
#endif

#include <layerprof/catch2.hpp>
#include <layerprof/json.hpp>
#include <layerprof/latency_list.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>
#include <layerprof/scope_layers.hpp>
#include <layerprof/xlsx.hpp>

static_assert(layerprof::detail::StandardLayer<torch::nn::LinearImpl>);

int main() {
  torch::nn::Sequential model(torch::nn::Linear(4, 4), torch::nn::ReLU());
  const torch::Tensor x = torch::ones({1, 4});
  layerprof::write_file("profile.json", format_json(layerprof::LayerProfiler(model, x).profile()));
  layerprof::Hooks(model).forward(x);
}
