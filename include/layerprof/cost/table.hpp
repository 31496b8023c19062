#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/cost/cost.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof {

using CostFormula = std::function<Cost(const OpCall&)>;

namespace detail::cost {

struct OwnFormula {
  std::string name{};
  CostFormula formula{};  ///< Empty for a free operator.
};

}  // namespace detail::cost

/// Your own formulas, which take precedence over the built-in ones.
///
///     options.costs.set("myops::gemm", [](const layerprof::OpCall& op) {
///       return layerprof::Cost{.macs = layerprof::numel(op.output()) * op.size(0, -1)};
///     });
class CostTable {
 public:
  /// Counts every overload of `name` with `formula`, and its in-place form too unless that has an
  /// entry of its own. The operators that it calls then add nothing.
  CostTable& set(std::string name, CostFormula formula) {
    if (!formula) {
      throw UsageError("the cost formula for '" + name +
                       "' is empty; use set_free for an operator that does no arithmetic");
    }
    return put({std::move(name), std::move(formula)});
  }

  /// Declares that `name` does no arithmetic. The bytes that it moves still count.
  CostTable& set_free(std::string name) { return put({std::move(name), {}}); }

  /// What was set under exactly this name, or null.
  friend const detail::cost::OwnFormula* formula_in(const CostTable& table,
                                                    const std::string& name) {
    for (const detail::cost::OwnFormula& entry : table.entries_) {
      if (entry.name == name) return &entry;
    }
    return nullptr;
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  // A name that no operator can have would be accepted and then never match, so it is refused.
  static void check_name(const std::string& name) {
    const auto colons = name.find("::");
    if (colons == std::string::npos || colons == 0 || colons + 2 == name.size()) {
      throw UsageError("'" + name +
                       "' is not an operator's full name; give its namespace too, as in "
                       "'aten::relu' or 'myops::gemm'");
    }
    if (const auto dot = name.find('.', colons); dot != std::string::npos) {
      throw UsageError("'" + name + "' names an overload; set the formula for '" +
                       name.substr(0, dot) + "' and read OpCall::overload() in it");
    }
  }

  CostTable& put(detail::cost::OwnFormula added) {
    check_name(added.name);
    for (detail::cost::OwnFormula& entry : entries_) {
      if (entry.name != added.name) continue;
      entry = std::move(added);
      return *this;
    }
    entries_.push_back(std::move(added));
    return *this;
  }

  std::vector<detail::cost::OwnFormula> entries_;
};

}  // namespace layerprof
