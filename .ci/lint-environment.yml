name: layerprof-lint
channels:
  - conda-forge
dependencies:
  # Findings and formatting differ between major versions.
  - clang-tools=22
  - clang-format=22
  # Has the built-in headers, such as immintrin.h, that clang-tidy needs.
  - clang-22
  - shellcheck>=0.10
  - biome=2
  # Its warnings differ between releases too.
  - doxygen=1.18
  - ruff
  - mypy
  - python>=3.10
