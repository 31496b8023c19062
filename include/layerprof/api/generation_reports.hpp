#pragma once

// Reports of generations, and of a model's inputs.

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/reports.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/result/generation.hpp>
#include <layerprof/result/input_list.hpp>

namespace layerprof {

/// The times, the memory, the `top` parts of each phase, and the time by the context's length.
/// Several generations of one model, as on several targets, stand side by side, with the layers of
/// the first. Throws UsageError if there is none.
LAYERPROF_API std::string format_generation(const std::vector<Generation>& generations,
                                            std::size_t top = 5, const TextOptions& options = {});

/// As format_generation(), but an HTML page, with the curves and every layer.
LAYERPROF_API std::string format_generation_html(const std::vector<Generation>& generations);

/// The curves by the context's length. Throws UsageError if there is no generation.
LAYERPROF_API std::vector<Chart> generation_charts(const std::vector<Generation>& generations);

/// A line for each run of like inputs, and one for each open dimension.
LAYERPROF_API std::string format_inputs(const InputList& list, const TextOptions& options = {});

}  // namespace layerprof
