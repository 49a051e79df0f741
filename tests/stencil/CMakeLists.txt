seiche_test(stencil
  SOURCES
    halo_test.cpp
    language_test.cpp
    physics_test.cpp
    random_stencil_test.cpp
    walls_test.cpp
  USES seiche::stencil
  RANKS 3 4
)

# nvcc needs some hundred megabytes for each stencil of a file.
set_source_files_properties(random_stencil_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

seiche_test(stencil_loads
  SOURCES loads_test.cpp "${PROJECT_SOURCE_DIR}/apps/stencil/job.cpp"
  USES seiche::stencil
  RANKS 3
)

seiche_app(stencil-tutorial SOURCES "${PROJECT_SOURCE_DIR}/examples/stencil/tutorial.cpp"
           USES seiche::stencil)

seiche_app(stencil-multigrid SOURCES "${PROJECT_SOURCE_DIR}/examples/stencil/multigrid.cpp"
           USES seiche::stencil)

seiche_python_tests(stencil)
