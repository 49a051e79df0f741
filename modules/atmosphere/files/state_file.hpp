// Initial states from NetCDF files on the model's own grid, such as an earlier history file.
#pragma once

#include <memory>

#include "core/checkpoint/checksum.hpp"
#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/files/settings.hpp"

namespace seiche::atmosphere {

/// Collective. Each reads the file's last time, and adds its values to `checksum` unless that is
/// null.
std::unique_ptr<DynamicalCore> read_air_file(const Communicator& comm, const Settings& settings,
                                             RowChecksum* checksum);
std::unique_ptr<Model> read_water_file(const Communicator& comm, const Settings& settings,
                                       RowChecksum* checksum);

/// The lowest level of this rank's block.
Box own_columns(const Communicator& comm, const Settings& settings);

/// `values` is (k, j, i) on the block, and is the file's variable of that `number`.
void add_columns(RowChecksum& checksum, std::size_t number, const std::vector<double>& values,
                 Box block, Offset points);

/// Refuses a file that lacks a variable, or that has another grid. Reads no values.
void check_state_file(const Settings& settings);

}  // namespace seiche::atmosphere
