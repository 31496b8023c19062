#pragma once

// The budgets that the flags ask for: [[each:]PATTERN=]LIMIT.

#include <string>
#include <type_traits>
#include <vector>

#include <layerprof/core.hpp>

#include "requests.hpp"

namespace cli {

inline double parse_ms(std::string_view text) {
  constexpr const char* what = "a number of milliseconds";
  const double ms = layerprof::parse_real(text, what, "ms");
  if (ms < 0)
    throw layerprof::InputError(fmt::format("'{}' is not {}: it is negative.", text, what));
  return ms;
}

inline std::vector<layerprof::Budget> parse_budgets(const BudgetRequest& request, bool strict) {
  using layerprof::Budget;
  std::vector<Budget> budgets;
  const auto add = [&](const std::vector<std::string>& texts, auto limit, auto parse) {
    for (std::string text : texts) {
      Budget& budget = budgets.emplace_back();
      budget.strict = strict;
      budget.each = text.starts_with("each:");
      text.erase(0, budget.each ? 5 : 0);
      const std::size_t equals = text.rfind('=');
      if (equals == 0)
        throw layerprof::InputError(fmt::format("the pattern before '{}' is empty.", text));
      if (equals != std::string::npos) budget.layers = text.substr(0, equals);
      const auto value = parse(text.substr(equals + 1));
      if constexpr (std::is_member_pointer_v<decltype(limit)>) {
        budget.*limit = value;
      } else {
        budget.max_figures[limit] = static_cast<double>(value);
      }
    }
  };
  add(request.params, &Budget::max_params, layerprof::parse_count);
  add(request.macs, &Budget::max_macs, layerprof::parse_count);
  add(request.size, &Budget::max_weight_bytes, layerprof::parse_bytes);
  add(request.peak_memory, &Budget::max_peak_activation_bytes, layerprof::parse_bytes);
  add(request.latency_ms, &Budget::max_latency_ms, parse_ms);
  add(request.estimated_ms, &Budget::max_estimated_ms, parse_ms);
  add(request.backward_macs, "backward_macs", layerprof::parse_count);
  add(request.backward_ms, "backward_ms", parse_ms);
  return budgets;
}

}  // namespace cli
