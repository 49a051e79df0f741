seiche_test(transport SOURCES column_test.cpp geometry_test.cpp model_test.cpp read_ahead_test.cpp solver_test.cpp USES seiche::transport RANKS 3)
seiche_fuzzer(transport USES seiche::transport)
seiche_python_tests(transport)
