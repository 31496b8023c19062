#pragma once

// Excel workbooks. Opt-in: link layerprof::xlsx, which needs libzip.

#include <layerprof/api/xlsx.hpp>
#include <layerprof/core.hpp>

#if !defined(LAYERPROF_COMPILED_XLSX) || defined(LAYERPROF_EMIT)
#include <layerprof/report/xlsx.hpp>
#endif
