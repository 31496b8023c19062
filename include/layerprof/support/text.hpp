#pragma once

// Helpers for reading what people type, and for answering it.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layerprof::detail::inline support {

inline std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Lowers ASCII letters only, whatever the locale.
inline std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

/// Splits at each separator and trims the parts. Empty parts are kept.
inline std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos;
       at = text.find(separator)) {
    parts.emplace_back(trim(text.substr(0, at)));
    text.remove_prefix(at + separator.size());
  }
  parts.emplace_back(trim(text));
  return parts;
}

/// Splits at the separators that are not within brackets, as those of "slice(None, 2)" are.
inline std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (c == separator && depth <= 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

inline std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

/// Whether a word is among some that have spaces between them.
inline bool is_one_of(std::string_view word, std::string_view words) {
  for (std::size_t at = words.find(word); at != std::string_view::npos && !word.empty();
       at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

inline void add_once(std::vector<std::string>& list, const std::string& text) {
  if (std::find(list.begin(), list.end(), text) == list.end()) list.push_back(text);
}

/// Adds to a list such as "CPU+NPU" those of another that it lacks.
inline void add_to_list(std::string& list, std::string_view others) {
  if (list == others) return;
  std::vector<std::string> all = split(list + "+" + std::string(others), "+");
  std::erase(all, "");
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  list = join(all, "+");
}

/// The first few of a list that may be long: "a, b, c and 7 more".
inline std::string join_some(std::vector<std::string> parts, std::size_t most) {
  if (parts.size() <= most) return join(parts);
  const std::size_t rest = parts.size() - most;
  parts.resize(most);
  return join(parts) + " and " + std::to_string(rest) + " more";
}

/// For what a program wrote. TypedNumber reads what people type.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto result = std::from_chars(begin, end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// A finite decimal number, such as "-1.5e3". libc++ before 20 has no from_chars for it, and strtod
/// wants the locale's decimal mark. So strtod gets "-15e2".
template <>
inline std::optional<double> parse_number<double>(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  std::string_view power = mark < text.size() ? text.substr(mark + 1) : "0";
  if (power.starts_with('+') && !power.starts_with("+-")) power.remove_prefix(1);
  const std::optional<int> stated = parse_number<int>(power);
  if (!stated) return std::nullopt;
  long long exponent = *stated;
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  std::string digits(text.substr(sign, mark - sign));
  if (const std::size_t point = digits.find('.'); point != std::string::npos)
    exponent -= static_cast<long long>(digits.erase(point, 1).size() - point);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  const double value = std::strtod((digits + "e" + std::to_string(exponent)).c_str(), nullptr);
  if (std::isinf(value) || (value == 0 && digits.find_first_not_of('0') != std::string::npos))
    return std::nullopt;
  return sign == 0 ? value : -value;
}

/// Adding, dropping or changing a letter is one edit, and so is swapping two neighbours.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) row[j] = j;
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// " Did you mean 'x'?" if a known word is close to the typed one, else "".
inline std::string suggestion(std::string_view typed, const std::vector<std::string>& known) {
  std::size_t best = typed.size() / 3 + 2;
  std::string nearest;
  for (const std::string& word : known) {
    const std::size_t distance = edit_distance(lowercase(typed), lowercase(word));
    if (distance < best && distance < typed.size()) {
      best = distance;
      nearest = word;
    }
  }
  return nearest.empty() ? "" : " Did you mean '" + nearest + "'?";
}

/// "unknown metric 'sped'. Did you mean 'speed'? Choose from: speed, memory, ..."
inline std::string unknown_word(std::string_view what, std::string_view typed,
                                const std::vector<std::string>& known,
                                std::size_t most_shown = 16) {
  return "unknown " + std::string(what) + " '" + std::string(typed) + "'." +
         suggestion(typed, known) + " Choose from: " + join_some(known, most_shown) + ".";
}

}  // namespace layerprof::detail::inline support
