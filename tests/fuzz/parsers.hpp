#pragma once

// Each parser that needs no LibTorch, followed by what is done with its result. Whatever the bytes,
// these return or throw a layerprof::Error.

#include <map>
#include <stdexcept>
#include <string>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/jobs/executors/ssh/messages.hpp>
#include <layerprof/jobs/store/onnx_companions.hpp>
#include <layerprof/report/chrome_trace.hpp>
#include <layerprof/report/dot.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/report/json.hpp>
#include <layerprof/report/latency_list/reader.hpp>
#include <layerprof/runtime/exported/pickle.hpp>
#include <layerprof/runtime/litert/file.hpp>
#include <layerprof/runtime/litert/tracer.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/npy.hpp>
#include <layerprof/support/size_expression.hpp>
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

/// The archive turns std::out_of_range into an InputError too.
inline void read_pickle(const std::string& bytes) {
  try {
    static_cast<void>(detail::exported::Pickle(bytes).root());
  } catch (const std::out_of_range& error) {
    throw layerprof::InputError(error.what());
  }
}

inline void read_size(const std::string& text) {
  const auto size = detail::SizeParser::parse(text);
  if (!size) throw layerprof::InputError("it is no size.");
  detail::evaluate(*size, {{"s0", 7}, {"s27", 128}});
  detail::linear_form(*size);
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
    {"latencies", [](const std::string& text) { const detail::report::LatencyReader read(text); }},
    {"message",
     [](const std::string& line) {
       accepts([&] {
         detail::ssh::bytes_of(detail::ssh::parse_message<detail::ssh::Reply>(line).files);
       });
       detail::ssh::line_of(detail::ssh::parse_message<detail::ssh::Request>(line));
     }},
    {"pickle", read_pickle},
    {"size", read_size},
    {"npy", [](const std::string& bytes) { detail::parse_npy(bytes); }},
    {"tflite", [](const std::string& bytes) { show(profile_of_tflite(bytes)); }},
    {"onnx", [](const std::string& bytes) { detail::jobs::OnnxCompanions::of(bytes); }},
};

}  // namespace fuzz
