#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <layerprof/support/choice.hpp>

namespace layerprof {

enum class Precision : std::uint8_t { fp32, fp16, bf16, int8 };

constexpr detail::Choices<Precision> choices_of(Precision /*any*/) {
  return {"precision", "fp32 fp16 bf16 int8"};
}

/// Takes the dtypes' names too, such as "float16". Throws InputError.
inline Precision parse_precision(std::string_view text) {
  const std::string name = detail::lowercase(detail::trim(text));
  if (name == "float32" || name == "float") return Precision::fp32;
  if (name == "float16" || name == "half") return Precision::fp16;
  return name == "bfloat16" ? Precision::bf16 : from_string<Precision>(text);
}

}  // namespace layerprof
