#pragma once

// The steps of a compiled pass that LibTorch's RecordFunction tells of: its calls of library
// functions, and with kernel profiling its generated kernels too.

#include <ATen/record_function.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/model_runner.hpp>

namespace layerprof::detail::aot {

inline bool is_library_call(std::string_view name) {
  return name.starts_with("aoti_torch_") || contains(name, "::");
}

struct Steps {
  std::vector<std::string> names{};
  std::vector<double> stamps_ms{};  ///< The start and the end of each, then the end of the pass.
};

class StepWatcher {
 public:
  /// Runs one pass. Throws ForwardError.
  static Steps watch(runtime::ModelRunner& runner) {
    const runtime::BoundPass pass = runner.bind();
    StepWatcher watcher(runner.device());
    watcher.timeline_.restart();
    runtime::ModelRunner::run(pass);
    Steps steps{.stamps_ms = watcher.timeline_.stop()};
    for (std::string& name : watcher.names_) {
      // A generated kernel is announced as "graph_0_cpp_fused_relu_2".
      if (name.starts_with("graph_")) name.erase(0, name.find('_', 6) + 1);
      steps.names.push_back(std::move(name));
    }
    return steps;
  }

  StepWatcher(const StepWatcher&) = delete;
  StepWatcher& operator=(const StepWatcher&) = delete;
  ~StepWatcher() {
    at::removeCallback(handle_);
    current() = nullptr;
  }

 private:
  explicit StepWatcher(c10::Device device)
      : timeline_(device),
        handle_(at::addThreadLocalCallback(at::RecordFunctionCallback(on_start, on_end))) {
    current() = this;
  }

  LAYERPROF_VISIBLE static StepWatcher*& current() {
    thread_local StepWatcher* watcher = nullptr;
    return watcher;
  }

  /// One setting of the compiler puts a range around the whole pass. And a matrix product, which is
  /// not announced, announces the views and copies that it starts with.
  static bool is_step(const at::RecordFunction& call) {
    const std::string_view name = call.name();
    if (current() == nullptr || name == "inductor_wrapper_call") return false;
    return !name.starts_with("aten::") ||
           !is_one_of(name.substr(6),
                      "as_strided expand select transpose t resolve_conj empty empty_like "
                      "empty_strided resize_ copy_ clone contiguous");
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    if (!is_step(call) || current()->depth_++ > 0) return nullptr;
    current()->names_.emplace_back(call.name());
    current()->timeline_.stamp();
    return nullptr;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (is_step(call) && --current()->depth_ == 0) current()->timeline_.stamp();
  }

  observe::Timeline timeline_;
  at::RecordFunctionGuard enabled_{true};
  at::CallbackHandle handle_;
  std::vector<std::string> names_;
  std::size_t depth_ = 0;
};

}  // namespace layerprof::detail::aot
