#pragma once

// Results as JSON, and reading them back. Opt-in: link layerprof::json.

#include <layerprof/core.hpp>
#include <layerprof/report/json.hpp>
