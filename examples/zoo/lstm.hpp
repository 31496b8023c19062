#pragma once

#include <torch/torch.h>

#include <tuple>

namespace zoo {

/// A text classifier. Takes batch x length token ids below 1000.
struct LstmClassifierImpl : torch::nn::Module {
  LstmClassifierImpl()
      : embed(register_module("embed", torch::nn::Embedding(1000, 64))),
        lstm(register_module(
            "lstm",
            torch::nn::LSTM(torch::nn::LSTMOptions(64, 128).num_layers(2).batch_first(true)))),
        fc(register_module("fc", torch::nn::Linear(128, 4))) {}

  torch::Tensor forward(const torch::Tensor& tokens) {
    const torch::Tensor states = std::get<0>(lstm(embed(tokens)));
    return fc(states.select(1, -1));
  }

  torch::nn::Embedding embed;
  torch::nn::LSTM lstm;
  torch::nn::Linear fc;
};
TORCH_MODULE(LstmClassifier);

}  // namespace zoo
