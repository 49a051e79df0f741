find_package(LAPACK REQUIRED)

seiche_library(variational
  HOST
    background.cpp
    balance.cpp
    clusters.cpp
    commands.cpp
    eofs.cpp
    gaussian_weights.cpp
    grid_files.cpp
    intake.cpp
    modes.cpp
    observing.cpp
    output.cpp
    parameters.cpp
    quantities.cpp
    selection.cpp
    settings.cpp
    tiling.cpp
    twin.cpp
  KOKKOS
    analysis.cpp
    covariance.cpp
    diffusion.cpp
    diffusion_factors.cpp
    gaussian.cpp
    inner_loop.cpp
    minimise.cpp
    sampler.cpp
    schwarz.cpp
  USES seiche::observations seiche_deps::random123
  HOST_USES LAPACK::LAPACK seiche_deps::random123
)
target_link_libraries(seiche_variational PRIVATE Kokkos::kokkoskernels)
