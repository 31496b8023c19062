#pragma once

// The times of operators that another engine runs, from that engine's own profiler.

#include <string>
#include <vector>

#include <layerprof/measure/op_times.hpp>

namespace layerprof::detail::measure {

/// Each list has an entry for each operator of the trace.
struct NodeTimes {
  std::vector<PassTimes> passes{};
  std::vector<std::string> providers{};  ///< What ran it.
  std::vector<std::string> units{};      ///< Empty if all ran on the CPU.
  std::vector<trace::Index> hosts{};  ///< The operator whose time includes its own; often itself.
  std::vector<std::string> warnings{};
  std::vector<trace::Doubt> doubts{};  ///< Of the times.
};

class NodeTimer {
 public:
  virtual ~NodeTimer() = default;
  /// Runs one observed pass, and returns its milliseconds.
  virtual double run() = 0;
  virtual NodeTimes finish() = 0;
};

}  // namespace layerprof::detail::measure
