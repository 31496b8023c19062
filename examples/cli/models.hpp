#pragma once

#include <layerprof/layerprof.hpp>

#include "requests.hpp"

namespace cli {

/// The zoo's model of this name, with random weights. Throws layerprof::InputError.
layerprof::LoadedModel zoo_model(const std::string& name);

layerprof::LoadedModel open_model(const ModelRequest& request);

}  // namespace cli
