#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <layerprof/analysis/shares.hpp>
#include <layerprof/api/variants.hpp>
#include <layerprof/report/write_file.hpp>
#include <layerprof/runtime/batches.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/variants/activations.hpp>
#include <layerprof/variants/attention.hpp>
#include <layerprof/variants/channels_last.hpp>
#include <layerprof/variants/half.hpp>
#include <layerprof/variants/int8.hpp>
#include <layerprof/variants/less_work.hpp>
#include <layerprof/variants/packing.hpp>
#include <layerprof/variants/products.hpp>
#include <layerprof/variants/program.hpp>
#include <layerprof/variants/prune.hpp>
#include <layerprof/variants/record.hpp>
#include <layerprof/variants/script_writer.hpp>
#include <layerprof/variants/static_int8.hpp>

namespace layerprof {
namespace detail::variants {

inline Program record_workload(const Workload& workload, const RecordOptions& options) {
  return Program(record_data(workload, options.batch_dims, true));
}

}  // namespace detail::variants

inline Program dynamic_int8(const Program& program, const LayerChoice& layers) {
  return Program(detail::variants::dynamically_quantized(data_of(program), layers));
}

inline Program full_range_int8(const Program& program, const LayerChoice& layers) {
  return Program(detail::variants::dynamically_quantized(data_of(program), layers, true));
}

inline Program static_int8(const Program& program, const std::vector<Batch>& calibration,
                           const LayerChoice& layers) {
  return Program(detail::variants::StaticQuantizer::apply(data_of(program), calibration, layers));
}

inline Program to_bf16(const Program& program) {
  return Program(detail::variants::in_dtype(data_of(program), at::kBFloat16));
}
inline Program to_fp16(const Program& program) {
  return Program(detail::variants::in_dtype(data_of(program), at::kHalf));
}
inline Program to_fp32(const Program& program) {
  return Program(detail::variants::in_dtype(data_of(program), at::kFloat));
}
inline Program fold_constants(const Program& program) {
  return Program(detail::variants::with_constants_folded(data_of(program)));
}
inline Program fuse_attention(const Program& program) {
  namespace variants = detail::variants;
  return Program(variants::AttentionFuser(variants::with_plain_products(data_of(program))).run());
}
inline Program fuse_activations(const Program& program) {
  return Program(detail::variants::ActivationFuser(data_of(program)).run());
}
inline Program drop_copies(const Program& program) {
  return Program(detail::variants::without_copies(data_of(program)));
}
inline Program pack_convolutions(const Program& program) {
  return Program(detail::variants::with_packed_convolutions(data_of(program)));
}
inline Program pack_linear_layers(const Program& program) {
  return Program(detail::variants::with_packed_linear_layers(data_of(program)));
}
inline void save_torchscript(const Program& program, const std::filesystem::path& path) {
  check_writable(path);
  write_file(path, detail::variants::checked_script_file(data_of(program)));
}
inline Program channels_last(const Program& program) {
  return Program(detail::variants::in_channels_last(data_of(program)));
}

inline Program fold_batch_norm(const Program& program) {
  detail::variants::ProgramData result = detail::variants::folded(data_of(program));
  if (result.graph.nodes.size() == data_of(program).graph.nodes.size())
    throw Error("the model has no batch norm straight after a convolution.");
  return Program(std::move(result));
}

inline Program prune(const Program& program, const PruneOptions& options) {
  return Program(detail::variants::pruned(data_of(program), options));
}

inline double sparsity(const Program& program) {
  std::int64_t zeros = 0;
  std::int64_t all = 0;
  for (const at::Tensor& weight : detail::variants::real_weights(data_of(program))) {
    zeros += weight.eq(0).sum().item<std::int64_t>();
    all += weight.numel();
  }
  return detail::analysis::percent(zeros, all) / 100;
}

}  // namespace layerprof
