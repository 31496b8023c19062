#pragma once

// The flags of `generate` and `inputs`.

#include "cli/flags/common.hpp"
#include "cli/flags/profile.hpp"
#include "cli/flags/targets.hpp"
#include "cli/lists.hpp"

namespace cli {

inline void add_generation_what_ifs(CLI::App& command, GenerateRequest& request) {
  CLI::App& group = *command.add_option_group(
      "What-ifs", "These change the memory figures and the estimates, and not the model");
  group
      .add_option("--weights", request.weights,
                  "As if the weights of the matrix products were int8 or int4")
      ->type_name("TYPE");
  offer(group, "--weights", {names_of<layerprof::Quantization>});
  group.add_option("--group-size", request.group_size, "How many int4 weights share one scale")
      ->transform(at_least(1))
      ->capture_default_str()
      ->type_name("N");
  group.add_option("--kv-cache", request.kv_cache, "As if the key-value cache were int8 or int4")
      ->type_name("TYPE");
  offer(group, "--kv-cache", {names_of<layerprof::Quantization>});
}

inline void add_decoder_names(CLI::App& command, GenerateRequest& request) {
  CLI::App& group = *command.add_option_group(
      "Names", "For a model whose inputs layerprof cannot recognize by their names");
  group.add_option("--token-input", request.token_input, "The input that takes the token ids")
      ->type_name("NAME");
  group
      .add_option("--position-input", request.position_input,
                  "The input that takes the tokens' positions")
      ->type_name("NAME");
  group
      .add_option("--cache", request.cache, "The inputs or buffers of the cache, as in 'memory_*'")
      ->allow_extra_args(false)
      ->type_name("PATTERNS");
}

inline void add_generate(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand(
      "generate",
      "Time a language model's prompt and tokens, here or on a target, and size its cache");
  auto& request = request_of(command, generate, status);
  add_model(command, request.model);
  const auto add_size = [&](const char* flag, std::optional<std::int64_t>& size, const char* help) {
    command.add_option(flag, size, help)
        ->transform(at_least(1))
        ->transform(reading(tokens_in_full))
        ->type_name("N");
  };
  add_size("--prompt", request.prompt, "Tokens in the prompt, as in 500 or 4k (default: 128)");
  add_size("--tokens", request.tokens, "Tokens to generate after the prompt (default: 32)");
  add_size("--batch", request.batch, "Sequences to generate at once (default: 1)");
  command
      .add_option("--contexts", request.contexts,
                  "Context lengths at which to report the cost of a token, as in 512,2048,8192")
      ->type_name("LIST");
  command
      .add_option("--fits", request.fits,
                  "Exit with 1 unless the generation fits in SIZE of memory, and find the longest "
                  "context and the largest batch that do")
      ->type_name("SIZE");
  command
      .add_option("--top", request.top,
                  "Parts of the model to list for the prompt, and for a token")
      ->transform(at_least(0, INT64_MAX))
      ->capture_default_str()
      ->type_name("N");
  add_unfold(command, request.output);
  add_dims(command, request.model);
  add_loading_options(command, request.model);
  add_threads(command, request.run);
  add_run_options(command, request.run);
  add_energy(command, request.run);
  add_target_options(command, request.target);
  add_generation_what_ifs(command, request);
  add_decoder_names(command, request);
  add_strict(command, request.output);
  add_output_options(command, request.output);
  add_page_options(command, request.output);
  command.footer(
      "Example: layerprof generate llama.pt2 --prompt 2048 --target rtx-4090 --weights int4");
}

inline void add_input_list(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand("inputs", "List a model's inputs and open dimensions");
  auto& request = request_of(command, list_inputs, status);
  add_model_options(command, request.model);
  add_output_options(command, request.output);
}

}  // namespace cli
