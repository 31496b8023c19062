#pragma once

// The zoo's forward passes written again, with each module call marked. The marks and
// a plain operator callback give the expected rows, which so owe nothing to layerprof.

#include <ATen/record_function.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "zoo/cifar_cnn.hpp"
#include "zoo/lstm.hpp"
#include "zoo/mlp.hpp"
#include "zoo/mobilenet.hpp"
#include "zoo/resnet.hpp"
#include "zoo/transformer.hpp"

namespace test::marked {

namespace nn = torch::nn;
using torch::Tensor;
using Rows = std::vector<std::pair<std::string, std::int64_t>>;  ///< Names and calls, in order.

struct Log {
  std::map<const nn::Module*, std::string> paths;
  std::vector<const nn::Module*> running;
  Rows rows;
  int depth = 0;

  void count(const std::string& name) {
    for (auto& row : rows) {
      if (row.first != name) continue;
      ++row.second;
      return;
    }
    rows.emplace_back(name, 1);
  }
};

inline Log& log() {
  static Log the_log;
  return the_log;
}

inline Tensor run(nn::Module& module, const Tensor& x);

template <class Holder>
Tensor run(Holder& holder, const Tensor& x)
  requires requires { holder.ptr(); }
{
  return run(*holder, x);
}

inline Tensor body(zoo::MlpImpl& m, Tensor x) {
  x = run(m.dropout, torch::relu(run(m.fc1, x)));
  x = run(m.dropout, torch::relu(run(m.fc2, x)));
  return torch::log_softmax(run(m.fc3, x), -1);
}

inline Tensor body(zoo::CifarCnnImpl& m, Tensor x) {
  x = run(m.pool, run(m.relu, run(m.bn1, run(m.conv1, x))));
  x = run(m.pool, run(m.relu, run(m.bn2, run(m.conv2, x))));
  return run(m.classifier, x);
}

inline Tensor body(zoo::BasicBlockImpl& m, const Tensor& x) {
  Tensor out = run(m.bn2, run(m.conv2, run(m.relu, run(m.bn1, run(m.conv1, x)))));
  out += m.downsample ? run(m.downsample, x) : x;
  return run(m.relu, out);
}

inline Tensor body(zoo::ResNetImpl& m, Tensor x) {
  x = run(m.maxpool, run(m.relu, run(m.bn1, run(m.conv1, x))));
  x = run(m.layer4, run(m.layer3, run(m.layer2, run(m.layer1, x))));
  return run(m.fc, torch::flatten(run(m.avgpool, x), 1));
}

inline Tensor body(zoo::InvertedResidualImpl& m, const Tensor& x) {
  return m.residual ? x + run(m.conv, x) : run(m.conv, x);
}

inline Tensor body(zoo::MobileNetV2Impl& m, const Tensor& x) {
  return run(m.classifier, torch::adaptive_avg_pool2d(run(m.features, x), {1, 1}).flatten(1));
}

inline Tensor body(zoo::SelfAttentionImpl& m, const Tensor& x) {
  const Tensor parts =
      run(m.qkv, x).view({x.size(0), x.size(1), 3, m.heads, -1}).permute({2, 0, 3, 1, 4});
  const Tensor mixed =
      torch::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, true);
  return run(m.proj, mixed.transpose(1, 2).reshape(x.sizes()));
}

inline Tensor body(zoo::FeedForwardImpl& m, const Tensor& x) {
  return run(m.fc2, run(m.act, run(m.fc1, x)));
}

inline Tensor body(zoo::TransformerBlockImpl& m, Tensor x) {
  x = x + run(m.attn, run(m.norm1, x));
  return x + run(m.mlp, run(m.norm2, x));
}

inline Tensor body(zoo::TransformerImpl& m, const Tensor& tokens) {
  Tensor x = run(m.embed, tokens);
  x = x + m.positions.slice(0, 0, tokens.size(1));
  for (const auto& block : *m.blocks) x = run(*block, x);
  return run(m.head, run(m.norm, x));
}

inline Tensor body(zoo::LstmClassifierImpl& m, const Tensor& tokens) {
  return run(m.fc, run(m.lstm, run(m.embed, tokens)).select(1, -1));
}

inline Tensor body(nn::SequentialImpl& m, Tensor x) {
  for (const auto& child : m.children()) x = run(*child, x);
  return x;
}

inline Tensor body(nn::LSTMImpl& m, const Tensor& x) { return std::get<0>(m.forward(x)); }

template <class... Types>
Tensor body_as(nn::Module& module, const Tensor& x) {
  Tensor y;
  const auto attempt = [&](auto* typed) {
    if (typed == nullptr) return;
    if constexpr (requires { body(*typed, x); }) {
      y = body(*typed, x);
    } else {
      y = typed->forward(x);
    }
  };
  (attempt(dynamic_cast<Types*>(&module)), ...);
  return y;
}

inline Tensor run(nn::Module& module, const Tensor& x) {
  log().running.push_back(&module);
  if (module.children().empty()) log().count(log().paths.at(&module));
  Tensor y = body_as<zoo::MlpImpl, zoo::CifarCnnImpl, zoo::BasicBlockImpl, zoo::ResNetImpl,
                     zoo::InvertedResidualImpl, zoo::MobileNetV2Impl, zoo::SelfAttentionImpl,
                     zoo::FeedForwardImpl, zoo::TransformerBlockImpl, zoo::TransformerImpl,
                     zoo::LstmClassifierImpl, nn::SequentialImpl, nn::LSTMImpl, nn::LinearImpl,
                     nn::Conv2dImpl, nn::BatchNorm2dImpl, nn::LayerNormImpl, nn::EmbeddingImpl,
                     nn::ReLUImpl, nn::ReLU6Impl, nn::GELUImpl, nn::DropoutImpl, nn::FlattenImpl,
                     nn::MaxPool2dImpl, nn::AdaptiveAvgPool2dImpl>(module, x);
  log().running.pop_back();
  return y;
}

inline std::unique_ptr<at::ObserverContext> note_op(const at::RecordFunction& op) {
  const nn::Module* module = log().running.back();
  if (log().depth++ == 0 && !module->children().empty()) {
    std::string name = std::string(op.name()).substr(std::string("aten::").size());
    if (name.ends_with('_')) name.pop_back();
    log().count(log().paths.at(module) + "/" + name);
  }
  return nullptr;
}

/// The rows that a pass should give, and its result.
inline std::pair<Rows, Tensor> expected(nn::Module& model, const Tensor& x) {
  log() = {};
  for (const auto& item : model.named_modules()) log().paths[item.value().get()] = item.key();
  const auto handle = at::addThreadLocalCallback(at::RecordFunctionCallback(
      note_op, [](const at::RecordFunction&, at::ObserverContext*) { --log().depth; }));
  const Tensor y = run(model, x);
  at::removeCallback(handle);
  return {log().rows, y};
}

}  // namespace test::marked
