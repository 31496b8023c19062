#pragma once

// Does the work of a job. Opt-in: link layerprof::jobs and layerprof::onnx. Linux only.

#include <layerprof/api/job_worker.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/onnx.hpp>

#if !defined(LAYERPROF_COMPILED_JOB_WORKER) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/job/work.hpp>
#endif
