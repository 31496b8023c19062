#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {

/// The place of a typed word among the lower-case `known` ones, whatever its case. Throws
/// InputError: "unknown WHAT 'sped'. Did you mean 'speed'? Choose from: ..."
inline std::size_t parse_choice(std::string_view typed, std::string_view what,
                                const std::vector<std::string>& known) {
  const auto found = std::find(known.begin(), known.end(), detail::lowercase(detail::trim(typed)));
  if (found == known.end()) throw InputError(detail::unknown_word(what, typed, known));
  return static_cast<std::size_t>(found - known.begin());
}

namespace detail::inline support {

/// The names of an enumeration's values, as people type them and files store them. A function
/// `choices_of(value)` beside the enumeration returns them.
template <class Enum>
struct Choices {
  std::string_view what;
  std::string_view names;  ///< In the order of the values, with spaces between them.

  [[nodiscard]] std::string name(Enum value) const {
    return split(names, " ").at(static_cast<std::size_t>(value));
  }

  /// Ignores case. Throws InputError.
  [[nodiscard]] Enum parse(std::string_view text) const {
    return static_cast<Enum>(parse_choice(text, what, split(names, " ")));
  }
};

}  // namespace detail::inline support

/// Reads a "key=value" for each setting, such as a provider's options. Throws InputError.
inline std::map<std::string, std::string> parse_settings(const std::vector<std::string>& typed) {
  std::map<std::string, std::string> settings;
  for (const std::string_view text : typed) {
    const std::size_t sign = text.find('=');
    const std::string_view key = detail::trim(text.substr(0, sign));
    const std::string_view value = detail::trim(text.substr(sign + 1));
    if (sign == std::string_view::npos || key.empty() || value.empty())
      throw InputError("'{}' must be KEY=VALUE.", text);
    settings[std::string(key)] = value;
  }
  return settings;
}

/// The name of a Metric, a Bound or the like, as JSON has it.
template <class Enum>
  requires requires(Enum value) { choices_of(value); }
std::string to_string(Enum value) {
  return choices_of(value).name(value);
}

/// Reads a name that to_string() gives, in upper or lower case: `from_string<Mode>("cba")`. Throws
/// InputError.
template <class Enum>
Enum from_string(std::string_view text) {
  return choices_of(Enum{}).parse(text);
}

}  // namespace layerprof
