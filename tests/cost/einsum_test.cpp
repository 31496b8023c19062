#include <catch2/catch_test_macros.hpp>

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "trace_builder.hpp"

namespace layerprof::cost_test {
namespace {

// The formula works the output out from the equation, so none is given.
OpCount count_einsum(const std::string& equation, const std::vector<Shape>& operands,
                     const Shape& path = {}) {
  return count_call(
      "aten::einsum",
      {text("equation", equation), tensors("tensors", operands), integers("path", path)}, {});
}

bool has_letter(const std::string& term, char letter) {
  return term.find(letter) != std::string::npos;
}

constexpr std::string_view einsum_alphabet = "abcde";

// The products of two terms that go into a sum are MACs, and those that stand alone are not.
// `sizes` has one size for each letter of the alphabet, and `later` the letters still needed.
std::int64_t step_macs(const Shape& sizes, const std::string& left_term,
                       const std::string& right_term, const std::string& later) {
  std::set<Shape> products;
  std::set<Shape> results;
  for_each_index(sizes, [&](const Shape& index) {
    Shape product;
    Shape result;
    for (std::size_t at = 0; at < einsum_alphabet.size(); ++at) {
      const bool left = has_letter(left_term, einsum_alphabet[at]);
      const bool right = has_letter(right_term, einsum_alphabet[at]);
      const bool survives = (left || right) && has_letter(later, einsum_alphabet[at]);
      if (survives) result.push_back(index[at]);
      if (survives || (left && right)) product.push_back(index[at]);
    }
    products.insert(product);
    results.insert(result);
  });
  return products.size() > results.size() ? static_cast<std::int64_t>(products.size()) : 0;
}

}  // namespace

TEST_CASE("Random einsums match the distinct products of a loop", "[cost]") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    Shape sizes;
    std::vector<std::string> terms(2 + dice.below(3));
    std::vector<Shape> operands(terms.size());
    std::string output;
    for (const char letter : einsum_alphabet) {
      sizes.push_back(dice.between(2, 3));
      bool used = false;
      for (std::size_t term = 0; term < terms.size(); ++term) {
        if (dice.toss()) continue;
        terms[term] += letter;
        operands[term].push_back(sizes.back());
        used = true;
      }
      if (used && dice.toss()) output += letter;
    }
    std::string equation = terms[0];
    for (std::size_t term = 1; term < terms.size(); ++term) equation += "," + terms[term];
    equation += "->" + output;
    CAPTURE(seed, equation);

    std::int64_t macs = 0;
    std::string before = terms[0];
    for (std::size_t step = 1; step < terms.size(); ++step) {
      std::string later = output;
      for (std::size_t term = step + 1; term < terms.size(); ++term) later += terms[term];
      macs += step_macs(sizes, before, terms[step], later);
      before += terms[step];
    }
    REQUIRE(count_einsum(equation, operands).macs == macs);
  }
}

TEST_CASE("einsum reads ellipses, spaces, broadcasting and an implicit output", "[cost]") {
  CHECK(count_einsum("bij,bjk->bik", {{2, 3, 4}, {2, 4, 5}}).flops == 2 * 120);
  CHECK(count_einsum("...ij, ...jk -> ...ik", {{3, 1, 2, 6}, {4, 6, 5}}).macs == 720);
  CHECK(count_einsum("...ij,...jk", {{3, 1, 2, 6}, {4, 6, 5}}).macs == 720);
  CHECK(count_einsum("i...,i...->", {{2, 3, 4}, {2, 3, 4}}).macs == 24);
  CHECK(count_einsum("iJ,Jj", {{2, 3}, {3, 4}}).macs == 24);
  CHECK(count_einsum("ii,ij->j", {{3, 3}, {3, 4}}).macs == 12);
  // As matmul does, a product over a dimension of one counts.
  CHECK(count_einsum("ij,jk->ik", {{2, 1}, {1, 4}}).macs == 8);
}

TEST_CASE("An einsum that contracts nothing has no MACs", "[cost]") {
  CHECK(count_einsum("ij->ji", {{3, 4}}).flops == 0);
  CHECK(count_einsum("ij->i", {{3, 4}}).flops == 12);
  CHECK(count_einsum("i,j->ij", {{3}, {4}}).flops == 12);
  CHECK(count_einsum("ij,ij->ij", {{3, 4}, {3, 4}}).flops == 12);
  CHECK(count_einsum("ij,jk->ik", {{2, 1}, {3, 4}}).macs == 0);
}

TEST_CASE("einsum follows its path", "[cost]") {
  const std::vector<Shape> chain{{10, 2}, {2, 10}, {10, 3}};
  CHECK(count_einsum("ij,jk,kl->il", chain).macs == 10 * 2 * 10 + 10 * 10 * 3);
  CHECK(count_einsum("ij,jk,kl->il", chain, {1, 2, 0, 1}).macs == 2 * 10 * 3 + 10 * 2 * 3);
}

TEST_CASE("An einsum that cannot be read is uncounted", "[cost]") {
  CHECK_THROWS_AS(count_einsum("ij,jk->ik", {{2}, {3, 4}}), Error);
  CHECK_THROWS_AS(count_einsum("i1->i", {{2, 3}}), Error);
  CHECK_THROWS_AS(count_einsum("i,i,i", {{2}, {2}, {2}}, {0, 7, 0, 1}), Error);
}

TEST_CASE("tensordot and bilinear agree with their einsums", "[cost]") {
  CHECK(count_call("aten::tensordot",
                   {tensor("self", {2, 3, 4}), tensor("other", {4, 3, 5}),
                    integers("dims_self", {1, -1}), integers("dims_other", {1, 0})},
                   {{2, 5}})
            .macs == 2 * 3 * 4 * 5);

  const std::int64_t macs = 2 * 5 * 3 * 4 + 2 * 5 * 4;
  const Given first = tensor("input1", {2, 3});
  const Given second = tensor("input2", {2, 4});
  const Given weight = tensor("weight", {5, 3, 4});
  CHECK(count_einsum("bi,oij,bj->bo", {{2, 3}, {5, 3, 4}, {2, 4}}).macs == macs);
  CHECK(count_call("aten::bilinear", {first, second, weight, none("bias")}, {{2, 5}}).macs == macs);
  CHECK(count_call("aten::_trilinear",
                   {first, weight, second, integers("expand1", {1, 3}), integers("expand2", {0}),
                    integers("expand3", {1, 2}), integers("sumdim", {2, 3})},
                   {{2, 5}})
            .macs == macs);
}

}  // namespace layerprof::cost_test
