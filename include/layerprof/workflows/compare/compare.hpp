#pragma once

// Measures each variant of a comparison against the original.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/recommend.hpp>
#include <layerprof/api/compare.hpp>
#include <layerprof/measure/compare_speed.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/range.hpp>
#include <layerprof/workflows/compare/sensitivity.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof {
namespace detail::workflows {

struct VariantMaker {
  std::function<variants::BuiltVariant(variants::VariantBuilder&)> build;
};

class Comparer {
 public:
  Comparer(const Workload& workload, const CompareOptions& options)
      : options_(options),
        plan_(measure::plan_of(options)),
        runner_(workload, {.threads = options.threads}),
        builder_(workload, options.calibration, options.skip, options.batch_dims),
        result_{runner_.model_name(), runtime::shapes_of(runtime::inputs_of(workload)),
                runner_.context(), 0, options.limits} {
    if (!options.sensitivity.empty()) parse_layer_step(options.sensitivity);
    if (!(options.limits.max_error >= 0) || !in_range(options.limits.min_agreement, 0, 1))
      throw UsageError("max_error must be 0 or more, and min_agreement from 0 to 1.");
    if (!in_range(options.limits.min_cosine.value_or(1), -1, 1))
      throw UsageError("min_cosine must be from -1 to 1.");
  }

  Comparison run() {
    const measure::Subject bare = [&] { return runner_.time_bare(); };
    const measure::Warmup warmup = runner_.sampler(plan_).warm_up(bare);
    pass_ms_ = warmup.times_ms.empty() ? runner_.time_bare() : warmup.times_ms.back();
    gather_batches();
    const std::string own = variants::original_name(builder_.original());
    result_.variants.push_back(measure(own, {builder_.original(), {}, builder_.recorded()}));
    for (const Variant& variant : variants_besides(own)) {
      if (options_.progress && !options_.progress({"measuring", 0})) {
        result_.warnings.emplace_back("interrupted, so later variants are missing.");
        break;
      }
      add(variant);
    }
    if (original_ms_.empty())
      original_ms_ = runner_.sampler(plan_).sample({bare}).front().samples_ms;
    result_.variants.front().p50_ms = measure::median(original_ms_);
    result_.variants.front().energy = energy_of(runner_);
    if (!options_.sensitivity.empty()) add_sensitivity();
    analysis::recommend(result_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::vector<Variant> variants_besides(const std::string& own) const {
    std::vector<Variant> variants = options_.variants;
    if (builder_.file() != nullptr &&
        mapped(variants, &Variant::name) == mapped(CompareOptions().variants, &Variant::name)) {
      const std::vector<std::string> recipes = builder_.file()->usual();
      return {recipes.begin(), recipes.end()};
    }
    // Only a recorded model of another floating-point dtype has an fp32 variant.
    const bool widens = builder_.recorded() && is_one_of(own, "fp16 bf16 fp64");
    std::erase_if(variants, [&](const Variant& variant) {
      const std::string name = lowercase(variant.name);
      return name == "fp32" ? !widens : name == own && is_one_of(own, "fp16 bf16");
    });
    return variants;
  }

  void gather_batches() {
    batches_ = options_.batches;
    if (batches_.empty()) {
      batches_ = {runtime::inputs_of(builder_.original())};
      const auto count = static_cast<std::size_t>(std::clamp(500 / pass_ms_, 2.0, 32.0));
      while (batches_.size() < count)
        batches_.push_back(variants::similar_inputs(batches_.front(), batches_.size()));
      result_.warnings.emplace_back(
          "outputs were compared on the example and on random inputs like it, which says little of "
          "accuracy. Give real batches.");
    }
    std::string oddities;
    for (Batch& batch : std::exchange(batches_, {})) {
      Tensors outputs = variants::cloned(variants::outputs_of(builder_.original(), batch));
      const std::string found = variants::oddities_in(outputs);
      // A random batch that gives NaN may lie outside the model's domain, so it is left out.
      if (options_.batches.empty() && !batches_.empty() && found == "NaN") continue;
      if (oddities != "NaN" && !found.empty()) oddities = found;
      batches_.push_back(std::move(batch));
      reference_.push_back(std::move(outputs));
    }
    if (oddities.empty()) return;
    result_.warnings.push_back(
        "the original's outputs hold " + oddities +
        (oddities == "NaN" ? ", and NaN agrees with nothing. Check its weights and its inputs."
                           : ". A variant that has the same ones is judged by its other values."));
  }

  void add_sensitivity() {
    batches_.resize(std::min<std::size_t>(batches_.size(), 4));
    try {
      result_.sensitivity = sensitivity_in(builder_, options_.sensitivity, batches_);
      result_.sensitivity_of = options_.sensitivity;
    } catch (const std::exception& error) {
      result_.warnings.push_back("no sensitivity: " + observe::cause_of(error));
    }
  }

  void add(const Variant& variant) {
    try {
      const variants::BuiltVariant built = maker_of(variant).build(builder_);
      runtime::ModelRunner runner(built.workload, {});
      VariantResult row = measure(variant.name, built);
      time(runner, row);
      row.energy = energy_of(runner);
      result_.variants.push_back(std::move(row));
    } catch (const std::exception& error) {
      VariantResult& row = result_.variants.emplace_back();
      row.name = variant.name;
      row.failure = observe::cause_of(error);
    }
  }

  VariantResult measure(const std::string& name, const variants::BuiltVariant& built) {
    VariantResult row;
    row.name = name;
    row.notes = built.notes;
    const bool original = result_.variants.empty();
    variants::FidelityMeter meter;
    for (std::size_t at = 0; at < batches_.size(); ++at)
      meter.add(reference_[at],
                original ? reference_[at] : variants::outputs_of(built.workload, batches_[at]));
    if (!meter.fault.empty())
      throw Error("its outputs hold " + meter.fault + " where the original's are finite.");
    static_cast<Fidelity&>(row) = meter.result();
    row.within_limits = !std::isnan(row.relative_error);
    row.errors = meter.errors();
    result_.predictions = meter.predictions;
    if (options_.metric)
      row.metric = options_.metric(
          [&](const Batch& batch) { return variants::outputs_of(built.workload, batch); });

    const runtime::Runtime& runtime = *built.workload.runtime;
    row.size_bytes = built.program ? built.program->size_bytes() : runtime.serialized_bytes();
    if (!original)
      row.compression = static_cast<double>(result_.variants.front().size_bytes) /
                        static_cast<double>(row.size_bytes);
    if (built.program)
      row.weights = variants::distribution_of(
          variants::some_values(variants::real_weights(data_of(*built.program))),
          original ? 0 : result_.variants.front().weights.high);
    if (built.pruned) {
      row.sparsity = sparsity(*built.pruned);
      row.compressed_bytes = built.pruned->compressed_bytes();
    }
    if (runtime::shows_layers(runtime)) {
      const Fit fit = fit_in(run_profile(built.workload, {.metrics = {Metric::memory}}), 0);
      row.peak_memory_bytes = fit.needed_bytes;
      merge_caveats(result_.caveats, fit.caveats);
      if (original) merge_caveats(result_.caveats, analysis::latency_caveats(runner_.record()));
    }
    if (!runtime.engine().empty())
      row.notes.emplace_back(
          "Its memory is estimated from its graph, without the engine's workspace.");
    return row;
  }

  void time(runtime::ModelRunner& runner, VariantResult& row) {
    // A short pass is slower after the other model's, so an untimed one goes before it.
    const auto subject = [primed = pass_ms_ < 20](runtime::ModelRunner& timed) -> measure::Subject {
      return [&timed, primed] {
        if (primed) timed.time_bare();
        return timed.time_bare();
      };
    };
    for (int pass = 0; pass < runner.runtime().min_warmup() && pass_ms_ < 100; ++pass)
      runner.time_bare();
    const SpeedComparison speed =
        measure::compare_subjects(subject(runner_), subject(runner),
                                  {.warmup = options_.warmup.value_or(2),
                                   .steps = options_.steps,
                                   .max_seconds = options_.max_seconds / (pass_ms_ < 20 ? 2 : 1),
                                   .progress = options_.progress});
    row.p50_ms = speed.candidate.p50_ms;
    row.speedup = 1 / speed.ratio;
    row.speedup_low = 1 / speed.ratio_high;
    row.speedup_high = 1 / speed.ratio_low;
    row.verdict = speed.verdict;
    // Passes too few for the sign test still give a verdict, if all of them differ by over 20%.
    const bool enough = speed.candidate.samples_ms.size() >= 3;
    if (enough && row.speedup_low > 1.2) row.verdict = Verdict::faster;
    if (enough && row.speedup_high < 1 / 1.2) row.verdict = Verdict::slower;
    original_ms_.insert(original_ms_.end(), speed.baseline.samples_ms.begin(),
                        speed.baseline.samples_ms.end());
  }

  std::optional<Energy> energy_of(runtime::ModelRunner& runner) {
    if (!options_.energy) return std::nullopt;
    measure::EnergyMeter& meter =
        meters_.try_emplace(runner.hardware(), runner.energy_meter(options_.progress))
            .first->second;
    const std::vector<Shape>& shapes = result_.input_shapes;
    const auto samples =
        runtime::batch_size_of(shapes, runtime::batch_dims_of(shapes, options_.batch_dims));
    return meter.measure([&] { return runner.time_bare(); }, samples.value_or(1));
  }

  const CompareOptions& options_;
  measure::SamplingPlan plan_;
  runtime::ModelRunner runner_;
  variants::VariantBuilder builder_;
  Comparison result_;
  std::vector<Batch> batches_;
  std::vector<Tensors> reference_;
  std::vector<double> original_ms_;
  double pass_ms_ = 0;
  std::map<std::string, measure::EnergyMeter> meters_;  ///< By hardware.
};

inline Variant variant_of(std::string name, Workload workload) {
  return {std::move(name), {[workload = std::move(workload)](variants::VariantBuilder& builder) {
            return variants::BuiltVariant{
                runtime::with_inputs(workload, runtime::inputs_of(builder.original()))};
          }}};
}

inline Comparison run_comparison(const Workload& workload, const CompareOptions& options) {
  return Comparer(workload, options).run();
}

}  // namespace detail::workflows

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME Variant::Variant(std::string called, detail::workflows::VariantMaker maker)
    : name(std::move(called)),
      maker_(std::make_shared<const detail::workflows::VariantMaker>(std::move(maker))) {}

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME Variant::Variant(const std::string& recipe)
    : Variant(recipe, {[recipe](detail::variants::VariantBuilder& builder) {
                return builder.build(recipe);
              }}) {
  detail::variants::parse_recipe(recipe);
}

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline or weak.
LAYERPROF_LIFETIME Variant::Variant(const char* recipe) : Variant(std::string(recipe)) {}

}  // namespace layerprof
