#pragma once

// Where int8 in every layer is past the error limit, or slows some layers, it may pay in the
// others.
//
// Each layer is timed in both forms, and those that gain are quantized alone to learn their errors.
// Errors add up about as their squares do, so the layers that save the most time for their squared
// error are taken until the limit is reached.

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/measure/reading.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/variants/variants.hpp>
#include <layerprof/workflows/diagnose/checks/remedy.hpp>

namespace layerprof::detail::workflows {

using Quantizer = std::function<Program(const Program&, const LayerChoice&)>;
using LayerTimes = std::map<std::string, double>;

struct LayerGroup {
  std::vector<std::string> layers{};
  double saved_ms = 0;
  double error = 0;
};

/// "layers.*.fc1" for "layers.3.fc1". The last part tells a layer from the others in its block.
inline std::string pattern_of(const std::string& layer) {
  std::vector<std::string> parts = split(layer, ".");
  for (std::size_t at = 0; at + 1 < parts.size(); ++at) {
    std::string& part = parts[at];
    const std::size_t digits = part.find_last_not_of("0123456789") + 1;
    if (digits < part.size()) part.replace(digits, part.size(), "*");
  }
  return join(parts, ".");
}

/// The layers in about `most` groups, the one that saves most first. A group's layers have one
/// pattern.
inline std::vector<LayerGroup> layer_groups(const LayerTimes& savings, double most) {
  const double size = std::ceil(static_cast<double>(savings.size()) / std::max(most, 1.0));
  std::vector<LayerGroup> groups;
  std::map<std::string, std::size_t> open;
  for (const auto& [layer, ms] : savings) {
    std::size_t& place = open.try_emplace(pattern_of(layer), groups.size()).first->second;
    if (place < groups.size() && static_cast<double>(groups[place].layers.size()) >= size)
      place = groups.size();
    LayerGroup& group = place < groups.size() ? groups[place] : groups.emplace_back();
    group.layers.push_back(layer);
    group.saved_ms += ms;
  }
  sort_by(groups, std::greater(), &LayerGroup::saved_ms);
  return groups;
}

/// The groups that are worth the most within `max_error`, as one.
inline LayerGroup groups_within(std::vector<LayerGroup> groups, double max_error) {
  sort_by(groups, {}, [](const LayerGroup& group) {
    return group.error * group.error / std::max(group.saved_ms, 1e-9);
  });
  LayerGroup taken;
  for (const LayerGroup& group : groups) {
    if (!(std::hypot(taken.error, group.error) <= max_error)) continue;
    taken.error = std::hypot(taken.error, group.error);
    taken.saved_ms += group.saved_ms;
    taken.layers.insert(taken.layers.end(), group.layers.begin(), group.layers.end());
  }
  return taken;
}

/// The chosen layers in the order of `all`, with a pattern for those of which it picks no other.
inline std::vector<std::string> as_patterns(const std::vector<std::string>& chosen,
                                            const std::vector<std::string>& all) {
  const auto is_chosen = [&](const std::string& layer) {
    return std::ranges::count(chosen, layer) > 0;
  };
  variants::NameList patterns;
  for (const std::string& layer : all) {
    if (!is_chosen(layer)) continue;
    const std::string pattern = pattern_of(layer);
    const bool exact = std::ranges::all_of(all, [&](const std::string& other) {
      return is_chosen(other) || !picks_row(pattern, other);
    });
    patterns.add(exact ? pattern : layer);
  }
  return patterns.names();
}

/// The least of three passes, for each layer.
inline LayerTimes times_by_layer(const Program& program) {
  const variants::ProgramData& data = data_of(program);
  std::vector<double> least(data.graph.nodes.size(), INFINITY);
  for (int pass = 0; pass < 3; ++pass) {
    graph::Interpreter interpreter = interpreter_for(data, variants::cloned(data.example));
    for (std::size_t at = 0; at < least.size(); ++at) {
      least[at] = std::min(
          least[at], measure::ms_taken_by([&] { interpreter.execute(data.graph.nodes[at]); }));
    }
  }
  LayerTimes times;
  for (std::size_t at = 0; at < least.size(); ++at)
    times[data.layer_of(data.graph.nodes[at])] += least[at];
  return times;
}

inline double sum_of(const LayerTimes& times) {
  double sum = 0;
  for (const auto& [layer, ms] : times) sum += ms;
  return sum;
}

/// With those of the rewrites that apply to it.
inline Program rewritten(Program program,
                         std::initializer_list<Program (*)(const Program&)> rewrites) {
  for (const auto rewrite : rewrites) {
    try {
      program = rewrite(program);
    } catch (const Error&) {
      continue;
    }
  }
  return program;
}

/// The layers that run one of the `operators` on stored weights, whether or not constants are
/// folded.
inline std::vector<std::string> int8_candidates(const Program& program, const char* operators) {
  const std::vector<std::string> lasting =
      variants::weighted_layers(data_of(rewritten(program, {fold_constants})));
  const variants::Rewriter reader(data_of(program));
  variants::NameList layers;
  for (const graph::Node& node : reader.nodes()) {
    const std::string layer = reader.program.layer_of(node);
    if (variants::chosen_weight(reader, node, operators, {}).tensor.defined() &&
        std::ranges::count(lasting, layer) > 0)
      layers.add(layer);
  }
  return layers.names();
}

class Int8Chooser {
 public:
  Int8Chooser(const Examination& examination, Quantizer quantize)
      : batches_(examination.batches),
        program_(examination.program.value()),
        quantize_(std::move(quantize)),
        // Other inputs have other errors, so some room is left.
        limit_(0.85 * examination.max_error),
        end_ms_(measure::steady_ms() + 1000 * examination.seconds),
        wanted_(outputs_of(program_)) {}

  [[nodiscard]] bool is_within_limit(const Program& program) const {
    return error_of(program) <= limit_;
  }

  /// `savings` are the times that int8 saves in each layer, and `whole` has it in all. Returns no
  /// layers unless they save `least_ms`.
  [[nodiscard]] std::vector<std::string> choose(const Program& whole, const LayerTimes& savings,
                                                double least_ms) const {
    const double whole_error = error_of(whole);
    if (!std::isfinite(whole_error)) return {};
    // The largest difference wanders, so layers are ranked by the mean one, scaled to it.
    const double scale = whole_error / std::max(noise_of(whole), 1e-30);
    const double trial_ms =
        measure::ms_taken_by([&] { static_cast<void>(error_alone({savings.begin()->first})); });
    std::vector<LayerGroup> groups;
    for (LayerGroup& group : layer_groups(savings, 0.8 * ms_left() / std::max(trial_ms, 1e-3))) {
      if (ms_left() <= 0) break;
      group.error = scale * error_alone(group.layers);
      groups.push_back(std::move(group));
    }
    return best_of(groups, least_ms).layers;
  }

 private:
  [[nodiscard]] double ms_left() const { return end_ms_ - measure::steady_ms(); }

  /// The sum of the groups' errors is only a guide, so the room for it follows the true error.
  [[nodiscard]] LayerGroup best_of(const std::vector<LayerGroup>& groups, double least_ms) const {
    LayerGroup best{.saved_ms = least_ms};
    double room = limit_;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const LayerGroup taken = groups_within(groups, room);
      if (taken.saved_ms <= 1.02 * best.saved_ms) break;
      const double error = error_of(quantize_(program_, {.only = taken.layers}));
      if (error <= limit_) best = taken;
      room = 0.97 * (error <= limit_ ? room : taken.error) * limit_ / std::max(error, 1e-30);
    }
    return best;
  }

  [[nodiscard]] std::vector<Tensors> outputs_of(const Program& program) const {
    return mapped(batches_,
                  [&](const Batch& batch) { return variants::run_data(data_of(program), batch); });
  }

  [[nodiscard]] double error_of(const Program& program) const {
    const std::vector<Tensors> got = outputs_of(program);
    double worst = 0;
    for (std::size_t at = 0; at < got.size(); ++at)
      worst = std::max(worst, variants::relative_difference(wanted_[at], got[at]));
    return worst;
  }

  /// The root of the mean squared difference on the last batch, over each output's largest value.
  [[nodiscard]] double noise_of(const Program& program) const {
    const Tensors got = variants::run_data(data_of(program), batches_.back());
    double sum = 0;
    for (std::size_t at = 0; at < got.size(); ++at) {
      if (got[at].sizes() != wanted_.back()[at].sizes()) return INFINITY;
      if (got[at].numel() == 0) continue;
      const auto [a, b] = variants::comparable(wanted_.back()[at], got[at]);
      sum += ((a - b) / a.abs().max().clamp_min(1e-30)).square().mean().item<double>();
    }
    return std::sqrt(sum);
  }

  [[nodiscard]] double error_alone(const std::vector<std::string>& layers) const {
    return noise_of(quantize_(program_, {.only = layers}));
  }

  const std::vector<Batch>& batches_;
  const Program& program_;
  Quantizer quantize_;
  double limit_;
  double end_ms_;
  std::vector<Tensors> wanted_;
};

/// Patterns of layers that run one of these `operators`, or nothing if no part is worth a try.
inline std::vector<std::string> layers_for_int8(const Examination& examination,
                                                const Quantizer& quantize, const char* operators) {
  const Program& program = examination.program.value();
  const std::vector<std::string> candidates = int8_candidates(program, operators);
  const Int8Chooser chooser(examination, quantize);
  const Program whole = quantize(program, {});
  LayerTimes before =
      times_by_layer(rewritten(program, {fold_batch_norm, pack_convolutions, pack_linear_layers}));
  LayerTimes after = times_by_layer(whole);
  LayerTimes savings;
  for (const std::string& layer : candidates) savings[layer] = before[layer] - after[layer];
  const double total_ms = sum_of(before);
  const double net_ms = sum_of(savings);
  std::erase_if(savings,
                [&](const auto& entry) { return entry.second <= 0.15 * before[entry.first]; });
  const double least_ms = 0.04 * total_ms;
  if (sum_of(savings) < 2 * least_ms ||
      (sum_of(savings) - net_ms < least_ms && chooser.is_within_limit(whole)))
    return {};
  return as_patterns(chooser.choose(whole, savings, least_ms),
                     variants::weighted_layers(data_of(program)));
}

}  // namespace layerprof::detail::workflows
