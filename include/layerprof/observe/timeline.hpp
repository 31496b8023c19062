#pragma once

#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <layerprof/measure/reading.hpp>
#include <layerprof/support/platform/ticks.hpp>

namespace layerprof::detail::observe {

/// Later versions of LibTorch deprecate the older name.
template <class Flag = c10::EventFlag>
constexpr Flag timing_flag() {
  if constexpr (requires { Flag::TIMING; }) {
    return Flag::TIMING;
  } else {
    return Flag::BACKEND_DEFAULT;
  }
}

/// Moments in one pass, by the clock of the device that does the work. An accelerator runs behind
/// the host, so there a moment is an event in its stream, and the host waits once, in `stop`.
/// On a CPU the steady clock times the whole pass, and ticks place the moments within it.
class Timeline {
 public:
  explicit Timeline(c10::Device device) : device_(device) {}

  [[nodiscard]] c10::Device device() const { return device_; }

  /// Forgets all moments, and takes the one that the others count from.
  void restart() {
    moments_.clear();
    events_used_ = 0;
    if (!device_.is_cpu()) {
      stream_ = c10::impl::VirtualGuardImpl(device_.type()).getStream(device_);
      stream_->synchronize();
    }
    started_ms_ = measure::steady_ms();
    stamp();
  }

  void stamp() {
    if (!stream_) {
      moments_.push_back(ticker_.now());
      return;
    }
    if (events_used_ == events_.size()) events_.emplace_back(device_.type(), timing_flag());
    events_[events_used_++].record(*stream_);
  }

  /// Takes a last moment, and returns the milliseconds from `restart` to each later one.
  std::vector<double> stop() {
    stamp();
    if (!stream_) return ticks_to_ms(moments_, measure::steady_ms() - started_ms_);
    events_[events_used_ - 1].synchronize();
    std::vector<double> times;
    for (std::size_t i = 1; i < events_used_; ++i)
      times.push_back(events_[0].elapsedTime(events_[i]));
    return times;
  }

 private:
  c10::Device device_;
  std::optional<c10::Stream> stream_;
  Ticker ticker_;
  double started_ms_ = 0;
  std::vector<std::int64_t> moments_;
  std::deque<c10::Event> events_;
  std::size_t events_used_ = 0;
};

}  // namespace layerprof::detail::observe
