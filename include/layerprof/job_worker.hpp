#pragma once

// Does the work of a job. Opt-in: link layerprof::jobs and layerprof::onnx. Linux only.

#include <layerprof/onnx.hpp>
#include <layerprof/workflows/job/work.hpp>
