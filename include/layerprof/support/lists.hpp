#pragma once

// What C++23's ranges would do. <ranges> itself would slow every user's build.

#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace layerprof::detail::inline support {

/// What a function, or a pointer to a member, gives for each item: `mapped(rows, &Layer::name)`.
template <class Items, class Map>
auto mapped(const Items& items, const Map& map) {
  std::vector<std::decay_t<std::invoke_result_t<const Map&, decltype(*std::begin(items))>>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(map, item));
  return results;
}

}  // namespace layerprof::detail::inline support
