#pragma once

// Budgets and diffs as Catch2's matchers.

#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/gates/budget.hpp>
#include <layerprof/gates/diff.hpp>
#include <layerprof/report/formats.hpp>

namespace layerprof {

/// Its description is the table of the latest match.
class ProfileMatcher final : public Catch::Matchers::MatcherBase<Profile> {
 public:
  using Check = std::function<std::pair<bool, std::string>(const Profile&)>;

  ProfileMatcher(std::string claim, Check check)
      : claim_(std::move(claim)), check_(std::move(check)) {}

  bool match(const Profile& profile) const override {
    auto [passed, table] = check_(profile);
    table_ = std::move(table);
    return passed;
  }

 protected:
  [[nodiscard]] std::string describe() const override { return claim_ + "\n" + table_; }

 private:
  std::string claim_;
  Check check_;
  mutable std::string table_;
};

namespace detail::report {

inline constexpr std::size_t catch_width = 74;  // Catch2 indents, and wraps at 79.

}  // namespace detail::report

inline ProfileMatcher within_budgets(std::vector<Budget> budgets) {
  return {"is within its budget", [all = std::move(budgets)](const Profile& profile) {
            const BudgetResult result = check_budgets(profile, all);
            return std::pair(result.passed, format_budget(result, {detail::report::catch_width}));
          }};
}

inline ProfileMatcher within_budget(const Budget& budget) { return within_budgets({budget}); }

/// Passes as `diff(baseline, profile, options)` does.
inline ProfileMatcher no_worse_than(Profile baseline, const DiffOptions& options = {}) {
  return {"is no worse than the baseline",
          [before = std::move(baseline), options](const Profile& profile) {
            const Diff result = diff(before, profile, options);
            return std::pair(result.passed, format_diff(result, 5, {detail::report::catch_width}));
          }};
}

}  // namespace layerprof

template <>
struct Catch::StringMaker<layerprof::Profile> {
  static std::string convert(const layerprof::Profile& profile) {
    return "the profile of " + layerprof::detail::report::printable(profile.model);
  }
};
