set(libraries seiche_deps::pugixml)
option(SEICHE_GEOTIFF "Read GeoTIFF terrain, if libgeotiff is found" ON)
find_path(geotiff_INCLUDE_DIR geotiffio.h PATH_SUFFIXES geotiff libgeotiff)
if(SEICHE_GEOTIFF AND geotiff_INCLUDE_DIR)
  seiche_find_library(geotiff HEADER geotiffio.h LIBRARY geotiff PATH_SUFFIXES geotiff libgeotiff)
  seiche_find_library(tiff HEADER tiffio.h LIBRARY tiff)
  list(APPEND libraries seiche_deps::geotiff seiche_deps::tiff)
endif()

set(sources
  files/bulletins/builder.cpp
  files/bulletins/bulletins.cpp
  files/bulletins/hypodd.cpp
  files/bulletins/nonlinloc.cpp
  files/bulletins/quakeml_picks.cpp
  files/bulletins/tables.cpp
  files/columns.cpp
  files/depth_table.cpp
  files/geotiff.cpp
  files/grid_frame.cpp
  files/grid_models.cpp
  files/inventory.cpp
  files/picks.cpp
  files/region.cpp
  files/settings.cpp
  files/sources/catalogue.cpp
  files/sources/ndk.cpp
  files/sources/quakeml.cpp
  files/sources/slip_models.cpp
  files/sources/specfem.cpp
  files/sources/srf.cpp
  files/stations.cpp
  files/taup.cpp
  files/terrain.cpp
  files/time_function.cpp
  files/xml.cpp
  low_pass.cpp
  moment_tensor.cpp
  pulse.cpp
  relations.cpp
  sources.cpp
  spread_knots.cpp
)
seiche_library(earth HOST ${sources} USES seiche::core seiche::projection
               HOST_USES ${libraries})
if(seiche_deps::geotiff IN_LIST libraries)
  target_compile_definitions(seiche_earth_host PRIVATE SEICHE_WITH_GEOTIFF)
endif()
