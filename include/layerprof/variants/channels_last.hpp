#pragma once

// The channels-last layout. A convolution whose weight has it hands it on to what follows.

#include <utility>

#include <layerprof/variants/walk.hpp>

namespace layerprof::detail::variants {

inline ProgramData in_channels_last(const ProgramData& program) {
  CheckedRewriter rewriter(program);
  bool any = false;
  ProgramData result = rewriter.run([&](Node& node) {
    const auto weight = rewriter.program.constants.find(
        name_of(node) == "convolution" ? node.arguments[1].slot : none);
    if (weight != rewriter.program.constants.end() && weight->second.value.toTensor().dim() == 4) {
      weight->second.value = weight->second.value.toTensor().clone(at::MemoryFormat::ChannelsLast);
      any = true;
    }
    return loosen_view(rewriter, node);
  });
  if (!any) throw Error("the model has no 2-D convolution.");
  const double tolerance = steps_tolerance + rounding_of(result);
  return rewriter.checked(std::move(result), tolerance);
}

}  // namespace layerprof::detail::variants
