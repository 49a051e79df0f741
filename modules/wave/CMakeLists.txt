find_package(Threads REQUIRED)
seiche_find_library(metis HEADER metis.h LIBRARY metis)
seiche_find_library(proj HEADER proj.h LIBRARY proj)

foreach(order RANGE 2 6)
  configure_file(kernel/step_order.cpp.in step_order${order}.cpp @ONLY)
  list(APPEND step_kernels "${CMAKE_CURRENT_BINARY_DIR}/step_order${order}.cpp")
endforeach()

seiche_library(wave
  HOST
    commands.cpp
    plan.cpp
    restart.cpp
    settings.cpp
    study.cpp
    mesh/box.cpp
    mesh/connect.cpp
    mesh/gmsh.cpp
    mesh/locate.cpp
    mesh/mesh.cpp
    mesh/msh_cursor.cpp
    mesh/msh_outline.cpp
    mesh/partition.cpp
    mesh/puml.cpp
    model/attenuation.cpp
    model/cmtsolution.cpp
    model/depth_table.cpp
    model/finite_fault.cpp
    model/geography.cpp
    model/grid_models.cpp
    model/materials.cpp
    model/pulses.cpp
    model/receivers.cpp
    model/sources.cpp
    output/energy_log.cpp
    output/field_output.cpp
    output/paraview.cpp
    output/sac.cpp
    output/seismograms.cpp
    solver/basis.cpp
    solver/domain.cpp
    solver/layout.cpp
  KOKKOS
    ${step_kernels}
    solver/solver.cpp
  USES seiche::core
  HOST_USES seiche_deps::metis seiche_deps::proj Threads::Threads
)
