#pragma once

#include <c10/util/ThreadLocalDebugInfo.h>
#include <torch/csrc/profiler/orchestration/observer.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/private_access.hpp>

namespace layerprof::detail::observe {

/// Hears of every allocation and release on one device. LibTorch takes whatever sits in the
/// PROFILER_STATE slot for its own profiler's state, so this is one, switched off.
class AllocatorMeter final : public torch::profiler::impl::ProfilerStateBase {
 public:
  struct Reading {
    std::int64_t allocated_bytes = 0;
    std::int64_t peak_bytes = 0;
  };

  explicit AllocatorMeter(c10::DeviceType device)
      : ProfilerStateBase(
            torch::profiler::impl::ProfilerConfig(torch::profiler::impl::ProfilerState::Disabled)),
        device_(device) {
    unknown_blocks() = 1;
  }

  /// What was allocated, and the most that was held, since the last reading.
  Reading take_reading() {
    const std::scoped_lock lock(state_mutex_);
    unknown_blocks() = 1;
    return std::exchange(reading_, {.peak_bytes = held_bytes_});
  }

  /// The addresses of the blocks that were released since the last call.
  std::vector<const void*> take_released() {
    const std::scoped_lock lock(state_mutex_);
    return std::exchange(released_, {});
  }

  /// While paused, allocations are layerprof's own.
  void set_paused(bool paused) {
    const std::scoped_lock lock(state_mutex_);
    paused_ = paused;
  }

  void reportMemoryUsage(void* address, std::int64_t bytes, std::size_t /*total_allocated*/,
                         std::size_t /*total_reserved*/, c10::Device device) override {
    if (device.type() != device_) return;
    const std::scoped_lock lock(state_mutex_);
    if (bytes > 0 && !paused_) {
      blocks_[address] = bytes;
      held_bytes_ += bytes;
      reading_.allocated_bytes += bytes;
      reading_.peak_bytes = std::max(reading_.peak_bytes, held_bytes_);
    } else if (const auto block = blocks_.find(address); bytes < 0 && block != blocks_.end()) {
      held_bytes_ -= block->second;
      blocks_.erase(block);
      released_.push_back(address);
    }
  }

  [[nodiscard]] bool memoryProfilingEnabled() const override { return true; }

  torch::profiler::impl::ActiveProfilerType profilerType() override {
    return torch::profiler::impl::ActiveProfilerType::NONE;
  }

 private:
  c10::DeviceType device_;
  std::unordered_map<void*, std::int64_t> blocks_;
  std::vector<const void*> released_;
  std::int64_t held_bytes_ = 0;
  Reading reading_;
  bool paused_ = false;
};

}  // namespace layerprof::detail::observe
