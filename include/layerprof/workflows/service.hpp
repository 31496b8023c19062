#pragma once

// Samples the requests of a service.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/service_tally.hpp>
#include <layerprof/api/service.hpp>
#include <layerprof/observe/op_timer.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>

namespace layerprof {

namespace detail::workflows {

struct Service {
  Service(std::shared_ptr<runtime::Runtime> watched, std::int64_t sample_every)
      : runtime(std::move(watched)),
        model(runtime->describe()),
        device(observe::require_device(runtime->device())),
        tally(sample_every) {}

  std::shared_ptr<runtime::Runtime> runtime;
  observe::ModelMap model;
  c10::Device device;
  analysis::ServiceTally tally;
  double observer_ms = 0;
};

struct RequestWatch {
  int exceptions = std::uncaught_exceptions();
  std::optional<observe::Recording> recording;
  std::optional<observe::OpTimer> timer;
};

inline std::shared_ptr<Service> start_service(std::shared_ptr<runtime::Runtime> runtime,
                                              const ServiceOptions& options) {
  if (options.sample_every < 1)
    throw UsageError("sample_every must be at least 1, not {}.", options.sample_every);
  runtime::require_dispatcher(*runtime, "watch a service of");
  auto service = std::make_shared<Service>(std::move(runtime), options.sample_every);
  if (service->device.is_cpu())
    service->observer_ms =
        observe::OpTimer(service->device, {.weights_of = &service->model}).calibrate_ms();
  return service;
}

}  // namespace detail::workflows

inline ServiceProfile ServiceProfiler::snapshot() const {
  ServiceProfile profile = service_->tally.snapshot();
  profile.model = service_->model.tree.modules.front().type;
  profile.context = detail::runtime::context_of(service_->device);
  return profile;
}

inline void ServiceProfiler::reset() { service_->tally.reset(); }

inline void RequestScope::begin(std::uintptr_t stack_mark) {
  using Duty = detail::analysis::ServiceTally::Duty;
  const Duty duty = service_.tally.next_request();
  if (duty == Duty::none) return;
  watch_ = std::make_shared<detail::workflows::RequestWatch>();
  if (duty == Duty::learn) {
    watch_->recording.emplace(service_.model, detail::observe::RecorderOptions{}, detail::Tensors{},
                              stack_mark);
  } else {
    watch_->timer
        .emplace(service_.device, detail::observe::OpTimerOptions{.weights_of = &service_.model})
        .start();
  }
}

inline RequestScope::~RequestScope() {
  if (!watch_) return;
  if (std::uncaught_exceptions() > watch_->exceptions) {
    if (watch_->recording) service_.tally.learn_again();
    return;
  }
  try {
    if (watch_->recording) {
      service_.tally.learn(watch_->recording->finish({}));
    } else {
      const std::vector<double> stamps = watch_->timer->stop();
      service_.tally.add(watch_->timer->ops(), stamps, service_.observer_ms);
    }
  } catch (const std::exception& error) {
    // Profiling must never fail a request.
    static_cast<void>(
        std::fprintf(stderr, "layerprof: a request was not profiled: %s\n", error.what()));
  }
}

}  // namespace layerprof
