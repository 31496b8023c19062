// The fields and enumerators of release 0.1, with their types. Later releases must compile this
// file unchanged.

#include <layerprof/graphviz.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/layerprof.hpp>
#include <layerprof/onnx.hpp>

namespace layerprof::fields_of_release_0_1 {

template <class Type, class... Owners>
static constexpr bool are([[maybe_unused]] Type Owners::*... fields) {
  return true;
}

template <class Enum, std::same_as<Enum>... Others>
static constexpr bool exist(Enum /*first*/, Others... /*others*/) {
  return true;
}

static_assert(are<std::size_t>(&ArgumentKey::position) &&
              are<std::string_view>(&ArgumentKey::name));
static_assert(are<std::string>(&Attribute::name, &Attribute::text) &&
              are<std::vector<std::int64_t>>(&Attribute::integers) &&
              are<std::vector<double>>(&Attribute::reals));
static_assert(are<std::optional<c10::Device>>(&BenchmarkOptions::device) &&
              are<std::optional<int>>(&BenchmarkOptions::threads, &BenchmarkOptions::warmup,
                                      &BenchmarkOptions::steps) &&
              are<double>(&BenchmarkOptions::max_seconds) && are<bool>(&BenchmarkOptions::eval) &&
              are<int>(&BenchmarkOptions::batch_dim) &&
              are<ProgressCallback>(&BenchmarkOptions::progress));
static_assert(are<std::string>(&BenchmarkResult::model) &&
              are<std::vector<Shape>>(&BenchmarkResult::input_shapes) &&
              are<Context>(&BenchmarkResult::context) &&
              are<double>(&BenchmarkResult::first_call_ms, &BenchmarkResult::throughput_s) &&
              are<std::int64_t>(&BenchmarkResult::batch_size) &&
              are<std::vector<std::string>>(&BenchmarkResult::warnings));
static_assert(are<std::string>(&Blame::layer) && are<double>(&Blame::value));
static_assert(are<double>(&BoundLimits::memory_below, &BoundLimits::compute_above));
static_assert(are<std::string>(&Budget::layers) && are<bool>(&Budget::each) &&
              are<std::optional<std::int64_t>>(&Budget::max_params, &Budget::max_macs,
                                               &Budget::max_weight_bytes,
                                               &Budget::max_peak_activation_bytes) &&
              are<std::optional<double>>(&Budget::max_latency_ms, &Budget::max_estimated_ms) &&
              are<std::optional<Target>>(&Budget::target) &&
              are<EstimateOptions>(&Budget::estimate));
static_assert(are<std::string>(&BudgetCheck::figure, &BudgetCheck::layers, &BudgetCheck::target) &&
              are<Unit>(&BudgetCheck::unit) &&
              are<bool>(&BudgetCheck::each, &BudgetCheck::passed) &&
              are<double>(&BudgetCheck::limit, &BudgetCheck::value) &&
              are<std::vector<Blame>>(&BudgetCheck::blame));
static_assert(are<bool>(&BudgetResult::passed) &&
              are<std::vector<BudgetCheck>>(&BudgetResult::checks) &&
              are<std::vector<std::string>>(&BudgetResult::notes));
static_assert(are<std::string>(&CacheLevel::name) && are<std::int64_t>(&CacheLevel::bytes) &&
              are<double>(&CacheLevel::bandwidth_gbs));
static_assert(are<std::string>(&CalibrateOptions::name) &&
              are<std::optional<int>>(&CalibrateOptions::threads) &&
              are<double>(&CalibrateOptions::max_seconds) &&
              are<ProgressCallback>(&CalibrateOptions::progress));
static_assert(are<Context>(&CalibrationReadings::context) &&
              are<double>(&CalibrationReadings::reference_ms,
                          &CalibrationReadings::reference_spread, &CalibrationReadings::dispatch_ms,
                          &CalibrationReadings::fresh_memory_ms_per_mib) &&
              are<std::vector<CacheLevel>>(&CalibrationReadings::caches) &&
              are<std::vector<ProbeFamily>>(&CalibrationReadings::families));
static_assert(are<std::string>(&Chart::name, &Chart::svg));
static_assert(are<std::vector<Variant>>(&CompareOptions::variants) &&
              are<std::vector<Batch>>(&CompareOptions::batches, &CompareOptions::calibration) &&
              are<std::vector<std::string>>(&CompareOptions::skip) &&
              are<std::function<double(const Runner&)>>(&CompareOptions::metric) &&
              are<ErrorLimits>(&CompareOptions::limits) &&
              are<std::string>(&CompareOptions::sensitivity) &&
              are<std::vector<std::optional<int>>>(&CompareOptions::batch_dims) &&
              are<std::optional<int>>(&CompareOptions::threads, &CompareOptions::warmup,
                                      &CompareOptions::steps) &&
              are<double>(&CompareOptions::max_seconds) &&
              are<ProgressCallback>(&CompareOptions::progress));
static_assert(are<std::optional<int>>(&CompareSpeedOptions::warmup, &CompareSpeedOptions::steps) &&
              are<double>(&CompareSpeedOptions::max_seconds,
                          &CompareSpeedOptions::min_difference) &&
              are<ProgressCallback>(&CompareSpeedOptions::progress));
static_assert(are<std::string>(&Comparison::model, &Comparison::sensitivity_of) &&
              are<std::vector<Shape>>(&Comparison::input_shapes) &&
              are<Context>(&Comparison::context) && are<std::int64_t>(&Comparison::predictions) &&
              are<ErrorLimits>(&Comparison::limits) &&
              are<std::vector<VariantResult>>(&Comparison::variants) &&
              are<std::size_t>(&Comparison::recommended) &&
              are<std::vector<LayerSensitivity>>(&Comparison::sensitivity) &&
              are<std::vector<std::string>>(&Comparison::warnings));
static_assert(are<std::int64_t>(&Complexity::macs, &Complexity::flops, &Complexity::params) &&
              are<std::string>(&Complexity::macs_text, &Complexity::flops_text,
                               &Complexity::params_text) &&
              are<Profile>(&Complexity::profile));
static_assert(are<std::string>(&Container::name, &Container::type) &&
              are<std::size_t>(&Container::parent));
static_assert(are<std::string>(&Context::device, &Context::cpu, &Context::libtorch, &Context::build,
                               &Context::gpu, &Context::engine) &&
              are<int>(&Context::threads));
static_assert(are<std::int64_t>(&Cost::macs, &Cost::elementwise) &&
              are<std::optional<std::int64_t>>(&Cost::bytes));
static_assert(are<std::vector<FlowTensor>>(&Dataflow::tensors) &&
              are<std::vector<Operation>>(&Dataflow::operations) &&
              are<std::vector<std::size_t>>(&Dataflow::inputs, &Dataflow::outputs));
static_assert(are<std::string>(&Diff::before, &Diff::after) &&
              are<double>(&Diff::threshold_percent) && are<bool>(&Diff::passed) &&
              are<std::vector<FigureDiff>>(&Diff::totals) &&
              are<std::vector<LayerDiff>>(&Diff::layers) &&
              are<std::int64_t>(&Diff::unchanged_layers) &&
              are<std::vector<std::string>>(&Diff::warnings));
static_assert(are<double>(&DiffOptions::threshold_percent));
static_assert(are<double>(&Distribution::low, &Distribution::high) &&
              are<std::vector<std::int64_t>>(&Distribution::counts));
static_assert(are<double>(&ErrorLimits::max_error, &ErrorLimits::min_agreement) &&
              are<std::optional<double>>(&ErrorLimits::max_metric_drop));
static_assert(are<std::string>(&Estimate::target, &Estimate::precision) &&
              are<bool>(&Estimate::fused, &Estimate::calibrated) &&
              are<std::optional<double>>(&Estimate::tops, &Estimate::bandwidth_gbs,
                                         &Estimate::sram_mb, &Estimate::high_ms) &&
              are<double>(&Estimate::latency_ms, &Estimate::roofline_ms, &Estimate::low_ms) &&
              are<std::vector<LayerEstimate>>(&Estimate::layers) &&
              are<std::vector<std::string>>(&Estimate::notes));
static_assert(are<std::optional<Precision>>(&EstimateOptions::precision) &&
              are<bool>(&EstimateOptions::fused));
static_assert(are<double>(&Fidelity::agreement, &Fidelity::max_abs_diff, &Fidelity::mean_abs_diff,
                          &Fidelity::relative_error));
static_assert(are<std::string>(&FigureDiff::figure) && are<Unit>(&FigureDiff::unit) &&
              are<double>(&FigureDiff::before, &FigureDiff::after) &&
              are<std::optional<double>>(&FigureDiff::percent) && are<Trend>(&FigureDiff::trend) &&
              are<bool>(&FigureDiff::failed));
static_assert(are<double>(&Figures::speed_ms) &&
              are<std::int64_t>(&Figures::output_bytes, &Figures::allocated_bytes, &Figures::params,
                                &Figures::weight_bytes, &Figures::macs, &Figures::flops,
                                &Figures::bytes, &Figures::saved_bytes));
static_assert(are<bool>(&Fit::fits) &&
              are<std::int64_t>(&Fit::limit_bytes, &Fit::needed_bytes, &Fit::weight_bytes,
                                &Fit::input_bytes, &Fit::peak_bytes));
static_assert(are<Shape>(&FlowTensor::shape, &FlowTensor::strides) &&
              are<std::string>(&FlowTensor::dtype) && are<std::int64_t>(&FlowTensor::bytes) &&
              are<bool>(&FlowTensor::weight, &FlowTensor::kept));
static_assert(are<std::vector<GraphNode>>(&Graph::nodes) &&
              are<std::vector<GraphEdge>>(&Graph::edges));
static_assert(are<std::size_t>(&GraphEdge::from, &GraphEdge::to) && are<Shape>(&GraphEdge::shape));
static_assert(are<std::filesystem::path>(&GraphFiles::dot, &GraphFiles::picture) &&
              are<std::string>(&GraphFiles::warning));
static_assert(are<GraphNode::Kind>(&GraphNode::kind) && are<std::size_t>(&GraphNode::index));
static_assert(are<std::string>(&Group::name) && are<std::vector<std::string>>(&Group::patterns));
static_assert(are<Mode>(&GroupOptions::mode) && are<std::size_t>(&GroupOptions::depth) &&
              are<std::vector<Group>>(&GroupOptions::groups));
static_assert(are<std::string>(&Headroom::name, &Headroom::why) &&
              are<double>(&Headroom::speed_ms, &Headroom::roofline_ms, &Headroom::gain_ms,
                          &Headroom::achieved_gflops, &Headroom::achieved_gbs,
                          &Headroom::roof_percent) &&
              are<Bound>(&Headroom::bound));
static_assert(are<Shape>(&InputSpec::shape) &&
              are<std::string>(&InputSpec::dtype, &InputSpec::name, &InputSpec::file) &&
              are<std::optional<ValueRange>>(&InputSpec::range));
static_assert(are<std::string>(&Job::id, &Job::model, &Job::model_name, &Job::device, &Job::message,
                               &Job::host, &Job::compiled_model) &&
              are<JobKind>(&Job::kind) && are<std::optional<CompileFormat>>(&Job::compile_to) &&
              are<DeviceKind>(&Job::device_kind) && are<JobOptions>(&Job::options) &&
              are<JobState>(&Job::state) && are<double>(&Job::submitted_s) &&
              are<std::optional<double>>(&Job::started_s, &Job::finished_s, &Job::latency_ms));
static_assert(are<std::string>(&JobDevice::name, &JobDevice::description) &&
              are<DeviceKind>(&JobDevice::kind) &&
              are<std::vector<std::string>>(&JobDevice::attributes) &&
              are<bool>(&JobDevice::available));
static_assert(are<std::optional<JobState>>(&JobFilter::state) &&
              are<std::optional<std::string>>(&JobFilter::model, &JobFilter::device) &&
              are<std::optional<std::int64_t>>(&JobFilter::limit));
static_assert(are<std::string>(&JobOptions::name, &JobOptions::torch_device, &JobOptions::method,
                               &JobOptions::provider) &&
              are<std::vector<InputSpec>>(&JobOptions::inputs) &&
              are<std::optional<int>>(&JobOptions::threads, &JobOptions::warmup,
                                      &JobOptions::steps) &&
              are<std::optional<double>>(&JobOptions::max_seconds) &&
              are<std::optional<std::int64_t>>(&JobOptions::max_memory_bytes) &&
              are<double>(&JobOptions::time_limit_seconds) &&
              are<std::optional<Precision>>(&JobOptions::precision) &&
              are<std::vector<std::string>>(&JobOptions::libraries, &JobOptions::calibration) &&
              are<OnnxOptimization>(&JobOptions::optimization) &&
              are<std::map<std::string, std::string>>(&JobOptions::provider_options));
static_assert(are<std::optional<Profile>>(&JobResult::profile) &&
              are<std::optional<Estimate>>(&JobResult::estimate) &&
              are<std::optional<LoadTimes>>(&JobResult::load) &&
              are<std::optional<ProcessMemory>>(&JobResult::memory) &&
              are<std::optional<std::int64_t>>(&JobResult::needed_bytes) &&
              are<std::optional<bool>>(&JobResult::fits) &&
              are<std::optional<double>>(&JobResult::relative_error) &&
              are<std::vector<std::string>>(&JobResult::notes));
static_assert(are<std::filesystem::path>(&JobStoreOptions::home, &JobStoreOptions::command));
static_assert(are<std::string>(&Keyword::name) && are<c10::IValue>(&Keyword::value));
static_assert(are<std::string>(&Layer::name, &Layer::type, &Layer::provider, &Layer::compute_unit,
                               &Layer::fused_into) &&
              are<std::size_t>(&Layer::container) &&
              are<std::int64_t>(&Layer::calls, &Layer::live_bytes, &Layer::allocator_bytes) &&
              are<std::vector<Shape>>(&Layer::input_shapes, &Layer::output_shapes) &&
              are<bool>(&Layer::inferred) &&
              are<double>(&Layer::speed_p25_ms, &Layer::speed_p75_ms) &&
              are<Bound>(&Layer::bound) &&
              are<std::vector<std::string>>(&Layer::members, &Layer::uncounted_ops));
static_assert(are<std::string>(&LayerCall::name, &LayerCall::type) &&
              are<std::vector<at::Tensor>>(&LayerCall::inputs, &LayerCall::outputs) &&
              are<bool>(&LayerCall::inferred));
static_assert(are<std::vector<std::string>>(&LayerChoice::skip, &LayerChoice::only));
static_assert(are<std::string>(&LayerDiff::name, &LayerDiff::form) &&
              are<Change>(&LayerDiff::change) && are<std::vector<FigureDiff>>(&LayerDiff::figures));
static_assert(are<double>(&LayerEstimate::compute_ms, &LayerEstimate::memory_ms,
                          &LayerEstimate::roofline_ms, &LayerEstimate::estimated_ms) &&
              are<Bound>(&LayerEstimate::bound) &&
              are<bool>(&LayerEstimate::fits_sram, &LayerEstimate::outside_calibration) &&
              are<std::string>(&LayerEstimate::name));
static_assert(are<std::string>(&LayerSensitivity::layer));
static_assert(are<std::string>(&LiveTensor::layer, &LiveTensor::dtype) &&
              are<Shape>(&LiveTensor::shape) && are<std::int64_t>(&LiveTensor::bytes));
static_assert(are<std::string>(&LoadOptions::method));
static_assert(are<double>(&LoadTimes::first_ms, &LoadTimes::warm_ms));
static_assert(are<std::string>(&LoadedModel::name) &&
              are<std::vector<std::string>>(&LoadedModel::input_names) &&
              are<std::function<Arguments()>>(&LoadedModel::example));
static_assert(are<std::int64_t>(&MemoryPeak::bytes, &MemoryPeak::workspace_bytes) &&
              are<std::string>(&MemoryPeak::layer) &&
              are<std::vector<LiveTensor>>(&MemoryPeak::tensors));
static_assert(are<std::size_t>(&MemorySample::layer) &&
              are<std::int64_t>(&MemorySample::live_bytes, &MemorySample::allocator_bytes));
static_assert(are<std::int64_t>(&MemoryUse::input_bytes) &&
              are<MemoryPeak>(&MemoryUse::activations, &MemoryUse::allocator) &&
              are<std::vector<MemorySample>>(&MemoryUse::timeline));
static_assert(are<std::int64_t>(&ObservedPasses::passes) &&
              are<double>(&ObservedPasses::p50_ms, &ObservedPasses::cost_ms));
static_assert(are<std::int64_t>(&OnnxExport::size_bytes, &OnnxExport::nodes) &&
              are<double>(&OnnxExport::relative_error) &&
              are<std::vector<std::string>>(&OnnxExport::notes));
static_assert(are<int>(&OnnxExportOptions::opset) &&
              are<std::vector<std::string>>(&OnnxExportOptions::input_names,
                                            &OnnxExportOptions::output_names) &&
              are<bool>(&OnnxExportOptions::dynamic_batch) &&
              are<double>(&OnnxExportOptions::max_error) &&
              are<std::vector<std::optional<int>>>(&OnnxExportOptions::batch_dims));
static_assert(are<OnnxOptimization>(&OnnxOptions::optimization) &&
              are<std::optional<OnnxProvider>>(&OnnxOptions::provider));
static_assert(are<std::filesystem::path>(&OnnxProvider::library) &&
              are<std::map<std::string, std::string>>(&OnnxProvider::options));
static_assert(are<std::string>(&Operation::name) &&
              are<std::size_t>(&Operation::layer, &Operation::call, &Operation::part) &&
              are<std::vector<std::size_t>>(&Operation::inputs, &Operation::outputs) &&
              are<std::vector<Attribute>>(&Operation::attributes) &&
              are<bool>(&Operation::view, &Operation::fused) && are<double>(&Operation::speed_ms) &&
              are<std::int64_t>(&Operation::output_bytes, &Operation::allocated_bytes,
                                &Operation::macs, &Operation::flops, &Operation::bytes));
static_assert(are<std::string>(&OperatorRow::name) &&
              are<std::vector<Shape>>(&OperatorRow::input_shapes) &&
              are<std::int64_t>(&OperatorRow::calls, &OperatorRow::self_allocated_bytes,
                                &OperatorRow::total_allocated_bytes, &OperatorRow::self_flops,
                                &OperatorRow::total_flops) &&
              are<double>(&OperatorRow::self_ms, &OperatorRow::total_ms));
static_assert(are<bool>(&OperatorTableOptions::by_shape) &&
              are<std::optional<OperatorColumn>>(&OperatorTableOptions::sort_by) &&
              are<std::size_t>(&OperatorTableOptions::top));
static_assert(are<std::vector<WeightTensor>>(&ParameterReport::tensors) &&
              are<std::int64_t>(&ParameterReport::params, &ParameterReport::trainable_params,
                                &ParameterReport::buffers, &ParameterReport::param_bytes,
                                &ParameterReport::buffer_bytes, &ParameterReport::serialized_bytes,
                                &ParameterReport::fp32_bytes, &ParameterReport::fp16_bytes,
                                &ParameterReport::int8_bytes));
static_assert(are<std::optional<double>>(&Peaks::fp32, &Peaks::fp16, &Peaks::bf16, &Peaks::int8));
static_assert(are<std::string>(&ProbeFamily::name) &&
              are<std::vector<std::string>>(&ProbeFamily::columns) &&
              are<std::vector<std::vector<double>>>(&ProbeFamily::probes));
static_assert(are<std::int64_t>(&ProcessMemory::baseline_bytes, &ProcessMemory::load_peak_bytes,
                                &ProcessMemory::inference_peak_bytes));
static_assert(are<std::string>(&Profile::model) && are<std::vector<Metric>>(&Profile::metrics) &&
              are<std::vector<Shape>>(&Profile::input_shapes) && are<Context>(&Profile::context) &&
              are<Mode>(&Profile::mode) && are<BoundLimits>(&Profile::bound_limits) &&
              are<std::vector<Layer>>(&Profile::layers) &&
              are<std::vector<Container>>(&Profile::containers) && are<Totals>(&Profile::totals) &&
              are<Timing>(&Profile::latency) && are<ObservedPasses>(&Profile::observer) &&
              are<double>(&Profile::remainder_ms) && are<MemoryUse>(&Profile::memory) &&
              are<Dataflow>(&Profile::dataflow) &&
              are<std::optional<std::vector<OperatorRow>>>(&Profile::operators) &&
              are<std::vector<std::string>>(&Profile::uncounted_ops, &Profile::warnings));
static_assert(are<std::vector<Metric>>(&ProfileOptions::metrics) &&
              are<std::optional<c10::Device>>(&ProfileOptions::device) &&
              are<std::optional<int>>(&ProfileOptions::threads, &ProfileOptions::warmup,
                                      &ProfileOptions::steps) &&
              are<double>(&ProfileOptions::max_seconds) &&
              are<bool>(&ProfileOptions::eval, &ProfileOptions::operators) &&
              are<CostTable>(&ProfileOptions::costs) && are<GroupOptions>(&ProfileOptions::rows) &&
              are<BoundLimits>(&ProfileOptions::bound_limits) &&
              are<ProgressCallback>(&ProfileOptions::progress));
static_assert(are<std::string_view>(&Progress::stage) && are<double>(&Progress::fraction));
static_assert(are<double>(&PruneOptions::amount) && are<bool>(&PruneOptions::global) &&
              are<LayerChoice>(&PruneOptions::layers));
static_assert(are<double>(&Quantiles::p50_ms, &Quantiles::p90_ms, &Quantiles::p99_ms));
static_assert(are<std::vector<std::optional<int>>>(&RecordOptions::batch_dims));
static_assert(are<std::optional<Estimate>>(&ReportOptions::estimate));
static_assert(are<std::string>(&ServiceLayer::name, &ServiceLayer::type) &&
              are<bool>(&ServiceLayer::inferred) &&
              are<double>(&ServiceLayer::calls, &ServiceLayer::speed_ms,
                          &ServiceLayer::speed_percent));
static_assert(are<std::int64_t>(&ServiceOptions::sample_every));
static_assert(are<std::string>(&ServiceProfile::model) && are<Context>(&ServiceProfile::context) &&
              are<std::int64_t>(&ServiceProfile::requests, &ServiceProfile::timed_requests,
                                &ServiceProfile::partly_attributed_requests) &&
              are<double>(&ServiceProfile::mean_ms, &ServiceProfile::remainder_ms) &&
              are<std::vector<ServiceLayer>>(&ServiceProfile::layers));
static_assert(are<double>(&SharedFigures::speed_percent, &SharedFigures::output_bytes_percent,
                          &SharedFigures::params_percent, &SharedFigures::macs_percent,
                          &SharedFigures::flops_percent));
static_assert(are<std::string>(&Sources::compute, &Sources::bandwidth, &Sources::sram));
static_assert(are<double>(&SpeedComparison::ratio, &SpeedComparison::ratio_low,
                          &SpeedComparison::ratio_high) &&
              are<Verdict>(&SpeedComparison::verdict) &&
              are<Timing>(&SpeedComparison::baseline, &SpeedComparison::candidate));
static_assert(are<std::string>(&StoredModel::id, &StoredModel::name) &&
              are<StoredFormat>(&StoredModel::format) &&
              are<std::int64_t>(&StoredModel::size_bytes) &&
              are<double>(&StoredModel::uploaded_s) &&
              are<std::vector<InputSpec>>(&StoredModel::inputs));
static_assert(are<SweepKind>(&Sweep::kind) && are<std::string>(&Sweep::model) &&
              are<Context>(&Sweep::context) && are<std::vector<SweepPoint>>(&Sweep::points) &&
              are<SweepAdvice>(&Sweep::advice) && are<bool>(&Sweep::interrupted));
static_assert(are<SweepLimits>(&SweepAdvice::limits) &&
              are<std::optional<std::size_t>>(&SweepAdvice::best, &SweepAdvice::enough));
static_assert(are<std::optional<double>>(&SweepLimits::max_latency_ms) &&
              are<std::optional<std::int64_t>>(&SweepLimits::max_memory_bytes));
static_assert(are<std::optional<c10::Device>>(&SweepOptions::device) &&
              are<std::optional<int>>(&SweepOptions::threads, &SweepOptions::warmup,
                                      &SweepOptions::steps) &&
              are<double>(&SweepOptions::max_seconds) && are<bool>(&SweepOptions::eval) &&
              are<std::vector<std::optional<int>>>(&SweepOptions::batch_dims) &&
              are<SweepLimits>(&SweepOptions::limits) &&
              are<ProgressCallback>(&SweepOptions::progress));
static_assert(are<std::int64_t>(&SweepPoint::batch_size, &SweepPoint::peak_activation_bytes,
                                &SweepPoint::peak_memory_bytes) &&
              are<int>(&SweepPoint::threads) &&
              are<std::vector<Shape>>(&SweepPoint::input_shapes) &&
              are<double>(&SweepPoint::per_sample_ms, &SweepPoint::throughput_s) &&
              are<std::vector<std::string>>(&SweepPoint::warnings) &&
              are<std::string>(&SweepPoint::failure));
static_assert(are<std::string>(&Target::name, &Target::description) &&
              are<std::optional<double>>(&Target::tops, &Target::bandwidth_gbs, &Target::sram_mb) &&
              are<Peaks>(&Target::peaks) && are<double>(&Target::sram_speedup) &&
              are<Sources>(&Target::sources) &&
              are<std::optional<Calibration>>(&Target::calibration));
static_assert(are<std::optional<double>>(&TargetFigures::tops, &TargetFigures::bandwidth_gbs,
                                         &TargetFigures::sram_mb, &TargetFigures::sram_speedup));
static_assert(are<std::size_t>(&TextOptions::width) &&
              are<std::vector<RowKind>>(&TextOptions::hide));
static_assert(are<double>(&Timing::mean_ms, &Timing::stddev_ms, &Timing::min_ms, &Timing::p50_ms,
                          &Timing::p90_ms, &Timing::p99_ms, &Timing::p50_low_ms,
                          &Timing::p50_high_ms) &&
              are<std::int64_t>(&Timing::warmup) && are<StopReason>(&Timing::stop) &&
              are<std::vector<double>>(&Timing::samples_ms));
static_assert(are<std::int64_t>(&Totals::trainable_params, &Totals::buffers,
                                &Totals::peak_activation_bytes));
static_assert(are<std::string>(&TreeNode::name, &TreeNode::label, &TreeNode::type) &&
              are<std::size_t>(&TreeNode::depth, &TreeNode::index) &&
              are<bool>(&TreeNode::is_container, &TreeNode::inferred) &&
              are<std::int64_t>(&TreeNode::calls));
static_assert(are<std::string>(&UploadOptions::name) &&
              are<std::vector<InputSpec>>(&UploadOptions::inputs));
static_assert(are<double>(&ValueRange::low, &ValueRange::high));
static_assert(are<std::string>(&Variant::name));
static_assert(are<std::string>(&VariantResult::name, &VariantResult::failure) &&
              are<std::int64_t>(&VariantResult::size_bytes, &VariantResult::peak_memory_bytes) &&
              are<double>(&VariantResult::compression, &VariantResult::p50_ms,
                          &VariantResult::speedup, &VariantResult::speedup_low,
                          &VariantResult::speedup_high) &&
              are<std::optional<double>>(&VariantResult::sparsity, &VariantResult::metric) &&
              are<std::optional<std::int64_t>>(&VariantResult::compressed_bytes) &&
              are<Verdict>(&VariantResult::verdict) && are<bool>(&VariantResult::within_limits) &&
              are<Distribution>(&VariantResult::weights, &VariantResult::errors) &&
              are<std::vector<std::string>>(&VariantResult::notes));
static_assert(are<std::string>(&WeightTensor::name, &WeightTensor::dtype) &&
              are<Shape>(&WeightTensor::shape) &&
              are<std::int64_t>(&WeightTensor::count, &WeightTensor::bytes) &&
              are<bool>(&WeightTensor::buffer, &WeightTensor::trainable));

static_assert(exist(Bound::none, Bound::memory, Bound::balanced, Bound::compute));
static_assert(exist(Change::added, Change::removed, Change::changed));
static_assert(exist(CompileFormat::torchscript, CompileFormat::onnx, CompileFormat::optimized_onnx,
                    CompileFormat::int8, CompileFormat::qnn));
static_assert(exist(DeviceKind::local, DeviceKind::slurm, DeviceKind::estimate));
static_assert(exist(JobKind::profile, JobKind::compile, JobKind::calibrate));
static_assert(exist(JobState::queued, JobState::running, JobState::success, JobState::failed,
                    JobState::cancelled, JobState::timed_out));
static_assert(exist(GraphNode::Kind::input, GraphNode::Kind::layer, GraphNode::Kind::output));
static_assert(exist(Metric::speed, Metric::memory, Metric::size, Metric::compute));
static_assert(exist(Mode::raw, Mode::cba, Mode::block));
static_assert(exist(OnnxOptimization::none, OnnxOptimization::basic, OnnxOptimization::extended,
                    OnnxOptimization::all));
static_assert(exist(OperatorColumn::name, OperatorColumn::calls, OperatorColumn::self_ms,
                    OperatorColumn::total_ms, OperatorColumn::self_allocated_bytes,
                    OperatorColumn::total_allocated_bytes, OperatorColumn::self_flops,
                    OperatorColumn::total_flops));
static_assert(exist(Precision::fp32, Precision::fp16, Precision::bf16, Precision::int8));
static_assert(exist(RowKind::norms, RowKind::activations, RowKind::containers));
static_assert(exist(StopReason::steps, StopReason::converged, StopReason::time_cap,
                    StopReason::cancelled));
static_assert(exist(StoredFormat::pytorch, StoredFormat::onnx, StoredFormat::tflite,
                    StoredFormat::qnn, StoredFormat::zoo));
static_assert(exist(SweepKind::batch, SweepKind::threads, SweepKind::batch_and_threads,
                    SweepKind::shape));
static_assert(exist(Trend::same, Trend::noise, Trend::lower, Trend::higher));
static_assert(exist(Unit::count, Unit::bytes, Unit::ms, Unit::percent, Unit::plain));
static_assert(exist(Verdict::faster, Verdict::slower, Verdict::cannot_tell));

}  // namespace layerprof::fields_of_release_0_1
