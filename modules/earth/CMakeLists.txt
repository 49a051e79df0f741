set(libraries seiche_deps::pugixml)
option(SEICHE_GEOTIFF "Read GeoTIFF terrain, if libgeotiff is found" ON)
find_path(geotiff_INCLUDE_DIR geotiffio.h PATH_SUFFIXES geotiff libgeotiff)
if(SEICHE_GEOTIFF AND geotiff_INCLUDE_DIR)
  seiche_find_library(geotiff HEADER geotiffio.h LIBRARY geotiff PATH_SUFFIXES geotiff libgeotiff)
  seiche_find_library(tiff HEADER tiffio.h LIBRARY tiff)
  list(APPEND libraries seiche_deps::geotiff seiche_deps::tiff)
endif()

set(tables files/columns.cpp files/depth_table.cpp files/picks.cpp files/taup.cpp relations.cpp)
set(others
  files/geotiff.cpp
  files/grid_frame.cpp
  files/grid_models.cpp
  files/inventory.cpp
  files/region.cpp
  files/settings.cpp
  files/sources/catalogue.cpp
  files/sources/ndk.cpp
  files/sources/quakeml.cpp
  files/sources/slip_models.cpp
  files/sources/specfem.cpp
  files/sources/srf.cpp
  files/stations.cpp
  files/terrain.cpp
  files/time_function.cpp
  files/xml.cpp
  low_pass.cpp
  moment_tensor.cpp
  pulse.cpp
  sources.cpp
)
seiche_library(earth HOST ${tables} ${others} USES seiche::core seiche::projection
               HOST_USES ${libraries})
if(seiche_deps::geotiff IN_LIST libraries)
  target_compile_definitions(seiche_earth_host PRIVATE SEICHE_WITH_GEOTIFF)
endif()

# The tables need no PROJ. Unity builds keep them apart, so that a program that reads nothing else
# does not load it.
set_target_properties(seiche_earth_host PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${tables} PROPERTIES UNITY_GROUP tables)
set_source_files_properties(${others} PROPERTIES UNITY_GROUP others)
