#pragma once

// Real inputs from .npy files.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/inputs.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/resize_inputs.hpp>

namespace layerprof {

inline std::vector<Batch> load_batches(const std::vector<std::filesystem::path>& files,
                                       const Batch& example,
                                       const std::vector<std::optional<int>>& batch_dims) {
  if (files.empty()) return {};
  if (files.size() != example.size()) {
    throw InputError("give a .npy file for each of the model's {}.",
                     detail::format_plural(std::ssize(example), "input"));
  }
  const detail::runtime::BatchDims dims =
      detail::runtime::batch_dims_of(detail::runtime::shapes_of(example), batch_dims);
  std::vector<Batch> batches;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const at::Tensor& like = example[at];
    const at::Tensor samples = load_npy(files[at]).to(like.scalar_type());
    const std::int64_t dim = dims[at].value_or(0);
    const bool cut = like.dim() > dim && samples.dim() == like.dim() &&
                     samples.size(dim) >= like.size(dim) && like.size(dim) > 0;
    std::vector<at::Tensor> parts = cut ? samples.split(like.size(dim), dim) : std::vector{samples};
    std::erase_if(parts, [&](const at::Tensor& part) { return part.sizes() != like.sizes(); });
    if (parts.empty() || (at > 0 && parts.size() != batches.size())) {
      throw InputError("'{}' is {}, which does not make {}batches of {}.", files[at].string(),
                       format_shape(samples.sizes().vec()),
                       at > 0 ? std::to_string(batches.size()) + " " : "",
                       format_shape(like.sizes().vec()));
    }
    batches.resize(parts.size());
    for (std::size_t batch = 0; batch < parts.size(); ++batch)
      batches[batch].push_back(parts[batch].contiguous());
  }
  return batches;
}

}  // namespace layerprof
