# Seiche's dependencies, for clusters:  spack env activate . && spack install && cmake --preset openmp
# For GPUs, replace Kokkos' variants with:  +cuda +wrapper cuda_arch=90
spack:
  specs:
    - cmake@3.25:
    - ninja
    - kokkos +openmp
    - kokkos-kernels
    - mpi
    - metis
    - "lua@5.3:"
    - yaml-cpp
    - netcdf-c@4.9: ~mpi
    - hdf5 ~mpi
    - libdeflate
    - qhull
    - zstd
    - eccodes +pthreads
    - zlib-api
    - udunits
    - "proj@7:"
    - pugixml
    - libgeotiff
    - cli11
    - tomlplusplus
    - fmt
    - random123
    - lapack
    - googletest
    - benchmark
    - py-matplotlib
    - py-netcdf4 ~mpi
    - py-pytest
  concretizer:
    unify: true
  view: true
