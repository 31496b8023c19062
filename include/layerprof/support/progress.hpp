#pragma once

#include <functional>
#include <string_view>

namespace layerprof {

/// How far some long work has come.
struct Progress {
  std::string_view stage{};  ///< "warming up", "measuring" or "fitting".
  double fraction = 0;  ///< The part that is used of the most that the stage may take, from 0 to 1.
};

/// Called between passes, on the calling thread. Returning false ends the work early, with the
/// results so far; calibrate() and fit_target() then throw Cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

}  // namespace layerprof
