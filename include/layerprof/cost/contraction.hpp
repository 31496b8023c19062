#pragma once

// The cost of a general contraction, taken two operands at a time as LibTorch does it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// Indices are numbered from 0, and an operand is its size along each of them.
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
      if (first < 0 || first == second || std::cmp_greater_equal(second, operands_.size())) {
        op.fail("its path names an operand that does not exist");
      }
      Shape right = take(second);
      Shape left = take(first);
      Shape product = multiply(std::move(left), std::move(right));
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
    const auto place = operands_.begin() + position;
    Shape operand = std::move(*place);
    operands_.erase(place);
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

}  // namespace layerprof::detail::cost
