#pragma once

#include <thread>
#include <vector>

#include <layerprof/measure/statistics.hpp>
#include <layerprof/observe/timeline.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::observe {

/// Times leaves at their exact boundaries. Where all of a model's work lies within such leaves,
/// this does without RecordFunction, which costs more than a tiny operator does.
class LeafTimer {
 public:
  explicit LeafTimer(c10::Device device) : timeline_(device) {}

  void start() {
    leaves_.clear();
    timeline_.restart();
  }

  [[nodiscard]] bool is_on_this_thread() const { return std::this_thread::get_id() == thread_; }

  void enter(Index module) {
    leaves_.push_back(module);
    timeline_.stamp();
  }

  void exit() { timeline_.stamp(); }

  /// Returns the start and end of each leaf's call, then the moment of this call.
  std::vector<double> stop() { return timeline_.stop(); }

  [[nodiscard]] const std::vector<Index>& leaves() const { return leaves_; }

  /// What timing adds to each call on the host.
  static double calibrate_ms() {
    constexpr int calls = 100;
    LeafTimer timer(c10::kCPU);
    std::vector<double> costs;
    for (int round = 0; round < 21; ++round) {
      timer.start();
      for (int call = 0; call < calls; ++call) {
        timer.enter(0);
        timer.exit();
      }
      costs.push_back(timer.stop().back() / calls);
    }
    return measure::median(costs);
  }

 private:
  Timeline timeline_;
  std::vector<Index> leaves_;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace layerprof::detail::observe
