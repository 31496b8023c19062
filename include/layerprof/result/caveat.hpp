// Why a figure may not be exact. A figure that no caveat names is exact.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// Why a figure is not exact. docs/reference/caveats.md has the way out of each.
enum class CaveatKind : std::uint8_t {
  uncounted_operator,    ///< An operator has no formula.
  assumed_value,         ///< A formula needed a value that was not known, and assumed one.
  unknown_shape,         ///< The shape of a tensor could not be found.
  branch,                ///< Which branch runs was not seen, so the costliest is counted.
  loop,                  ///< How often a loop goes round was not seen, so one round is counted.
  tied_weights,          ///< The file cannot tell tied weights from separate ones.
  unknown_weights,       ///< Some weights could not be measured, or told from buffers.
  random_draws,          ///< Shapes or control flow follow random numbers that the model draws.
  made_up_inputs,        ///< Shapes or control flow follow input values that layerprof made up.
  substitute_kernel,     ///< layerprof ran an operator with code of its own.
  missing_times,         ///< An engine's profiler did not time all that ran.
  varying_passes,        ///< The model ran other operators in some passes than in others.
  changing_shapes,       ///< Its tensors had other shapes in later passes than in the counted one.
  unregistered_weights,  ///< Tensors that are used as weights are counted as state.
  stripped_program,      ///< The program has no symbols, so custom layers could not be seen.
  other_threads,         ///< Operators on other threads leave a figure open.
};

constexpr detail::Choices<CaveatKind> choices_of(CaveatKind /*any*/) {
  return {
      "kind of caveat",
      "uncounted-operator assumed-value unknown-shape branch loop tied-weights "
      "unknown-weights random-draws made-up-inputs substitute-kernel missing-times varying-passes "
      "changing-shapes unregistered-weights stripped-program other-threads"};
}

/// Where the true value lies, seen from the figure.
enum class Certainty : std::uint8_t {
  exact,     ///< No caveat touches the figure.
  at_least,  ///< The true value is the figure, or more.
  at_most,   ///< The true value is the figure, or less.
  uncertain  ///< The true value may lie on either side.
};

constexpr detail::Choices<Certainty> choices_of(Certainty /*any*/) {
  return {"certainty", "exact at-least at-most uncertain"};
}

/// Says which figures are not exact, and why. A figure that no caveat names is exact.
struct Caveat {
  CaveatKind kind = CaveatKind::uncounted_operator;  ///< The cause.
  /// On which side of its figures the true values lie.
  Certainty certainty = Certainty::uncertain;
  std::vector<std::string> figures{};  ///< Their keys in JSON: "macs", "params", "speed_ms".
  std::vector<std::string> layers{};   ///< The rows concerned. Empty means that any may be.
  std::string message{};               ///< A sentence, which is in Profile::warnings too.
};

namespace detail::inline result {

/// The certainty of the sum of two figures.
inline Certainty combined(Certainty a, Certainty b) {
  if (a == Certainty::exact || a == b) return b;
  return b == Certainty::exact ? a : Certainty::uncertain;
}

/// The certainty of `1 / x` or `-x`, from that of `x`.
inline Certainty reversed(Certainty certainty) {
  if (certainty == Certainty::at_least) return Certainty::at_most;
  return certainty == Certainty::at_most ? Certainty::at_least : certainty;
}

/// Whether the true value could lie on the other side of a limit. "At least 5" is over a limit of
/// 1 for certain, but only perhaps within one of 9.
inline bool could_turn(Certainty certainty, bool within) {
  return certainty == Certainty::uncertain ||
         certainty == (within ? Certainty::at_least : Certainty::at_most);
}

/// The keys of the figures that this one is computed from and rises with, if there are any.
inline std::string_view sources_of(std::string_view figure) {
  if (figure == "latency_ms") return "speed_ms";
  if (figure == "estimated_ms" || figure == "estimated_backward_ms") return "macs flops bytes";
  if (figure == "compute_ms") return "macs flops";
  if (figure == "memory_ms" || figure == "saved_bytes") return "bytes";
  if (figure == "needed_bytes") return "weight_bytes peak_activation_bytes";
  return figure == "trainable_params" ? "params" : "";
}

/// Whether a caveat touches a figure of a row, or with an empty `layer` of the whole model.
inline bool concerns(const Caveat& caveat, std::string_view figure, std::string_view layer = {}) {
  // The latency comes from passes that no profiler watches.
  const bool of_layers_only = caveat.kind == CaveatKind::missing_times ||
                              caveat.kind == CaveatKind::varying_passes ||
                              caveat.kind == CaveatKind::other_threads;
  if (figure == "latency_ms" && of_layers_only) return false;
  if (figure == "needed_bytes" && caveat.kind == CaveatKind::unregistered_weights) return false;
  const auto touches = [&, sources = sources_of(figure)](const std::string& named) {
    return named == figure || is_one_of(named, sources);
  };
  return std::ranges::any_of(caveat.figures, touches) &&
         (layer.empty() || caveat.layers.empty() || std::ranges::count(caveat.layers, layer) > 0);
}

inline std::vector<Caveat> caveats_on(std::vector<Caveat> caveats, std::string_view figure) {
  std::erase_if(caveats, [&](const Caveat& caveat) { return !concerns(caveat, figure); });
  return caveats;
}

/// Adds the caveats of `more` whose messages the list lacks.
inline void merge_caveats(std::vector<Caveat>& caveats, const std::vector<Caveat>& more) {
  for (const Caveat& caveat : more) {
    if (std::ranges::count(caveats, caveat.message, &Caveat::message) == 0)
      caveats.push_back(caveat);
  }
}

// The figures that one cause usually touches together. FigureSpec::caveats_as adds to them.
inline std::vector<std::string> arithmetic_figures() { return {"macs", "flops"}; }
inline std::vector<std::string> weight_figures() { return {"params", "weight_bytes"}; }
/// All counts that follow from which operators ran, and on what shapes.
inline std::vector<std::string> work_figures() {
  return {"macs", "flops", "bytes", "output_bytes", "allocated_bytes", "peak_activation_bytes"};
}

}  // namespace detail::inline result

/// How far a figure can be trusted: a row's, or without `layer` the total. It also knows the
/// figures that follow from others: "latency_ms", "estimated_ms" and "needed_bytes".
///
///     certainty_of(profile.caveats, "macs") == layerprof::Certainty::exact
inline Certainty certainty_of(const std::vector<Caveat>& caveats, std::string_view figure,
                              std::string_view layer = {}) {
  Certainty certainty = Certainty::exact;
  for (const Caveat& caveat : caveats) {
    if (detail::concerns(caveat, figure, layer))
      certainty = detail::combined(certainty, caveat.certainty);
  }
  return certainty;
}

}  // namespace layerprof
