set(miniseed_reader files/no_miniseed.cpp)
set(miniseed_library "")
if(TARGET seiche_deps::mseed)
  set(miniseed_reader files/miniseed.cpp)
  set(miniseed_library seiche_deps::mseed)
endif()

seiche_library(waveforms
  HOST
    ${miniseed_reader}
    files/commands.cpp
    files/data.cpp
    files/linear_system.cpp
    files/model.cpp
    files/results.cpp
    files/settings.cpp
    files/traces.cpp
    method/ader_sources.cpp
    method/comparison.cpp
    method/delay_kernels.cpp
    method/forward_run.cpp
    method/inversion.cpp
    method/misfits.cpp
    method/moment_tensors.cpp
    method/node_model.cpp
    method/picking.cpp
    method/scheme.cpp
    method/signal.cpp
    method/simulator.cpp
    method/spectral_sources.cpp
    method/study.cpp
  KOKKOS
    kernels/ader_fields.cpp
    kernels/ader_medium.cpp
    kernels/field_store.cpp
    kernels/scattering.cpp
    kernels/spectral_correlation.cpp
    kernels/spectral_medium.cpp
  USES seiche::wave
  HOST_USES ${miniseed_library}
)
