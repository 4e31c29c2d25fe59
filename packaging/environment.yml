# All that jitcast needs to build and to compile kernels, with no root. docs/packaging.md has the commands.
name: jitcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - cmake >=3.25
  - ninja
  - pkg-config
  - openmpi # On a cluster, drop this line and load the site's MPI.
  - hdf5 >=1.10 nompi*
  - xxhash >=0.8
  - fmt >=9
  - nlohmann_json >=3.11
  - tomlplusplus >=3.3
  - cli11 >=2.1
  - cuda-version 13.0 # No later than the driver of the compute nodes.
  - cuda-nvrtc-dev
  - libnvjitlink-dev
  - cuda-cudart-dev
  - cuda-cccl
  - libcurand-dev
