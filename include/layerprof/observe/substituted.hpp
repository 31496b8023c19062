#pragma once

// Tells which operators ran with a substitute: a kernel of layerprof's own, for an operator such
// as torchvision::nms that no loaded library supplies. Their times get a caveat.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

/// Collects the substitutes that run on this thread while it lives.
class SubstituteLog {
 public:
  std::set<std::string> names;

  SubstituteLog() : outer_(std::exchange(current(), this)) {}
  SubstituteLog(const SubstituteLog&) = delete;
  SubstituteLog& operator=(const SubstituteLog&) = delete;
  ~SubstituteLog() { current() = outer_; }

  /// Each substitute calls this as it runs.
  static void note(const std::string& name) {
    for (SubstituteLog* log = current(); log != nullptr; log = log->outer_) log->names.insert(name);
  }

 private:
  LAYERPROF_VISIBLE static SubstituteLog*& current() {
    thread_local SubstituteLog* log = nullptr;
    return log;
  }

  SubstituteLog* outer_;
};

inline Caveat substitute_caveat(const std::string& name) {
  return {.kind = CaveatKind::substitute_kernel,
          .figures = {"speed_ms"},
          .message = fmt::format("no library supplies {}, so its time is that of layerprof's own "
                                 "code for it, and not of its makers'.",
                                 name)};
}

/// Adds a caveat on the top-level calls of each substitute in the log.
inline void doubt_substitutes(trace::Trace& trace, const SubstituteLog& log) {
  const auto is_differentiated = [&](Index op) {
    const auto needs_gradient = [&](Index input) { return trace.tensors[input].needs_gradient; };
    return trace.ops[op].autograd.enabled &&
           std::ranges::any_of(trace::inputs_of(trace.ops[op]), needs_gradient);
  };
  for (const std::string& name : log.names) {
    std::vector<Index> ops = trace::top_level_ops(trace);
    std::erase_if(ops, [&](Index op) { return trace.ops[op].name != name; });
    if (ops.empty()) continue;
    if (std::ranges::any_of(ops, is_differentiated)) {
      trace.doubts.push_back(
          {{.kind = CaveatKind::substitute_kernel,
            .figures = work_figures(),
            .message = fmt::format("the backward pass of {} and its memory are those of "
                                   "layerprof's own code for it. Give its library with --library.",
                                   name)}});
    }
    trace.doubts.push_back({substitute_caveat(name), std::move(ops)});
  }
}

}  // namespace layerprof::detail::observe
