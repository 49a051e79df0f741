seiche_library(atmosphere
  HOST
    method/base_state.cpp
    method/sounding.cpp
  KOKKOS
    files/twin_lake.cpp
    kernels/open_walls.cpp
    kernels/rain_step.cpp
    kernels/shallow_water.cpp
    kernels/time_step.cpp
    kernels/tracer_step.cpp
    method/cases.cpp
    method/column_sample.cpp
    method/dynamical_core.cpp
    method/model.cpp
    method/variables.cpp
  USES seiche::stencil
)

# A build that has this module only for the twin experiments lacks the terrain's readers.
if(earth IN_LIST modules)
  add_subdirectory(files)
endif()
