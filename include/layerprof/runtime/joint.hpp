#pragma once

// Several models as the children of one root, which stands for the code that runs them.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/models.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/probes/dispatcher.hpp>

namespace layerprof::detail::runtime {

class JointRuntime final : public DispatchedRuntime {
 public:
  explicit JointRuntime(std::vector<NamedModel> models) : models_(std::move(models)) {
    for (const NamedModel& model : models_) {
      if (model.name.empty()) throw UsageError("each of several models needs a name.");
      if (std::ranges::count(models_, model.name, &NamedModel::name) > 1)
        throw UsageError("two models have the name '{}'.", model.name);
      require_dispatcher(*model.runtime, "join others with");
      model.runtime->expect_direct_calls();
    }
    static_cast<void>(JointRuntime::describe());  // Refuses a model that is given twice.
  }

  [[nodiscard]] observe::ModelMap describe() const override {
    observe::ModelMap map;
    map.tree.add(none, "", "Program", false);
    for (const NamedModel& model : models_) map.add_model(model.name, model.runtime->describe());
    map.tree.finish(0);
    return map;
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    std::int64_t bytes = 0;
    for (const NamedModel& model : models_) bytes += model.runtime->serialized_bytes();
    return bytes;
  }

  [[nodiscard]] bool is_training() const override {
    return std::ranges::any_of(models_, &Runtime::is_training, &NamedModel::runtime);
  }

  [[nodiscard]] int min_warmup() const override {
    int calls = 0;
    for (const NamedModel& model : models_) calls = std::max(calls, model.runtime->min_warmup());
    return calls;
  }

  void prepare(bool eval, Undo& undo) override {
    for (const NamedModel& model : models_) model.runtime->prepare(eval, undo);
  }

  void settle_weights() override {
    for (const NamedModel& model : models_) model.runtime->settle_weights();
  }

  void instrument(observe::Recorder* recorder, Undo& undo) override {
    for (const NamedModel& model : models_)
      model.runtime->instrumentation()->instrument(recorder, undo);
  }

  void time_leaves(const observe::ModelMap& map, observe::LeafTimer& timer, Undo& undo) override {
    for (const NamedModel& model : models_)
      model.runtime->instrumentation()->time_leaves(map, timer, undo);
  }

 private:
  std::vector<NamedModel> models_;
};

inline std::shared_ptr<Runtime> joint_runtime(std::vector<NamedModel> models) {
  return std::make_shared<JointRuntime>(std::move(models));
}

}  // namespace layerprof::detail::runtime
