seiche_library(core
  HOST
    base/axis_roles.cpp
    base/calendar.cpp
    base/deflated_chunks.cpp
    base/detail/allowances.cpp
    base/detail/hdf5_access.cpp
    base/detail/netcdf_classic.cpp
    base/detail/table_layout.cpp
    base/detail/unit_spellings.cpp
    base/file_turn.cpp
    base/format.cpp
    base/gzip.cpp
    base/grid_axis.cpp
    base/gridded.cpp
    base/hdf5_table.cpp
    base/host_memory.cpp
    base/netcdf.cpp
    base/netcdf_groups.cpp
    base/netcdf_variable.cpp
    base/output_directory.cpp
    base/run_file.cpp
    base/section.cpp
    base/selection.cpp
    base/stored_values.cpp
    base/table.cpp
    base/table_headings.cpp
    base/table_part.cpp
    base/text.cpp
    base/time_coordinates.cpp
    base/timers.cpp
    base/unit_keys.cpp
    base/units.cpp
    base/value_coding.cpp
    checkpoint/checkpoint_reader.cpp
    checkpoint/checkpoint_writer.cpp
    checkpoint/checkpoints.cpp
    checkpoint/checksum.cpp
    checkpoint/detail/ending.cpp
    checkpoint/detail/striped_file.cpp
    checkpoint/history_file.cpp
    checkpoint/simulation.cpp
    checkpoint/time_loop.cpp
    geometry/box_tree.cpp
    geometry/curves.cpp
    geometry/delaunay.cpp
    grid/cf_axes.cpp
    grid/detail/catalogue.cpp
    grid/detail/coordinates.cpp
    grid/detail/derived_field.cpp
    grid/detail/land.cpp
    grid/detail/level_holders.cpp
    grid/detail/parametric_levels.cpp
    grid/detail/vertical.cpp
    grid/detail/mesh_file.cpp
    grid/detail/places.cpp
    grid/detail/point_sets.cpp
    grid/detail/restart_rules.cpp
    grid/detail/restart_winds.cpp
    grid/field_reader.cpp
    grid/grid.cpp
    grid/grid_cells.cpp
    grid/grid_joins.cpp
    grid/grid_search.cpp
    grid/grid_writer.cpp
    grid/level_formulas.cpp
    grid/levels.cpp
    grid/member_list.cpp
    grid/member_states.cpp
    grid/model_families.cpp
    grid/non_negative.cpp
    grid/quantity.cpp
    grid/restart.cpp
    grid/state_file.cpp
    grid/state_files.cpp
    grid/state_summary.cpp
    grid/state_times.cpp
    grid/trilinear.cpp
    layout/block_decomposition.cpp
    parallel/block_halo.cpp
    parallel/communicator.cpp
    parallel/context.cpp
    parallel/detail/example.cpp
    parallel/device_memory.cpp
    parallel/host_program.cpp
    parallel/index_map.cpp
    parallel/mpi_session.cpp
    parallel/netcdf_copy.cpp
    parallel/prediction.cpp
    parallel/rank_group.cpp
    parallel/remote_rows.cpp
    parallel/run.cpp
    parallel/shared_copy.cpp
    parallel/shared_file.cpp
    parallel/whole_variables.cpp
  KOKKOS
    base/host_threads.cpp
    layout/array.cpp
    layout/cpu_launch.cpp
    layout/crowding.cpp
    layout/device.cpp
    layout/float_traps.cpp
    layout/side_copy.cpp
    layout/structured_field.cpp
    parallel/exchange.cpp
    parallel/reproducible_sum.cpp
  USES
    seiche_deps::random123
  HOST_USES
    seiche_deps::random123
    CLI11::CLI11
    fmt::fmt
    MPI::MPI_C
    seiche_deps::deflate
    seiche_deps::hdf5
    seiche_deps::iconv
    seiche_deps::netcdf
    seiche_deps::qhull
    seiche_deps::udunits
    seiche_deps::zstd
    seiche_deps::zlib
    tomlplusplus::tomlplusplus
)
# Kernels call constexpr functions. Unless Kokkos was configured for that, nvcc would only warn.
if(Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA)
  target_compile_options(seiche_core PUBLIC
    "$<$<COMPILE_LANGUAGE:CXX>:--expt-relaxed-constexpr;--expt-extended-lambda>")
endif()
target_compile_definitions(seiche_core_host PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# A file, because Kokkos' compiler launcher strips the quotes from definitions.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/seiche_build.hpp" CONTENT [[
#pragma once
#define SEICHE_VERSION "@PROJECT_VERSION@"
#define SEICHE_SOURCE_DIR "@PROJECT_SOURCE_DIR@"
]] @ONLY)
target_include_directories(seiche_core_host PRIVATE "${PROJECT_BINARY_DIR}/generated")

# Loading PROJ slows a program's start, so only those that project link it.
if(earth IN_LIST modules)
  seiche_library(projection HOST geometry/projection.cpp USES seiche::core HOST_USES seiche_deps::proj)
endif()
