if(NOT TARGET seiche_atmosphere_files)
  return()
endif()

seiche_test(atmosphere
  SOURCES
    base_state_test.cpp
    dynamics_test.cpp
    loads_test.cpp
    shallow_water_test.cpp
  USES seiche::atmosphere_files
  RANKS 3
)

seiche_fuzzer(atmosphere USES seiche::atmosphere_files)
seiche_python_tests(atmosphere)
