name: layerprof-package
channels:
  - conda-forge
dependencies:
  # The recipe reads the version from a header, which is still an experimental feature.
  - rattler-build=0.63
