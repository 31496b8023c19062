#pragma once

// The keys of a diff.

#include <cmath>

#include <layerprof/api/diff.hpp>
#include <layerprof/report/json/timing.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<FigureDiff> auto& figure) {
  io("figure", figure.figure);
  if (figure.unit == Unit::ms) {
    LAYERPROF_KEYS(io, figure, before, after);
  } else {
    io.derived("before", std::llround(figure.before));
    io.derived("after", std::llround(figure.after));
  }
  LAYERPROF_KEYS(io, figure, percent, trend, failed, before_certainty, after_certainty,
                 rests_on_caveat);
}

LAYERPROF_FIELDS(LayerDiff, name, change, form, figures)

void fields(auto& io, Is<Diff> auto& diff) {
  LAYERPROF_KEYS(io, diff, before, after, threshold_percent, passed);
  io.if_set("time_doubt", diff.time_doubt);
  io("warnings", diff.warnings);
  io.if_present("caveats", diff.caveats);
  LAYERPROF_KEYS(io, diff, totals, unchanged_layers, layers);
}

}  // namespace layerprof::detail::report
