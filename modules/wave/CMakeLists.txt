find_package(Threads REQUIRED)

foreach(order RANGE 2 6)
  configure_file(kernels/step_order.cpp.in step_order${order}.cpp @ONLY)
  list(APPEND step_kernels "${CMAKE_CURRENT_BINARY_DIR}/step_order${order}.cpp")
endforeach()

seiche_library(wave
  HOST
    box/jumps.cpp
    box/meshed_box.cpp
    box/model.cpp
    box/paths.cpp
    box/planes.cpp
    box/relief.cpp
    box/resolution.cpp
    box/sizes.cpp
    box/survey.cpp
    box/turn.cpp
    files/anisotropy.cpp
    files/commands.cpp
    files/faults.cpp
    files/materials.cpp
    files/mesh/gmsh.cpp
    files/mesh/msh_cursor.cpp
    files/mesh/msh_outline.cpp
    files/mesh/puml.cpp
    files/output/paraview.cpp
    files/output/sac.cpp
    files/output/series.cpp
    files/parameters/lua_function.cpp
    files/parameters/reader.cpp
    files/places.cpp
    files/receivers.cpp
    files/settings.cpp
    method/acquisition.cpp
    method/ader_dg.cpp
    method/attenuation.cpp
    method/averaging.cpp
    method/basis.cpp
    method/box.cpp
    method/brick_tree.cpp
    method/channels.cpp
    method/connect.cpp
    method/constants.cpp
    method/datum.cpp
    method/discrete_problem.cpp
    method/discretization.cpp
    method/domain.cpp
    method/energy_log.cpp
    method/layer_friction.cpp
    method/graded_box.cpp
    method/loads.cpp
    method/matched_layer.cpp
    method/materials.cpp
    method/mesh.cpp
    method/numbering.cpp
    method/partition.cpp
    method/placement.cpp
    method/report.cpp
    method/shared_report.cpp
    method/snapshots.cpp
    method/solver.cpp
    method/source_spread.cpp
    method/validation.cpp
    spectral/hex_mesh.cpp
    spectral/matched_layer.cpp
    spectral/point_sources.cpp
    spectral/records.cpp
    spectral/run.cpp
    spectral/stable_step.cpp
    spectral/time_warp.cpp
  KOKKOS
    ${step_kernels}
    kernels/shaking.cpp
    kernels/stepper.cpp
    spectral/costs.cpp
    spectral/step.cpp
    spectral/waves.cpp
  USES seiche::earth
  HOST_USES seiche_deps::lua seiche_deps::metis seiche_deps::yaml_cpp Threads::Threads
)
