#pragma once

// ONNX models and ONNX export. Opt-in: link layerprof::onnx, which needs ONNX Runtime and libonnx.

#include <layerprof/api/onnx_export.hpp>
#include <layerprof/api/onnx_models.hpp>
#include <layerprof/load_model.hpp>

#if !defined(LAYERPROF_COMPILED_ONNX) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/compare/onnx_variant.hpp>
#include <layerprof/workflows/diagnose/checks/onnx.hpp>
#include <layerprof/workflows/export_onnx.hpp>
#endif
