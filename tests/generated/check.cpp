// Holds the rows and the hook calls of generated models against those models' own record.
//
//   check PERCENT [-v]
//
// Exits with 1 if a wrong one is unmarked, or if fewer than PERCENT of them are right. It lists the
// unmarked ones, and with -v all that are wrong.

#include "check.hpp"

#include <ATen/record_function.h>
#include <fmt/format.h>
#include <torch/torch.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/layerprof.hpp>

namespace generated {
namespace {

using layerprof::LayerCall;
using torch::Tensor;

struct Row {
  std::int64_t calls = 0;
  std::vector<std::size_t> operators{};  ///< Their places in the pass.

  bool operator==(const Row&) const = default;
};

struct Truth {
  std::unordered_map<const torch::nn::Module*, std::string> names{};
  std::vector<const torch::nn::Module*> running{};
  std::map<std::string, Row> rows{};
  std::vector<LayerCall> calls{};
  std::vector<std::string> operators{};  ///< The row of each.
  int depth = 0;
};

/// The model may change an output in place later.
LayerCall with_copies(LayerCall call) {
  const at::DisableRecordFunctionGuard unseen;
  for (Tensor& output : call.outputs) output = output.clone();
  return call;
}

Truth& record() {
  static Truth truth;
  return truth;
}

std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
  Truth& truth = record();
  if (truth.depth++ > 0) return nullptr;
  const torch::nn::Module* module = truth.running.back();
  std::string name = truth.names.at(module);
  if (name.empty() || !module->children().empty()) {
    name += "/" + std::string(call.name()).substr(6);
    if (name.ends_with('_')) name.pop_back();
    ++truth.rows[name].calls;
  }
  truth.rows[name].operators.push_back(truth.operators.size());
  truth.operators.push_back(name);
  return nullptr;
}

void on_end(const at::RecordFunction& /*call*/, at::ObserverContext* /*context*/) {
  --record().depth;
}

Truth truth_of(const Model& model, const Tensor& x) {
  record() = {.running = {model.module.get()}};
  for (const auto& item : model.module->named_modules())
    record().names[item.value().get()] = item.key();
  const auto handle = at::addThreadLocalCallback(at::RecordFunctionCallback(on_start, on_end));
  model.forward(x);
  at::removeCallback(handle);
  return record();
}

struct Score {
  const char* what;
  bool verbose;
  int right = 0;
  int right_and_marked = 0;
  int marked = 0;
  int unmarked = 0;
  int disordered = 0;  ///< Of the wrong calls, those with the right outputs in another order.
  int missing = 0;     ///< Neither right nor wrong: layerprof has nothing of that name.

  void add(const std::string& name, bool is_right, bool inferred) {
    int& wrong = inferred ? marked : unmarked;
    ++(is_right ? right : wrong);
    right_and_marked += is_right && inferred ? 1 : 0;
    if (!is_right && (verbose || !inferred))
      fmt::print("{} {}: {}\n", inferred ? "marked" : "UNMARKED", what, name);
  }

  void add_missing(const std::string& name) {
    ++missing;
    if (verbose) fmt::print("missing {}: {}\n", what, name);
  }

  [[nodiscard]] bool report(double least_percent) const {
    const int all = right + marked + unmarked + missing;
    const double percent = 100.0 * right / all;
    fmt::print(
        "{}s: {} of {} right ({:.1f}%; {} of them marked), {} wrong and marked, {} missing, "
        "{} wrong and unmarked\n",
        what, right, all, percent, right_and_marked, marked, missing, unmarked);
    if (disordered > 0) fmt::print("{} of the wrong ones only in their order\n", disordered);
    return unmarked == 0 && percent >= least_percent;
  }
};

void check_rows(const Model& model, const Tensor& x, Truth truth, Score& score) {
  const layerprof::Profile profile =
      layerprof::complexity(layerprof::with_forward(model.module, model.forward), x).profile;
  const auto name_of = [](const layerprof::Layer& layer) {
    return layer.name.substr(0, layer.name.find('#'));
  };
  std::map<std::string, Row> rows;
  std::map<std::string, bool> inferred;
  for (const layerprof::Layer& layer : profile.layers) {
    rows[name_of(layer)].calls += layer.calls;
    inferred[name_of(layer)] |= layer.inferred;
  }
  std::size_t place = 0;
  for (const layerprof::Operation& op : profile.dataflow.operations) {
    const std::string name = name_of(profile.layers[op.layer]);
    if (score.verbose && name != truth.operators.at(place)) {
      fmt::print("{}: operator {}, {}, went to {} from {}\n", profile.model, place, op.name, name,
                 truth.operators[place]);
    }
    rows[name].operators.push_back(place++);
  }
  for (const auto& [name, row] : rows) {
    score.add(profile.model + " " + name, row == truth.rows[name], inferred[name]);
    truth.rows.erase(name);
  }
  for (const auto& [name, row] : truth.rows) score.add_missing(profile.model + " " + name);
}

void check_hooks(const Model& model, const Tensor& x, std::vector<LayerCall> truth, Score& score) {
  layerprof::Hooks hooks(layerprof::with_forward(model.module, model.forward));
  std::vector<LayerCall> calls;
  std::vector<layerprof::HookHandle> handles;
  for (const auto& item : model.module->named_modules("", false)) {
    if (item.value()->as<torch::nn::ModuleList>() != nullptr) continue;
    handles.push_back(hooks.after(
        item.key(), [&](const LayerCall& call) { calls.push_back(with_copies(call)); }));
  }
  hooks.forward(x);
  const auto same = [](const Tensor& a, const Tensor& b) {
    return a.sizes() == b.sizes() && torch::allclose(a, b, 1e-5, 1e-6, /*equal_nan=*/true);
  };
  std::vector<std::string> wrong;
  for (const LayerCall& call : calls) {
    const auto match = std::ranges::find_if(truth, [&](const LayerCall& real) {
      return real.name == call.name && std::ranges::equal(real.outputs, call.outputs, same);
    });
    score.add(fmt::format("{} ({}), {} outputs", call.name, call.type, call.outputs.size()),
              match != truth.end(), call.inferred);
    const auto is_reordered = [&](const LayerCall& real) {
      return real.name == call.name &&
             std::ranges::is_permutation(real.outputs, call.outputs, same);
    };
    if (match == truth.end() && std::ranges::any_of(truth, is_reordered)) ++score.disordered;
    match == truth.end() ? wrong.push_back(call.name) : static_cast<void>(truth.erase(match));
  }
  for (const LayerCall& real : truth) {
    const auto counted = std::ranges::find(wrong, real.name);
    counted == wrong.end() ? score.add_missing(real.name) : static_cast<void>(wrong.erase(counted));
  }
}

}  // namespace

void enter(const torch::nn::Module& module) { record().running.push_back(&module); }

void leave(const std::vector<Tensor>& outputs) {
  Truth& truth = record();
  const std::string& name = truth.names.at(truth.running.back());
  if (truth.running.back()->children().empty()) ++truth.rows[name].calls;
  truth.calls.push_back(with_copies({.name = name, .outputs = outputs}));
  truth.running.pop_back();
}

}  // namespace generated

int main(int argc, char** argv) {
  using namespace generated;
  if (argc < 2) return 2;
  const std::vector<Model> recording = truth::models();
  const std::vector<Model> models = checked::models();
  const torch::Tensor x = torch::randn({2, 4});
  Score rows{"row", argc > 2};
  Score hooks{"hook call", argc > 2};
  for (std::size_t at = 0; at < models.size(); ++at) {
    // Both get the same random weights. A new norm would hand back nearly what it was given.
    const auto weights = recording[at].module->named_parameters();
    for (const auto& own : models[at].module->named_parameters())
      own.value().detach().copy_(weights[own.key()].detach().uniform_(-1, 1));
    const Truth truth = truth_of(recording[at], x);
    check_rows(models[at], x, truth, rows);
    for (const bool gradients : {false, true}) {
      const torch::AutoGradMode mode(gradients);
      check_hooks(models[at], x, truth.calls, hooks);
    }
  }
  const bool rows_pass = rows.report(std::stod(argv[1]));
  return hooks.report(std::stod(argv[1])) && rows_pass ? 0 : 1;
}
