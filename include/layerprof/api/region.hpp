#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

namespace detail::inline api {

/// Hears where this thread's ranges open and close. A range is a Region, which has a name, or a
/// LayerScope, which has a module. Its `token` is the address of that object.
class RangeWatcher {
 public:
  RangeWatcher(const RangeWatcher&) = delete;
  RangeWatcher& operator=(const RangeWatcher&) = delete;

  static bool any() { return innermost() != nullptr; }

  static void open(const void* token, std::string_view name, const void* module) {
    for (RangeWatcher* at = innermost(); at != nullptr; at = at->outer_) {
      if (at->range_opened(name, module)) at->open_.push_back(token);
    }
  }

  /// Closes the ranges that are still open within it, too.
  static void close(const void* token) {
    for (RangeWatcher* at = innermost(); at != nullptr; at = at->outer_) {
      const auto found = std::find(at->open_.rbegin(), at->open_.rend(), token);
      if (found != at->open_.rend()) at->close_to(at->open_.rend() - found - 1);
    }
  }

 protected:
  RangeWatcher() = default;
  virtual ~RangeWatcher() { unlink(); }

  void start_watching() {
    unlink();
    open_.clear();
    outer_ = std::exchange(innermost(), this);
  }

  void stop_watching() {
    close_to(0);
    unlink();
  }

 private:
  /// Returns whether it wants to hear of this range's end.
  virtual bool range_opened(std::string_view name, const void* module) = 0;
  virtual void range_closed() = 0;

  LAYERPROF_VISIBLE static RangeWatcher*& innermost() {
    thread_local RangeWatcher* watcher = nullptr;
    return watcher;
  }

  void close_to(std::ptrdiff_t count) {
    for (; std::ssize(open_) > count; open_.pop_back()) range_closed();
  }

  void unlink() {
    RangeWatcher** link = &innermost();
    while (*link != nullptr && *link != this) link = &(*link)->outer_;
    if (*link == this) *link = outer_;
  }

  RangeWatcher* outer_ = nullptr;
  std::vector<const void*> open_;
};

}  // namespace detail::inline api

/// A named stretch of any code, which becomes a row with its wall time, operators or not. Within
/// another region, its row is "post.nms". Layers that run in it keep their own rows.
///
///     const layerprof::Region region("nms");
///
/// It does nothing unless a profiler or a service is watching this thread.
class Region {
 public:
  /// Starts the region. Give the object a name, so that it lives to the end of the block.
  [[nodiscard]] explicit Region(std::string_view name) {
    if (detail::RangeWatcher::any()) detail::RangeWatcher::open(this, name, nullptr);
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  /// Ends the region, and any that are still open within it.
  ~Region() {
    if (detail::RangeWatcher::any()) detail::RangeWatcher::close(this);
  }
};

}  // namespace layerprof
