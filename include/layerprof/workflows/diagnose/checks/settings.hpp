#pragma once

// The checks of the process's settings.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <layerprof/measure/reading.hpp>
#include <layerprof/observe/denormals.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/variants/walk.hpp>
#include <layerprof/workflows/diagnose/checks/remedy.hpp>

namespace layerprof::detail::workflows {

/// What it costs to be given a page, touch it and give it back.
inline double ms_a_page_fault() {
  constexpr std::size_t bytes = 1 << 20;  // Too small for a huge page.
  const std::int64_t before = page_faults();
  const double ms = measure::ms_taken_by([] {
    for (int block = 0; block < 8; ++block) {
      const std::shared_ptr<void> pages = fresh_pages(bytes);
      for (std::size_t at = 0; pages && at < bytes; at += 4096)
        static_cast<volatile char*>(pages.get())[at] = 1;
    }
  });
  return ms / static_cast<double>(std::max<std::int64_t>(page_faults() - before, 1));
}

/// With `measurable`, this process has the cure, so every recipe does.
inline Remedies check_allocator(const Examination& examination, bool measurable) {
  if (!uses_linux || (!measurable && examination.page_faults < 16)) return {};
  const double ms = examination.page_faults * ms_a_page_fault();
  if (!measurable && ms < 0.03 * examination.p50_ms) return {};
  Remedy remedy{
      {.cause = "allocator",
       .summary = "The allocator gives memory back to the system, and asks for it again.",
       .evidence =
           fmt::format("A pass has {} page faults. By estimate they cost one core {}.",
                       format_exact(std::llround(examination.page_faults)), format_time(ms)),
       .cure = "Have glibc keep its memory, so that the process stays at its peak size. The "
               "variables MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=68719476736 do that "
               "too.",
       .code = {"mallopt(M_MMAP_MAX, 0);  // <malloc.h>; first thing in main",
                "mallopt(M_TRIM_THRESHOLD, -1);"}}};
  if (measurable) {
    remedy.apply = [](RunSetup& setup) { setup.keeps_heap = true; };
    remedy.kind = CureKind::required;
  } else {
    remedy.finding.remark =
        "the setting cannot be taken back. The command `layerprof diagnose` tries it in another "
        "process.";
  }
  return {remedy};
}

/// A GPU's kernels do not depend on the count.
inline Remedies check_threads(const Examination& examination) {
  const Context& context = examination.profile.context;
  if (context.device != "cpu") return {};
  std::vector<int> counts{context.cores};
  if (context.cores >= 4) counts.push_back(context.cores / 2);
  if (context.cores >= 16) counts.push_back(4);
  if (context.cores > 1 && examination.p50_ms < 20) counts.push_back(1);
  std::erase(counts, context.threads);
  return mapped(counts, [&](int count) {
    return Remedy{.finding = analysis::threads_finding(context, count),
                  .apply = [count](RunSetup& setup) { setup.threads = count; },
                  .rivals = "threads",
                  .hunch = context.threads <= context.cores || count != context.cores};
  });
}

/// The profile has looked at the weights. The activations need a recording.
inline Remedies check_denormals(const Examination& examination) {
  if (examination.setup.flush_denormals) return {};
  std::vector<std::string> layers = examination.profile.denormal_layers;
  const char* holders = layers.empty() ? "activations" : "weights";
  if (layers.empty() && examination.program) {
    const variants::ProgramData& program = data_of(*examination.program);
    variants::walk(program, [&](const graph::Node& node, Index /*slot*/, const at::Tensor& made) {
      const bool unset = contains(variants::name_of(node), "empty");
      if (!unset && !variants::is_view(node) && observe::holds_denormals(made))
        add_once(layers, program.layer_of(node));
    });
  }
  if (layers.empty()) return {};
  return {{analysis::denormals_finding(holders, std::move(layers)),
           [](RunSetup& setup) { setup.flush_denormals = true; }}};
}

/// A model that keeps tensors would be left with some that could not be changed outside the mode.
inline Remedies check_inference_mode(const Examination& examination) {
  const Profile& profile = examination.profile;
  const analysis::Flow flow(profile);
  const auto keeps_a_result = [&](Index op) {
    return std::ranges::any_of(flow.ops[op].outputs, [&](Index made) {
      return flow.tensors[made].kept && std::ranges::count(profile.dataflow.outputs, made) == 0;
    });
  };
  if (examination.setup.inference_mode || examination.holds_outputs || profile.context.gradients ||
      !profile.context.engine.empty() || !flow.where(keeps_a_result).empty())
    return {};
  return {{.finding = {.cause = "inference-mode",
                       .summary = "InferenceMode is faster than NoGradGuard.",
                       .evidence = "Outside that mode, each view and each change in place is "
                                   "tracked for autograd.",
                       .cure = "Use it in each thread that runs the model. Its tensors cannot be "
                               "trained with later.",
                       .code = {"const c10::InferenceMode inference;"}},
           .apply = [](RunSetup& setup) { setup.inference_mode = true; },
           .hunch = true}};
}

}  // namespace layerprof::detail::workflows
