// Stands in for NVIDIA's libcuda and libnvidia-ml, on a machine with two GPUs. CUDA's first has a
// counter, which gains 2.5 J at each reading. Its second has none.

#include <cstdio>
#include <string_view>

namespace {

constexpr int not_supported = 3;
unsigned long long total_millijoules = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuDeviceGet(int* device, int index) {
  *device = 10 + index;
  return index < 2 ? 0 : 101;
}

int cuDeviceGetPCIBusId(char* bus, int size, int device) {
  return std::snprintf(bus, size, "0000:%d:00.0", device) < size ? 0 : 1;
}

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, void** gpu) {
  *gpu = std::string_view(bus) == "0000:10:00.0" ? &total_millijoules : nullptr;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* gpu, unsigned long long* millijoules) {
  *millijoules = total_millijoules += 2500;
  return gpu == nullptr ? not_supported : 0;
}

const char* nvmlErrorString(int status) {
  return status == not_supported ? "Not Supported" : "Unknown Error";
}
}
// NOLINTEND(readability-identifier-naming)
