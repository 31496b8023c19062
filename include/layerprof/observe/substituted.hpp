// Finds the operators of a pass that ran with a kernel of layerprof's own.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <fmt/format.h>

#include <map>
#include <set>
#include <string>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

/// What LibTorch keeps as the origin of their definitions.
inline constexpr const char* substitute_mark = "registered by layerprof as a substitute";

/// While it is set, substitutes add their names as they run. That tells of passes with no trace.
LAYERPROF_VISIBLE inline thread_local std::set<std::string>* substitutes_that_ran = nullptr;

inline Caveat substitute_caveat(const std::string& name) {
  return {.kind = CaveatKind::substitute_kernel,
          .figures = {"speed_ms"},
          .message = fmt::format("no library supplies {}, so its time is that of layerprof's own "
                                 "code for it, and not of its makers'.",
                                 name)};
}

inline void doubt_substitutes(trace::Trace& trace) {
  std::map<std::string, std::vector<trace::Index>> calls;
  for (const trace::Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    if (op.name.starts_with("aten::")) continue;
    const auto handle = c10::Dispatcher::singleton().findSchema({op.name, op.overload});
    if (handle && handle->debug() == substitute_mark) calls[op.name].push_back(index);
  }
  for (auto& [name, ops] : calls) {
    trace.doubts.push_back({substitute_caveat(name), std::move(ops)});
  }
}

}  // namespace layerprof::detail::observe
