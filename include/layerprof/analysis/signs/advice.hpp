#pragma once

// The signs that every profile is read for.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/signs/layouts.hpp>
#include <layerprof/analysis/signs/running.hpp>
#include <layerprof/analysis/signs/waste.hpp>
#include <layerprof/api/diagnosis_reports.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {

inline std::vector<Finding> advice(const Profile& profile) {
  using namespace detail::analysis;
  const Flow flow(profile);
  std::vector<Sign> signs;
  for (const auto read :
       {fixed_training_sign, training_sign, autograd_sign, threads_sign, denormals_sign,
        float64_sign, strided_input_sign, unused_sign, constants_sign, cache_sign, host_reads_sign,
        attention_sign, activations_sign, memory_format_sign, batch_norm_sign, copies_sign,
        casts_sign, build_sign}) {
    if (std::optional<Sign> sign = read(flow)) signs.push_back(std::move(*sign));
  }
  // Where the mode is fixed in the model, the advice to call eval() would mislead.
  if (signs.size() > 1 && signs[1].finding.cause == "training-mode") signs.erase(signs.begin() + 1);
  // Channels last saves a part of its convolutions' time, and the other cures most of theirs.
  detail::sort_by(signs, std::greater(), [](const Sign& sign) {
    return sign.finding.cause == "memory-format" ? sign.share / 4 : sign.share;
  });
  return detail::mapped(signs, &Sign::finding);
}

}  // namespace layerprof
