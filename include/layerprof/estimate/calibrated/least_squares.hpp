#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace layerprof::detail::estimate {

using Numbers = std::vector<double>;

inline double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Solves normal equations, whose last column is the right side, for the unknowns that are `free`.
inline Numbers solve_normal(std::vector<Numbers> system, const std::vector<bool>& free) {
  const std::size_t count = system.size();
  for (std::size_t pivot = 0; pivot < count; ++pivot) {
    for (std::size_t row = 0; row < count && free[pivot]; ++row) {
      const double factor = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
      for (std::size_t column = 0; column <= count; ++column)
        system[row][column] -= factor * system[pivot][column];
    }
  }
  Numbers solution(count);
  for (std::size_t at = 0; at < count; ++at)
    solution[at] = free[at] ? system[at][count] / system[at][at] : 0;
  return solution;
}

/// The coefficients, none negative, whose products with each row of `terms` come nearest to
/// `values`. The errors are divided by `scales`.
inline Numbers fit_non_negative(const std::vector<Numbers>& terms, const Numbers& values,
                                const Numbers& scales) {
  const std::size_t count = terms.front().size();
  std::vector<Numbers> system(count, Numbers(count + 1));
  for (std::size_t sample = 0; sample < terms.size(); ++sample) {
    const Numbers& row = terms[sample];
    for (std::size_t a = 0; a < count; ++a) {
      const double weighted = row[a] / (scales[sample] * scales[sample]);
      for (std::size_t b = 0; b < count; ++b) system[a][b] += weighted * row[b];
      system[a][count] += weighted * values[sample];
    }
  }
  std::vector<bool> free(count);
  for (std::size_t at = 0; at < count; ++at) {
    free[at] = system[at][at] > 0;
    system[at][at] *= 1 + 1e-6;  // Some terms are equal within a family.
  }
  for (;;) {
    const Numbers solution = solve_normal(system, free);
    Numbers effects(count);
    for (std::size_t at = 0; at < count; ++at)
      effects[at] = solution[at] * std::sqrt(system[at][at]);
    const auto worst = std::ranges::min_element(effects);
    if (!(*worst < 0)) return solution;
    free[worst - effects.begin()] = false;
  }
}

}  // namespace layerprof::detail::estimate
