// The `layerprof` command: its arguments and its exit status.

#include <CLI/CLI.hpp>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include <layerprof/core/text.hpp>
#include <layerprof/core/version.hpp>
#include <layerprof/report/terminal_text.hpp>

#include "requests.hpp"

namespace {

constexpr int bad_input = 2;

std::size_t terminal_width() {
  winsize size{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

CLI::Validator at_least(long long least) {
  const auto check = [least](const std::string& text) {
    long long value = 0;
    const bool valid = CLI::detail::lexical_cast(text, value) && value >= least;
    return valid ? "" : fmt::format("must be a whole number, at least {}, not '{}'", least, text);
  };
  return {check, ""};
}

void add_model(CLI::App& command, cli::ModelRequest& request) {
  command
      .add_option("MODEL", request.model,
                  "A TorchScript or torch.export (.pt2) file, or zoo:NAME with NAME one of " +
                      layerprof::detail::join(cli::zoo_names()))
      ->required()
      ->type_name("");
  command
      .add_option("--library", request.libraries,
                  "A shared library that registers the model's own operators")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void add_model_options(CLI::App& command, cli::ModelRequest& request) {
  add_model(command, request);
  command
      .add_option("--input", request.inputs,
                  "[name=]1x3x224x224[:dtype[:low..high]], once for each input. Without any, the "
                  "model's own example is used")
      ->allow_extra_args(false)
      ->type_name("SPEC");
  command.add_option("--method", request.method, "The TorchScript method to run")
      ->capture_default_str()
      ->type_name("NAME");
}

void add_threads(CLI::App& command, cli::RunRequest& request) {
  command.add_option("--threads", request.threads, "CPU threads (default: LibTorch's choice)")
      ->check(at_least(1))
      ->type_name("N");
}

void add_run_options(CLI::App& command, cli::RunRequest& request) {
  command.add_option("--device", request.device, "cpu (the default), cuda or cuda:N")
      ->type_name("NAME");
  command.add_option("--warmup", request.warmup, "Untimed passes (default: until times settle)")
      ->check(at_least(0))
      ->type_name("N");
  command
      .add_option("--steps", request.steps, "Timed passes (default: until the median is steady)")
      ->check(at_least(1))
      ->type_name("N");
  command
      .add_option("--max-seconds", request.max_seconds,
                  "Limit on timing without --steps (default: 5, or 2 for each point of a sweep)")
      ->type_name("S");
}

void add_output_options(CLI::App& command, cli::OutputRequest& request) {
  request.width = terminal_width();
  command.add_option("--json", request.json, "Write JSON to FILE; with -, only JSON is printed")
      ->type_name("FILE");
  command.add_option("--width", request.width, "Columns of text (default: the terminal's, or 80)")
      ->check(at_least(60))
      ->type_name("N");
}

void add_profile(CLI::App& app, cli::ProfileRequest& request, int& status) {
  CLI::App& command =
      *app.add_subcommand("profile", "Show each layer's time, memory, parameters and arithmetic");
  add_model_options(command, request.model);
  command.add_option("--metrics", request.metrics, "What to profile")
      ->capture_default_str()
      ->type_name("LIST");
  add_threads(command, request.run);
  add_run_options(command, request.run);
  command.add_option("--top", request.top, "Rows in each section (default: 10), or of --ops (all)")
      ->check(at_least(0))
      ->type_name("N");
  command.add_flag("--table", request.table, "Print every row, in execution order");
  command.add_flag("--tree", request.tree, "Print the module tree with subtotals");
  command.add_option("--depth", request.depth, "Print the tree down to this level")
      ->check(at_least(0))
      ->type_name("N");
  command.add_flag("--memory", request.memory, "Print memory through the pass, and at its peaks");
  command
      .add_option("--fits", request.fits, "Exit with 1 unless a pass fits in SIZE, as in 512MiB")
      ->type_name("SIZE");
  CLI::Option* ops = command.add_flag("--ops", request.ops, "Print the operator table");
  command.add_flag("--by-shape", request.by_shape, "An operator row for each set of input shapes")
      ->needs(ops);
  command
      .add_option("--sort", request.sort,
                  "name, calls, or self_ or total_ with ms, allocated_bytes or flops")
      ->needs(ops)
      ->type_name("COLUMN");
  add_output_options(command, request.output);
  command.footer("Example: layerprof profile model.pt --input 1x3x224x224");
  command.callback([&] { status = cli::profile(request); });
}

void add_benchmark(CLI::App& app, cli::BenchmarkRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("benchmark", "Time whole passes");
  add_model_options(command, request.model);
  add_threads(command, request.run);
  add_run_options(command, request.run);
  command.add_option("--batch-dim", request.batch_dim, "The batch dimension, for the throughput")
      ->check(at_least(0))
      ->type_name("N");
  add_output_options(command, request.output);
  command.callback([&] { status = cli::benchmark(request); });
}

void add_sweep(CLI::App& app, cli::SweepRequest& request, int& status) {
  CLI::App& command =
      *app.add_subcommand("sweep", "Find the batch size, thread count or input shape to use");
  command.add_option("WHAT", request.kind, "batch, threads or shape")->required()->type_name("");
  add_model_options(command, request.model);
  command
      .add_option(
          "--values", request.values,
          "1,2,4, or shapes: 1x3x128x128,1x3x224x224. Join the shapes of several inputs with +")
      ->required()
      ->type_name("LIST");
  command
      .add_option("--threads", request.threads,
                  "CPU threads. With batch, a list sweeps both together")
      ->type_name("LIST");
  add_run_options(command, request.run);
  command
      .add_option("--batch-dim", request.batch_dims,
                  "The batch dimension, or one for each input, with - for none")
      ->capture_default_str()
      ->type_name("LIST");
  command
      .add_option("--max-latency-ms", request.max_latency_ms,
                  "Advise only points whose median is within this")
      ->type_name("MS");
  command
      .add_option("--max-memory", request.max_memory,
                  "Advise only points that fit in SIZE, as in 512MiB")
      ->type_name("SIZE");
  add_output_options(command, request.output);
  command.footer("Example: layerprof sweep batch model.pt2 --values 1,2,4,8 --max-latency-ms 50");
  command.callback([&] { status = cli::sweep(request); });
}

void add_parameters(CLI::App& app, cli::ParametersRequest& request, int& status) {
  CLI::App& command =
      *app.add_subcommand("params", "List the parameters and buffers, with their sizes");
  add_model(command, request.model);
  add_output_options(command, request.output);
  command.callback([&] { status = cli::parameters(request); });
}

int fail(const std::string& message) {
  std::string text;
  for (const std::string& line : layerprof::detail::split(message, "\n")) {
    text += (text.empty() ? "layerprof: " : "  ") + layerprof::detail::printable(line) + "\n";
  }
  static_cast<void>(std::fputs(text.c_str(), stderr));
  return bad_input;
}

}  // namespace

int main(int argc, char** argv) {
  // Without this, an AOTInductor package reads past the end of an input of the wrong shape.
  setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", 0);
  CLI::App app("Tells where a LibTorch model's time, memory and arithmetic go.", "layerprof");
  app.set_version_flag("--version", fmt::format("layerprof {} (LibTorch {})", layerprof::version,
                                                cli::libtorch_version()));
  app.require_subcommand(0, 1);
  int status = 0;
  cli::ProfileRequest profile;
  add_profile(app, profile, status);
  cli::BenchmarkRequest benchmark;
  add_benchmark(app, benchmark, status);
  cli::SweepRequest sweep;
  add_sweep(app, sweep, status);
  cli::ParametersRequest parameters;
  add_parameters(app, parameters, status);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      return fail("no command given. Try `layerprof profile zoo:resnet18`, or --help.");
    }
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return fail(std::string(error.what()) + ". See --help.");
  } catch (const std::exception& error) {
    return fail(error.what());
  }
  return std::fflush(stdout) == 0 && std::ferror(stdout) == 0
             ? status
             : fail("cannot write to standard output.");
}
