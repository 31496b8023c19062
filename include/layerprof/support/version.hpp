#pragma once

#include <string_view>

namespace layerprof {

/// The release of these headers, as MAJOR.MINOR.PATCH.
inline constexpr std::string_view version = "0.2.0";

}  // namespace layerprof
