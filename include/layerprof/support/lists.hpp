#pragma once

// What C++23's ranges would do. <ranges> itself would slow every user's build.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::inline support {

/// What a function, or a pointer to a member, gives for each item: `mapped(rows, &Layer::name)`.
template <class Items, class Map>
auto mapped(const Items& items, const Map& map) {
  std::vector<std::decay_t<std::invoke_result_t<const Map&, decltype(*std::begin(items))>>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(map, item));
  return results;
}

/// 0, 1, ..., `count - 1`: the places in a list, to sort or filter while the list stays as it is.
inline std::vector<std::size_t> places_up_to(std::size_t count) {
  std::vector<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

/// The places of a list in a stable order. `before` is given `list`, and two places in it.
inline std::vector<std::size_t> stable_order(std::size_t count, const void* list,
                                             bool (*before)(const void*, std::size_t,
                                                            std::size_t)) {
  std::vector<std::size_t> order = places_up_to(count);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return before(list, a, b); });
  return order;
}

/// As std::ranges::stable_sort, each use of which would compile a whole merge sort of its own.
template <class Item, class Order = std::less<>, class Key>
void sort_by(std::vector<Item>& items, const Order& order, const Key& key) {
  const auto before = [&](std::size_t a, std::size_t b) -> bool {
    return order(std::invoke(key, items[a]), std::invoke(key, items[b]));
  };
  const auto call = [](const void* list, std::size_t a, std::size_t b) {
    return (*static_cast<const decltype(before)*>(list))(a, b);
  };
  const std::vector<std::size_t> places = stable_order(items.size(), &before, call);
  std::vector<Item> sorted;
  sorted.reserve(places.size());
  for (const std::size_t place : places) sorted.push_back(std::move(items[place]));
  items.swap(sorted);
}

/// In a sorted list of places. That is where `place` is, or would go.
inline std::size_t count_below(const std::vector<std::size_t>& places, std::size_t place) {
  return std::ranges::lower_bound(places, place) - places.begin();
}

/// Inlined into a loop's range, it would make GCC 15 warn wrongly of a bad `delete`.
template <class Item>
LAYERPROF_NOINLINE std::vector<Item> first_few(const std::vector<Item>& items, std::size_t most) {
  return std::vector<Item>(items.data(), items.data() + std::min(most, items.size()));
}

}  // namespace layerprof::detail::inline support
