#include <set>

#include <layerprof/report/dot.hpp>

#include "support.hpp"
#include "zoo/resnet.hpp"

namespace test {

/// "from > to shape"
static std::multiset<std::string> edges_of(const Profile& profile) {
  const layerprof::Graph graph = layerprof::dataflow_graph(profile);
  const auto name = [&](std::size_t at) {
    const layerprof::GraphNode& node = graph.nodes[at];
    return node.kind == layerprof::GraphNode::Kind::layer
               ? profile.layers[node.index].name
               : layerprof::detail::report::port_name(profile, node);
  };
  std::multiset<std::string> edges;
  for (const auto& edge : graph.edges)
    edges.insert(name(edge.from) + " > " + name(edge.to) + " " +
                 layerprof::format_shape(edge.shape));
  return edges;
}

TEST_CASE("the graph has the skip connections in every mode") {
  using layerprof::Mode;
  const Profile raw = counted(zoo::ResNet18(), torch::randn({1, 3, 64, 64}));
  const auto edges = edges_of(raw);
  CHECK(edges.contains("input > conv1 1x3x64x64"));
  CHECK(edges.contains("maxpool > layer1.0/add 1x64x16x16"));
  CHECK(edges.contains("layer1.1.relu > layer2.0.downsample.0 1x64x16x16"));
  CHECK(edges.contains("avgpool > fc 1x512"));
  // A chain of 20 convolutions, 20 norms, 17 ReLUs, 8 additions, 2 pools and fc, and 8 skips.
  CHECK(edges.size() == 68 + 1 + 8);
  CHECK(edges_of(layerprof::group(raw, {.mode = Mode::cba}))
            .contains("maxpool > layer1.0/add 1x64x16x16"));
  CHECK(
      edges_of(layerprof::group(raw, {.mode = Mode::block})).count("layer1 > layer2 1x64x16x16") ==
      1);
}

TEST_CASE("a write through a view reaches the readers of the whole") {
  nn::Linear layer(2, 2);
  nn::Sequential holder(layer);
  const auto model = layerprof::with_forward(holder, [&](const Tensor& x) {
    const Tensor whole = torch::zeros({1, 4});
    whole.narrow(1, 0, 2).copy_(layer(x));
    return whole.sum();
  });
  const auto edges = edges_of(counted(model, torch::randn({1, 2})));
  CHECK(edges.contains("0 > /copy 1x2"));
  CHECK(edges.contains("/copy > /sum 1x4"));
}

TEST_CASE("a leaf that is timed as a whole gives its time to its busiest operator") {
  const Profile profile =
      LayerProfiler(nn::Sequential(nn::Linear(64, 64), nn::ReLU()), torch::randn({64, 64}))
          .profile({.steps = 3});
  for (const auto& op : profile.dataflow.operations) {
    if (op.macs > 0) CHECK(op.speed_ms == profile.layers[0].speed_ms);
  }
}

}  // namespace test
