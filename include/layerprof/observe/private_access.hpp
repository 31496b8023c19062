#pragma once

// The three private members of LibTorch that layerprof reads. The language skips access checks in
// an explicit instantiation, so this is well defined, and a renamed member fails at compile time.

#include <ATen/record_function.h>
#include <torch/nn/modules/container/any.h>

#include <memory>
#include <variant>

namespace layerprof::detail::observe {

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <int Id>
struct PrivateMember {
  friend auto pointer_to(PrivateMember);
};
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <int Id, auto Pointer>
struct Expose {
  friend auto pointer_to(PrivateMember<Id> /*member*/) { return Pointer; }
};

template struct Expose<0, &at::RecordFunction::inputs_>;
template struct Expose<1, &at::RecordFunction::fn_>;
template struct Expose<2, &torch::nn::AnyModule::content_>;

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

}  // namespace layerprof::detail::observe
