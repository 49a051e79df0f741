# Configures only if Kokkos and Kokkos Kernels are installed and default to SEICHE_BACKEND.
cmake_minimum_required(VERSION 3.25)
project(KokkosProbe LANGUAGES C CXX)

find_package(Kokkos REQUIRED)
if(Kokkos_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "${Kokkos_DIR} is Kokkos ${Kokkos_VERSION}; Seiche needs 3.4 or later")
endif()
set(unknown ${Kokkos_DEVICES})
list(REMOVE_ITEM unknown SERIAL OPENMP CUDA)
if(unknown)
  message(FATAL_ERROR "${Kokkos_DIR} has the back end ${unknown}, which Seiche does not support")
endif()
find_package(KokkosKernels REQUIRED)

foreach(device SERIAL OPENMP CUDA)  # Kokkos defaults to the last of these that it has
  if(device IN_LIST Kokkos_DEVICES)
    string(TOLOWER ${device} default_backend)
  endif()
endforeach()
if(NOT default_backend STREQUAL SEICHE_BACKEND)
  message(FATAL_ERROR "${Kokkos_DIR} runs on ${default_backend}, not on ${SEICHE_BACKEND}")
endif()
