#pragma once

#include <layerprof/core.hpp>

#include "requests.hpp"

namespace cli {

/// Opens the model and profiles it, with raw rows.
layerprof::Profile profile_model(const ProfileRequest& request);

layerprof::LargestBatch largest_batch_of(const ProfileRequest& request, std::int64_t limit_bytes);

void show_sweep(const layerprof::Sweep& sweep, const OutputRequest& output);

void show_comparison(const layerprof::Comparison& comparison, const OutputRequest& output);

}  // namespace cli
