// What the description of an exported graph leaves open, and a run would settle.
#pragma once

#include <string>
#include <utility>

#include <layerprof/result/trace.hpp>

namespace layerprof::detail::exported {

struct StaticDoubts {
  trace::Doubt sizes =
      of(CaveatKind::unknown_shape,
         "some sizes depend on the values in a tensor. Without a run, they are taken as 0.",
         Certainty::at_least);
  trace::Doubt sparse = of(CaveatKind::unknown_shape,
                           "the file does not say how many elements its sparse tensors store. "
                           "Without a run, they count as dense.");
  trace::Doubt branches =
      of(CaveatKind::branch,
         "which branch of a cond runs depends on values. Without a run, the costlier is counted.");
  trace::Doubt loops = of(
      CaveatKind::loop,
      "how often a while_loop goes round depends on values. Without a run, one round is counted.");

  void add_to(trace::Trace& trace) {
    trace::Doubt mapped = within_vmap(trace);
    for (trace::Doubt* doubt : {&sizes, &sparse, &branches, &loops, &mapped}) {
      if (!doubt->ops.empty() || !doubt->weights.empty()) trace.doubts.push_back(std::move(*doubt));
    }
  }

 private:
  static trace::Doubt of(CaveatKind kind, const char* message,
                         Certainty certainty = Certainty::uncertain) {
    return {{.kind = kind, .certainty = certainty, .figures = work_figures(), .message = message}};
  }

  static trace::Doubt within_vmap(const trace::Trace& trace) {
    trace::Doubt doubt = of(CaveatKind::unknown_shape,
                            "within torch.vmap the file has the shapes of one sample, and only "
                            "that one is counted. Save what run_decompositions() makes of it.",
                            Certainty::at_least);
    int depth = 0;
    for (Index op = 0; op < trace.ops.size(); ++op) {
      const std::string& name = trace.ops[op].name;
      depth -= name.ends_with("_vmap_decrement_nesting") ? 1 : 0;
      if (depth > 0) doubt.ops.push_back(op);
      depth += name.ends_with("_vmap_increment_nesting") ? 1 : 0;
    }
    return doubt;
  }
};

}  // namespace layerprof::detail::exported
