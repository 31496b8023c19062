name: layerprof-oldest
channels:
  - conda-forge
dependencies:
  - libtorch=2.6=cpu_mkl*
  - fmt=10
  - nlohmann_json=3.11
  - flatbuffers=23
  - catch2>=3
  - cxx-compiler=1.10
  - cmake=3.25
  - ninja
