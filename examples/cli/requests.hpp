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
  std::string method = "forward";
};

struct RunRequest {
  std::optional<std::string> device;
  std::optional<int> threads;
  std::optional<int> warmup;
  std::optional<int> steps;
  double max_seconds = 5;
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

struct ParametersRequest {
  ModelRequest model;
  OutputRequest output;
};

// These return the exit status, or throw layerprof::Error.
int profile(const ProfileRequest& request);
int parameters(const ParametersRequest& request);

std::vector<std::string> zoo_names();
std::string libtorch_version();

}  // namespace cli
