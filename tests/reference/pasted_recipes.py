"""Pastes the lines of recipes into a C++ program, and times each in a process of its own."""

import contextlib
import statistics
import subprocess
from string import Template

from common import ROOT

FOLDER = ROOT / "build" / "pasted"
PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(pasted CXX)
set(LAYERPROF_COMPONENTS onnx)
add_subdirectory("{ROOT}" layerprof)
add_executable(pasted pasted.cpp)
target_link_libraries(pasted PRIVATE layerprof::onnx)
"""
PROGRAM = Template("""#include <malloc.h>
#include <torch/torch.h>

#include <iostream>
#include <layerprof/onnx.hpp>

using namespace std::literals;
using layerprof::LoadedModel;

static torch::Tensor run(const LoadedModel& model, const torch::Tensor& input) {
  return model.forward(input).toTensor();
}

// Answers "time" with the median of some passes, and "error" with that on five new inputs.
static void serve(const LoadedModel& cured, const LoadedModel& model, const torch::Tensor& input) {
  using Clock = std::chrono::steady_clock;
  std::cout << "ready" << std::endl;
  for (std::string question; std::cin >> question;) {
    std::vector<double> values;
    const auto start = Clock::now();
    while (question == "time" && (values.size() < 5 || Clock::now() - start < 0.6s)) {
      const auto before = Clock::now();
      run(cured, input);
      // Until then another process's threads may still spin.
      if (before - start > 0.25s) values.push_back((Clock::now() - before) / 1.0ms);
    }
    while (values.size() < 5) {
      const auto x = input.is_floating_point() ? randn_like(input) : randint_like(input, 20000);
      const torch::Tensor wanted = run(model, x);
      values.push_back(((run(cured, x) - wanted).abs().max() / wanted.abs().max()).item<double>());
    }
    std::ranges::sort(values);
    std::cout << values[values.size() / 2] << std::endl;
  }
}

int main(int, char** argv) {
  const torch::NoGradGuard as_the_command;
$recipes
}
""")
RECIPE = Template("""  if (argv[1] == std::string("$name")) {
    $first
    const LoadedModel model = layerprof::load_model(argv[2]);
    torch::Tensor input = layerprof::tensors_of(model.inputs()).at(0);
    $rest
    serve($cured, model, input);
  }""")


def pasted(name, lines):
    first = [line for line in lines if "mallopt" in line or "setFlushDenormal" in line]
    rest = "\n".join(line for line in lines if line not in first)
    cured = next((each for each in ("other", "fast") if f" {each} =" in rest), "model")
    return RECIPE.substitute(name=name, first="\n".join(first), rest=rest, cured=cured)


def build(recipes):
    """`recipes` maps names to lines of C++. "plain" is added, with none."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    blocks = "\n".join(pasted(*each) for each in (recipes | {"plain": []}).items())
    source = PROGRAM.substitute(recipes=blocks)
    (FOLDER / "pasted.cpp").write_text(source)
    (FOLDER / "CMakeLists.txt").write_text(PROJECT)
    for words in (["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-B", "b"], ["--build", "b"]):
        command = [ROOT / "dev", "exec", "cmake", *words]
        subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def process(name, path):
    """Yields a function that asks the program a question."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([FOLDER / "b" / "pasted", name, path], text=True, **pipes) as child:
        assert child.stdout.readline() == "ready\n", f"the lines of {name} failed"

        def ask(question):
            print(question, file=child.stdin, flush=True)
            return float(child.stdout.readline())

        yield ask


def by_hand(names, path):
    """For each recipe its speed-up, over three new processes and five turns, and its error."""
    ratios = {name: [] for name in names}
    for _ in range(3):
        with contextlib.ExitStack() as stack:
            asks = {name: stack.enter_context(process(name, path)) for name in ["plain", *names]}
            for _ in range(5):
                times = {name: ask("time") for name, ask in asks.items()}
                for name in names:
                    ratios[name].append(times["plain"] / times[name])
            errors = {name: asks[name]("error") for name in names}
    return {name: (statistics.median(ratios[name]), errors[name]) for name in names}
