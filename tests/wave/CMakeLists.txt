seiche_test(wave
  SOURCES
    fixtures.cpp
    friction_test.cpp
    input_test.cpp
    library_test.cpp
    mesh_test.cpp
    parameters_test.cpp
    physics_test.cpp
    plane_fault_test.cpp
    rupture_test.cpp
    seissol_test.cpp
    spectral_test.cpp
    stability_test.cpp
    tetrahedra_test.cpp
  USES seiche::wave seiche_deps::hdf5
  RANKS 3
)
seiche_test(waveforms SOURCES gradient_test.cpp misfit_test.cpp USES seiche::waveforms RANKS 3)
seiche_fuzzer(wave USES seiche::wave seiche::waveforms)
seiche_python_tests(wave)
