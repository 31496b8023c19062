#pragma once

#include <cstddef>
#include <vector>

namespace layerprof::detail::observe {

/// Polls tensors or storages for their release, of which LibTorch gives no notice.
/// Asking all of them after every operator would take quadratic time for a model that keeps
/// thousands of tensors. So the newest are always asked, and of the others a sample that rotates.
/// When much of the sample has died, all are asked.
class Watchlist {
 public:
  static constexpr std::size_t always_asked = 256;

  void add(std::size_t item) { young_.push_back(item); }

  [[nodiscard]] const std::vector<std::size_t>& newest() const { return young_; }

  /// Drops the items for which `has_died` is true, of those that it asks.
  template <class HasDied>
  void sweep(const HasDied& has_died, bool all) {
    std::erase_if(young_, has_died);
    if (young_.size() > 2 * always_asked) {
      old_.insert(old_.end(), young_.begin(), young_.end() - always_asked);
      young_.erase(young_.begin(), young_.end() - always_asked);
    }
    constexpr std::size_t sample = 64;
    const std::size_t stride = old_.size() / sample + 1;
    std::size_t asked = 0;
    std::size_t dead = 0;
    for (std::size_t at = turn_++ % stride; at < old_.size(); at += stride, ++asked)
      dead += has_died(old_[at]) ? 1 : 0;
    if (all || 4 * dead > asked) std::erase_if(old_, has_died);
  }

 private:
  std::vector<std::size_t> young_;
  std::vector<std::size_t> old_;
  std::size_t turn_ = 0;
};

}  // namespace layerprof::detail::observe
