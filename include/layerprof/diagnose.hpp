#pragma once

// Why a model is slow, with each cure measured.

#include <layerprof/api/diagnose.hpp>
#include <layerprof/variants.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/diagnose/diagnose.hpp>
#include <layerprof/workflows/diagnose/save.hpp>
#endif
