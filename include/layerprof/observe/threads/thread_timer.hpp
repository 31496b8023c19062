#pragma once

// Times the operators that a model runs on threads of its own. A pool hands its tasks to other
// threads in each pass, so an operator is known by its signature and not by its place.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/measure/thread_times.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/threads/other_threads.hpp>
#include <layerprof/support/hash.hpp>

namespace layerprof::detail::observe {

/// Two calls with one signature have the same operator, weights, shapes and dtypes, and the same
/// lists such as a kernel's size, so do the same work. A single number may be a step's count.
inline std::uint64_t signature_of(const c10::FunctionSchema& schema,
                                  c10::ArrayRef<const c10::IValue> inputs, const ModelMap& model) {
  std::uint64_t key = std::hash<std::string>{}(schema.name());
  const auto mix_all = [&](const auto& numbers) {
    for (const std::int64_t number : numbers) key = mix_hash(key, number);
  };
  for (const c10::IValue& input : inputs) {
    key = mix_hash(key, model.first_weight_in(input));
    if (input.isIntList()) mix_all(input.toIntVector());
    if (!input.isTensor() && !input.isTensorList()) continue;
    for (const at::Tensor& tensor : tensors_in(input)) {
      key = mix_hash(key, static_cast<std::uint64_t>(tensor.scalar_type()));
      if (!tensor.is_nested()) mix_all(tensor.sizes());
    }
  }
  return key;
}

class ThreadTimer {
 public:
  /// Its moments count from now.
  ThreadTimer(const ModelMap& model, bool nested)
      : threads_(
            [this, &model, nested] { return std::make_unique<Clock>(model, nested, start_); }) {}

  /// The operators of all other threads, strangers' too.
  std::vector<measure::ThreadOp> stop() {
    std::vector<measure::ThreadOp> all;
    for (const std::unique_ptr<OpListener>& listener : threads_.close())
      std::ranges::move(dynamic_cast<Clock&>(*listener).ops, std::back_inserter(all));
    return all;
  }

 private:
  using Moment = std::chrono::steady_clock::time_point;

  class Clock final : public OpListener {
   public:
    Clock(const ModelMap& model, bool nested, Moment start)
        : model_(model), nested_(nested), start_(start) {}

    std::vector<measure::ThreadOp> ops;

    void op_started(const c10::FunctionSchema& schema,
                    c10::ArrayRef<const c10::IValue> inputs) override {
      if (depth_ == 0) running_ = {signature_of(schema, inputs, model_)};
      if (depth_++ == 0 || nested_) stamp();
    }

    void op_ended(const c10::FunctionSchema& /*schema*/,
                  c10::ArrayRef<const c10::IValue> /*outputs*/) override {
      if (--depth_ == 0 || nested_) stamp();
      if (depth_ == 0) ops.push_back(std::move(running_));
    }

   private:
    void stamp() {
      running_.stamps_ms.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
              .count());
    }

    const ModelMap& model_;
    bool nested_;
    Moment start_;
    measure::ThreadOp running_;
    int depth_ = 0;
  };

  Moment start_ = std::chrono::steady_clock::now();
  OtherThreads threads_;
};

}  // namespace layerprof::detail::observe
