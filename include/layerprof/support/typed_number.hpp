#pragma once

// The one reader of the numbers that people type. It does not depend on the locale, and refuses
// what could mean two things: "2,5" and "1,500k" have decimal commas in much of the world.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {
namespace detail::inline support {

/// A decimal number, with or without a sign, marks between thousands, an exponent and a unit:
/// "+5", "010", "1_000", "11,689,512", "1e3", "1.5 GiB". All members throw InputError.
class TypedNumber {
 public:
  /// `what` continues "'2,5' is not": "a size such as 512MiB".
  TypedNumber(std::string_view typed, std::string_view what) : typed_(typed), what_(what) {
    std::string text = lowercase(typed);
    // The spaces that do not break, which pages and spreadsheets put between thousands.
    for (const char* space : {"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89"})
      text = join(split(text, space), " ");
    std::string_view rest = text;
    if (rest.empty()) fail("it is empty");
    if (rest.starts_with('-')) plain_ = "-";
    if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
    if (rest.starts_with("nan") || rest.starts_with("inf"))
      fail("a setting cannot hold NaN or infinity");
    if (rest.starts_with("0x")) fail("write it in decimal");
    read_digits(rest);
    unit_ = trim(rest);
    if (unit_.starts_with(',')) fail_on_comma();
    const std::optional<double> number = parse_number<double>(plain_);
    if (!number) fail("it is too large, or too close to 0");
    value_ = *number + 0.0;  // Without the sign of -0.
  }

  /// What follows the number, in lower case.
  [[nodiscard]] const std::string& unit() const { return unit_; }

  /// `units` are those that may follow it, with spaces between them.
  [[nodiscard]] double real(std::string_view units = {}) const {
    if (!unit_.empty() && !is_one_of(unit_, units))
      fail(fmt::format("'{}' cannot follow the number", unit_));
    if (has_one_comma_) fail_on_comma();
    return value_;
  }

  /// Here "1,000" is a thousand, since nobody gives a whole number three decimals.
  [[nodiscard]] std::int64_t whole() const {
    if (!unit_.empty()) fail(fmt::format("'{}' cannot follow the number", unit_));
    if (const auto exact = parse_number<std::int64_t>(plain_)) return *exact;
    const std::size_t point = plain_.find('.');
    if (point <= 3 && point + 4 == plain_.size() && plain_.find('e') == std::string::npos)
      fail("a point does not set off thousands, and there can be no fraction");
    if (value_ != std::floor(value_)) fail("it has a fraction");
    return rounded(value_);
  }

  /// Of this number, once it is scaled by its unit.
  [[nodiscard]] std::int64_t rounded(double scaled) const {
    if (std::abs(scaled) > 9e18) fail("it is too large");
    return std::llround(scaled);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("'{}' is not {}: {}.", typed_, what_, cause);
  }

 private:
  [[noreturn]] void fail_on_comma() const {
    fail("its comma could be a decimal one. Write decimals with a point, and thousands plainly");
  }

  static std::size_t count_digits(std::string_view text) {
    return std::min(text.find_first_not_of("0123456789"), text.size());
  }

  /// Moves `skip` characters and the digits after them to `plain_`, if there are any digits.
  std::size_t take(std::string_view& rest, std::size_t skip) {
    const std::size_t count = count_digits(rest.substr(skip));
    if (count == 0) return 0;
    plain_ += rest.substr(0, skip + count);
    rest.remove_prefix(skip + count);
    return count;
  }

  void read_digits(std::string_view& rest) {
    const bool from_zero = rest.starts_with('0');
    const std::size_t leading = take(rest, 0);
    std::size_t commas = 0;
    while (leading > 0 && rest.find_first_of("_,' ") == 0) {
      const std::size_t group = count_digits(rest.substr(1));
      const bool thousands = group == 3 && leading <= 3 && !from_zero;
      if (group == 0 || (!thousands && rest.front() != '_')) break;
      commas += rest.front() == ',' ? 1 : 0;
      rest.remove_prefix(1);
      take(rest, 0);
    }
    const bool point = rest.starts_with('.');
    const std::size_t decimals = point ? take(rest, 1) : 0;
    if (point && decimals == 0) rest.remove_prefix(1);
    if (leading + decimals == 0) fail("it does not start with a digit");
    has_one_comma_ = commas == 1 && !point;
    const bool signed_exponent = rest.starts_with("e-") || rest.starts_with("e+");
    if (rest.starts_with('e') && take(rest, signed_exponent ? 2 : 1) > 0 && has_one_comma_)
      fail_on_comma();
  }

  std::string typed_;
  std::string what_;
  std::string plain_;  ///< As parse_number takes it.
  std::string unit_;
  double value_ = 0;
  bool has_one_comma_ = false;
};

/// The whole numbers between the separators of a list or a shape. A mark between thousands would
/// pass for a separator there, as in "1,024", and a space for such a mark, as in "3 224 224".
inline std::vector<std::int64_t> parse_wholes(const std::vector<std::string>& items,
                                              std::string_view what, bool between_commas) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(items.size());
  for (const std::string& item : items) {
    const TypedNumber number(item, what);
    if (item.find(' ') != std::string::npos) number.fail("a space does not separate numbers");
    if (between_commas && !numbers.empty() && item.size() == 3 && item.starts_with('0'))
      number.fail("commas separate the numbers here, so put none between thousands");
    numbers.push_back(number.whole());
  }
  return numbers;
}

}  // namespace detail::inline support

/// Reads "2.5" or "1e3". One of `units`, such as "s sec", may follow, and does not scale it. Throws
/// InputError, in whose message `what` continues "'2,5' is not", as with "a number of seconds".
inline double parse_real(std::string_view typed, std::string_view what,
                         std::string_view units = {}) {
  return detail::TypedNumber(typed, what).real(units);
}

/// Reads "1000", "1,000" or "1e3". It throws as parse_real() does.
inline std::int64_t parse_integer(std::string_view typed, std::string_view what) {
  return detail::TypedNumber(typed, what).whole();
}

/// Reads "1,2,4". It throws as parse_real() does, also for "1,024", whose comma was meant to mark
/// thousands.
inline std::vector<std::int64_t> parse_integers(std::string_view typed, std::string_view what) {
  return detail::parse_wholes(detail::split(typed, ","), what, true);
}

/// Reads "0.05" and "5%" alike. Throws InputError.
inline double parse_share(std::string_view typed) {
  const detail::TypedNumber number(typed, "a share such as 0.05 or 5%");
  return number.real("%") / (number.unit().empty() ? 1 : 100);
}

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
