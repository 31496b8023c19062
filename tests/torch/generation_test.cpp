// Decoders in C++, which their owners drive through a prefill and a step.

#include "support.hpp"
#include "zoo/decoder.hpp"

namespace test::generation {

using layerprof::CacheKind;
using layerprof::Generation;

static layerprof::GenerateOptions once(std::int64_t prompt, std::int64_t tokens) {
  return {.prompt = prompt, .tokens = tokens, .contexts = {prompt}, .warmup = 0, .steps = 1};
}

TEST_CASE("the zoo's decoder gives the same scores step by step as at once") {
  const torch::NoGradGuard no_grad;
  zoo::Decoder model(16, 2);
  const Tensor ids = torch::randint(1000, {2, 5});
  std::vector<zoo::LayerCache> cache;
  model->extend(ids.slice(1, 0, 4), cache);
  CHECK(model->extend(ids.slice(1, 4), cache).allclose(model(ids), 1e-4, 1e-5));
}

TEST_CASE("a cache that each step replaces is sized, and the model is left as it was") {
  zoo::Decoder model(16, 2);
  std::vector<zoo::LayerCache> cache;
  const auto step = [&](const Tensor& ids) { return model->extend(ids, cache); };
  const auto prefill = [&](const Tensor& ids) {
    cache.clear();
    return step(ids);
  };
  layerprof::GenerateOptions options = once(6, 3);
  options.batch = 2;
  const Generation result = layerprof::generate(model, prefill, step, options);
  CHECK(bool{result.cache == CacheKind::growing});
  CHECK(result.cache_bytes_per_token == 2 * 2 * 8 * 4);
  CHECK(result.cache_bytes == 2 * 9 * result.cache_bytes_per_token);
  CHECK(result.max_context == 2048);
  const std::int64_t block = 16 * (16 + 8 + 8 + 16 + 2 * 64);
  CHECK(result.prefill.macs == 2 * (2 * 6 * (block + 2 * 6 * 16) + 16 * 1000));
  CHECK(result.decode.macs == 2 * (2 * (block + 2 * 8 * 16) + 16 * 1000));
  CHECK(result.decode.profile.layer("blocks.1.mlp.fc1").macs == 2 * 16 * 64);
  CHECK(result.caveats.empty() == layerprof::detail::uses_linux);  // Else its layers are guessed.
  CHECK(model->is_training());
}

TEST_CASE("a step that takes a position is told it, and its cache's room is the limit") {
  nn::Embedding table(7, 4);
  const Tensor cache = torch::zeros({3, 1, 2, 10, 4});
  std::int64_t next = 0;
  const auto prefill = [&](const Tensor& ids) {
    next = ids.size(1);
    cache[1].slice(2, 0, next).copy_(table(ids).unsqueeze(1));
  };
  const auto step = [&](const Tensor& ids, std::int64_t position) {
    if (position != next++) throw std::logic_error("the wrong position");
    cache[1].slice(2, position, next).copy_(table(ids).unsqueeze(1).expand({1, 2, 1, 4}));
  };
  const Generation result = layerprof::generate(table, prefill, step, once(6, 4));
  CHECK(bool{result.cache == CacheKind::preallocated});
  CHECK(result.cache_bytes_per_token == 3 * 2 * 4 * 4);
  CHECK_THROWS_MATCHES(layerprof::generate(table, prefill, step, once(6, 5)), layerprof::InputError,
                       says("at most 10"));
}

TEST_CASE("a recurrent state does not grow, and a step with no state is refused") {
  nn::Embedding table(7, 4);
  Tensor state;
  const auto prefill = [&](const Tensor& ids) { state = table(ids).sum(1); };
  const auto step = [&](const Tensor& ids) { state = state + table(ids).sum(1); };
  layerprof::GenerateOptions options = once(4, 2);
  options.memory_bytes = 1000;
  const Generation result = layerprof::generate(table, prefill, step, options);
  CHECK(bool{result.cache == CacheKind::recurrent});
  CHECK(result.cache_bytes_per_token == 0);
  CHECK(result.cache_bytes == 4 * 4);
  CHECK(bool{result.fit && result.fit->fits && !result.fit->longest_context});
  const auto forgetful = [&](const Tensor& ids) { return table(ids); };
  CHECK_THROWS_MATCHES(layerprof::generate(table, forgetful, forgetful), layerprof::UsageError,
                       says("keeps no cache"));
}

TEST_CASE("a state that is shifted along and written to at its end is no preallocated cache") {
  nn::Embedding table(7, 9);
  const Tensor state = torch::zeros({1, 9, 4});
  const auto step = [&](const Tensor& ids) {
    state.copy_(state.roll(-1, 2));
    state.select(2, -1).copy_(table(ids).sum(1));
  };
  CHECK(bool{layerprof::generate(table, step, step, once(20, 2)).cache == CacheKind::recurrent});
}

TEST_CASE("experts that a token is not sent to are not active") {
  const nn::ModuleList model;
  nn::Embedding table(7, 4);
  nn::Linear router(nn::LinearOptions(4, 3).bias(false));
  std::vector<nn::Linear> experts;
  model.ptr()->push_back(table);
  model.ptr()->push_back(router);
  for (int at = 0; at < 3; ++at)
    model.ptr()->push_back(experts.emplace_back(nn::LinearOptions(4, 4).bias(false)));
  Tensor cache;
  const auto prefill = [&](const Tensor& ids) { cache = table(ids); };
  const auto step = [&](const Tensor& ids) {
    const Tensor x = table(ids);
    cache = torch::cat({cache, experts[std::get<1>(router(x).topk(1)).item<std::int64_t>()](x)}, 1);
  };
  const Generation result = layerprof::generate(model, prefill, step, once(4, 2));
  CHECK(result.params == 28 + 12 + 3 * 16);
  CHECK(result.active_params == 28 + 12 + 16);
  const layerprof::GenerateOptions narrow{.prompt = 4, .weights = layerprof::Quantization::int8};
  CHECK(layerprof::generate(model, prefill, step, narrow).weight_bytes ==
        4 * 28 + (12 + 2 * 3) + 3 * (16 + 2 * 4));
}

}  // namespace test::generation
