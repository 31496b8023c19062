#pragma once

// Numbers as people read them. None of this depends on the locale.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>

namespace layerprof {

/// What a figure measures, which decides how reports print it.
enum class Unit : std::uint8_t {
  count,    ///< Elements or operations, printed as "11.69 M".
  bytes,    ///< Printed as "44.59 MiB".
  ms,       ///< Milliseconds, printed in the unit that suits.
  percent,  ///< A share from 0 to 100.
  plain     ///< A number without unit or prefix, such as calls or FLOP/byte.
};

namespace detail::inline support {

inline std::string format_scaled(std::int64_t count, double base,
                                 const std::array<const char*, 7>& prefixes, const char* unit) {
  auto value = static_cast<double>(count);
  std::size_t step = 0;
  for (; std::abs(value) >= base - 0.005 && step + 1 < prefixes.size(); ++step) value /= base;
  const std::string suffix = std::string(prefixes.at(step)) + unit;
  return fmt::format("{:.{}f}{}{}", value, step == 0 ? 0 : 2, suffix.empty() ? "" : " ", suffix);
}

}  // namespace detail::inline support

/// A count in powers of 1000: "11.69 M", or with a unit "1.81 GMac".
inline std::string format_count(std::int64_t count, const char* unit = "") {
  return detail::format_scaled(count, 1000, {"", "k", "M", "G", "T", "P", "E"}, unit);
}

/// A size in powers of 1024: "44.59 MiB".
inline std::string format_bytes(std::int64_t bytes) {
  return detail::format_scaled(bytes, 1024, {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}, "B");
}

/// A count with all its digits: "11,689,512".
inline std::string format_exact(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t at = text.size(); at > 3 + sign; at -= 3) text.insert(at - 3, ",");
  return text;
}

/// Milliseconds in the unit that suits: "41.25 ms", "80.9 us".
inline std::string format_time(double ms) {
  if (std::abs(ms) >= 1000) return fmt::format("{:.2f} s", ms / 1000);
  if (std::abs(ms) >= 1) return fmt::format("{:.2f} ms", ms);
  if (ms > 0 && ms < 5e-5) return fmt::format("{:.2g} ns", ms * 1e6);
  return fmt::format("{:.1f} us", ms * 1000);
}

namespace detail::inline support {

/// "1 layer", "2 layers".
inline std::string format_plural(std::int64_t count, const char* one, const char* many = nullptr) {
  if (count != 1 && many != nullptr) return format_exact(count) + " " + many;
  return format_exact(count) + " " + one + (count == 1 ? "" : "s");
}

}  // namespace detail::inline support

}  // namespace layerprof
