#pragma once

// Code that runs several models, or none.

#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/model.hpp>

namespace layerprof {

namespace detail::inline api {

struct NamedModel {
  template <class Model>
  NamedModel(std::string label, Model&& model)
      : name(std::move(label)), runtime(runtime_of(std::forward<Model>(model))) {}

  std::string name;
  std::shared_ptr<runtime::Runtime> runtime;
};

}  // namespace detail::inline api

namespace detail::runtime {

LAYERPROF_API std::shared_ptr<Runtime> joint_runtime(std::vector<NamedModel> models);

}  // namespace detail::runtime

/// Several models that one piece of code runs. Each one's rows start with its name.
///
///     const layerprof::Models models{{"detector", detector}, {"classifier", classifier}};
///     layerprof::LayerProfiler profiler(layerprof::with_forward(models, pipeline), image);
///
/// Throws UsageError for a name that is empty or given twice, for a model that is given twice, and
/// for an ONNX, LiteRT or AOTInductor model.
struct Models {
  /// Takes pairs of a name and a model.
  Models(std::initializer_list<detail::NamedModel> models)
      : runtime(detail::runtime::joint_runtime(models)) {}

  std::shared_ptr<detail::runtime::Runtime> runtime;  ///< For layerprof's own use.
};

/// Makes a model of code that has no module. Its rows are its operators and its regions.
template <class Forward>
Runnable<Forward> with_forward(Forward forward) {
  return {detail::runtime::joint_runtime({}), std::move(forward)};
}

}  // namespace layerprof
