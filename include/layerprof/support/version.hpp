#pragma once

#include <string_view>

namespace layerprof {

inline constexpr std::string_view version = "0.1.0";

}  // namespace layerprof
