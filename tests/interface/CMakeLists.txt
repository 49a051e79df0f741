function(seiche_interface_test name program)
  foreach(ranks IN LISTS ARGN)
    add_test(NAME interface/${name}/${ranks}_ranks
             COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}>)
    set_tests_properties(interface/${name}/${ranks}_ranks PROPERTIES
      ENVIRONMENT "${SEICHE_TEST_ENVIRONMENT}" TIMEOUT 120)
  endforeach()
endfunction()

add_executable(test-interface interface_test.c)
target_include_directories(test-interface PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test-interface PRIVATE seiche::interface MPI::MPI_C)
seiche_interface_test(c test-interface 1 2)

if(TARGET example-filter)
  seiche_interface_test(filter example-filter 1 3)
  seiche_interface_test(var example-var 1 2 3)
  seiche_interface_test(stencil example-stencil 1 2)
endif()
