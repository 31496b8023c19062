// Registers a substitute with LibTorch when a model needs it and no library has supplied it.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>
#include <torch/csrc/jit/runtime/operator.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <layerprof/observe/substituted.hpp>
#include <layerprof/runtime/substitutes/experts.hpp>
#include <layerprof/runtime/substitutes/quantization.hpp>
#include <layerprof/runtime/substitutes/vision.hpp>
#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::substitutes {

/// LibTorch shows this where it says who registered an operator.
inline constexpr const char* origin = "registered by layerprof as a substitute";

class Registry {
 public:
  /// Models outlive any scope, so it is never destroyed.
  LAYERPROF_VISIBLE static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  /// Registers the missing overloads of "space::name", and returns whether there were any.
  bool supply(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    bool supplied = false;
    using Family = std::span<const Substitute>;
    for (const Family family : {Family(experts), Family(quantization), Family(vision)}) {
      for (const Substitute& substitute : family) {
        if (substitute.name.substr(0, substitute.name.find('.')) == name)
          supplied |= define(substitute);
      }
    }
    return supplied;
  }

  /// LibTorch aborts when an operator is defined twice. So while a library loads, our definitions
  /// step aside; the kernels stay, which keeps the handles of loaded models valid.
  void while_withdrawn(const std::function<void()>& load_library) {
    const std::scoped_lock lock(mutex_);
    Undo undo;
    for (auto& [substitute, entry] : entries_) {
      const auto symbol = c10::Symbol::fromQualString(schema_of(*substitute).name());
      for (const auto& op : torch::jit::getAllOperatorsFor(symbol)) retired_.push_back(op);
      entry.definition.reset();
      undo.add([this, withdrawn = substitute] { define(*withdrawn); });
    }
    load_library();
  }

 private:
  struct Entry {
    std::optional<c10::RegistrationHandleRAII> definition;
    std::optional<c10::RegistrationHandleRAII> kernel;
  };

  struct Kernel final : c10::OperatorKernel {
    explicit Kernel(const Substitute& of) : substitute(&of) {}

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/,
                    torch::jit::Stack* stack) const {
      observe::SubstituteLog::note(op.schema().name());
      const std::size_t count = op.schema().arguments().size();
      const Tensors results = substitute->kernel({op.schema(), torch::jit::last(*stack, count)});
      torch::jit::drop(*stack, count);
      stack->insert(stack->end(), results.begin(), results.end());
    }

    const Substitute* substitute;
  };

  static c10::FunctionSchema schema_of(const Substitute& substitute) {
    c10::FunctionSchema schema =
        torch::jit::parseSchema(std::string(substitute.name) + std::string(substitute.signature));
    schema.setAliasAnalysis(c10::AliasAnalysisKind::FROM_SCHEMA);
    return schema;
  }

  bool define(const Substitute& substitute) {
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    const c10::FunctionSchema schema = schema_of(substitute);
    if (dispatcher.findSchema(schema.operator_name())) return false;
    Entry& entry = entries_[&substitute];
    entry.definition.emplace(dispatcher.registerDef(schema, origin));
    if (!entry.kernel) {
      entry.kernel.emplace(dispatcher.registerImpl(
          schema.operator_name(), c10::DispatchKey::CompositeExplicitAutograd,
          c10::KernelFunction::makeFromBoxedFunctor(std::make_unique<Kernel>(substitute)),
          std::nullopt, nullptr, origin));
    }
    return true;
  }

  std::mutex mutex_;
  std::map<const Substitute*, Entry> entries_;
  /// The nodes of loaded TorchScript models point at these.
  std::vector<std::shared_ptr<torch::jit::Operator>> retired_;
};

}  // namespace layerprof::detail::substitutes
