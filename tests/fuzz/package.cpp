// libFuzzer's entry for an AOTInductor package's code and its list of kernels, with a zero between.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

#include <layerprof/runtime/aot/sites.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace aot = layerprof::detail::aot;
  const std::string text(data, data + size);
  const std::size_t zero = std::min(text.find('\0'), size);
  aot::PackageFacts facts;
  try {
    aot::PackageReader reader;
    reader.add(text.substr(0, zero), true);
    reader.add(text.substr(std::min(zero + 1, size)), false);
    facts = reader.finish();
  } catch (const std::exception&) {
    return 0;  // The runtime turns any of these into an InputError.
  }
  aot::match_steps(layerprof::detail::mapped(facts.sites, &aot::CallSite::name), facts.sites);
  return 0;
}
