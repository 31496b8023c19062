#pragma once

#include <cstdint>
#include <exception>

#include <layerprof/api/layer_scope.hpp>
#include <layerprof/api/region.hpp>
#include <layerprof/observe/threads/thread_recording.hpp>

namespace layerprof {

inline void LayerScope::enter(const torch::nn::Module* module, std::uintptr_t stack_mark,
                              const detail::AddedScope* added) {
  using namespace detail::observe;
  const auto enter_in = [&](Recorder& recorder) -> std::size_t {
    Boundary boundary{.stack_mark = stack_mark,
                      .added = added != nullptr,
                      .in_definition = added != nullptr && added->in_definition};
    const auto known = recorder.model().modules.find(module);
    if (known == recorder.model().modules.end()) return recorder.enter_stranger(boundary);
    boundary.module = known->second;
    return recorder.enter(boundary, added == nullptr ? detail::Tensors() : added->inputs());
  };
  Observer::for_each_listener([&](OpListener& listener) {
    auto* recorder = dynamic_cast<Recorder*>(&listener);
    if (const std::size_t call = recorder == nullptr ? 0 : enter_in(*recorder); call != 0)
      calls_.emplace_back(recorder, call);
  });
  elsewhere_ = ThreadCalls::enter(enter_in);
  detail::RangeWatcher::open(this, {}, module);
}

inline bool LayerScope::leave(detail::Tensors& outputs) const {
  detail::RangeWatcher::close(this);
  if (elsewhere_) elsewhere_->exit(outputs);
  bool replaced = false;
  for (const auto& [recorder, call] : calls_) replaced |= recorder->hand_back(outputs, call);
  return replaced;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME LayerScope::~LayerScope() {
  detail::RangeWatcher::close(this);
  if (elsewhere_) elsewhere_->exit({});
  for (const auto& [recorder, call] : calls_)
    std::uncaught_exceptions() > exceptions_ ? recorder->unwind(call) : recorder->exit({}, call);
}

}  // namespace layerprof
