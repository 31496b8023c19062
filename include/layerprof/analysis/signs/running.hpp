#pragma once

// Signs in how a model is run.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/signs/flow.hpp>

namespace layerprof::detail::analysis {

inline std::optional<Sign> training_sign(const Flow& flow) {
  if (!flow.profile.context.turned_training_off) return std::nullopt;
  const Places differing = flow.where([&](Index op) {
    return flow.is(op,
                   "batch_norm native_batch_norm dropout feature_dropout alpha_dropout "
                   "feature_alpha_dropout native_dropout rrelu _transformer_encoder_layer_fwd "
                   "_native_multi_head_attention");
  });
  Sign sign{{.cause = "training-mode",
             .summary = "The model is in training mode: call eval() on it.",
             .evidence =
                 "In that mode dropout draws random numbers, and batch norm uses the batch's own "
                 "statistics, so the outputs differ too.",
             .cure = "Switch it to evaluation mode, once.",
             .code = {"model->eval();"}}};
  if (const std::optional<Sign> where = flow.sign(differing, 0, {}))
    sign.finding.layers = where->finding.layers;
  return sign;
}

/// An export or a trace keeps the mode that it was made in, and F::dropout trains unless told not
/// to.
inline std::optional<Sign> fixed_training_sign(const Flow& flow) {
  if (flow.profile.context.gradients || flow.profile.context.training_mode) return std::nullopt;
  const Places training = flow.where([&](Index op) {
    const Operation& own = flow.ops[op];
    const Attribute* chance = own.attribute("p");
    if (flow.is(op, "dropout feature_dropout native_dropout"))
      return own.integer("train") != 0 && chance != nullptr && chance->reals != std::vector{0.0};
    // A norm without running statistics always uses the batch's.
    return flow.is(op,
                   "batch_norm native_batch_norm _native_batch_norm_legit "
                   "_native_batch_norm_legit_functional") &&
           own.integer("training") != 0 && own.inputs.size() > 3;
  });
  std::optional<Sign> sign = flow.sign(
      training, 0,
      {.cause = "training-mode",
       .summary = "Dropout or batch norm runs as in training, whatever eval() says.",
       .evidence = "It has " + counted(training, "operator") + " with training switched on.",
       .cure =
           "Call eval() before you export or trace the model. In your own code, pass "
           "is_training() to the function, and register_module each layer, or eval() misses it."});
  if (sign) sign->share = 2;
  return sign;
}

inline std::optional<Sign> autograd_sign(const Flow& flow) {
  if (!flow.profile.context.turned_gradients_off) return std::nullopt;
  return Sign{{.cause = "autograd",
               .summary = "Autograd is on: run the model under torch::NoGradGuard.",
               .evidence = "Each operator is recorded for a backward pass that does not come, and "
                           "the tensors that it saves stay in memory until the pass ends.",
               .cure = "Turn it off in each thread that runs the model.",
               .code = {"const torch::NoGradGuard no_grad;"}}};
}

inline Finding threads_finding(const Context& context, int better) {
  const std::string now = format_plural(context.threads, "thread");
  const char* evidence = "Sharing a small operator among threads costs more than it saves.";
  if (better > context.threads)
    evidence = "Cores stand idle. This helps only if nothing else needs them.";
  if (context.threads > context.cores) {
    evidence =
        "Threads beyond the cores wait for each other at every operator. The cores are those that "
        "affinity and a container's CPU quota allow.";
  }
  return {.cause = "threads",
          .summary = fmt::format("It runs on {}, with {} to use: try {}.", now,
                                 format_plural(context.cores, "core"), better),
          .evidence = evidence,
          .cure = fmt::format("Set the count at the start, or set OMP_NUM_THREADS={}.", better),
          .code = {fmt::format("torch::set_num_threads({});", better)}};
}

/// Half the cores are no sign, since LibTorch itself leaves out the second thread of each core.
inline std::optional<Sign> threads_sign(const Flow& flow) {
  const Context& context = flow.profile.context;
  const bool few = context.threads == 1 ? context.cores > 1 : 2 * context.threads < context.cores;
  const bool wrong =
      context.threads > context.cores || (few && flow.profile.totals.macs > 100'000'000);
  if (context.cores == 0 || context.device != "cpu" || !wrong) return std::nullopt;
  return Sign{threads_finding(context, context.cores)};
}

inline Finding denormals_finding(const char* holders, std::vector<std::string> layers) {
  return {.cause = "denormals",
          .summary = fmt::format("Some {} are denormal numbers: flush them to zero.", holders),
          .evidence =
              "They are under 1.2e-38 and not zero. Many processors take up to 100 times as "
              "long to multiply such a number.",
          .layers = std::move(layers),
          .cure =
              "Have them read as zero. Do so first thing in main: a thread keeps the setting "
              "that it started with.",
          .code = {"at::globalContext().setFlushDenormal(true);"}};
}

inline std::optional<Sign> denormals_sign(const Flow& flow) {
  if (flow.profile.denormal_layers.empty()) return std::nullopt;
  return Sign{denormals_finding("weights", flow.profile.denormal_layers)};
}

inline std::optional<Sign> build_sign(const Flow& flow) {
  if (flow.profile.context.build != "unoptimized") return std::nullopt;
  return Sign{{.cause = "unoptimized-build",
               .summary = "The program is built without optimization: use a release build.",
               .evidence = "LibTorch's kernels keep their speed, but your own code and LibTorch's "
                           "headers do not. That matters most where the layers are small.",
               .cure = "Configure with -DCMAKE_BUILD_TYPE=Release, or compile with -O2."},
              0.05};
}

inline std::optional<Sign> dispatch_sign(const Flow& flow) {
  const Places all = flow.where([](Index /*any*/) { return true; });
  const double each_ms = flow.profile.latency.p50_ms / static_cast<double>(flow.ops.size());
  if (!flow.is_timed() || all.size() < 8 || each_ms > 0.005) return std::nullopt;
  return Sign{{.cause = "dispatch",
               .summary = "The operators are so small that calling them is most of the cost.",
               .evidence = fmt::format("Its {} take {} each. A call alone costs 1 to 3 us.",
                                       counted(all, "operator"), format_time(each_ms)),
               .cure = "Give it several samples in one pass, or merge small operators into one."}};
}

/// Peers run the same operator on the same dtype, with about as many MACs for each byte.
inline std::optional<Sign> slow_layers_sign(const Flow& flow) {
  // Threads that wait for a core make any layer slow.
  const Context& context = flow.profile.context;
  if (!flow.is_timed() || (context.cores > 0 && context.threads > context.cores))
    return std::nullopt;
  const Places products = flow.where([&](Index op) {
    return flow.ops[op].macs > 0 && flow.ops[op].bytes > 0 && flow.ops[op].speed_ms > 0;
  });
  const auto rate = [&](Index op) {
    return static_cast<double>(flow.ops[op].macs) / flow.ops[op].speed_ms / 1e6;
  };
  const auto intensity = [&](Index op) {
    return static_cast<double>(flow.ops[op].macs) / static_cast<double>(flow.ops[op].bytes);
  };
  Places slow;
  std::string evidence;
  for (const Index op : products) {
    if (flow.ops[op].speed_ms < 0.05 * flow.profile.totals.speed_ms) continue;
    const std::string& layer = flow.profile.layers[flow.ops[op].layer].name;
    if (std::ranges::count(flow.profile.denormal_layers, layer) > 0) continue;
    std::vector<double> rates;
    for (const Index peer : products) {
      if (peer != op && flow.ops[peer].name == flow.ops[op].name &&
          flow.output(peer).dtype == flow.output(op).dtype && intensity(peer) < 2 * intensity(op))
        rates.push_back(rate(peer));
    }
    std::ranges::sort(rates);
    if (rates.size() < 3 || rate(op) > rates[rates.size() / 2] / 4) continue;
    slow.push_back(op);
    if (evidence.empty())
      evidence = fmt::format("One does {:.2g} GMac a second, where layers like it do {:.2g}.",
                             rate(op), rates[rates.size() / 2]);
  }
  return flow.sign(slow, 0.05,
                   {.cause = "slow-layer",
                    .summary = "Some layers run far below the rate of their peers.",
                    .evidence = evidence,
                    .cure = "Look for a size that suits no fast kernel, such as channels that are "
                            "no multiple of 16, a dilation or many groups."});
}

}  // namespace layerprof::detail::analysis
