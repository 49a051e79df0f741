seiche_library(interface
  HOST
    arguments.cpp
    filter.cpp
    pieces.cpp
    session.cpp
    var.cpp
  KOKKOS
    stencil.cpp
  USES seiche::ensemble seiche::variational seiche::stencil
)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  add_subdirectory(fortran)
endif()
