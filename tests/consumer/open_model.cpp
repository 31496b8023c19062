// Loads the model that it is given, and says what came of that.

#include <iostream>

#include <layerprof/load_model.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    const layerprof::LoadedModel model = layerprof::load_model(argv[1]);
    std::cout << "Loaded " << model.name << '\n';
  } catch (const layerprof::InputError& error) {
    std::cout << error.what() << '\n';
  }
}
