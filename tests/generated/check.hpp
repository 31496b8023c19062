#pragma once

// What the checker needs of the models. They are built twice: with a record of the truth, and as
// they are to be checked.

#include <torch/nn/module.h>

#include <functional>
#include <memory>
#include <vector>

namespace generated {

struct Model {
  std::shared_ptr<torch::nn::Module> module;
  std::function<torch::Tensor(const torch::Tensor&)> forward;
};

/// The models of the truth call these around each call of a module.
void enter(const torch::nn::Module& module);
void leave(const std::vector<torch::Tensor>& outputs);

namespace truth {
std::vector<Model> models();
}  // namespace truth

namespace checked {
std::vector<Model> models();
}  // namespace checked

}  // namespace generated
