// The `layerprof` command: its arguments and its exit status.

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <span>
#include <string>

#include <layerprof/core.hpp>

#include "flags/diagnose.hpp"
#include "flags/generate.hpp"
#include "flags/jobs.hpp"
#include "flags/mistakes.hpp"
#include "flags/profile.hpp"
#include "flags/shell.hpp"
#include "flags/targets.hpp"
#include "flags/timing.hpp"
#include "flags/variants.hpp"
#include "words.hpp"

namespace {

constexpr int bad_input = 2;

int fail(const std::string& message) {
  std::string text;
  for (const std::string& line : cli::items_of(message, '\n')) {
    text += (text.empty() ? "layerprof: " : "  ") + layerprof::printable(line) + "\n";
  }
  static_cast<void>(std::fputs(text.c_str(), stderr));
  return bad_input;
}

/// It runs the command too.
void parse(CLI::App& app, std::span<char* const> words) {
  cli::refuse_empty_values(words);
  const cli::Mistakes mistakes(app, words);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success&) {
    throw;
  } catch (const CLI::ParseError& error) {
    throw layerprof::InputError(mistakes.explain(error));
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Without this, an AOTInductor package reads past the end of an input of the wrong shape.
  setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", 0);
  // A reader that leaves, as `head` does, must neither cut the work short nor hide its verdict.
  // Unlike an ignored signal, a handler is not passed on to the programs that this one starts.
  static_cast<void>(std::signal(SIGPIPE, [](int /*signal*/) {}));
  CLI::App app("Tells where a LibTorch model's time, memory and arithmetic go.", "layerprof");
  app.set_version_flag("--version", fmt::format("layerprof {} (LibTorch {})", layerprof::version,
                                                cli::libtorch_version()));
  app.require_subcommand(0, 1);
  int status = 0;
  for (const auto add :
       {cli::add_profile, cli::add_diagnose, cli::add_benchmark, cli::add_sweep, cli::add_generate,
        cli::add_input_list, cli::add_parameters, cli::add_estimate, cli::add_targets,
        cli::add_calibrate, cli::add_report, cli::add_diff, cli::add_compare, cli::add_export,
        cli::add_model_commands, cli::add_device_commands, cli::add_job_commands,
        cli::add_completion, cli::add_man}) {
    add(app, status);
  }
  try {
    parse(app, {argv, static_cast<std::size_t>(argc)});
    if (app.get_subcommands().empty()) {
      return fail("no command given. Try `layerprof profile zoo:resnet18`, or --help.");
    }
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const std::exception& error) {
    return fail(error.what());
  }
  return status;
}
