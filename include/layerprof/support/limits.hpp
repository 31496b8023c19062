#pragma once

// What layerprof refuses to read, well above what real models need. docs/reference/caveats.md lists
// these.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/typed_number.hpp>

namespace layerprof::detail::inline support {

inline constexpr std::size_t most_text_bytes = std::size_t{1} << 29U;
/// Of a .onnx or .tflite file, whose own offsets reach no further.
inline constexpr std::size_t most_graph_bytes = INT32_MAX;
inline constexpr std::int64_t most_input_bytes = std::int64_t{16} << 30U;
inline constexpr std::size_t most_dimensions = 32;
inline constexpr std::size_t most_operators = 500'000;

/// Of a pass that is run, so that an endless loop ends.
inline constexpr std::size_t most_operators_run = 1'000'000;
inline constexpr std::size_t most_module_nesting = 1000;
/// Of branches, loops and other graphs within graphs.
inline constexpr std::size_t most_graph_nesting = 32;

inline void check_operator_count(std::size_t count) {
  if (count > most_operators)
    throw InputError("it has {} operators, and the limit is {}.", count, most_operators);
}

/// Throws InputError if the variable that raises the limit is no count.
inline std::size_t operators_allowed() {
  const std::string text = variable("LAYERPROF_MAX_OPERATORS");
  if (text.empty()) return most_operators_run;
  const TypedNumber number(text, "a count for LAYERPROF_MAX_OPERATORS");
  if (number.whole() < 1) number.fail("it must be at least 1");
  return static_cast<std::size_t>(number.whole());
}

[[noreturn]] inline void refuse_endless_pass() {
  throw InputError(
      "a pass was stopped after {} operators or rounds, as an endless loop. If the loop waits for "
      "some value, give real inputs. If it does end, set LAYERPROF_MAX_OPERATORS higher.",
      operators_allowed());
}

inline void check_module_depth(std::size_t depth) {
  if (depth > most_module_nesting)
    throw InputError("its modules are nested more than {} deep.", most_module_nesting);
}

/// For JSON, whose values copy and free themselves by recursion.
inline void check_nesting(std::string_view text) {
  constexpr int most = 256;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted && c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    if (depth > most) throw InputError("it is nested more than {} deep.", most);
  }
}

}  // namespace layerprof::detail::inline support
