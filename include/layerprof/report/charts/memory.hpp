#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/report/charts/axes.hpp>
#include <layerprof/report/short_names.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// The bytes of the unit that suits, and its name.
inline std::pair<double, std::string> byte_unit(std::int64_t most) {
  if (most >= 1 << 30) return {0x1p30, "GiB"};
  return most >= 1 << 20 ? std::pair(0x1p20, "MiB") : std::pair(0x1p10, "KiB");
}

/// A line where the first backward pass starts, and one where the last ends if more follows.
inline void mark_backward(Canvas& canvas, const Plot& plot, const std::vector<Operation>& ops) {
  const auto first = std::ranges::find_if(ops, &Operation::backward);
  if (first == ops.end()) return;
  const auto end = std::ranges::find_if(ops.rbegin(), ops.rend(), &Operation::backward).base();
  const auto x_of = [&](auto op) { return plot(static_cast<double>(op - ops.begin()), 0).x; };
  for (const auto op : {first, end}) {
    if (op != ops.end())
      canvas.line({{x_of(op), plot.y.start}, {x_of(op), plot.y.end}}, "wire dashed");
  }
  canvas.text({x_of(first) + 6, plot.y.start - 8}, "backward", "soft halo");
}

inline Canvas memory_timeline(const Profile& profile) {
  Canvas canvas{
      "memory", "Live memory through the pass",
      "Without the inputs and the weights. The allocator also holds the kernels' workspace."};
  canvas.caption += caveat_caption(profile.caveats, "peak_activation_bytes");
  const MemoryUse& memory = profile.memory;
  const std::vector<MemorySample>& timeline = memory.timeline;
  const std::int64_t most = std::max(memory.activations.bytes, memory.allocator.bytes);
  const auto [unit, unit_name] = byte_unit(most);
  Axis across = linear_axis("Operators, in execution order",
                            std::max(static_cast<double>(timeline.size()), 5.0));
  across.high = std::max(static_cast<double>(timeline.size()), 1.0);
  std::erase_if(across.ticks, [&](const auto& tick) { return tick.first > across.high; });
  const Plot plot(canvas, across, linear_axis(unit_name, 1.08 * static_cast<double>(most) / unit));
  Legend legend(canvas);
  legend.add_line("tensors", "first");
  legend.add_line("allocator", "second dashed");

  // Each step shows the highest of the operators in it, so that no peak is lost.
  const std::size_t step = timeline.size() / 400 + 1;
  const auto steps_of = [&, scale = unit](std::int64_t MemorySample::* bytes) {
    std::vector<Point> points{plot(0, 0)};
    for (std::size_t at = 0; at < timeline.size(); at += step) {
      std::int64_t highest = 0;
      for (std::size_t op = at; op < std::min(at + step, timeline.size()); ++op)
        highest = std::max(highest, timeline[op].*bytes);
      for (const std::size_t x : {at, at + step})
        points.push_back(plot(static_cast<double>(x), static_cast<double>(highest) / scale));
    }
    points.push_back({points.back().x, plot.y.start});
    return points;
  };
  const std::vector<Point> live = steps_of(&MemorySample::live_bytes);
  canvas.line(live, "area");
  canvas.line(steps_of(&MemorySample::allocator_bytes), "second curve dashed");
  canvas.line(live, "first curve");
  mark_backward(canvas, plot, profile.dataflow.operations);
  if (memory.activations.bytes == 0) return canvas;
  const Point peak = std::ranges::min(live, {}, &Point::y);
  canvas.dot(peak, 4, "first");
  plot.label(canvas, peak,
             fmt::format("{} in {}",
                         marked(certainty_of(profile.caveats, "peak_activation_bytes"),
                                format_bytes(memory.activations.bytes)),
                         memory.activations.layer));
  return canvas;
}

/// Two bars for each of the rows that have the most bytes of weights or of outputs.
inline Canvas weights_and_outputs(const Profile& profile) {
  constexpr std::size_t most = 24;
  const auto size = [&](std::size_t row) {
    return std::max(profile.layers[row].weight_bytes, profile.layers[row].output_bytes);
  };
  std::vector<std::size_t> rows = places_up_to(profile.layers.size());
  sort_by(rows, std::greater(), size);
  const double largest = rows.empty() ? 1 : std::max(static_cast<double>(size(rows.front())), 1.0);
  rows.resize(std::min(most, rows.size()));
  std::sort(rows.begin(), rows.end());

  Canvas canvas{"weights", "Weights beside activations",
                fmt::format("The {} with the most of either, in execution order.",
                            format_plural(std::ssize(rows), "layer"))};
  const analysis::CaveatIndex index(profile);
  canvas.caption += caveat_caption(index.all(), "weight_bytes output_bytes");
  constexpr double left = 335;
  constexpr double right = 565;
  constexpr double longest = 240;
  canvas.text({left, 16}, "Weights", "strong end");
  canvas.text({right, 16}, "Outputs", "strong");
  constexpr auto letters = static_cast<std::size_t>((right - left - 12) / letter_width);
  const std::vector<std::string> names = shorten_column(
      mapped(rows, [&](std::size_t row) { return printable(profile.layers[row].name); }), letters);
  auto name = names.begin();
  double y = 26;
  for (const std::size_t row : rows) {
    const Layer& layer = profile.layers[row];
    const double weights = longest * static_cast<double>(layer.weight_bytes) / largest;
    const double outputs = longest * static_cast<double>(layer.output_bytes) / largest;
    canvas.text({(left + right) / 2, y + 10}, *name++, "middle");
    canvas.box({left - weights, y}, weights, 11, "second", layer.name);
    canvas.text({left - weights - 6, y + 10},
                index.rows[row].mark("weight_bytes", format_bytes(layer.weight_bytes)), "soft end");
    canvas.box({right, y}, outputs, 11, "first", layer.name);
    canvas.text({right + outputs + 6, y + 10},
                index.rows[row].mark("output_bytes", format_bytes(layer.output_bytes)), "soft");
    y += 19;
  }
  canvas.height = y + 6;
  return canvas;
}

inline std::vector<Canvas> memory_charts(const Profile& profile) {
  if (!profile.has(Metric::memory)) return {};
  return {memory_timeline(profile), weights_and_outputs(profile)};
}

}  // namespace layerprof::detail::report
