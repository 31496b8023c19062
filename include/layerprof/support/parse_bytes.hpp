#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <layerprof/support/typed_number.hpp>

namespace layerprof {

/// Reads "64 MiB", "64MB", "1.5g" or "4096 B". Every prefix is a power of 1024. A number alone
/// could be bytes or MiB, so it is refused. Throws InputError.
inline std::int64_t parse_bytes(std::string_view typed) {
  const detail::TypedNumber number(typed, "a size such as 512MiB or 1.5GiB");
  if (number.unit().empty()) number.fail("it needs a unit");
  const double value = number.real("b k kb kib m mb mib g gb gib t tb tib");
  const std::size_t power = std::string_view("bkmgt").find(number.unit().front());
  const double bytes = std::floor(value * std::pow(1024.0, static_cast<double>(power)));
  if (bytes < 1) number.fail("it is less than a byte");
  return number.rounded(bytes);
}

}  // namespace layerprof
