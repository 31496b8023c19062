#pragma once

// What the command line asks for. This header is free of LibTorch, so that parsing compiles apart.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace cli {

struct ModelRequest {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> libraries;
  std::string method = "forward";
};

struct RunRequest {
  std::optional<std::string> device;
  std::optional<int> threads;
  std::optional<int> warmup;
  std::optional<int> steps;
  std::optional<double> max_seconds;
};

struct OutputRequest {
  std::optional<std::string> json;
  std::size_t width = 80;
};

struct ProfileRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::string metrics = "speed,memory,size,compute";
  std::optional<std::size_t> top;
  bool table = false;
  bool tree = false;
  std::optional<std::size_t> depth;
  bool memory = false;
  std::optional<std::string> fits;
  bool ops = false;
  bool by_shape = false;
  std::optional<std::string> sort;
};

struct BenchmarkRequest {
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  int batch_dim = 0;
};

struct SweepRequest {
  std::string kind;
  ModelRequest model;
  RunRequest run;
  OutputRequest output;
  std::string values;
  std::optional<std::string> threads;
  std::string batch_dims = "0";
  std::optional<double> max_latency_ms;
  std::optional<std::string> max_memory;
};

struct ParametersRequest {
  ModelRequest model;
  OutputRequest output;
};

// These return the exit status, or throw layerprof::Error.
int profile(const ProfileRequest& request);
int benchmark(const BenchmarkRequest& request);
int sweep(const SweepRequest& request);
int parameters(const ParametersRequest& request);

std::vector<std::string> zoo_names();
std::string libtorch_version();

}  // namespace cli
