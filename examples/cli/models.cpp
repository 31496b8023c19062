#include "models.hpp"

#include <array>
#include <string>
#include <vector>

#include "zoo/cifar_cnn.hpp"
#include "zoo/lstm.hpp"
#include "zoo/mlp.hpp"
#include "zoo/mobilenet.hpp"
#include "zoo/resnet.hpp"
#include "zoo/transformer.hpp"

namespace cli {
namespace {

template <class Model>
layerprof::LoadedModel make(const std::string& name, const char* input) {
  Model model;
  return layerprof::as_loaded_model(
      name, model.ptr(),
      [model](const layerprof::Batch& x) mutable { return model->forward(x[0]); },
      {layerprof::parse_input(input)});
}

struct Entry {
  const char* name;
  const char* input;
  layerprof::LoadedModel (*make)(const std::string&, const char*);
};

constexpr std::array<Entry, 6> catalogue{{
    {"mlp", "1x784", make<zoo::Mlp>},
    {"cifar_cnn", "1x3x32x32", make<zoo::CifarCnn>},
    {"resnet18", "1x3x224x224", make<zoo::ResNet18>},
    {"mobilenet_v2", "1x3x224x224", make<zoo::MobileNetV2>},
    {"transformer", "1x64:int64:0..999", make<zoo::Transformer>},
    {"lstm", "1x64:int64:0..999", make<zoo::LstmClassifier>},
}};

}  // namespace

std::vector<std::string> zoo_names() {
  std::vector<std::string> names;
  names.reserve(catalogue.size());
  for (const Entry& entry : catalogue) names.emplace_back(entry.name);
  return names;
}

layerprof::LoadedModel zoo_model(const std::string& name) {
  const Entry& entry = catalogue.at(layerprof::parse_choice(name, "zoo model", zoo_names()));
  torch::manual_seed(0);
  return entry.make(entry.name, entry.input);
}

}  // namespace cli
