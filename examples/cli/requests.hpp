#pragma once

// What the command line asks for. This header is free of LibTorch, so that parsing compiles apart.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cli {

struct ModelRequest {
  std::string model{};
  std::vector<std::string> inputs{};
  std::vector<std::string> libraries{};
  std::string method = "forward";
  std::optional<std::string> optimization{};
  std::string provider{};
  std::vector<std::string> provider_options{};
  std::vector<std::string> dims{};
  std::string source{};
};

struct RunRequest {
  std::optional<std::string> device;
  std::optional<int> threads;
  std::optional<int> warmup;
  std::optional<int> steps;
  std::optional<double> max_seconds;
  bool backward = false;
  bool energy = false;
};

struct OutputRequest {
  std::optional<std::string> json;
  std::optional<std::string> html;
  std::optional<std::string> markdown;
  std::optional<std::string> csv;
  std::optional<std::string> xlsx;
  std::optional<std::string> trace;
  std::optional<std::string> graph;
  std::optional<std::string> charts;
  std::size_t width = 80;
  bool strict = false;
  bool unfold = false;
};

struct RowsRequest {
  std::optional<std::string> mode;
  std::optional<std::size_t> depth;
  std::vector<std::string> groups;
  std::optional<std::string> hide;
  std::optional<double> memory_below;
  std::optional<double> compute_above;
};

struct TargetRequest {
  std::vector<std::string> targets;
  std::optional<double> tops;
  std::optional<double> bandwidth_gbs;
  std::optional<double> sram_mb;
  std::optional<double> sram_speedup;
  std::optional<double> memory_gb;
  std::optional<std::string> precisions;
  bool fused = false;
};

struct ViewRequest {
  std::optional<std::size_t> top;
  bool table = false;
  bool tree = false;
  bool bounds = false;
  bool memory = false;
  bool ops = false;
  bool by_shape = false;
  std::optional<std::string> sort;
};

struct BudgetRequest {
  std::vector<std::string> params;
  std::vector<std::string> macs;
  std::vector<std::string> size;
  std::vector<std::string> peak_memory;
  std::vector<std::string> latency_ms;
  std::vector<std::string> estimated_ms;
  std::vector<std::string> backward_macs;
  std::vector<std::string> backward_ms;
};

inline constexpr const char* estimate_metrics = "memory,size,compute";

/// Of every command that ends in showing one profile.
struct ProfileRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::string metrics = "speed,memory,size,compute";
  RowsRequest rows;
  TargetRequest target;
  ViewRequest view;
  BudgetRequest budget;
  std::optional<std::string> fits;
  std::optional<std::string> samples;
  int batch_dim = 0;
};

struct DiffRequest {
  std::string before;
  std::string after;
  double threshold_percent = 5;
  std::size_t top = 20;
  OutputRequest output;
};

struct CalibrateRequest {
  ModelRequest model;
  std::optional<std::string> out;
  std::optional<std::string> check;
  std::optional<std::string> name;
  std::optional<int> threads;
  std::optional<double> max_seconds;
  std::optional<std::string> from;
  std::optional<std::string> target;
  std::optional<std::string> like;
  OutputRequest output;
};

struct TargetsRequest {
  std::vector<std::string> names;
  OutputRequest output;
};

struct BenchmarkRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  int batch_dim = 0;
  std::optional<double> deadline_ms;
};

struct SweepRequest {
  std::string kind;
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::optional<std::string> values;
  TargetRequest target;
  std::optional<std::string> threads;
  std::string batch_dims = "0";
  std::optional<double> max_latency_ms;
  std::optional<std::string> max_memory;
};

struct ParametersRequest {
  ModelRequest model;
  OutputRequest output;
};

struct GenerateRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  TargetRequest target;
  std::optional<std::int64_t> prompt;
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> batch;
  std::optional<std::string> contexts;
  std::optional<std::string> fits;
  std::size_t top = 5;
  std::optional<std::string> weights;
  std::int64_t group_size = 128;
  std::optional<std::string> kv_cache;
  std::string token_input;
  std::string position_input;
  std::vector<std::string> cache;
};

struct CompareRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::string variants = "fp32,fold-bn,channels-last,bf16,dynamic-int8,static-int8,prune,onnx";
  std::vector<std::string> batches;
  std::vector<std::string> calibration;
  std::vector<std::string> skip;
  std::string sensitivity;
  double max_error = 0.05;
  double min_agreement = 0.95;
  std::optional<double> min_cosine;
  std::string batch_dims = "0";
};

struct DiagnoseRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  double max_seconds = 60;
  double max_error = 0.01;
  std::vector<std::string> skip;
  std::vector<std::string> batches;
  std::vector<std::string> calibration;
  std::string batch_dims = "0";
  std::optional<std::string> out;
  std::optional<std::string> out_within_limit;
};

struct ExportRequest {
  ModelRequest model;
  std::string out;
  bool dynamic_batch = false;
  std::string batch_dims = "0";
  int opset = 17;
  std::optional<std::string> input_names;
  std::optional<std::string> output_names;
  double max_error = 1e-3;
};

// These return the exit status, or throw layerprof::Error.
int profile(const ProfileRequest& request);
int benchmark(const BenchmarkRequest& request);
int sweep(const SweepRequest& request);
int parameters(const ParametersRequest& request);
int list_inputs(const ParametersRequest& request);
int generate(const GenerateRequest& request);
int estimate(const ProfileRequest& request);
int report(const ProfileRequest& request);
int diff(const DiffRequest& request);
int compare(const CompareRequest& request);
int diagnose(const DiagnoseRequest& request);
int export_model(const ExportRequest& request);
int calibrate(const CalibrateRequest& request);
int targets(const TargetsRequest& request);

std::vector<std::string> zoo_names();
std::string libtorch_version();

}  // namespace cli
