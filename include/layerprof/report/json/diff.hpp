#pragma once

// The keys of a diff.

#include <layerprof/gates/diff.hpp>
#include <layerprof/report/json/caveat.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<FigureDiff> auto& figure) {
  io("figure", figure.figure);
  if (figure.unit == Unit::ms) {
    io("before", figure.before);
    io("after", figure.after);
  } else {
    io.derived("before", std::llround(figure.before));
    io.derived("after", std::llround(figure.after));
  }
  io("percent", figure.percent);
  io("trend", figure.trend);
  io("failed", figure.failed);
  io("before_certainty", figure.before_certainty);
  io("after_certainty", figure.after_certainty);
  io("rests_on_caveat", figure.rests_on_caveat);
}

void fields(auto& io, Is<LayerDiff> auto& layer) {
  io("name", layer.name);
  io("change", layer.change);
  io("form", layer.form);
  io("figures", layer.figures);
}

void fields(auto& io, Is<Diff> auto& diff) {
  io("before", diff.before);
  io("after", diff.after);
  io("threshold_percent", diff.threshold_percent);
  io("passed", diff.passed);
  io.if_set("time_doubt", diff.time_doubt);
  io("warnings", diff.warnings);
  io.if_present("caveats", diff.caveats);
  io("totals", diff.totals);
  io("unchanged_layers", diff.unchanged_layers);
  io("layers", diff.layers);
}

}  // namespace layerprof::detail::report
