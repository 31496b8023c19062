#pragma once

// Budgets and diffs as Catch2's matchers.

#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/budget.hpp>
#include <layerprof/api/diff.hpp>
#include <layerprof/api/text.hpp>

namespace layerprof {

/// What within_budget() and no_worse_than() return, for `REQUIRE_THAT(profile, ...)`.
class ProfileMatcher final : public Catch::Matchers::MatcherBase<Profile> {
 public:
  /// Returns whether a profile passes, and the table to show for it.
  using Check = std::function<std::pair<bool, std::string>(const Profile&)>;

  /// `claim` continues "the profile of MODEL", as in "is within its budget".
  ProfileMatcher(std::string claim, Check check)
      : claim_(std::move(claim)), check_(std::move(check)) {}

  /// Runs the check, and keeps its table for describe().
  bool match(const Profile& profile) const override {
    auto [passed, table] = check_(profile);
    table_ = std::move(table);
    return passed;
  }

 protected:
  /// The claim, and the table of the latest match.
  [[nodiscard]] std::string describe() const override { return claim_ + "\n" + table_; }

 private:
  std::string claim_;
  Check check_;
  mutable std::string table_;
};

namespace detail::report {

inline constexpr std::size_t catch_width = 74;  // Catch2 indents, and wraps at 79.

}  // namespace detail::report

/// Matches a profile that passes check_budgets().
inline ProfileMatcher within_budgets(std::vector<Budget> budgets) {
  return {"is within its budget", [all = std::move(budgets)](const Profile& profile) {
            const BudgetResult result = check_budgets(profile, all);
            return std::pair(result.passed, format_budget(result, {detail::report::catch_width}));
          }};
}

/// Matches a profile that passes check_budget().
///
///     REQUIRE_THAT(profile, layerprof::within_budget({.max_params = 12'000'000}));
inline ProfileMatcher within_budget(const Budget& budget) { return within_budgets({budget}); }

/// Matches a profile for which `diff(baseline, profile, options)` passes.
inline ProfileMatcher no_worse_than(Profile baseline, const DiffOptions& options = {}) {
  return {"is no worse than the baseline",
          [before = std::move(baseline), options](const Profile& profile) {
            const Diff result = diff(before, profile, options);
            return std::pair(result.passed, format_diff(result, 5, {detail::report::catch_width}));
          }};
}

}  // namespace layerprof

/// \cond
template <>
struct Catch::StringMaker<layerprof::Profile> {
  static std::string convert(const layerprof::Profile& profile) {
    return "the profile of " + layerprof::printable(profile.model);
  }
};
/// \endcond
