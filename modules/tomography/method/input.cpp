// Checks what a caller gives, and takes in its arrays. The readers of files check more closely
// before, since they can name the line.

#include <algorithm>
#include <cmath>

#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {

void require_between(std::string_view name, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError("{} is {}; it must be from {:g} to {:g}", name, value, least, most);
}

namespace {

void require_vector(const std::string& name, std::span<const double> values, GlobalIndex length,
                    double least = -max_magnitude) {
  if (std::ssize(values) != length) {
    throw InputError("{}: there are {} values, and {} are needed", name, values.size(), length);
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k] >= least && values[k] <= max_magnitude) continue;
    require_between(formatted("{}: value number {}", name, k + 1), values[k], least, max_magnitude);
  }
}

void require_distributed(const DistributedMatrix& matrix, int ranks) {
  if (matrix.partition.ranks() == ranks) return;
  throw InputError("a matrix is not split among these {} ranks; distribute() it over them", ranks);
}

void require_valid_survey(const TravelTimes& survey) {
  const ModelGrid& grid = survey.grid;
  if (grid.geometry == Geometry::ring) throw InputError("the grid must be on a plane or a sphere");
  const bool flat = grid.geometry == Geometry::plane;
  const Position most{flat ? max_coordinate : max_longitude, flat ? max_coordinate : 90,
                      max_coordinate};
  for (int a = 0; a < 3; ++a) {
    require_between("an edge of the grid", grid.axes[a].begin, -most[a], most[a]);
    require_between("an edge of the grid", grid.axes[a].end, -most[a], most[a]);
    require_between("the count of cells along an axis", grid.axes[a].cells, 1, max_cells_along);
  }
  if (!flat)
    require_between("the span of longitude", grid.axes[0].end - grid.axes[0].begin, 0, 360);
  require_between("the count of cells", grid.cells(), 1, max_dimension);
  require_between("the shortest edge of a cell", grid.shortest_cell_edge(), least_cell_edge,
                  INFINITY);
  require_between("vertical_smoothing", survey.vertical_smoothing, 0, max_vertical_smoothing);
  if (const auto& board = survey.checkerboard) {
    require_between("a checkerboard's edge", std::ranges::min(board->cells), 1, max_dimension);
    require_between("a checkerboard's amplitude", board->amplitude, 0, 1);
  }

  const VelocityProfile& model = survey.velocity_model;
  require_between("the 1-D model's count of nodes", model.size(), 1, max_profile_nodes);
  for (std::size_t k = 0; k < model.size(); ++k) {
    require_between("a velocity of the 1-D model", model[k].velocity, 20, 1e5);
    require_between("a depth of the 1-D model", model[k].depth, k > 0 ? model[k - 1].depth : -1e5,
                    max_coordinate);
    if (k > 1 && model[k].depth == model[k - 2].depth) {
      throw InputError("the 1-D model has three nodes at {} m; a jump takes two", model[k].depth);
    }
  }
  require_between("outlier_threshold", survey.outlier_threshold, 1, INFINITY);
  for (const Pick& pick : survey.picks) {
    for (const Position& end : {pick.source, pick.receiver}) {
      for (int a = 0; a < 2; ++a) require_between("a pick's coordinate", end[a], -most[a], most[a]);
      require_between("a pick's depth", end[2], -1e5, max_traced_depth);
    }
    if (!survey.checkerboard) require_between("a pick's time", pick.time, 0, 1e6);
    require_between("a pick's uncertainty", pick.uncertainty, 1e-12, 1e6);
  }
}

/// The rows or the columns of SparseArrays: listed for each entry, or else compressed into
/// `starts`.
class EntryIndices {
 public:
  EntryIndices(std::span<const std::int64_t> starts, std::span<const std::int32_t> listed,
               std::int64_t first_entry)
      : starts_(starts),
        listed_(listed),
        line_(std::ranges::upper_bound(starts, first_entry) - starts.begin() - 1) {}

  bool fit(GlobalIndex lines, std::int64_t entries) const {
    if (starts_.empty()) return std::ssize(listed_) == entries;
    return listed_.empty() && std::ssize(starts_) == lines + 1 && starts_.front() == 0 &&
           starts_.back() == entries && std::ranges::is_sorted(starts_);
  }

  /// Entries must be asked for in rising order.
  std::int32_t of(std::int64_t entry) {
    if (starts_.empty()) return listed_[entry];
    while (starts_[line_ + 1] <= entry) ++line_;
    return static_cast<std::int32_t>(line_);
  }

 private:
  std::span<const std::int64_t> starts_;
  std::span<const std::int32_t> listed_;
  std::int64_t line_;
};

ColumnMatrix copy_entries(const SparseArrays& arrays) {
  const MatrixSize size = arrays.size;
  const std::int64_t count = std::ssize(arrays.values);
  require_between("the matrix's count of rows", size.rows, 1, max_dimension);
  require_between("the matrix's count of columns", size.columns, 1, max_dimension);
  if (!EntryIndices(arrays.row_starts, arrays.rows, 0).fit(size.rows, count) ||
      !EntryIndices(arrays.column_starts, arrays.columns, 0).fit(size.columns, count)) {
    throw InputError(
        "the matrix's arrays do not fit together: for the rows, and for the columns, give either "
        "an index for each of the {0} values, or starts that rise from 0 to {0}, one for each and "
        "one more",
        count);
  }
  constexpr std::int64_t batch = 1 << 15;
  const auto copy_batch = [&](GlobalIndex number, std::vector<Entry>& entries) {
    EntryIndices rows(arrays.row_starts, arrays.rows, number * batch);
    EntryIndices columns(arrays.column_starts, arrays.columns, number * batch);
    for (std::int64_t k = number * batch; k < std::min(count, (number + 1) * batch); ++k) {
      const Entry entry{rows.of(k), columns.of(k), arrays.values[k]};
      require_between("the row of an entry", entry.row, 0, size.rows - 1);
      require_between("the column of an entry", entry.column, 0, size.columns - 1);
      require_between("the value of an entry", entry.value, -max_magnitude, max_magnitude);
      entries.push_back(entry);
    }
  };
  return generate_matrix(size, {0, ceil_div(count, batch)}, 1, copy_batch);
}

}  // namespace

DistributedMatrix distribute(const Communicator& comm, const SparseArrays& own_entries,
                             double column_cost) {
  const auto [rows, columns] = own_entries.size;
  if (comm.max(rows) != comm.min(rows) || comm.max(columns) != comm.min(columns)) {
    throw InputError("the ranks give different sizes for a matrix; each must give the whole size");
  }
  require_between("column_cost", column_cost, 0, INFINITY);
  ColumnMatrix part;
  collectively(comm, [&] { part = copy_entries(own_entries); });
  return distribute_columns(comm, std::move(part), column_cost);
}

void require_valid(const Communicator& comm, const Problem& problem, const Options& options) {
  const int ranks = comm.size();
  require_between("the count of weights", options.weights.size(), 0,
                  options.automatic_weights ? 0 : max_weights);
  for (const double weight : options.weights) require_between("a weight", weight, 0, max_magnitude);
  require_between("damp", options.damp, 0, max_magnitude);
  require_between("column_cost", options.column_cost, 0, INFINITY);
  require_between("tolerance", options.lsqr.tolerance, 0, 1);
  require_between("condition_limit", options.lsqr.condition_limit, 0, INFINITY);
  require_between("max_iterations", options.lsqr.max_iterations, 1, INFINITY);

  MatrixSize size;
  if (const auto* survey = std::get_if<TravelTimes>(&problem.equations)) {
    collectively(comm, [&] { require_valid_survey(*survey); });
    size = {count_picks(comm, *survey), survey->grid.cells()};
    require_between("the count of picks", size.rows, 1, max_dimension);
  } else {
    const auto& system = std::get<LinearSystem>(problem.equations);
    size = system.matrix.size;
    require_distributed(system.matrix, ranks);
    require_vector(problem.names.data, system.data, size.rows);
  }
  if (!problem.data_weights.empty()) {
    require_vector(problem.names.data_weights, problem.data_weights, size.rows, 0);
  }
  if (!problem.starting_model.empty()) {
    require_vector("starting_model", problem.starting_model, size.columns);
  }
  if (!problem.damping_matrix) return;
  require_distributed(*problem.damping_matrix, ranks);
  if (problem.damping_matrix->size.columns != size.columns) {
    throw InputError("damping_matrix: there are {} columns for {} unknowns; the sizes must match",
                     problem.damping_matrix->size.columns, size.columns);
  }
}

}  // namespace seiche::tomography
