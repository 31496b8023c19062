#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <layerprof/api/load_model.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/runtime/engine.hpp>

namespace layerprof {
namespace detail::workflows {

/// The shape of `port` when the first input has the shape `given`. A free size takes the first
/// input's size of the same name, as a mask's "sequence" follows that of the ids. Failing that, it
/// takes the size on the same axis, if the file states the same shape for both inputs.
inline Shape following_shape(const runtime::Port& port, const runtime::Port& first,
                             const Shape& given) {
  std::map<std::string, std::int64_t> named;
  for (std::size_t axis = 0; axis < first.sizes.size(); ++axis) {
    if (!first.sizes[axis].symbol.empty()) named[first.sizes[axis].symbol] = given[axis];
  }
  const bool alike = std::ranges::equal(port.sizes, first.sizes, {}, &runtime::Port::Size::value,
                                        &runtime::Port::Size::value);
  if (alike && !port.ranked) return given;
  Shape shape;
  for (const runtime::Port::Size& size : port.sizes) {
    if (size.value > 0 || size.empty) {
      shape.push_back(size.value);
    } else if (named.contains(size.symbol)) {
      shape.push_back(named[size.symbol]);
    } else if (alike || shape.empty()) {
      shape.push_back(alike ? given[shape.size()] : 1);
    } else {
      throw InputError(
          "the input '{}' is {}, which does not follow from '{}'. Give every input's shape in each "
          "point, with + between them, or give --input.",
          port.name, port.shape(), first.name);
    }
  }
  return shape;
}

/// Completes each point that has only the first input's shape, and makes example inputs from the
/// first point whose ranks are the model's.
inline Arguments inputs_of_points(const runtime::EngineRuntime& engine,
                                  std::vector<std::vector<Shape>>& points, bool outline) {
  const std::vector<runtime::Port>& ports = engine.ports();
  const auto has_rank = [](const runtime::Port& port, const Shape& shape) {
    return !port.ranked || port.sizes.size() == shape.size();
  };
  for (std::vector<Shape>& point : points) {
    if (point.size() != 1 || ports.empty() || !has_rank(ports.front(), point.front())) continue;
    for (std::size_t at = 1; at < ports.size(); ++at)
      point.push_back(following_shape(ports[at], ports.front(), point.front()));
  }
  for (const std::vector<Shape>& point : points) {
    if (std::ranges::equal(ports, point, has_rank)) return engine.example_of(point, outline);
  }
  return engine.example();
}

}  // namespace detail::workflows

inline Sweep sweep_model_shapes(const LoadedModel& model, std::vector<std::vector<Shape>> points,
                                const SweepOptions& options) {
  if (const auto* engine = dynamic_cast<detail::runtime::EngineRuntime*>(model.runtime.get())) {
    const Arguments inputs =
        detail::workflows::inputs_of_points(*engine, points, options.target.has_value());
    return sweep_input_shapes(model, inputs, points, options);
  }
  std::vector<InputSpec> specs;
  if (!points.empty() && (!model.example || model.example().empty())) {
    for (const Shape& shape : points.front()) specs.push_back({shape});
  }
  return sweep_input_shapes(model, model.inputs(specs), points, options);
}

}  // namespace layerprof
