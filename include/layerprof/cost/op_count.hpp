#pragma once

#include <cstdint>

namespace layerprof::detail::cost {

struct OpCount {
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;
};

}  // namespace layerprof::detail::cost
