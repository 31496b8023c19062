name: layerprof-conan
channels:
  - conda-forge
dependencies:
  - conan=2
