name: layerprof
channels:
  - conda-forge
dependencies:
  # The library
  - libtorch=2.14.1=cpu_mkl*
  - fmt
  # The command, the JSON component and the tests
  - cli11
  - nlohmann_json
  - catch2>=3
  # Building
  - cxx-compiler
  - cmake
  - ninja
  - ccache
