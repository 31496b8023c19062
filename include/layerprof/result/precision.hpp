#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// A number format for estimates. It sets the size of a tensor's elements, and the target's peak.
enum class Precision : std::uint8_t {
  fp32,  ///< 4 bytes.
  fp16,  ///< IEEE half precision, 2 bytes.
  bf16,  ///< bfloat16, 2 bytes.
  int8   ///< 1 byte. Products in float8 or in 4 bits take this peak too.
};

constexpr detail::Choices<Precision> choices_of(Precision /*any*/) {
  return {"precision", "fp32 fp16 bf16 int8"};
}

/// Reads "fp16", or a dtype's name such as "float16". Throws InputError.
inline Precision parse_precision(std::string_view text) {
  const std::string name = detail::lowercase(detail::trim(text));
  if (name == "float32" || name == "float") return Precision::fp32;
  if (name == "float16" || name == "half") return Precision::fp16;
  return name == "bfloat16" ? Precision::bf16 : from_string<Precision>(text);
}

}  // namespace layerprof
