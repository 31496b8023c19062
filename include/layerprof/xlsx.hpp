#pragma once

// Excel workbooks. Opt-in: link layerprof::xlsx, which needs libzip.

#include <layerprof/core.hpp>
#include <layerprof/report/xlsx.hpp>
