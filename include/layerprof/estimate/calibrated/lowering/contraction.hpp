#pragma once

// The kernels of convolutions, products, attention and recurrent layers.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <layerprof/estimate/calibrated/lowering/base.hpp>

namespace layerprof::detail::estimate {

class ContractionLowering : OpLowering {
 public:
  using OpLowering::OpLowering;

  /// False if it does not know the operation.
  bool lower() {
    if (op_.inputs.size() < 2) return false;
    if (contains(name_, "conv")) return convolution();
    if (is("lstm gru lstm_cell gru_cell")) return recurrent();
    if (is("_native_multi_head_attention _transformer_encoder_layer_fwd")) return fused_attention();
    if (contains(name_, "scaled_dot_product")) {
      const std::int64_t queries = size_from_end(in(), 2);
      const std::int64_t width = size_from_end(in(), 1);
      add({attention,
           {numel(in().shape) / queries / width, queries, size_from_end(in(1), 2), width,
            op_.inputs.size() > 3 ? 1 : 0}});
      return true;
    }
    if (contains(name_, "linear")) {
      const std::int64_t depth = size_from_end(in(), 1);
      const bool copied =
          !folds(in(), 1) || (in().shape.size() > 2 && stride_from_end(in(), 1) > 1);
      if (copied) add_copy(in());
      add(product_kernel(1, numel(in().shape) / depth, size_from_end(out(), 1), depth, true,
                         op_.inputs.size() > 2));
      return true;
    }
    if (is("addmm baddbmm addmv") && op_.inputs.size() == 3) return product(in(1), in(2), true);
    return is("matmul mm bmm mv dot") && product(in(), in(1), false);
  }

 private:
  bool product(const FlowTensor& a, const FlowTensor& b, bool bias) {
    const std::int64_t depth = size_from_end(a, 1);
    const std::int64_t columns = b.shape.size() < 2 ? 1 : size_from_end(b, 1);
    const bool batched = b.shape.size() > 2;
    const std::int64_t all = std::max<std::int64_t>(numel(out().shape) / columns, 1);
    const std::int64_t rows = batched ? size_from_end(a, 2) : all;
    if (!folds(a, batched ? 2 : 1)) add_copy(a);
    if (!folds(b, 2)) add_copy(b);
    const bool transposed = folds(b, 2) && stride_from_end(b, 1) > 1;
    add(product_kernel(all / rows, rows, columns, depth, transposed, bias));
    return true;
  }

  bool convolution() {
    const FlowTensor& weight = in(1);
    const std::size_t rank = weight.shape.size();
    if (rank < 3 || rank > 5 || in().shape.size() + 1 < rank) return false;
    const bool transposed = op_.integer("transposed") != 0 || contains(name_, "transpose");
    const std::int64_t inputs = size_from_end(in(), rank - 1);
    const std::int64_t outputs = size_from_end(out(), rank - 1);
    const std::int64_t height = rank > 3 ? size_from_end(out(), 2) : 1;
    const std::int64_t width = size_from_end(out(), 1);
    const std::int64_t kernel_width = size_from_end(weight, 1);
    const std::int64_t stride = std::clamp<std::int64_t>(op_.integer("stride", 1), 1, 1024);
    // A third dimension goes into the batch, and into the kernel's height.
    const std::array<std::int64_t, 10> dims{
        numel(out().shape) / outputs / height / width,
        inputs,
        outputs,
        std::clamp<std::int64_t>(op_.integer("groups", 1), 1, inputs),
        height,
        width,
        numel(weight.shape) / weight.shape[0] / weight.shape[1] / kernel_width,
        kernel_width,
        stride,
        is_channels_last(out()) ? 1 : 0};
    if (!in().strides.empty() && !is_channels_last(in())) add_copy(in());
    if (is_channels_last(out()) && !is_channels_last(in())) add_copy(in(), &out());
    add(transposed ? Kernel{conv_transposed, dims} : convolution_kernel(dims, threads_));
    result_.exact = rank < 5 && op_.integer("dilation", 1) == 1;
    return true;
  }

  /// Each layer and direction has a matrix for its input, and then one for its state.
  bool recurrent() {
    const bool cell = name_.ends_with("cell");
    const bool has_cells = name_.starts_with("lstm");
    std::vector<const FlowTensor*> matrices;
    for (const std::size_t input : op_.inputs) {
      const FlowTensor& tensor = flow_.tensors[input];
      if (tensor.weight && tensor.shape.size() == 2) matrices.push_back(&tensor);
    }
    if (matrices.empty() || matrices.size() % 2 != 0) return false;
    const std::int64_t positions = numel(in().shape) / size_from_end(in(), 1);
    const std::int64_t batch =
        cell ? positions : size_from_end(flow_.tensors[op_.outputs.back()], 2);
    const auto steps = std::max<std::int64_t>(positions / std::max<std::int64_t>(batch, 1), 1);
    for (std::size_t at = 0; at < matrices.size(); at += 2) {
      // A lone cell runs the same steps as a GRU does, not oneDNN's kernel.
      add({has_cells && !cell ? lstm : gru,
           {steps, batch, matrices[at]->shape[1], matrices[at + 1]->shape[1]}});
    }
    result_.exact = !cell || !has_cells;
    return true;
  }

  bool fused_attention() {
    const bool whole_layer = contains(name_, "encoder");
    const std::int64_t width = size_from_end(in(), 1);
    const std::int64_t length = size_from_end(in(), 2);
    const std::int64_t tokens = numel(in().shape) / width;
    const std::int64_t heads = op_.integer(whole_layer ? "num_heads" : "num_head");
    constexpr std::size_t first_ffn_weight = 9;
    if (heads < 1 || heads > width || (whole_layer && op_.inputs.size() <= first_ffn_weight))
      return false;
    const std::int64_t matrices = tokens / length * heads;
    add(product_kernel(1, tokens, 3 * width, width, true, false));
    add({add_row, {3 * tokens * heads, width / heads}});
    add(product_kernel(matrices, length, length, width / heads, true, false));
    add({softmax, {matrices * length, length}});
    add(product_kernel(matrices, length, width / heads, length, false, false));
    add({copy, {tokens * heads, width / heads}});
    add(product_kernel(1, tokens, width, width, true, true));
    result_.exact = op_.attribute("nested_lengths") == nullptr;
    if (!whole_layer) return true;
    const std::int64_t hidden = size_from_end(in(first_ffn_weight), 2);
    add(product_kernel(1, tokens, hidden, width, true, true));
    add_flat(op_.integer("use_gelu") != 0 ? gelu : unary, tokens * hidden,
             op_.integer("use_gelu") == 0);
    add(product_kernel(1, tokens, width, hidden, true, true));
    for (int twice = 0; twice < 2; ++twice) {
      add_flat(binary, tokens * width, true);
      add({layer_norm, {tokens, width}});
    }
    return true;
  }
};

}  // namespace layerprof::detail::estimate
