cmake_minimum_required(VERSION 3.25)
project(Seiche VERSION 0.2.0 LANGUAGES C CXX)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(FATAL_ERROR "Seiche runs on Linux only. Elsewhere, use a container, a virtual machine or WSL.")
endif()

# A module comes after those that it uses.
set(all_modules
  # ocean and atmosphere
  stencil
  atmosphere

  # assimilation
  observations
  variational
  ensemble
  interface

  # tracers
  transport

  # seismology
  earth
  tomography
  wave
)

set(SEICHE_BACKEND openmp CACHE STRING "Where kernels run: serial, openmp or cuda")
set(SEICHE_CUDA_ARCH "" CACHE STRING "GPU compute capability, such as 80 or 90; detected if empty")
set(SEICHE_MODULES "" CACHE STRING "Modules to build, besides those that they use; all if empty")
set(SEICHE_DEPS_DIR "${PROJECT_SOURCE_DIR}/build/deps" CACHE PATH
    "Where Kokkos is built when none is installed")
set(SEICHE_KOKKOS_SOURCE "" CACHE STRING
    "Folders or tarballs to build Kokkos from: Trilinos, or Kokkos and Kokkos Kernels")
option(SEICHE_NATIVE "Tune for the processor of the build machine" ON)
option(SEICHE_CHECKED "Sanitizers and bounds checks" OFF)
option(SEICHE_FUZZ "With SEICHE_CHECKED and clang: drive the parsers with libFuzzer" OFF)
option(SEICHE_TESTS "Build the tests and seiche-bench" ${PROJECT_IS_TOP_LEVEL})
option(SEICHE_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/modules.cmake)
seiche_select_modules(modules)
message(STATUS "Seiche's modules: ${modules}")

set(Seiche_MODULES ${modules})
include(cmake/dependencies.cmake)
include(cmake/kokkos.cmake)
include(cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(apps/plot)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/share/seiche/examples"
     SYMBOLIC)
if(SEICHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(apps/bench)
endif()

foreach(module IN LISTS modules)
  add_subdirectory(modules/${module})
  if(EXISTS "${PROJECT_SOURCE_DIR}/apps/${module}")
    add_subdirectory(apps/${module})
  endif()
  if(SEICHE_TESTS)
    add_subdirectory(tests/${module})
  endif()
endforeach()
seiche_stop_if_missing()  # of the optional libraries, which the modules find

if(SEICHE_INSTALL)
  include(cmake/install.cmake)
  if(SEICHE_TESTS AND SEICHE_BACKEND STREQUAL openmp AND NOT SEICHE_CHECKED)
    add_subdirectory(tests/install)
  endif()
endif()
