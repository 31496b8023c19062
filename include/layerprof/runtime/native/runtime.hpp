#pragma once

// Models made of torch::nn modules.

#include <torch/nn/module.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/rnn.h>
#include <torch/serialize/output-archive.h>

#include <memory>
#include <string>
#include <typeindex>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/native/sequential_probe.hpp>
#include <layerprof/runtime/native/types.hpp>
#include <layerprof/runtime/probes/dispatcher.hpp>

namespace layerprof::detail::native {

class NativeRuntime final : public runtime::DispatchedRuntime {
 public:
  explicit NativeRuntime(std::shared_ptr<torch::nn::Module> root) : root_(std::move(root)) {}

  [[nodiscard]] observe::ModelMap describe() const override {
    Describer describer;
    describer.add(*root_, none, "");
    return std::move(describer.map);
  }

  [[nodiscard]] bool is_training() const override {
    bool training = false;
    visit(*root_, [&](const torch::nn::Module& module) { training |= module.is_training(); });
    return training;
  }

  void prepare(bool eval, Undo& undo) override {
    std::vector<std::pair<torch::nn::Module*, bool>> flags;
    visit(*root_,
          [&](torch::nn::Module& module) { flags.emplace_back(&module, module.is_training()); });
    // `train` reaches all descendants, so parents go first.
    undo.add([flags] {
      for (const auto& [module, training] : flags) {
        if (module->is_training() != training) module->train(training);
      }
    });
    for (const auto& entry : flags) {
      if (eval && entry.first->is_training()) entry.first->eval();
    }
  }

  void instrument(observe::Recorder* recorder, Undo& undo) override {
    if (recorder == nullptr) return;
    for_each_slot(recorder->model(),
                  [&](torch::nn::AnyModule& slot, const observe::Boundary& boundary) {
                    SequentialProbe<RecordedCall>::install(slot, {*recorder, boundary}, undo);
                  });
  }

  void time_leaves(const observe::ModelMap& model, observe::LeafTimer& timer, Undo& undo) override {
    for_each_slot(model, [&](torch::nn::AnyModule& slot, const observe::Boundary& boundary) {
      if (!model.tree.is_leaf(boundary.module)) return;
      SequentialProbe<TimedCall>::install(slot, {timer, boundary.module}, undo);
    });
  }

  /// cuDNN copies a recurrent layer's weights in every call, unless they lie in one block.
  void settle_weights() override {
    const at::AutoDispatchBelowADInplaceOrView unseen_by_autograd;
    visit(*root_, [](torch::nn::Module& module) {
      if (auto* lstm = module.as<torch::nn::LSTM>()) lstm->flatten_parameters();
      if (auto* gru = module.as<torch::nn::GRU>()) gru->flatten_parameters();
      if (auto* rnn = module.as<torch::nn::RNN>()) rnn->flatten_parameters();
    });
  }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    torch::serialize::OutputArchive archive(std::make_shared<torch::jit::CompilationUnit>());
    root_->save(archive);
    std::int64_t bytes = 0;
    archive.save_to([&](const void* /*data*/, std::size_t size) {
      bytes += static_cast<std::int64_t>(size);
      return size;
    });
    return bytes;
  }

 private:
  /// Module::modules() would do, but needs the root to be held by a shared_ptr.
  static void visit(torch::nn::Module& module,
                    const std::function<void(torch::nn::Module&)>& action) {
    action(module);
    for (const auto& child : module.children()) {
      if (child) visit(*child, action);
    }
  }

  /// Visits the AnyModules of every Sequential, once each.
  void for_each_slot(
      const observe::ModelMap& map,
      const std::function<void(torch::nn::AnyModule&, const observe::Boundary&)>& action) const {
    std::vector<bool> done(map.tree.modules.size());
    visit(*root_, [&](torch::nn::Module& module) {
      auto* sequential = dynamic_cast<torch::nn::SequentialImpl*>(&module);
      const auto known = map.modules.find(&module);
      if (sequential == nullptr || known == map.modules.end() || done[known->second]) return;
      done[known->second] = true;
      // A class derived from Sequential has a forward of its own, which may run more.
      const bool plain = map.tree.facts[known->second].kind == observe::LayerKind::sequential;
      for (auto slot = sequential->begin(); slot != sequential->end(); ++slot) {
        const auto child = map.modules.find(slot->ptr().get());
        if (child == map.modules.end()) continue;
        action(*slot, {.module = child->second,
                       .sequential = plain ? known->second : none,
                       .last = plain && slot + 1 == sequential->end()});
      }
    });
  }

  struct Describer {
    observe::ModelMap map;
    std::unordered_map<std::type_index, std::vector<std::string>> classes;

    void add(const torch::nn::Module& module, Index parent, const std::string& name) {
      std::vector<std::string>& names = classes[typeid(module)];
      if (names.empty()) list_classes(typeid(module), names);
      if (names.empty()) names.emplace_back("torch::nn::Module");
      const std::string type = short_type_name(names.front());
      if (parent != none && observe::only_stores_weights(type)) {
        add_weights(module, parent, name + ".");
        return;
      }
      if (!map.modules.try_emplace(&module, map.tree.modules.size()).second) return;

      const bool standard = names.front().starts_with("torch::nn::") && type != "Module";
      const Index index = map.tree.add(parent, name, type, standard);
      for (const std::string& class_name : names) map.tree.add_class(index, class_name);
      map.tree.facts[index].always_framed =
          can_read_stack && standard && is_compiled_into_libtorch(type);
      add_weights(module, index, "");
      if (standard) add_assigned_weights(module);
      if (!map.tree.facts[index].owns_weights) map.tree.facts[index].settings = settings_of(module);
      for (const auto& child : module.named_children()) {
        if (!child.value()) continue;
        add(*child.value(), index, child.key());
        // Three are usual: the parent's list of children, its member, and this loop's copy.
        if (const auto known = map.modules.find(child.value().get()); known != map.modules.end())
          map.tree.facts[known->second].shared |= child.value().use_count() > 3;
      }
      if (dynamic_cast<const torch::nn::SequentialImpl*>(&module) != nullptr) {
        for (const Index child : map.tree.modules[index].children)
          map.tree.facts[child].in_sequence = true;
      }
      map.tree.finish(index);
    }

    /// After `fc->weight = loaded`, a layer reads another tensor than the one that it registered.
    void add_assigned_weights(const torch::nn::Module& module) {
      for (const auto& [name, tensor] : weight_members(module)) {
        if (!tensor.defined() || map.find_weight(tensor) != none) continue;
        const auto registered = module.named_parameters(/*recurse=*/false);
        if (const at::Tensor* own = registered.find(name); own != nullptr && own->defined())
          map.stand_ins.emplace(tensor.unsafeGetTensorImpl(), map.find_weight(*own));
      }
    }

    void add_weights(const torch::nn::Module& module, Index owner, const std::string& prefix) {
      for (const auto& item : module.named_parameters(/*recurse=*/false))
        map.add_weight(owner, prefix + item.key(), item.value(), true);
      for (const auto& item : module.named_buffers(/*recurse=*/false)) {
        map.add_weight(owner, prefix + item.key(), item.value(), false);
      }
    }
  };

  std::shared_ptr<torch::nn::Module> root_;
};

}  // namespace layerprof::detail::native
