#pragma once

// Examines a model, gathers the checks' remedies, and has the search try them.

#include <algorithm>
#include <cmath>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/support/lists.hpp>
#include <layerprof/workflows/diagnose/checks/all.hpp>
#include <layerprof/workflows/diagnose/conclusions.hpp>
#include <layerprof/workflows/diagnose/laboratory.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof::detail::workflows {

class Diagnoser {
 public:
  Diagnoser(const Workload& workload, const DiagnoseOptions& options)
      : workload_(workload), options_(options), budget_(options) {
    if (!std::isfinite(options.max_seconds) || options.max_seconds <= 0)
      throw UsageError("max_seconds must be above 0, not {}.", options.max_seconds);
    if (!(options.max_error >= 0))
      throw UsageError("max_error must be 0 or more, not {}.", options.max_error);
    if (const std::string cause = workload.runtime->why_it_cannot_run(); !cause.empty())
      throw InputError("a diagnosis needs a run, and the model cannot run: " + cause);
    for (const std::string& cause : options.skip) {
      if (!is_one_of(cause, skippable_causes))
        throw UsageError(
            unknown_word("cause to skip", cause, split(skippable_causes, " "), SIZE_MAX));
    }
    examination_.setup = setup_of_caller(options);
    examination_.inputs = runtime::inputs_of(workload);
    examination_.calibration =
        options.calibration.empty() ? std::vector<Batch>{examination_.inputs} : options.calibration;
    examination_.max_error = options.max_error;
  }

  Diagnosed run() {
    Undo undo;
    runtime::use_threads(examination_.setup.threads, undo);
    runtime::keep_random_state(at::kCPU, undo);
    time_baseline();
    profile();
    OutputJudge judge(workload_, options_, examination_.setup,
                      examination_.profile.context.gradients,
                      static_cast<int>(std::clamp(passes_in_budget() / 1000, 1.0, 7.0)));
    examination_.batches = judge.batches;
    examination_.holds_outputs = judge.holds_outputs;
    record(judge.doubt);
    gather_remedies(!judge.doubt.empty());

    ModelLaboratory lab(workload_, examination_, remedies_, options_, budget_, judge);
    const auto facts = mapped(remedies_, [](const Remedy& remedy) {
      return measure::CureFacts{remedy.kind, remedy.rivals};
    });
    conclude(measure::CureSearch(lab, facts, rounding(), options_.max_error).run(), lab);
    if (!uses_linux) {
      result_.warnings.emplace_back(
          "the allocator was not checked, and flushing denormals may gain more than was measured. "
          "Only a build for Linux counts page faults and restarts LibTorch's threads.");
    }
    if (!judge.doubt.empty()) {
      for (Finding& finding : result_.findings) finding.relative_error.reset();
      result_.best.condition = result_.best_within_limit.condition =
          "if settings cannot change them (they could not be compared)";
    }
    return std::move(result_);
  }

 private:
  /// It comes first, while the heap is still as the caller's own passes would find it.
  void time_baseline() {
    const std::function<PassTime()> turn =
        options_.in_plain_heap ? options_.in_plain_heap : timer_of(workload_, options_);
    std::vector<double> times;
    double faults = 0;
    while (times.size() < 2 ||
           (times.size() < 9 && budget_.seconds_left() > 0.97 * options_.max_seconds)) {
      const PassTime time = turn();
      if (!times.empty()) faults += time.page_faults;
      times.push_back(time.ms);
    }
    examination_.page_faults = faults / static_cast<double>(times.size() - 1);
    examination_.p50_ms = measure::median(times);
  }

  [[nodiscard]] double passes_in_budget() const {
    return 1000 * options_.max_seconds / examination_.p50_ms;
  }

  /// Half precision rounds more, but never gets more room than the error limit.
  [[nodiscard]] double rounding() const {
    const double own =
        examination_.program ? variants::rounding_of(data_of(*examination_.program)) : 0;
    return std::max(std::min(own, options_.max_error), 1e-4);
  }

  void profile() {
    const double passes = passes_in_budget();
    ProfileOptions profiling;
    if (!runtime::shows_layers(*workload_.runtime)) profiling.metrics = {Metric::speed};
    profiling.warmup = static_cast<int>(std::clamp(passes / 300, 0.0, 20.0));
    profiling.steps = static_cast<int>(std::clamp(passes / 100, 1.0, 50.0));
    profiling.before_pass = options_.before_pass;
    examination_.profile = run_profile(workload_, profiling);
    examination_.model = runnable_in(examination_.setup, workload_, examination_.profile.model);
  }

  /// Throws the reason why the model gets no rewrites.
  [[nodiscard]] Program recording(const std::string& doubt) const {
    if (!doubt.empty()) throw Error("its outputs cannot be checked: " + doubt + ".");
    // The recording, two recipes and the stages of one each hold weights of their own.
    const std::int64_t needed = 6 * examination_.profile.totals.weight_bytes;
    if (needed > available_memory().value_or(INT64_MAX))
      throw Error("its rewrites may take {} of memory, which is not free.", format_bytes(needed));
    Workload recorded = workload_;
    recorded.bind = [&](const TensorMap& map) {
      if (options_.before_pass) options_.before_pass();
      return workload_.bind(map);
    };
    // Freeing the batch size and learning the casts take about as long as twenty passes.
    const bool thoroughly = passes_in_budget() > 300;
    const runtime::BatchDims fixed{std::nullopt};
    variants::ProgramData data;
    try {
      data = variants::record_data(recorded, thoroughly ? options_.batch_dims : fixed, thoroughly);
    } catch (const std::exception& error) {
      throw Error("its pass cannot be recorded: " + observe::cause_of(error));
    }
    variants::require_readable_weights(data);
    if (!thoroughly) data.why_fixed = "the time was too short to try other batch sizes.";
    Program program(variants::keeping_output_layout(std::move(data)));
    if (std::ranges::count(program.notes(), variants::own_state_note) > 0)
      throw Error("it changes its own state, which a recording would not.");
    return program;
  }

  void record(const std::string& doubt) {
    const std::string& engine = examination_.profile.context.engine;
    if (skips("recording") || !engine.empty()) {
      unrecorded_ = engine.empty() ? "recording was skipped." : engine + " runs the model.";
      if (!doubt.empty()) result_.warnings.push_back("outputs were not checked: " + doubt + ".");
      return;
    }
    try {
      examination_.program = recording(doubt);
    } catch (const std::exception& error) {
      unrecorded_ = "the model has no recording.";
      result_.warnings.push_back("the model was not rewritten, as " + observe::cause_of(error));
    }
  }

  [[nodiscard]] bool skips(const std::string& cause) const {
    return std::ranges::count(options_.skip, cause) > 0;
  }

  /// With `unchecked` outputs, nothing but settings is tried.
  void gather_remedies(bool unchecked) {
    const auto add = [&](Remedies found) {
      for (Remedy& remedy : found) {
        if (unchecked && remedy.kind == CureKind::variant) continue;
        if (unchecked && remedy.kind > CureKind::setting) remedy.apply = nullptr;
        if (skips(remedy.finding.cause) && remedy.kind != CureKind::recording) continue;
        remedy.apply ? remedies_.push_back(std::move(remedy))
                     : result_.findings.push_back(std::move(remedy.finding));
      }
    };
    const c10::NoGradGuard no_grad;
    for (const DiagnosisCheck& check : own_checks(options_)) {
      // A check may measure for itself, and the search needs most of the time.
      examination_.seconds = std::clamp(budget_.seconds_left() - 0.65 * options_.max_seconds, 0.0,
                                        options_.max_seconds / 8);
      try {
        add(check(examination_));
      } catch (const std::exception& error) {
        result_.warnings.push_back("a check failed: " + observe::cause_of(error));
      }
    }
    for (const DiagnosisCheck& check : options_.checks) add(check(examination_));
    sort_by(remedies_, {},
            [](const Remedy& remedy) { return measure::place_in_recipe(remedy.kind); });
  }

  void conclude(const measure::SearchResult& search, ModelLaboratory& lab) {
    const Profile& profile = examination_.profile;
    result_.model = profile.model;
    result_.input_shapes = profile.input_shapes;
    result_.context = profile.context;
    result_.context.turned_training_off = result_.context.turned_gradients_off = false;
    result_.max_error = options_.max_error;
    result_.p50_ms = baseline_ms_of(search, examination_.p50_ms);
    for (const Caveat& caveat : profile.caveats) {
      if (certainty_of({caveat}, "latency_ms") != Certainty::exact)
        result_.caveats.push_back(caveat);
    }
    result_.best_setup = lab.build(search.best.cures);
    result_.setup_within_limit = lab.build(search.within_limit.cures);
    result_.best = recipe_of(search.best, remedies_, result_.best_setup, result_.p50_ms);
    result_.best_within_limit =
        recipe_of(search.within_limit, remedies_, result_.setup_within_limit, result_.p50_ms);
    result_.best_model = runnable_in(result_.best_setup, workload_, profile.model);
    result_.model_within_limit = runnable_in(result_.setup_within_limit, workload_, profile.model);
    add_findings(result_, remedies_, search, unrecorded_, budget_.interrupted());
    rank_findings(result_.findings);
    rank_findings(result_.variants);
    if (search.within_limit.cures != search.best.cures && options_.batches.empty()) {
      result_.warnings.push_back(
          fmt::format("outputs were compared on the example and on {} like it, which says little "
                      "of accuracy. Give real batches.",
                      format_plural(std::ssize(examination_.batches) - 1, "random input")));
    }
    if (std::string noise = noise_warning(search, examination_.p50_ms); !noise.empty())
      result_.warnings.push_back(std::move(noise));
    if (!search.failure.empty())
      result_.warnings.push_back("a recipe could not be measured as a whole: " + search.failure);
    if (budget_.interrupted())
      result_.warnings.emplace_back("interrupted, so some cures had no try.");
    result_.seconds = budget_.spent_seconds();
  }

  const Workload& workload_;
  const DiagnoseOptions& options_;
  TimeBudget budget_;
  Examination examination_;
  std::string unrecorded_;
  Remedies remedies_;
  Diagnosed result_;
};

inline Diagnosed run_diagnosis(const Workload& workload, const DiagnoseOptions& options) {
  return Diagnoser(workload, options).run();
}

}  // namespace layerprof::detail::workflows
