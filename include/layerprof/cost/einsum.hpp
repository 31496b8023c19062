#pragma once

// Operators that describe a contraction by its indices.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/cost/builtin.hpp>
#include <layerprof/cost/contraction.hpp>

namespace layerprof::detail::cost {

/// Letters take the first indices, and the dimensions of an ellipsis follow, last one first.
inline constexpr std::size_t einsum_letters = 52;

inline std::size_t einsum_index(const OpCall& op, char letter) {
  if (letter >= 'a' && letter <= 'z') return static_cast<std::size_t>(letter - 'a');
  if (letter >= 'A' && letter <= 'Z') return static_cast<std::size_t>(letter - 'A') + 26;
  op.fail("its equation has the subscript '" + std::string(1, letter) + "'");
}

/// Without spaces, and with one dot for each ellipsis.
inline std::string compact_equation(std::string_view equation) {
  std::string compact;
  for (const char each : equation) {
    const bool repeated_dot = each == '.' && compact.ends_with('.');
    if (each != ' ' && !repeated_dot) compact += each;
  }
  return compact;
}

inline void add_einsum_operand(const OpCall& op, std::string_view term, const Shape& shape,
                               Contraction& contraction) {
  const bool ellipsis = contains(term, ".");
  const std::size_t named = term.size() - (ellipsis ? 1 : 0);
  if (ellipsis ? named > shape.size() : named != shape.size()) {
    op.fail("the subscripts '" + std::string(term) + "' do not fit " + format_shape(shape));
  }
  contraction.add_operand();
  std::size_t dim = 0;
  for (const char each : term) {
    if (each != '.') {
      contraction.add_dimension(einsum_index(op, each), shape[dim++]);
      continue;
    }
    if (term.find('.') != term.rfind('.')) op.fail("an operand has two ellipses");
    for (std::size_t left = shape.size() - named; left-- > 0;) {
      contraction.add_dimension(einsum_letters + left, shape[dim++]);
    }
  }
}

/// With no arrow the output has the ellipsis, and the letters that occur once.
inline std::string implicit_einsum_output(std::string_view inputs) {
  std::string output = ".";
  for (const char each : inputs) {
    if (each != ',' && inputs.find(each) == inputs.rfind(each)) output += each;
  }
  return output;
}

inline Cost einsum_of(const OpCall& op, const std::vector<Shape>& shapes) {
  const std::string equation = compact_equation(op.text("equation"));
  const std::size_t arrow = equation.find("->");
  std::string_view inputs = std::string_view(equation).substr(0, arrow);
  const std::string output =
      arrow == std::string::npos ? implicit_einsum_output(inputs) : equation.substr(arrow + 2);

  std::size_t rank = 0;
  for (const Shape& shape : shapes) rank = std::max(rank, shape.size());
  Contraction contraction(einsum_letters + rank);
  for (const Shape& shape : shapes) {
    const std::size_t comma = inputs.find(',');
    add_einsum_operand(op, inputs.substr(0, comma), shape, contraction);
    inputs.remove_prefix(comma == std::string_view::npos ? inputs.size() : comma + 1);
  }
  if (!inputs.empty()) op.fail("its equation has more terms than there are operands");
  for (const char each : output) {
    if (each != '.') contraction.keep(einsum_index(op, each));
    for (std::size_t dim = 0; each == '.' && dim < rank; ++dim) {
      contraction.keep(einsum_letters + dim);
    }
  }
  return op.has("path") ? contraction.evaluate(op, op.integers("path")) : contraction.evaluate(op);
}

inline Cost einsum(const OpCall& op) { return einsum_of(op, op.shapes("tensors")); }

/// The position of `dim` in `dims`, whose negative entries count from `rank`; or else their number.
inline std::size_t find_dim(const Shape& dims, std::size_t dim, std::size_t rank) {
  const auto is_dim = [&](std::int64_t each) {
    return std::cmp_equal(each < 0 ? each + static_cast<std::int64_t>(rank) : each, dim);
  };
  return std::ranges::find_if(dims, is_dim) - dims.begin();
}

inline Cost tensordot(const OpCall& op) {
  const std::size_t paired = op.integers("dims_self").size();
  if (op.integers("dims_other").size() != paired) op.fail("its lists of dimensions differ");
  Contraction contraction(paired + op.shape(0).size() + op.shape(1).size());
  std::size_t next_free = paired;
  for (const int operand : {0, 1}) {
    const Shape& shape = op.shape(operand);
    contraction.add_operand();
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      std::size_t index = find_dim(op.integers(2 + operand), dim, shape.size());
      if (index == paired) {
        index = next_free++;
        contraction.keep(index);
      }
      contraction.add_dimension(index, shape[dim]);
    }
  }
  return contraction.evaluate(op);
}

/// Three operands, each with the list of the common dimensions that it lacks.
inline Cost trilinear(const OpCall& op) {
  const std::size_t rank = op.shape(0).size() + op.integers("expand1").size();
  Contraction contraction(rank);
  for (const int operand : {0, 1, 2}) {
    const Shape& lacking = op.integers(3 + operand);
    contraction.add_operand();
    std::int64_t dim = 0;
    for (std::size_t index = 0; index < rank; ++index) {
      if (find_dim(lacking, index, rank) < lacking.size()) continue;
      contraction.add_dimension(index, op.size(operand, dim++));
    }
  }
  const Shape& summed = op.integers("sumdim");
  for (std::size_t index = 0; index < rank; ++index) {
    if (find_dim(summed, index, rank) == summed.size()) contraction.keep(index);
  }
  return contraction.evaluate(op);
}

/// For each output, the first input times a matrix, and the result times the second input.
inline Cost bilinear(const OpCall& op) {
  return {
      .macs = checked_product({output_numel(op), op.size("input1", -1) + 1, op.size("input2", -1)}),
      .elementwise = epilogue_flops(op, "weight")};
}

inline constexpr auto einsum_builtins = std::to_array<Builtin>({
    {"einsum", einsum},
    {"tensordot", tensordot},
    {"_trilinear", trilinear},
    {"bilinear", bilinear},
});

}  // namespace layerprof::detail::cost
