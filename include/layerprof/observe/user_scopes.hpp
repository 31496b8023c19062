#pragma once

#include <ATen/record_function.h>

#include <memory>

#include <layerprof/api/region.hpp>

namespace layerprof::detail::observe {

/// While it lives, this thread's RECORD_USER_SCOPE ranges are regions, if that is `wanted`.
class UserScopes {
 public:
  explicit UserScopes(bool wanted) {
    if (!wanted) return;
    handle_ = at::addThreadLocalCallback(
        at::RecordFunctionCallback(on_start, on_end).scopes({at::RecordScope::USER_SCOPE}));
  }
  UserScopes(const UserScopes&) = delete;
  UserScopes& operator=(const UserScopes&) = delete;
  ~UserScopes() {
    if (handle_ != 0) at::removeCallback(handle_);
  }

 private:
  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& range) {
    RangeWatcher::open(&range, range.name(), nullptr);
    return nullptr;
  }

  static void on_end(const at::RecordFunction& range, at::ObserverContext* /*context*/) {
    RangeWatcher::close(&range);
  }

  at::CallbackHandle handle_ = 0;
};

}  // namespace layerprof::detail::observe
