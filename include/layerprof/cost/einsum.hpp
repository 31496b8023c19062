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

namespace layerprof::detail::cost {

/// The cost of a general contraction, taken two operands at a time as LibTorch does it. Indices are
/// numbered from 0, and an operand is its size along each of them.
class Contraction {
 public:
  explicit Contraction(std::size_t indices) : kept_(indices, absent) {}

  /// Starts an operand, to which `add_dimension` then adds.
  void add_operand() { operands_.emplace_back(kept_.size(), absent); }
  void add_dimension(std::size_t index, std::int64_t size) { operands_.back()[index] = size; }
  /// Makes an index part of the output. All others are summed.
  void keep(std::size_t index) { kept_[index] = 1; }

  /// `path` holds pairs of positions, as opt_einsum gives them: both operands leave the list, and
  /// their product joins its end. Without a path the order is left to right.
  Cost evaluate(const OpCall& op, const std::vector<std::int64_t>& path = {}) {
    if (operands_.empty()) op.fail("it has no operands");
    // Complex elementwise work is doubled afterwards, which makes this the 6 of a product.
    product_flops_ = is_complex(op) ? 3 : 1;
    drop_broadcast_dimensions();
    for (std::size_t step = 0; operands_.size() > 1; step += 2) {
      if (!path.empty() && step + 1 >= path.size()) op.fail("its path is too short");
      const std::int64_t first = path.empty() ? 0 : std::min(path[step], path[step + 1]);
      const std::int64_t second = path.empty() ? 1 : std::max(path[step], path[step + 1]);
      if (first < 0 || first == second || std::cmp_greater_equal(second, operands_.size()))
        op.fail("its path names an operand that does not exist");
      Shape right = take(second);
      Shape product = multiply(take(first), std::move(right));
      operands_.insert(path.empty() ? operands_.begin() : operands_.end(), std::move(product));
    }
    Shape last = take(0);
    sum_private_indices(last, Shape(kept_.size(), absent));
    return cost_;
  }

 private:
  static constexpr std::int64_t absent = -1;

  static std::int64_t elements(const Shape& operand) {
    std::int64_t count = 1;
    for (const std::int64_t size : operand) {
      if (size != absent) count = checked_product({count, size});
    }
    return count;
  }

  // A dimension of one that broadcasts against a longer one is as good as missing.
  void drop_broadcast_dimensions() {
    for (std::size_t index = 0; index < kept_.size(); ++index) {
      bool longer = false;
      for (const Shape& each : operands_) longer |= each[index] != absent && each[index] != 1;
      for (Shape& each : operands_) {
        if (longer && each[index] == 1) each[index] = absent;
      }
    }
  }

  Shape take(std::int64_t position) {
    Shape operand = std::move(operands_[position]);
    operands_.erase(operands_.begin() + position);
    return operand;
  }

  [[nodiscard]] bool needed_later(std::size_t index) const {
    const auto has_it = [&](const Shape& operand) { return operand[index] != absent; };
    return has_it(kept_) || std::ranges::any_of(operands_, has_it);
  }

  // An index that only one operand has is summed beforehand, and multiplies nothing.
  void sum_private_indices(Shape& operand, const Shape& partner) {
    const std::int64_t before = elements(operand);
    for (std::size_t index = 0; index < operand.size(); ++index) {
      if (partner[index] == absent && !needed_later(index)) operand[index] = absent;
    }
    if (elements(operand) != before) cost_.elementwise = checked_sum({cost_.elementwise, before});
  }

  Shape multiply(Shape left, Shape right) {
    sum_private_indices(left, right);
    sum_private_indices(right, left);
    for (std::size_t index = 0; index < left.size(); ++index) {
      if (left[index] == absent) left[index] = right[index];
    }
    const std::int64_t products = elements(left);
    bool contracted = false;
    for (std::size_t index = 0; index < left.size(); ++index) {
      if (left[index] == absent || needed_later(index)) continue;
      left[index] = absent;
      contracted = true;
    }
    std::int64_t& total = contracted ? cost_.macs : cost_.elementwise;
    total = checked_sum({total, checked_product({products, contracted ? 1 : product_flops_})});
    return left;
  }

  std::vector<Shape> operands_;
  Shape kept_;
  Cost cost_;
  std::int64_t product_flops_ = 1;
};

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
  if (ellipsis ? named > shape.size() : named != shape.size())
    op.fail("the subscripts '" + std::string(term) + "' do not fit " + format_shape(shape));
  contraction.add_operand();
  std::size_t dim = 0;
  for (const char each : term) {
    if (each != '.') {
      contraction.add_dimension(einsum_index(op, each), shape[dim++]);
      continue;
    }
    if (term.find('.') != term.rfind('.')) op.fail("an operand has two ellipses");
    for (std::size_t left = shape.size() - named; left-- > 0;)
      contraction.add_dimension(einsum_letters + left, shape[dim++]);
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
    for (std::size_t dim = 0; each == '.' && dim < rank; ++dim)
      contraction.keep(einsum_letters + dim);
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
