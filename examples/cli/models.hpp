#pragma once

#include <layerprof/loaded_model.hpp>

#include "requests.hpp"

namespace cli {

/// The zoo's model of this name, with random weights. Throws layerprof::InputError.
layerprof::LoadedModel zoo_model(const std::string& name);

}  // namespace cli
