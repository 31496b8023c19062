#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/support/shape.hpp>

namespace layerprof {

/// All calls of one operator in a pass, nested ones too. A `total` figure includes the operators
/// that it called and a `self` figure does not, so only the latter add up over rows.
struct OperatorRow {
  std::string name{};
  std::vector<Shape> input_shapes{};  ///< Empty unless rows are by shape.
  std::int64_t calls = 0;
  double self_ms = 0;
  double total_ms = 0;
  std::int64_t self_allocated_bytes = 0;
  std::int64_t total_allocated_bytes = 0;
  std::int64_t self_flops = 0;
  std::int64_t total_flops = 0;

  void add(const OperatorRow& other) {
    calls += other.calls;
    self_ms += other.self_ms;
    total_ms += other.total_ms;
    self_allocated_bytes += other.self_allocated_bytes;
    total_allocated_bytes += other.total_allocated_bytes;
    self_flops += other.self_flops;
    total_flops += other.total_flops;
  }
};

}  // namespace layerprof
