seiche_test(ensemble
  SOURCES filter_test.cpp library_test.cpp parts_test.cpp ranks_test.cpp small_problem.cpp
          stride_test.cpp ../support/traffic_meter.cpp
  USES seiche::ensemble MPI::MPI_C
  RANKS 3
)
seiche_python_tests(ensemble)
