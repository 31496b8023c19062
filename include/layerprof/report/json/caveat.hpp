#pragma once

// The keys of a caveat.

#include <layerprof/report/json/fields.hpp>
#include <layerprof/result/caveat.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<Caveat> auto& caveat) {
  io("kind", caveat.kind);
  io("certainty", caveat.certainty);
  io("figures", caveat.figures);
  io("layers", caveat.layers);
  io("message", caveat.message);
}

}  // namespace layerprof::detail::report
