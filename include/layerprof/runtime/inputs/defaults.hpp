#pragma once

// What open dimensions are when nobody sets them. docs/reference/models.md states the same.

#include <cstdint>
#include <vector>

#include <layerprof/runtime/inputs/roles.hpp>

namespace layerprof::detail::runtime {

inline std::int64_t default_size(const Signature& signature, const InputRoles& roles, Place place) {
  const Port& port = signature.ports[place.port];
  const Port::Size& size = signature.at(place);
  const InputRoles::Input& input = roles.inputs[place.port];
  if (size.usual) return *size.usual;
  if (mentions(size.symbol, "batch") || place.axis == input.batch_axis) return 1;
  if (input.role == Role::tokens && place.axis > 0) return roles.growing_cache() == none ? 128 : 1;
  if (input.role == Role::cache && place.axis == input.length_axis) return 128;
  if (place.axis == 0) return 1;
  const bool last = place.axis + 1 == port.sizes.size();
  if (last && mentions(port.name, "input_features") && port.sizes.size() == 3) return 3000;
  if (last && mentions(port.name + " " + size.symbol, "input_values wav audio samples"))
    return 16000;
  if (mentions(size.symbol, "channel")) return 3;
  if (mentions(size.symbol, "height width")) return 224;
  if (port.sizes.size() != 4 || mentions(size.symbol, "seq len")) return 128;
  const bool channels_last = port.sizes[3].value > 0 && port.sizes[3].value <= 4;
  return place.axis == 1 && !channels_last ? 3 : 224;
}

/// By custom, the size at `place` is the sum of those at `parts`. The file does not say so, and a
/// user may set it otherwise.
struct Custom {
  Place place{};
  std::vector<Place> parts{};

  template <class SizeAt>
  [[nodiscard]] std::int64_t sum(const SizeAt& size_at) const {
    std::int64_t total = 0;
    for (const Place part : parts) total += size_at(part);
    return total;
  }
};

/// By the model's own example, if it has one.
inline bool is_borne_out(const Custom& custom, const Signature& signature) {
  const auto saved = [&](Place place) {
    return signature.at(place).usual.value_or(signature.at(place).value);
  };
  return !signature.has_example || custom.sum(saved) == saved(custom.place);
}

/// A mask covers the cache and the new tokens, and all caches are as long as the first.
inline std::vector<Custom> customs_of_roles(const Signature& signature, const InputRoles& roles) {
  std::vector<Custom> customs;
  if (roles.tokens == none) return customs;
  const Place batch{roles.tokens, roles.inputs[roles.tokens].batch_axis};
  const Place length{roles.tokens, roles.inputs[roles.tokens].length_axis};
  const Index cache = roles.growing_cache();
  const Place past{cache, cache == none ? none : roles.inputs[cache].length_axis};
  for (Index port = 0; port < roles.inputs.size(); ++port) {
    const auto [role, batch_axis, length_axis] = roles.inputs[port];
    if (role != Role::mask && role != Role::position && role != Role::cache) continue;
    if (batch_axis != none && batch.axis != none) customs.push_back({{port, batch_axis}, {batch}});
    if (length_axis == none) continue;
    Custom own{{port, length_axis}};
    if (role != Role::position && cache != none) own.parts.push_back(past);
    if (role != Role::cache && length.axis != none) own.parts.push_back(length);
    if (!mentions(signature.ports[port].name, "encoder cross pixel") && !own.parts.empty())
      customs.push_back(own);
    const bool square = role == Role::mask && length_axis >= 2 && length.axis != none;
    if (square) customs.push_back({{port, length_axis - 1}, {length}});
  }
  return customs;
}

/// A size without a name follows the same axis of an earlier input of the same stated shape. A
/// first one follows the first input's.
inline std::vector<Custom> customs_of_likeness(const Signature& signature) {
  const auto alike = [](const Port::Size& a, const Port::Size& b) {
    return a.value == b.value && a.usual == b.usual;
  };
  std::vector<Custom> customs;
  const std::vector<Port>& ports = signature.ports;
  for (Index port = 1; port < ports.size(); ++port) {
    const std::vector<Port::Size>& sizes = ports[port].sizes;
    Index twin = 0;
    while (!std::ranges::equal(ports[twin].sizes, sizes, alike)) ++twin;
    for (Index axis = 0; axis < sizes.size(); ++axis) {
      if (!sizes[axis].is_open() || !sizes[axis].symbol.empty()) continue;
      if (twin != port) {
        customs.push_back({{port, axis}, {{twin, axis}}});
      } else if (axis == 0 && !ports[0].sizes.empty() && alike(ports[0].sizes[0], sizes[0])) {
        customs.push_back({{port, 0}, {{0, 0}}});
      }
    }
  }
  return customs;
}

inline std::vector<Custom> customs_of(const Signature& signature, const InputRoles& roles) {
  std::vector<Custom> customs = customs_of_roles(signature, roles);
  for (const Custom& more : customs_of_likeness(signature)) {
    // A mask looks like the ids, and is as long as they and the cache together.
    const auto has_place = [&](const Custom& custom) {
      return custom.place.port == more.place.port && custom.place.axis == more.place.axis;
    };
    if (std::ranges::none_of(customs, has_place)) customs.push_back(more);
  }
  std::erase_if(customs, [&](const Custom& custom) { return !is_borne_out(custom, signature); });
  return customs;
}

}  // namespace layerprof::detail::runtime
