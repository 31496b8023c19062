// Fails unless the headers are of the version that it is given.

#include <fmt/format.h>

#include <layerprof/core.hpp>

int main(int argc, char** argv) {
  fmt::print("layerprof {}, with fmt {}\n", layerprof::version, FMT_VERSION);
  return argc == 2 && layerprof::version == argv[1] ? 0 : 1;
}
