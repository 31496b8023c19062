#pragma once

// The inputs of a sweep of shapes that has no --input: its own points give their sizes.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <layerprof/runtime/engine.hpp>

namespace cli {

using layerprof::Shape;
using layerprof::detail::runtime::Port;

/// The shape of `port`, where the first input has `given`. A size follows one of the same name, as
/// a mask's "sequence" does that of the ids; or else its place, if the two inputs have one form.
inline Shape following_shape(const Port& port, const Port& first, const Shape& given) {
  std::map<std::string, std::int64_t> named;
  for (std::size_t axis = 0; axis < first.sizes.size(); ++axis) {
    if (!first.sizes[axis].symbol.empty()) named[first.sizes[axis].symbol] = given[axis];
  }
  const bool alike =
      std::ranges::equal(port.sizes, first.sizes, {}, &Port::Size::value, &Port::Size::value);
  if (alike && !port.ranked) return given;
  Shape shape;
  for (const Port::Size& size : port.sizes) {
    if (size.value > 0 || size.empty) {
      shape.push_back(size.value);
    } else if (named.contains(size.symbol)) {
      shape.push_back(named[size.symbol]);
    } else if (alike || shape.empty()) {
      shape.push_back(alike ? given[shape.size()] : 1);
    } else {
      throw layerprof::InputError(fmt::format(
          "the input '{}' is {}, which does not follow from '{}'. Give every input's shape in each "
          "point, with + between them, or give --input.",
          port.name, port.shape(), first.name));
    }
  }
  return shape;
}

/// Gives each point a shape for every input, and makes inputs for the first that has their ranks.
inline layerprof::Arguments inputs_of_points(
    const layerprof::detail::runtime::EngineRuntime& runtime,
    std::vector<std::vector<Shape>>& points) {
  const std::vector<Port>& ports = runtime.ports();
  const auto has_rank = [](const Port& port, const Shape& shape) {
    return !port.ranked || port.sizes.size() == shape.size();
  };
  for (std::vector<Shape>& point : points) {
    if (point.size() != 1 || ports.empty() || !has_rank(ports.front(), point.front())) continue;
    for (std::size_t at = 1; at < ports.size(); ++at)
      point.push_back(following_shape(ports[at], ports.front(), point.front()));
  }
  for (const std::vector<Shape>& point : points) {
    if (std::ranges::equal(ports, point, has_rank)) return runtime.example_of(point);
  }
  return runtime.example(true);
}

inline layerprof::Arguments swept_inputs(const layerprof::LoadedModel& model,
                                         std::vector<std::vector<Shape>>& points) {
  if (const auto* foreign =
          dynamic_cast<const layerprof::detail::runtime::EngineRuntime*>(model.runtime.get()))
    return inputs_of_points(*foreign, points);
  // A scripted model has no example, and says nothing of its inputs' dtypes.
  std::vector<layerprof::InputSpec> specs;
  if (!model.example || model.example().empty()) {
    for (const Shape& shape : points.front()) specs.push_back({shape});
  }
  return model.inputs(specs);
}

}  // namespace cli
