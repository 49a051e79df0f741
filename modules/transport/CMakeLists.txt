option(SEICHE_GRIB "Read GRIB, if ecCodes is found" ON)
find_path(eccodes_INCLUDE_DIR eccodes.h)
if(SEICHE_GRIB AND eccodes_INCLUDE_DIR)
  seiche_find_library(eccodes HEADER eccodes.h LIBRARY eccodes)
  set(grib_source files/grib_eccodes.cpp)
  set(grib_library seiche_deps::eccodes)
else()
  message(STATUS "Without ecCodes, seiche-transport will not read GRIB")
  set(grib_source files/grib_absent.cpp)
endif()

seiche_library(transport
  HOST
    files/commands.cpp
    files/emission_settings.cpp
    files/field_files.cpp
    files/grib_messages.cpp
    files/grib_series.cpp
    ${grib_source}
    files/history.cpp
    files/inventory.cpp
    files/lon_lat_series.cpp
    files/model_levels.cpp
    files/netcdf_series.cpp
    files/process_settings.cpp
    files/results.cpp
    files/settings.cpp
    files/station_file.cpp
    files/source_table.cpp
    files/tracer_settings.cpp
    files/weather.cpp
    files/wind_settings.cpp
    method/cubed_sphere.cpp
    method/emission_rates.cpp
    method/gridded_field.cpp
    method/input_records.cpp
    method/layers.cpp
    method/method.cpp
    method/overlaps.cpp
    method/plan.cpp
    method/processes.cpp
    method/schedule.cpp
    method/shapes.cpp
    method/source_places.cpp
    method/subdomain.cpp
    method/sum_order.cpp
    method/under_ground.cpp
    method/vertex_graph.cpp
    method/wind_records.cpp
  KOKKOS
    kernels/air.cpp
    kernels/column_air.cpp
    kernels/column_processes.cpp
    kernels/eulerian.cpp
    kernels/field.cpp
    kernels/flux_balance.cpp
    kernels/initial.cpp
    kernels/limiter.cpp
    kernels/mass_fixer.cpp
    kernels/mesh.cpp
    kernels/outflow.cpp
    kernels/packed_level_remap.cpp
    kernels/read_ahead.cpp
    kernels/recorded_winds.cpp
    kernels/regridder.cpp
    kernels/remap.cpp
    kernels/reversed_winds.cpp
    kernels/sampler.cpp
    kernels/semi_lagrangian.cpp
    kernels/solver.cpp
    kernels/sources.cpp
    kernels/stations.cpp
    kernels/stepper.cpp
    kernels/test_flows.cpp
    kernels/time_means.cpp
    kernels/trajectories.cpp
    method/model.cpp
  USES seiche::core
  HOST_USES ${grib_library}
)
