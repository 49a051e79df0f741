// The kinds of [[emission]] table. Each reader takes what all of a table's sources have in common.
#pragma once

#include "core/base/monitor.hpp"
#include "core/base/run_file.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// Heights lie between these, in m.
inline constexpr double lowest_source = -500;
inline constexpr double highest_source = 85000;

void set_heights(Emission& emission, const HeightRange& heights, bool above_ground);

/// An emission for each variable of gridded files. `tracer` is the table of its tracer.
std::vector<Emission> read_inventory(const Section& section, const Section& tracer,
                                     const Emission& common, const Problem& problem);

/// One for each row of a text table that emits during the run and within the region of the winds.
/// A row must name its tracer if `common` has none, which is -1.
std::vector<Emission> read_source_table(const std::filesystem::path& path, const Emission& common,
                                        const Problem& problem, const Monitor& monitor);

}  // namespace seiche::transport
