#pragma once

#include <cstdint>

namespace layerprof::detail::inline support {

/// Folds a value into a running hash.
inline std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t value) {
  hash = (hash * 0xff51afd7ed558ccdULL ^ value) * 0x9e3779b97f4a7c15ULL;
  return hash ^ (hash >> 29U);
}

}  // namespace layerprof::detail::inline support
