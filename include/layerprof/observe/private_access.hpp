#pragma once

// The four private members of LibTorch that layerprof uses. A renamed one fails at compile time.

#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>
#include <torch/nn/modules/container/any.h>

#include <memory>
#include <variant>

#include <layerprof/support/platform/private_member.hpp>

template struct layerprof::detail::Expose<0, &at::RecordFunction::inputs_>;
template struct layerprof::detail::Expose<1, &at::RecordFunction::fn_>;
template struct layerprof::detail::Expose<2, &torch::nn::AnyModule::content_>;
template struct layerprof::detail::Expose<3, &c10::ProfiledCPUMemoryReporter::log_cnt_>;

namespace layerprof::detail::observe {

/// RecordFunction::inputs() checks a flag that exists only without NDEBUG. A debug build that links
/// a release LibTorch finds padding there, and throws.
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& call) {
  return call.*pointer_to(PrivateMember<0>{});
}

/// The operator's schema, or null for a named range. The public accessor copies the schema.
inline const c10::FunctionSchema* schema_of(const at::RecordFunction& call) {
  const auto* schema = std::get_if<1>(&(call.*pointer_to(PrivateMember<1>{})));
  return schema == nullptr ? nullptr : &schema->get();
}

inline std::unique_ptr<torch::nn::AnyModulePlaceholder>& content_of(torch::nn::AnyModule& module) {
  return module.*pointer_to(PrivateMember<2>{});
}

/// While memory is measured, LibTorch logs the release of an older block, such as a cache, as one
/// "of unknown size". It does so when this count is a multiple of 1,000.
inline std::size_t& unknown_blocks() {
  return c10::profiledCPUMemoryReporter().*pointer_to(PrivateMember<3>{});
}

}  // namespace layerprof::detail::observe
