#pragma once

// What the flags take. Each reader of a number writes it anew for CLI11, which by itself would take
// "010" for 8, "2,5" for 25 and "" for no value at all.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <layerprof/core.hpp>

namespace cli {

/// For `transform`. `read` gives the number as plain text, or throws InputError.
inline CLI::Validator reading(std::function<std::string(const std::string&)> read) {
  const auto check = [own = std::move(read)](std::string& text) -> std::string {
    try {
      text = own(text);
      return "";
    } catch (const layerprof::InputError& error) {
      const std::string message = error.what();
      return message.substr(0, message.size() - 1);  // The command adds a full stop.
    }
  };
  return {check, ""};
}

inline CLI::Validator at_least(std::int64_t least, std::int64_t most = INT32_MAX) {
  return reading([least, most](const std::string& text) {
    const std::int64_t value = layerprof::parse_integer(text, "a whole number");
    if (value > most)
      throw layerprof::InputError(
          fmt::format("'{}' is not a whole number: it is too large, past {}.", text, most));
    if (value < least)
      throw layerprof::InputError(
          fmt::format("must be a whole number, at least {}, not '{}'.", least, text));
    return std::to_string(value);
  });
}

/// `units` may follow the number, and do not scale it.
inline CLI::Validator above_zero(const char* units = "") {
  return reading([units](const std::string& text) {
    const double value = layerprof::parse_real(text, "a number above 0", units);
    if (value <= 0)
      throw layerprof::InputError(fmt::format("must be a number above 0, not '{}'.", text));
    return fmt::to_string(value);
  });
}

/// Its range is for the library to check.
inline CLI::Validator a_number(const char* units = "") {
  return reading([units](const std::string& text) {
    return fmt::to_string(layerprof::parse_real(text, "a number", units));
  });
}

inline CLI::Validator a_share() {
  return reading(
      [](const std::string& text) { return fmt::to_string(layerprof::parse_share(text)); });
}

/// For the limits that "inf" lifts.
inline CLI::Validator or_infinite(const CLI::Validator& finite) {
  const auto check = [finite](std::string& text) {
    const std::string word = CLI::ignore_case(text);
    return word == "inf" || word == "infinity" ? "" : finite(text);
  };
  return {check, ""};
}

/// An unset variable in a script must not turn a limit off. CLI11 takes "{}", "[]" and "," for
/// empty lists too, and after "--flag=" it would take the next word. Throws InputError.
inline void refuse_empty_values(std::span<char* const> words) {
  // For these, which set no limit, "" means that there is none.
  const std::set<std::string_view> may_be_empty{"--name",     "--out",         "--precision",
                                                "--provider", "--sensitivity", "--skip"};
  std::string_view previous;
  for (const std::string_view word : words) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string_view::npos;
    const std::string_view flag =
        equals == std::string_view::npos ? previous : word.substr(0, equals);
    const bool allowed = word.empty() && may_be_empty.contains(flag);
    if (!allowed && word.find_first_not_of(" \t\r\n,[]{}", equals + 1) == std::string_view::npos) {
      throw layerprof::InputError(
          flag.starts_with("--")
              ? fmt::format("{} has an empty value. Give it one, or leave it out.", flag)
              : fmt::format("the argument after '{}' is empty.", previous));
    }
    previous = word;
  }
}

}  // namespace cli
