# Apart from the models, so that a program that only steps them does not load PROJ.
seiche_library(atmosphere_files
  HOST
    air_settings.cpp
    input_sounding.cpp
    settings.cpp
    sounding_file.cpp
    sounding_table.cpp
    terrain_file.cpp
  KOKKOS
    commands.cpp
    history.cpp
    initial_state.cpp
    state_file.cpp
  USES seiche::atmosphere seiche::earth
)
