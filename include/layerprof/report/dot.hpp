#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/analysis/graph.hpp>
#include <layerprof/api/reports.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof {
namespace detail::report {

/// "Conv2d, 2.31 ms, compute-bound"
inline std::string node_details(const Profile& profile, const ReportOptions& options,
                                std::size_t row, const analysis::Certainties& sure) {
  const Layer& layer = profile.layers[row];
  std::vector<std::string> parts{layer.type};
  if (profile.has(Metric::speed))
    parts.push_back(sure.mark("speed_ms", format_time(layer.speed_ms)) +
                    (layer.calls > 1 ? fmt::format(" in {} calls", layer.calls) : ""));
  if (profile.has(Metric::compute))
    parts.push_back(label_of(analysis::bound_at(profile, options.estimate, row)));
  if (!sure.caveats.empty()) parts.push_back("caveat: " + kinds_of(sure.caveats));
  return join(parts);
}

/// Lines for the graph's title, which a long one would widen.
inline std::string caveat_title(const std::vector<Caveat>& caveats) {
  constexpr std::size_t most = 5;
  std::string title;
  for (const Caveat& caveat : first_few(caveats, most)) {
    for (const std::string& line : split(trim(wrap(caveat_sentence(caveat), 80)), "\n"))
      title += "\\n" + dot_text(line);
  }
  if (caveats.size() > most) title += fmt::format("\\nAnd {} more.", caveats.size() - most);
  return title;
}

inline std::string port_name(const Profile& profile, const GraphNode& node) {
  const bool input = node.kind == GraphNode::Kind::input;
  const std::size_t count = (input ? profile.dataflow.inputs : profile.dataflow.outputs).size();
  return (input ? "input" : "output") + (count > 1 ? " " + std::to_string(node.index) : "");
}

struct Cluster {
  std::string nodes{};
  std::vector<std::size_t> children{};
};

inline std::string cluster_text(const Profile& profile, const std::vector<Cluster>& clusters,
                                std::size_t index) {
  std::string text = clusters[index].nodes;
  for (const std::size_t child : clusters[index].children) {
    const std::string inner = cluster_text(profile, clusters, child);
    if (inner.empty()) continue;
    text += fmt::format(
        "subgraph cluster_{} {{\nlabel=\"{}\"; labeljust=l; labelloc=t; style=rounded; "
        "color=\"#999999\";\n{}}}\n",
        child, dot_text(profile.containers[child].name), inner);
  }
  return text;
}

}  // namespace detail::report

inline std::string format_dot(const Profile& profile, const ReportOptions& options) {
  using namespace detail::report;
  if (options.estimate) detail::analysis::check_rows(profile, *options.estimate);
  const Graph graph = dataflow_graph(profile);
  const detail::analysis::CaveatIndex index(profile);
  std::vector<Cluster> clusters(profile.containers.size());
  for (std::size_t at = 1; at < clusters.size(); ++at)
    clusters[profile.containers[at].parent].children.push_back(at);
  for (std::size_t at = 0; at < graph.nodes.size(); ++at) {
    const GraphNode& node = graph.nodes[at];
    if (node.kind != GraphNode::Kind::layer) {
      clusters[0].nodes +=
          fmt::format("n{} [label=\"{}\", shape=ellipse];\n", at, port_name(profile, node));
      continue;
    }
    const Layer& layer = profile.layers[node.index];
    const detail::analysis::Certainties& sure = index.rows[node.index];
    const Bound bound = detail::analysis::bound_at(profile, options.estimate, node.index);
    clusters[layer.container].nodes +=
        fmt::format("n{} [label=\"{}\\n{}\", fillcolor=\"#{}\"{}];\n", at, dot_text(layer.name),
                    dot_text(node_details(profile, options, node.index, sure)),
                    fill_colours.at(static_cast<std::size_t>(tone_of(bound))),
                    sure.caveats.empty() ? "" : R"(, style="filled,rounded,dashed")");
  }
  std::string title = dot_text(profile.model);
  if (options.estimate) title += "\\nBounds estimated for " + dot_text(options.estimate->target);
  title += caveat_title(index.all());
  std::string text = fmt::format(
      "digraph model {{\ngraph [label=\"{}\", labelloc=t, fontname=Helvetica, fontsize=11, "
      "ranksep=0.25, newrank=true];\n"
      "node [shape=box, style=\"filled,rounded\", fillcolor=white, fontname=Helvetica, "
      "fontsize=10];\n"
      "edge [fontname=Helvetica, fontsize=9, arrowsize=0.7];\n",
      title);
  text += cluster_text(profile, clusters, 0);
  for (const GraphEdge& edge : graph.edges)
    text +=
        fmt::format("n{} -> n{} [label=\" {}\"];\n", edge.from, edge.to, format_shape(edge.shape));
  return text + "}\n";
}

}  // namespace layerprof
