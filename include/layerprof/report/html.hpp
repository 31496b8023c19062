#pragma once

// `format_html` of a profile, a sweep, a diff or a comparison.

#include <layerprof/report/html/comparison.hpp>
#include <layerprof/report/html/diff.hpp>
#include <layerprof/report/views/profile_report.hpp>
#include <layerprof/report/views/sweep.hpp>
