#pragma once

// The text of a JSON document, and the header that every kind of ours has.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>

#include <layerprof/api/json.hpp>
#include <layerprof/report/terminal_text.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/text.hpp>
#include <layerprof/support/version.hpp>

namespace layerprof::detail::report {

using Json = nlohmann::ordered_json;

inline Json json_header(const char* kind) {
  return {{"format_version", json_format_version}, {"kind", kind}, {"layerprof", version}};
}

/// A name that is not valid UTF-8 gets replacement characters, not an exception. A direction
/// override is written as \u202e, which reads back the same and cannot garble a diff.
inline std::string dump_line(const Json& json) {
  std::string line = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  for (auto at = line.find('\xe2'); at != std::string::npos; at = line.find('\xe2', at + 1)) {
    const std::string escape = escaped(line.substr(at, 3));
    if (is_direction_override(escape)) line.replace(at, 3, escape);
  }
  return line;
}

inline void dump_to(std::string& text, const Json& json, std::size_t depth) {
  const bool records = json.is_array() && !json.empty() && json.front().is_object();
  if (!records && (!json.is_object() || json.empty())) {
    text += dump_line(json);
    return;
  }
  text += records ? '[' : '{';
  const char* separator = "\n";
  for (const auto& item : json.items()) {
    text += separator + std::string(2 * depth + 2, ' ');
    separator = ",\n";
    if (records) {
      text += dump_line(item.value());
    } else {
      text += dump_line(item.key()) + ": ";
      dump_to(text, item.value(), depth + 1);
    }
  }
  text += "\n" + std::string(2 * depth, ' ') + (records ? ']' : '}');
}

/// A line for each key, and for each record of a list, so that two files diff well.
inline std::string dump(const Json& json) {
  std::string text;
  dump_to(text, json, 0);
  return text + "\n";
}

/// Takes a byte-order mark and comments. Throws InputError.
inline Json parse_object(std::string_view text) {
  if (trim(text).empty()) throw InputError("it is empty.");
  check_nesting(text);
  Json json;
  try {
    json = Json::parse(text.begin(), text.end(), nullptr, true, true);
  } catch (const Json::exception& error) {
    std::string cause = error.what();
    cause = cause.substr(cause.find(' ') + 1);
    throw InputError(
        "it is not valid JSON in UTF-8: " + cause.substr(0, cause.find("; last read")) + ".");
  }
  if (!json.is_object()) throw InputError("it is not a JSON object.");
  return json;
}

/// Empty if it names none.
inline std::string kind_of(const Json& json) {
  const auto kind = json.find("kind");
  return kind != json.end() && kind->is_string() ? kind->get<std::string>() : "";
}

/// Throws InputError unless this release reads the document, and it is of one of the `kinds`.
inline void check_header(const Json& json, std::string_view kinds) {
  const std::string wanted = split(kinds, " ").front();
  if (!is_one_of(kind_of(json), kinds)) {
    throw InputError(kind_of(json).empty()
                         ? fmt::format("it is not a {} that layerprof wrote.", wanted)
                         : fmt::format("it is a {}, not a {}.", kind_of(json), wanted));
  }
  const auto found = json.find("format_version");
  if (found == json.end() || !found->is_number_integer() || *found < 1)
    throw InputError("'format_version' must be a whole number from 1.");
  if (*found > json_format_version) {
    throw InputError("it has format version {}, and layerprof {} reads up to {}. Update layerprof.",
                     dump_line(*found), version, json_format_version);
  }
}

}  // namespace layerprof::detail::report
