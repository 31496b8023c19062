#pragma once

// Each parser that needs no LibTorch, followed by what is done with its result. Whatever the bytes,
// these return or throw a layerprof::Error.

#include <map>
#include <string>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/jobs/store/onnx_companions.hpp>
#include <layerprof/report/chrome_trace.hpp>
#include <layerprof/report/dot.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>
#include <layerprof/runtime/litert/file.hpp>
#include <layerprof/runtime/litert/tracer.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/npy.hpp>
#include <layerprof/support/typed_number.hpp>

namespace fuzz {

namespace detail = layerprof::detail;

template <class Work>
bool accepts(const Work& work) {
  try {
    work();
  } catch (const layerprof::Error&) {
    return false;
  }
  return true;
}

inline void show(const layerprof::Profile& profile) {
  accepts([&] { return layerprof::format_summary(profile) + layerprof::format_tree(profile); });
  accepts([&] { return layerprof::format_csv(profile) + layerprof::format_html(profile); });
  accepts([&] { return layerprof::format_dot(profile) + layerprof::format_chrome_trace(profile); });
  accepts([&] { layerprof::group(profile, {.mode = layerprof::Mode::cba}); });
  accepts([&] {
    layerprof::estimate_latency(profile, layerprof::catalogue().front(), {.fused = true});
  });
}

inline layerprof::Profile profile_of_tflite(const std::string& bytes) {
  return detail::analysis::build_profile(
      detail::litert::Tracer::trace_of(detail::litert::read_model(bytes)).trace,
      {layerprof::Metric::memory, layerprof::Metric::size, layerprof::Metric::compute}, {});
}

/// A target is tried on a fixture, so they run in tests/.
inline const std::map<std::string, void (*)(const std::string&)> parsers{
    {"input",
     [](const std::string& text) {
       accepts([&] { layerprof::parse_bytes(text); });
       accepts([&] { layerprof::parse_count(text); });
       layerprof::parse_input(text);
     }},
    {"target",
     [](const std::string& text) {
       static const layerprof::Profile profile =
           layerprof::load_profile("compatibility/samples/profile.json");
       const layerprof::Target target = layerprof::parse_target(text);
       layerprof::format_target(target);
       layerprof::format_estimate(profile, layerprof::estimate_latency(profile, target));
     }},
    {"profile", [](const std::string& text) { show(layerprof::parse_profile(text)); }},
    {"npy", [](const std::string& bytes) { detail::parse_npy(bytes); }},
    {"tflite", [](const std::string& bytes) { show(profile_of_tflite(bytes)); }},
    {"onnx", [](const std::string& bytes) { detail::jobs::OnnxCompanions::of(bytes); }},
};

}  // namespace fuzz
