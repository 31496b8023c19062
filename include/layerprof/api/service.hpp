#pragma once

// Layer times from the real requests of a running service.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

/// Which requests a ServiceProfiler times, and what it keeps of them.
struct ServiceOptions {
  std::int64_t sample_every = 100;  ///< Times one request in so many.
  /// Counts the requests that take longer. For that, each request reads the clock twice.
  std::optional<double> deadline_ms{};
  std::size_t keep_slowest = 5;  ///< How many of the slowest timed requests are kept by layer.
  bool user_scopes = false;      ///< LibTorch's RECORD_USER_SCOPE ranges are regions too.
};

namespace detail::workflows {

struct Service;
struct RequestWatch;

LAYERPROF_API std::shared_ptr<Service> start_service(std::shared_ptr<runtime::Runtime> runtime,
                                                     const ServiceOptions& options);

}  // namespace detail::workflows

/// Gathers the layer times of the requests that run in a RequestScope, on any number of threads.
/// It never changes the model, and its memory does not grow with the number of requests.
///
///     layerprof::ServiceProfiler service(model);
///     ...
///     const layerprof::RequestScope scope(service);  // in the request handler
///     model->forward(x);
///
/// Make it after the model has its weights and its device. It must outlive its scopes. The
/// constructor throws UsageError for an ONNX, LiteRT or AOTInductor model.
class ServiceProfiler {
 public:
  /// Takes any model that LibTorch runs, or several as Models.
  template <class Model>
    requires(!std::is_same_v<std::remove_cvref_t<Model>, ServiceProfiler>)
  explicit ServiceProfiler(Model&& model, const ServiceOptions& options = {})
      : service_(detail::workflows::start_service(detail::runtime_of(std::forward<Model>(model)),
                                                  options)) {}
  ServiceProfiler(const ServiceProfiler&) = delete;
  ServiceProfiler& operator=(const ServiceProfiler&) = delete;

  /// The figures so far. Any thread may ask at any time.
  [[nodiscard]] LAYERPROF_API ServiceProfile snapshot() const;

  /// Starts the figures afresh.
  LAYERPROF_API void reset();

 private:
  friend class RequestScope;

  std::shared_ptr<detail::workflows::Service> service_;
};

/// One request: what this thread runs while the scope lives. A request that is not sampled costs
/// one atomic increment, and one that ends in an exception counts only against a deadline.
class RequestScope {
 public:
  /// Starts the request. Give the scope a name, so that it lives to the end of the block.
  C10_NOINLINE explicit RequestScope(ServiceProfiler& service) : service_(*service.service_) {
    begin(LAYERPROF_STACK_MARK());
  }
  RequestScope(const RequestScope&) = delete;
  RequestScope& operator=(const RequestScope&) = delete;
  /// Ends the request. It never throws: a failure to profile is only printed on standard error.
  ~RequestScope();

 private:
  LAYERPROF_API void begin(std::uintptr_t stack_mark);

  detail::workflows::Service& service_;
  std::shared_ptr<detail::workflows::RequestWatch> watch_;
  std::optional<double> start_ms_;  ///< If there is a deadline.
  int exceptions_ = 0;
};

}  // namespace layerprof
