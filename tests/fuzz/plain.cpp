// libFuzzer's entry for the parser that $PARSER names.

#include <cstddef>
#include <cstdint>

#include <layerprof/support/environment.hpp>

#include "parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto parse = fuzz::parsers.at(layerprof::detail::variable("PARSER"));
  fuzz::accepts([&] { parse({data, data + size}); });
  return 0;
}
