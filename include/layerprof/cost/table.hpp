#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include <layerprof/cost/cost.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof {

/// Counts one call of an operator from its shapes and arguments, for CostTable::set().
using CostFormula = std::function<Cost(const OpCall&)>;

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
    return put(std::move(name), std::move(formula));
  }

  /// Declares that `name` does no arithmetic. The bytes that it moves still count.
  CostTable& set_free(std::string name) { return put(std::move(name), {}); }

  /// For layerprof's own use: what was set under exactly this name, or null. A free operator's
  /// formula is empty.
  friend const CostFormula* formula_in(const CostTable& table, const std::string& name) {
    const auto found = table.formulas_.find(name);
    return found == table.formulas_.end() ? nullptr : &found->second;
  }

  /// Whether nothing has been set, so that only the built-in formulas count.
  [[nodiscard]] bool empty() const { return formulas_.empty(); }

 private:
  // A name that no operator can have would be accepted and then never match, so it is refused.
  CostTable& put(std::string name, CostFormula formula) {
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
    formulas_[std::move(name)] = std::move(formula);
    return *this;
  }

  std::map<std::string, CostFormula> formulas_;
};

}  // namespace layerprof
