# The last Catch2 that is one header, and so fits any compiler and standard library.
name: layerprof-catch2
channels:
  - conda-forge
dependencies:
  - catch2=2
