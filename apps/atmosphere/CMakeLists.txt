if(NOT TARGET seiche_atmosphere_files)
  return()
endif()

seiche_app(atmos SOURCES main.cpp USES seiche::atmosphere_files)
seiche_benchmarks(atmosphere SOURCES benchmarks.cpp USES seiche::atmosphere_files)
