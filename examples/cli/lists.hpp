#pragma once

// The lists that flags take.

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/core.hpp>

#include "requests.hpp"
#include "words.hpp"

namespace cli {

inline std::vector<layerprof::InputSpec> parse_inputs(const ModelRequest& request) {
  std::vector<layerprof::InputSpec> specs;
  specs.reserve(request.inputs.size());
  for (const std::string& text : request.inputs) specs.push_back(layerprof::parse_input(text));
  return specs;
}

struct SweepValues {
  std::vector<std::int64_t> batch_sizes;
  std::vector<int> threads;
  std::vector<std::vector<layerprof::Shape>> shapes;
};

template <class Number>
std::vector<Number> parse_counts(const std::string& text, const char* flag, Number least = 1) {
  const std::vector<std::string> words = items_of(text);
  const auto refusal = [&](const std::string& word) {
    return layerprof::InputError(fmt::format(
        "{} takes whole numbers from {}, with commas between them, not '{}'.", flag, least, word));
  };
  for (const std::string& word : words) {
    if (word.find_first_of("0123456789") == std::string::npos) throw refusal(word);
  }
  std::vector<Number> counts;
  counts.reserve(words.size());
  const std::string what = fmt::format("a whole number for {}", flag);
  for (const std::int64_t count : layerprof::parse_integers(text, what)) {
    if (count < least) throw refusal(words[counts.size()]);
    if (!std::in_range<Number>(count))
      throw layerprof::InputError(
          fmt::format("'{}' is not {}: it is too large.", words[counts.size()], what));
    counts.push_back(static_cast<Number>(count));
  }
  return counts;
}

inline std::vector<std::optional<int>> parse_batch_dims(const std::string& text) {
  std::vector<std::optional<int>> dims;
  for (const std::string& word : items_of(text)) {
    dims.push_back(word == "-" ? std::nullopt
                               : std::optional(parse_counts(word, "--batch-dim", 0).front()));
  }
  return dims;
}

inline SweepValues parse_sweep_values(const SweepRequest& request) {
  SweepValues values;
  if (request.threads) values.threads = parse_counts<int>(*request.threads, "--threads");
  const std::vector<std::string> kinds{"batch", "threads", "shape"};
  const std::string& kind = kinds[layerprof::parse_choice(request.kind, "sweep", kinds)];
  if (kind == "batch") {
    values.batch_sizes = parse_counts<std::int64_t>(request.values, "--values");
  } else if (kind == "threads") {
    if (request.threads)
      throw layerprof::InputError("a sweep of threads takes --values, not --threads.");
    values.threads = parse_counts<int>(request.values, "--values");
  } else {
    if (values.threads.size() > 1)
      throw layerprof::InputError("a sweep of shapes takes one --threads.");
    values.shapes = layerprof::parse_shape_points(request.values, "--values");
  }
  return values;
}

}  // namespace cli
