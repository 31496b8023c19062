// run_exported MODEL.pt2 INPUTS.pt OUTPUTS.pt: runs a model on tensors that torch.save wrote, and
// saves its outputs for torch.load.

#include <fstream>
#include <iterator>
#include <vector>

#include <layerprof/load_model.hpp>
#include <layerprof/report/write_file.hpp>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  std::ifstream file(argv[2], std::ios::binary);
  const std::vector<char> saved(std::istreambuf_iterator<char>(file), {});
  layerprof::Arguments inputs;
  for (const at::Tensor& tensor : layerprof::detail::tensors_in(torch::jit::pickle_load(saved))) {
    inputs.push_back({"", tensor});
  }
  const auto outputs =
      layerprof::detail::tensors_in(layerprof::load_model(argv[1]).forward(inputs));
  const std::vector<char> bytes = torch::jit::pickle_save(
      c10::ivalue::Tuple::create(std::vector<c10::IValue>(outputs.begin(), outputs.end())));
  layerprof::write_file(argv[3], {bytes.data(), bytes.size()});
}
