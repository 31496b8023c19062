#pragma once

#include <cstddef>
#include <string_view>

namespace layerprof::detail::inline support {

/// Whether a pattern picks a row: by its whole name, or by the path of a module above it. `*`
/// stands for any text, and `?` for any byte.
inline bool picks_row(std::string_view pattern, std::string_view name) {
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  for (std::size_t p = 0, n = 0;;) {
    if (p == pattern.size() && (n == name.size() || name[n] == '.' || name[n] == '/')) return true;
    if (p < pattern.size() && pattern[p] == '*') {
      star = ++p;
      resume = n;
    } else if (p < pattern.size() && n < name.size() &&
               (pattern[p] == '?' || pattern[p] == name[n])) {
      ++p;
      ++n;
    } else if (star != std::string_view::npos && resume < name.size()) {
      p = star;
      n = ++resume;
    } else {
      return false;
    }
  }
}

}  // namespace layerprof::detail::inline support
