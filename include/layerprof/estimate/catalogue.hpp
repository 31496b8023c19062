#pragma once

// Built-in targets. A figure that its maker does not publish is left unset, never guessed.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/api/target.hpp>
#include <layerprof/estimate/target.hpp>

namespace layerprof {
namespace detail::estimate {

/// `derived` says which peaks are worked out, and how.
inline Target nvidia(const char* name, const char* description, const Peaks& peaks,
                     double bandwidth, double cache_mb, const std::string& document,
                     const std::string& derived = "") {
  const std::string source = document + ", as third parties quote it";
  return {.name = name,
          .description = description,
          .peaks = peaks,
          .bandwidth_gbs = bandwidth,
          .sram_mb = cache_mb,
          .sources = {source + derived, source, "The L2 cache; " + source}};
}

inline Target snapdragon(const char* name, const char* description, double bandwidth) {
  return {.name = name,
          .description = description,
          .bandwidth_gbs = bandwidth,
          .sram_mb = 8,
          .sources = {"", "Derived: the memory clock times a 64-bit bus",
                      "The VTCM; ExecuTorch's Qualcomm schema"}};
}

inline std::vector<Target> make_catalogue() {
  constexpr std::nullopt_t unknown = std::nullopt;
  const std::string halved = "; the tensor cores' peaks derived by halving the sparse figures";
  const std::string ampere = "; bf16 taken as fp16, and tf32 as half of it, as on the A100";
  // The peaks are fp32, fp16, bf16, int8 and tf32. The T4 has no units for bf16 or tf32.
  std::vector<Target> all{
      nvidia("h100", "NVIDIA H100 SXM", {66.9, 989.4, 989.4, 1979, 494.7}, 3350, 50,
             "NVIDIA's product page and Hopper tuning guide"),
      nvidia("a100", "NVIDIA A100 SXM 80 GB", {19.5, 312, 312, 624, 156}, 2039, 40,
             "NVIDIA's datasheet"),
      nvidia("t4", "NVIDIA T4", {8.1, 65, unknown, 130}, 320, 4, "NVIDIA's product page"),
      nvidia("l4", "NVIDIA L4", {30.3, 121, 121, 242.5, 60}, 300, 48, "NVIDIA's datasheet", halved),
      nvidia("rtx-4090", "NVIDIA RTX 4090", {82.6, 165.2, 165.2, 660.6, 82.6}, 1008, 72,
             "NVIDIA's Ada whitepaper", "; fp16 and bf16 with fp32 accumulation"),
      nvidia("jetson-orin-nano", "Jetson Orin Nano Super", {2.09, 17, 17, 33, 8.5}, 102, 2,
             "NVIDIA's announcement", "; fp32 derived" + ampere),
      nvidia("jetson-agx-orin", "Jetson AGX Orin 64 GB, its GPU", {5.32, 43, 43, 85, 21.5}, 204.8,
             4, "NVIDIA's datasheet", halved + ampere),
      {.name = "raspberry-pi-5",
       .description = "Raspberry Pi 5",
       .bandwidth_gbs = 17,
       .sram_mb = 2,
       .sources = {"", "Raspberry Pi's documentation",
                   "The L3 cache; Raspberry Pi's documentation"}},
      snapdragon("snapdragon-8-gen-1", "Snapdragon 8 Gen 1, as in some Galaxy S22s", 51.2),
      snapdragon("snapdragon-8-gen-2", "Snapdragon 8 Gen 2, as in the Galaxy S23", 67.2),
      snapdragon("snapdragon-8-gen-3", "Snapdragon 8 Gen 3, as in some Galaxy S24s", 76.8),
      snapdragon("snapdragon-8-elite", "Snapdragon 8 Elite", 84.8),
      {.name = "apple-m1",
       .description = "Apple M1, its GPU",
       .peaks = {.fp32 = 2.6},
       .bandwidth_gbs = 68.25,
       .sources = {"Apple's newsroom, as third parties quote it", "Third parties", ""}},
      {.name = "coral-edge-tpu",
       .description = "Coral Edge TPU",
       .peaks = {.int8 = 4},
       .sram_mb = 8,
       .sources = {"Third parties", "",
                   "Roughly; Coral's compiler documentation, as third parties quote it"}},
  };
  all[2].sources.bandwidth += "; its datasheet says 300";
  return all;
}

}  // namespace detail::estimate

inline const std::vector<Target>& catalogue() {
  static const std::vector<Target> all = detail::estimate::make_catalogue();
  return all;
}

inline Target catalogue_target(std::string_view name) {
  const auto plain = [](std::string_view text) {
    std::string letters = detail::lowercase(text);
    std::erase_if(letters, [](char c) { return c == ' ' || c == '-' || c == '_'; });
    return letters;
  };
  std::vector<std::string> names;
  for (const Target& target : catalogue()) {
    if (plain(target.name) == plain(name) || plain(target.description) == plain(name))
      return target;
    names.push_back(target.name);
  }
  throw InputError(detail::unknown_word("target", name, names));
}

}  // namespace layerprof
