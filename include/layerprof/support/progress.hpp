#pragma once

#include <functional>
#include <string_view>

namespace layerprof {

struct Progress {
  std::string_view stage{};  ///< "warming up" or "measuring".
  double fraction = 0;       ///< Of the most that the stage may take, from 0 to 1.
};

/// Called between passes, on the calling thread. Returning false ends the work early, with the
/// results so far.
using ProgressCallback = std::function<bool(const Progress&)>;

}  // namespace layerprof
