name: layerprof-reference
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.10.0=cpu_mkl*
  - torchvision=0.25.0=cpu*
  - pip
