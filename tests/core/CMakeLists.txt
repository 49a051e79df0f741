seiche_test(core
  SOURCES
    array_list_test.cpp
    checkpoint_test.cpp
    exchange_test.cpp
    files_test.cpp
    geometry_test.cpp
    grid_files_test.cpp
    grid_joins_test.cpp
    grid_test.cpp
    grid_writer_test.cpp
    gridded_test.cpp
    host_loops_test.cpp
    host_threads_test.cpp
    machine_test.cpp
    netcdf_test.cpp
    pack_test.cpp
    quantity_test.cpp
    remote_and_random_test.cpp
    reproducible_sum_test.cpp
    run_file_test.cpp
    table_test.cpp
    units_test.cpp
    whole_variables_test.cpp
  USES seiche::core seiche_deps::hdf5 seiche_deps::zstd
  RANKS 2 3 5
)
seiche_fuzzer(core USES seiche::core)
