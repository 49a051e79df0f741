seiche_test(earth SOURCES catalogues_test.cpp models_test.cpp places_test.cpp sources_test.cpp USES seiche::earth)
seiche_fuzzer(earth USES seiche::earth)
