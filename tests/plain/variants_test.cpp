// What comparing variants needs that has no tensors.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>
#include <optional>

#include <layerprof/analysis/recommend.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/support/npy.hpp>

namespace variants_test {

using namespace layerprof;
using Catch::Matchers::ContainsSubstring;

static VariantResult row(const char* name, double speedup, Verdict verdict, double compression,
                         double error) {
  VariantResult variant;
  variant.name = name;
  variant.speedup = speedup;
  variant.verdict = verdict;
  variant.compression = compression;
  variant.relative_error = error;
  return variant;
}

TEST_CASE("the recommendation is the fastest within the limits, and never a slower one") {
  using enum Verdict;
  Comparison comparison{
      .variants = {row("fp32", 1, cannot_tell, 1, 0), row("rough", 3, faster, 4, 0.2),
                   row("quick", 1.5, faster, 1, 0.01), row("small", 1.1, cannot_tell, 2, 0.001),
                   row("slow", 0.5, slower, 8, 0)}};
  const auto best_within = [&](double max_error) {
    comparison.limits.max_error = max_error;
    detail::analysis::recommend(comparison);
    return comparison.variants[comparison.recommended].name;
  };
  CHECK(best_within(0.2) == "rough");
  CHECK(best_within(0.05) == "quick");
  CHECK(best_within(0.005) == "small");
  CHECK(best_within(0) == "fp32");
  CHECK_THAT(format_comparison(comparison), ContainsSubstring("slower 0.50x") &&
                                                ContainsSubstring("rough !") &&
                                                ContainsSubstring("Recommended: the original"));
}

TEST_CASE("a least cosine takes the place of the agreement, and NaN meets no limit") {
  Comparison comparison{.variants = {row("fp32", 1, Verdict::cannot_tell, 1, 0),
                                     row("int8", 2, Verdict::faster, 4, 0.01)}};
  VariantResult& small = comparison.variants[1];
  small.agreement = 0.5;
  small.cosine_similarity = 0.995;
  const auto choice_at = [&](std::optional<double> min_cosine) {
    comparison.limits.min_cosine = min_cosine;
    detail::analysis::recommend(comparison);
    return comparison.recommended;
  };
  CHECK(choice_at({}) == 0);
  CHECK(choice_at(0.999) == 0);
  CHECK(choice_at(0.99) == 1);
  CHECK_THAT(format_comparison(comparison),
             ContainsSubstring("0.9950") && ContainsSubstring("a cosine of 0.99"));
  small.relative_error = NAN;
  CHECK(choice_at(0.99) == 0);
}

static std::string npy(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         data;
}

TEST_CASE("a .npy file is read in either byte order, and a damaged one is refused") {
  const std::string whole =
      npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1), }\n", "abcd");
  const detail::NpyArray array = detail::parse_npy(whole);
  CHECK(array.shape == Shape{2, 1});
  CHECK(array.dtype == "int16");
  CHECK(array.column_major);
  CHECK(array.data == "badc");
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_THROWS_AS(detail::parse_npy(whole.substr(0, size)), InputError);
  CHECK_THROWS_WITH(
      detail::parse_npy(npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "")),
      ContainsSubstring("dtype '|O'"));
  CHECK_THROWS_WITH(
      detail::parse_npy(
          npy("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999, 99999999999)}", "")),
      ContainsSubstring("truncated"));
}

}  // namespace variants_test
