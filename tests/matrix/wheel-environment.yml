# No LibTorch: that comes from pip.
name: layerprof-wheel
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - fmt
  - nlohmann_json
  - flatbuffers
  - catch2>=3
  - cxx-compiler
  - cmake
  - ninja
