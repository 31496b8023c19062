#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/api/inputs.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/result/input_list.hpp>

namespace layerprof {

/// The arguments of a model whose signature is known only at run time. Those without a name go by
/// position.
using Arguments = std::vector<Keyword>;

/// The tensors among some arguments, in order, with those in tuples, lists and dicts.
inline Batch tensors_of(const Arguments& arguments) { return detail::tensors_in(arguments); }

namespace detail::inline api {

/// Takes Arguments, or plain values by position.
struct LoadedForward {
  std::function<c10::IValue(const Arguments&)> call{};

  c10::IValue operator()(const Arguments& arguments) const { return call(arguments); }

  template <class... Values>
    requires(!(std::is_same_v<Values, Arguments> || ...))
  c10::IValue operator()(const Values&... values) const {
    return call(Arguments{Keyword{"", values}...});
  }
};

}  // namespace detail::inline api

/// A model chosen at run time, as from a file. Its methods throw InputError for inputs that it
/// cannot take. It goes wherever a model does:
///
///     layerprof::LayerProfiler profiler(model, model.inputs());
struct LoadedModel : Runnable<detail::LoadedForward> {
  std::string name{};                      ///< What reports call the model.
  std::vector<std::string> input_names{};  ///< The names of the inputs that have no default.
  /// Makes the model's own example. It is empty, or returns nothing, if the model has none.
  std::function<Arguments()> example{};

  /// Random inputs to these descriptions. The other inputs follow from them, or are the model's own
  /// example, or get default sizes.
  [[nodiscard]] LAYERPROF_API Arguments inputs(const std::vector<InputSpec>& specs = {}) const;

  /// As inputs(), with some open dimensions set: `model.inputs_at({{"sequence", 512}})`.
  [[nodiscard]] LAYERPROF_API Arguments inputs_at(const std::vector<Dim>& dims,
                                                  const std::vector<InputSpec>& specs = {}) const;

  /// As inputs_at(), for counts, memory and estimates at any size. Large inputs take no memory, and
  /// a profile without speed is then made from the file's graph, without a run.
  [[nodiscard]] LAYERPROF_API Arguments outline_at(const std::vector<Dim>& dims,
                                                   const std::vector<InputSpec>& specs = {}) const;

  /// Describes what inputs_at() would give, and the open dimensions. No tensor is made.
  [[nodiscard]] LAYERPROF_API InputList list_inputs(const std::vector<Dim>& dims = {},
                                                    const std::vector<InputSpec>& specs = {}) const;
};

/// Wraps a C++ module, for code that also takes files. `forward` gets one tensor for each of
/// `example`.
LAYERPROF_API LoadedModel as_loaded_model(std::string name,
                                          std::shared_ptr<torch::nn::Module> module,
                                          std::function<c10::IValue(const Batch&)> forward,
                                          const std::vector<InputSpec>& example);

/// Loads a TorchScript file onto the CPU. Unlike torch::jit::load, it throws an InputError that
/// says what the file is instead, and how to export the model. A model file can run code: load only
/// those that you trust.
LAYERPROF_API torch::jit::Module load_torchscript(const std::filesystem::path& path);

}  // namespace layerprof
