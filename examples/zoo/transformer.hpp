#pragma once

// A small decoder-only language model with pre-norm blocks.

#include <torch/torch.h>

#include <cstdint>

namespace zoo {

struct SelfAttentionImpl : torch::nn::Module {
  SelfAttentionImpl(std::int64_t width, std::int64_t head_count)
      : heads(head_count),
        qkv(register_module("qkv", torch::nn::Linear(width, 3 * width))),
        proj(register_module("proj", torch::nn::Linear(width, width))) {}

  torch::Tensor forward(const torch::Tensor& x) {
    const torch::Tensor parts =
        qkv(x).view({x.size(0), x.size(1), 3, heads, -1}).permute({2, 0, 3, 1, 4});
    const torch::Tensor mixed =
        torch::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, true);
    return proj(mixed.transpose(1, 2).reshape(x.sizes()));
  }

  std::int64_t heads;
  torch::nn::Linear qkv, proj;
};
TORCH_MODULE(SelfAttention);

struct FeedForwardImpl : torch::nn::Module {
  explicit FeedForwardImpl(std::int64_t width)
      : fc1(register_module("fc1", torch::nn::Linear(width, 4 * width))),
        act(register_module("act", torch::nn::GELU())),
        fc2(register_module("fc2", torch::nn::Linear(4 * width, width))) {}

  torch::Tensor forward(const torch::Tensor& x) { return fc2(act(fc1(x))); }

  torch::nn::Linear fc1;
  torch::nn::GELU act;
  torch::nn::Linear fc2;
};
TORCH_MODULE(FeedForward);

inline torch::nn::LayerNorm layer_norm(std::int64_t width) {
  return torch::nn::LayerNorm(torch::nn::LayerNormOptions({width}));
}

struct TransformerBlockImpl : torch::nn::Module {
  TransformerBlockImpl(std::int64_t width, std::int64_t heads)
      : norm1(register_module("norm1", layer_norm(width))),
        attn(register_module("attn", SelfAttention(width, heads))),
        norm2(register_module("norm2", layer_norm(width))),
        mlp(register_module("mlp", FeedForward(width))) {}

  torch::Tensor forward(torch::Tensor x) {
    x = x + attn(norm1(x));
    return x + mlp(norm2(x));
  }

  torch::nn::LayerNorm norm1;
  SelfAttention attn;
  torch::nn::LayerNorm norm2;
  FeedForward mlp;
};
TORCH_MODULE(TransformerBlock);

/// Takes batch x length token ids below 1000, with a length of at most 512.
struct TransformerImpl : torch::nn::Module {
  explicit TransformerImpl(std::int64_t width = 128, std::int64_t depth = 2)
      : positions(register_parameter("positions", 0.02 * torch::randn({512, width}))),
        embed(register_module("embed", torch::nn::Embedding(1000, width))),
        blocks(register_module("blocks", torch::nn::ModuleList())),
        norm(register_module("norm", layer_norm(width))),
        head(register_module("head", torch::nn::Linear(width, 1000))) {
    for (std::int64_t i = 0; i < depth; ++i) blocks->push_back(TransformerBlock(width, 4));
  }

  torch::Tensor forward(const torch::Tensor& tokens) {
    torch::Tensor x = embed(tokens);
    x = x + positions.slice(0, 0, tokens.size(1));
    for (const auto& block : *blocks) x = block->as<TransformerBlock>()->forward(x);
    return head(norm(x));
  }

  torch::Tensor positions;
  torch::nn::Embedding embed;
  torch::nn::ModuleList blocks;
  torch::nn::LayerNorm norm;
  torch::nn::Linear head;
};
TORCH_MODULE(Transformer);

}  // namespace zoo
