// Profiles a TorchScript file and prints its tree: example_torchscript model.pt 1x3x224x224

#include <cstdio>

#include <layerprof/layerprof.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: example_torchscript MODEL.pt SHAPE\n");
    return 2;
  }
  try {
    layerprof::LayerProfiler profiler(layerprof::load_torchscript(argv[1]),
                                      layerprof::parse_input(argv[2]));
    profiler.profile({.warmup = 2, .steps = 5});
    fmt::print("{}\n{}", profiler.tree(2), profiler.summary(3));
  } catch (const layerprof::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
