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
  std::size_t top = 10;
  bool table = false;
  bool tree = false;
  std::optional<std::size_t> depth;
};

// These throw layerprof::Error.
void profile(const ProfileRequest& request);

std::vector<std::string> zoo_names();
std::string libtorch_version();

}  // namespace cli
