#pragma once

#include <layerprof/layerprof.hpp>

#include "requests.hpp"

namespace cli {

/// The zoo's model of this name, with random weights, in evaluation mode. Throws
/// layerprof::InputError.
layerprof::LoadedModel zoo_model(const std::string& name);

/// The same in training mode.
layerprof::LoadedModel zoo_model_to_train(const std::string& name);

/// Throws layerprof::InputError for a model of the zoo that has no cache.
layerprof::Generation generate_in_zoo(const std::string& name,
                                      const layerprof::GenerateOptions& options);

layerprof::LoadedModel open_model(const ModelRequest& request, bool to_train = false);

/// A sentence on the sizes that layerprof chose, if it chose any but a batch of 1.
std::vector<std::string> defaults_taken(const layerprof::LoadedModel& model,
                                        const std::vector<layerprof::Dim>& dims,
                                        const std::vector<layerprof::InputSpec>& specs);

}  // namespace cli
