seiche_test(tomography
  SOURCES earthquakes_test.cpp eikonal_test.cpp files_test.cpp layouts_test.cpp library_test.cpp rays_test.cpp solver_test.cpp
  USES seiche::tomography
  RANKS 3 5
)
seiche_fuzzer(tomography USES seiche::tomography)
seiche_python_tests(tomography)
