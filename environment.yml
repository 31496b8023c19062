name: layerprof
channels:
  - conda-forge
dependencies:
  # The library
  - libtorch=2.14.1=cpu_mkl*
  - fmt>=10
  # The command, the opt-in components and the tests
  - cli11>=2.4
  - nlohmann_json>=3.11
  - libzip>=1.10
  - onnxruntime-cpp=*=*cpu
  - libonnx
  - libsqlite>=3.24
  - openssl
  - flatbuffers>=23
  - reproc-cpp>=14.2
  - catch2>=3
  # Building
  - cxx-compiler>=2
  - cmake>=4.0
  - ninja
  - ccache>=4.8
