seiche_library(stencil
  KOKKOS
    boundary.cpp
    detail/call.cpp
    detail/halo_update.cpp
    detail/steps.cpp
    detail/tiling.cpp
    detail/walls.cpp
    domain.cpp
    field.cpp
    field_output.cpp
    loads.cpp
    operators/library.cpp
    reduce.cpp
    transfer.cpp
  USES seiche::core
)
# Stencils are planned by constant evaluation, which Clang cuts short by default.
target_compile_options(seiche_stencil PUBLIC
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang,IntelLLVM>:-fconstexpr-steps=50000000>")
