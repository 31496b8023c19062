#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <layerprof/support/typed_number.hpp>

namespace layerprof {

/// Reads "12M", "1.8 G", "7B", "2e9" or "11,689,512". Every prefix is a power of 1000. Throws
/// InputError.
inline std::int64_t parse_count(std::string_view typed) {
  const detail::TypedNumber number(typed, "a count such as 12M, 1.8G or 250000");
  const auto scaled = [&] {
    const double value = number.real("k m g b t p");
    const char prefix = number.unit() == "b" ? 'g' : number.unit().front();
    const std::size_t power = std::string_view("kmgtp").find(prefix) + 1;
    return number.rounded(value * std::pow(1000.0, static_cast<double>(power)));
  };
  const std::int64_t count = number.unit().empty() ? number.whole() : scaled();
  if (count < 0) number.fail("it is negative");
  return count;
}

}  // namespace layerprof
