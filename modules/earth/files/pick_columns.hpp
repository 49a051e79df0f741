// The columns of a table of picks, for both of its readers.
#pragma once

#include <functional>

#include "modules/earth/files/columns.hpp"
#include "modules/earth/files/tables.hpp"

namespace seiche::earth::detail {

/// Where the columns of each end's place begin, then the pick's own.
inline constexpr int source_end = 0;
inline constexpr int receiver_end = place_count;
enum PickColumn { travel_time = 2 * place_count, uncertainty, phase, pick_column_count };

/// None is required.
std::vector<Column> pick_columns();

/// Refuses lengths that have no unit and could all be kilometres within `kilometres`.
void require_clear_length(const Table& table, int column, Interval kilometres);

/// Refuses an end whose height is missing, given twice, or in doubt.
void require_clear_place(const Table& table, int end, const PickOptions& options);

/// Reads this rank's part of a table, after `check` has passed it. Since a part may leave a doubt
/// that other rows settle, the whole table has the last word.
void read_part(const std::filesystem::path& path, const std::vector<Column>& columns,
               Table::Part part, const std::function<void(const Table&)>& check,
               const std::function<void(const Table&)>& read);

Position read_position(const Table& table, std::size_t row, int end, bool in_degrees);

}  // namespace seiche::earth::detail
