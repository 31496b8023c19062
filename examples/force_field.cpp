// A force field for molecular dynamics. It differentiates its energy by the atoms' positions, so
// each call has a backward pass. Profiling that takes no option.

#include <torch/torch.h>

#include <memory>

#include <layerprof/layerprof.hpp>

namespace {

namespace nn = torch::nn;

/// Each pair of atoms has an energy, which a small network finds from their distance.
struct ForceField : nn::Module {
  torch::Tensor centres = register_buffer("centres", torch::linspace(0, 5, 16));
  nn::Sequential pairs =
      register_module("pairs", nn::Sequential(nn::Linear(16, 32), nn::SiLU(), nn::Linear(32, 1)));

  torch::Tensor forward(const torch::Tensor& atoms) {
    const torch::Tensor positions = atoms.detach().requires_grad_(true);
    const torch::Tensor distances = torch::pdist(positions).unsqueeze(1);
    const torch::Tensor energy = pairs->forward((distances - centres).square().neg().exp()).sum();
    return -torch::autograd::grad({energy}, {positions})[0];
  }
};

}  // namespace

int main() {
  const auto model = std::make_shared<ForceField>();
  const torch::Tensor atoms = 3 * torch::rand({100, 3});
  layerprof::LayerProfiler profiler(model, atoms);
  profiler.profile(
      {.metrics = {layerprof::Metric::speed, layerprof::Metric::compute}, .steps = 20});
  fmt::print("{}\n", profiler.summary(5));

  // A backward hook shows how the gradient grows or fades on its way to the positions.
  layerprof::Hooks hooks(model);
  const auto handle =
      hooks.backward(layerprof::by_type("Linear"), [](const layerprof::LayerGradients& call) {
        fmt::print("{}: a gradient of norm {:.3g} comes in, and {:.3g} goes out\n", call.name,
                   call.output_gradients[0].norm().item<double>(),
                   call.input_gradients[0].norm().item<double>());
      });
  hooks.forward(atoms);
}
