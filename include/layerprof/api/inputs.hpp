#pragma once

// What a model runs on: inputs by their description or from .npy files, and devices.

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/support/input_spec.hpp>

namespace layerprof {

/// An input given by its shape: `layerprof::input({1, 128}, torch::kLong, {{0, 999}})`.
LAYERPROF_API InputSpec input(Shape shape, c10::ScalarType dtype = at::kFloat,
                              std::optional<ValueRange> range = std::nullopt);

/// Reads a NumPy file as a contiguous tensor on the CPU. Throws InputError.
LAYERPROF_API at::Tensor load_npy(const std::filesystem::path& path);

/// Makes the tensor that `spec` describes, on the CPU. The values depend on `seed` alone, and
/// LibTorch's own random state is not touched. Throws InputError.
LAYERPROF_API at::Tensor make_tensor(const InputSpec& spec, std::uint64_t seed = 0);

/// The input tensors of one pass, in order.
using Batch = std::vector<at::Tensor>;

/// Reads batches from a .npy file for each input, which holds its samples along the batch
/// dimension. They are cut to the size of the example's batch, and a last few that do not fill one
/// are left out. Throws InputError.
LAYERPROF_API std::vector<Batch> load_batches(const std::vector<std::filesystem::path>& files,
                                              const Batch& example,
                                              const std::vector<std::optional<int>>& batch_dims = {
                                                  0});

/// Reads "cpu", "cuda" or "cuda:1". Throws InputError.
LAYERPROF_API c10::Device parse_device(std::string_view text);

}  // namespace layerprof
