# The conda package. `./dev package` builds it. By hand, rattler-build needs --experimental, which
# allows load_from_file.

context:
  header: ${{ load_from_file("../../include/layerprof/support/version.hpp") }}
  version: ${{ ((header | split(' version = "'))[1] | split('"'))[0] }}

package:
  name: layerprof
  version: ${{ version }}

source:
  path: ../..
  # A list of what is needed keeps out build trees, whatever their names.
  filter:
    - CMakeLists.txt
    - LICENSE
    - README.md
    - cmake/**
    - docs/**
    - examples/**
    - include/**
    - tests/consumer/**

build:
  number: 0
  skip: not linux
  script:
    file: build.sh
    # rattler-build hides all other variables from the script.
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="1") }}
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}
  dynamic_linking:
    # A library that the command links, and that no dependency below pins, fails the build.
    overlinking_behavior: error

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - ccache >=4.8
    - cmake >=4.0
    - ninja
  # Each library pins itself for the run, as tightly as its ABI needs.
  host:
    - if: x86_64
      then: libtorch ==2.14.1 cpu_mkl*
      else: libtorch ==2.14.1 cpu_generic*
    - fmt >=10
    - cli11 >=2.4
    - nlohmann_json >=3.11
    - libzip >=1.10
    - onnxruntime-cpp * *cpu
    - libonnx
    - libsqlite >=3.24
    - openssl
    - flatbuffers >=23
    - reproc-cpp >=14.2
    # The command links these directly, through the headers and targets of those above.
    - libabseil
    - libprotobuf
  # The command has these compiled in, but a program that uses layerprof::json includes them.
  run:
    - nlohmann_json >=3.11
    - flatbuffers >=23
  ignore_run_exports:
    from_package:
      # Nothing links its library, so its ABI does not matter.
      - flatbuffers

tests:
  - package_contents:
      bin:
        - layerprof
        - layerprof-runner
      include:
        - layerprof/layerprof.hpp
      files:
        - share/cmake/layerprof/layerprofConfig.cmake
        - share/cmake/layerprof/scope_layers/launch.py
  # This environment has no compiler, which would bring libraries of its own.
  - script:
      - bash tests/consumer/use_command.sh ${{ version }}
    files:
      source:
        - tests/consumer/use_command.sh
  - script:
      - cmake -S tests/consumer/components -B build -G Ninja -DVERSION=${{ version }}
      - cmake --build build
      - build/components
    requirements:
      run:
        - cxx-compiler >=2
        - cmake
        - ninja
    files:
      source:
        - tests/consumer/components/

about:
  summary: A layer-by-layer profiler for LibTorch models
  description: The C++20 headers, their CMake package, and the command `layerprof`.
  license: MIT
  license_file: LICENSE
