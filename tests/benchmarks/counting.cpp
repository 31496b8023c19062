// What counting costs.

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

void counting(const Settings& settings) {
  using layerprof::detail::measure::timed;
  zoo::ResNet18 resnet;
  resnet->eval();
  const torch::Tensor image = torch::randn({1, 3, 224, 224});
  report("complexity / one pass, ResNet-18",
         compare(timed([&] { resnet->forward(image); }),
                 timed([&] { layerprof::complexity(resnet, image); }), settings.seconds / 2),
         1.2);

  if (!have(settings, "vit_b_16.pt2")) return;
  const auto count_file = [&] {
    const layerprof::LoadedModel model = layerprof::load_model(settings.models / "vit_b_16.pt2");
    layerprof::complexity(model, model.inputs());
  };
  const double growth = peak_growth_mib(count_file);
  const layerprof::LoadedModel vit = layerprof::load_model(settings.models / "vit_b_16.pt2");
  const layerprof::Arguments inputs = vit.inputs();
  report("open and count / one pass, ViT-B/16 .pt2",
         compare(timed([&] { vit.forward(inputs); }), timed(count_file), settings.seconds / 2),
         0.1);
  const double weights =
      static_cast<double>(layerprof::parameter_report(vit).param_bytes) / (1 << 20);
  report("  its memory / the weights", growth / weights, 0, 0.1,
         fmt::format("({:.1f} MiB of {:.0f})", growth, weights));
}

const bool counting_added = add("counting", counting);

}  // namespace
}  // namespace bench
