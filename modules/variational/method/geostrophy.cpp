// Geostrophic velocities, f u = -∂p/∂y and f v = ∂p/∂x, on any grid and levels. The gradient is
// that of a plane fitted by least squares to the pressures of the temperature's nearest wet
// columns, at the velocity's own depth. Between collocated points that is a centred difference, or
// a one-sided one beside a coast.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/earth.hpp"
#include "core/parallel/remote_rows.hpp"
#include "modules/variational/method/balance.hpp"
#include "modules/variational/method/jacobian.hpp"

namespace seiche::variational {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double equatorial_band = 2.2;  // degrees

/// 1/f, which fades to zero at the equator, where geostrophy fails.
double inverse_coriolis(const Problem& problem, double latitude) {
  if (!problem.on_sphere()) return 1 / problem.balance.coriolis;
  if (latitude == 0) return 0;
  return -std::expm1(-std::pow(latitude / equatorial_band, 2)) /
         (2 * earth_rotation * std::sin(latitude * degree));
}

/// The depths and then the pressures of columns, as DynamicHeight gives them.
class PressureColumns {
 public:
  /// Collective. Holds the columns that this rank owns, and those of `wanted`.
  PressureColumns(const Communicator& comm, const State& state, const Variable& temperature,
                  std::span<const std::int64_t> wanted)
      : levels_(temperature.levels.count),
        owned_{state.partition.owned[temperature.grid],
               state.partition.region_of(temperature).grid_width},
        own_(large_vector<double>("the pressure", 2 * levels_ * owned_.columns())) {
    const DynamicHeight height(state);
    const int width = owned_.box.size().i;
    for_each_item_on_host(owned_.columns(), [&](std::size_t n) {
      const Offset point = owned_.box.low + Region{{}, width}.point(static_cast<std::int64_t>(n));
      height.pressure_increments(state.partition.region_of(temperature).index(point),
                                 {&own_[2 * levels_ * n], levels_},
                                 {&own_[(2 * n + 1) * levels_], levels_});
    });
    for (const std::int64_t column : wanted) {
      if (!holds(owned_.box, owned_.point(column))) others_.push_back(column);
    }
    std::ranges::sort(others_);
    others_.erase(std::unique(others_.begin(), others_.end()), others_.end());
    const BlockDecomposition& blocks = state.partition.blocks[temperature.grid];
    std::vector<RemoteRow> rows;
    for (const std::int64_t column : others_) {
      const Offset point = owned_.point(column);
      const Region theirs{blocks.block(blocks.owner(point))};
      rows.push_back({blocks.owner(point), static_cast<std::int64_t>(theirs.index(point))});
    }
    copies_ = fetch_rows(comm, own_, 2 * levels_, rows);
  }

  std::span<const double> depths(std::int64_t column) const {
    const Offset point = owned_.point(column);
    if (holds(owned_.box, point)) return {&own_[2 * levels_ * owned_.index(point)], levels_};
    const auto row = std::ranges::lower_bound(others_, column) - others_.begin();
    return {&copies_[2 * levels_ * row], levels_};
  }

 private:
  std::size_t levels_;
  Region owned_;
  std::vector<double> own_;
  std::vector<std::int64_t> others_;
  std::vector<double> copies_;
};

/// A column near a velocity's, which is read from the top down.
struct Neighbour {
  double along;   ///< m, in the direction of the derivative
  double across;  ///< m
  std::span<const double> depths;
  double weight = 0;
  std::size_t next = 0;  ///< the first level that is not above the last depth asked for

  /// The top cell stands for the water above it, and the last for half a cell below its centre.
  double pressure_at(double depth) {
    const double* pressures = depths.data() + depths.size();
    while (next < depths.size() && depths[next] < depth) ++next;
    if (next == 0) return pressures[0];
    const double below = depth - depths[next - 1];
    if (next < depths.size() && !std::isnan(depths[next])) {
      const double share = below / (depths[next] - depths[next - 1]);
      return pressures[next - 1] + share * (pressures[next] - pressures[next - 1]);
    }
    const double spacing = depths[next - 1] - (next > 1 ? depths[next - 2] : 0);
    return below < spacing / 2 ? pressures[next - 1] : observations::missing;
  }
};

/// Where the wet neighbours lie on one line, the gradient is taken to follow it.
double slope(std::vector<Neighbour>& neighbours, double depth) {
  double sum = 0;
  Vec3 mean{};
  std::array<Vec3, 2> moments{};
  for (Neighbour& neighbour : neighbours) {
    const Vec3 point{neighbour.along, neighbour.across, neighbour.pressure_at(depth)};
    if (std::isnan(point[2])) continue;
    const Vec3 apart = point - mean;
    const double share = neighbour.weight / (sum + neighbour.weight);
    for (const int axis : {0, 1}) moments[axis] = moments[axis] + sum * share * apart[axis] * apart;
    mean = mean + share * apart;
    sum += neighbour.weight;
  }
  const auto& [a, b] = moments;
  const double square = std::pow(a[0] + b[1], 2);
  const double determinant = a[0] * b[1] - a[1] * a[1];
  if (determinant > 0.01 * square) return (b[1] * a[2] - a[1] * b[2]) / determinant;
  return square > 0 ? (a[0] * a[2] + a[1] * b[2]) / square : 0;
}

/// The direction to the right of a velocity's component, and that of the component.
std::array<Vec3, 2> axes_of(const Problem& problem, const Variable& velocity, std::size_t column) {
  const Grid& grid = problem.grid_of(velocity);
  const std::string& name = velocity.quantity.standard_name;
  const bool geographic = name.starts_with("eastward") || name.starts_with("northward");
  const double angle = (geographic ? 0 : grid.angle(column)) +
                       (velocity.quantity.kind == Quantity::Kind::y_velocity ? 90 * degree : 0);
  const double longitude = problem.on_sphere() ? grid.x(column) * degree : -90 * degree;
  const Vec3 east{-std::sin(longitude), std::cos(longitude), 0};
  const Vec3 north = cross(problem.on_sphere() ? grid.point(column) : Vec3{0, 0, 1}, east);
  return {std::sin(angle) * east - std::cos(angle) * north,
          std::cos(angle) * east + std::sin(angle) * north};
}

/// For each owned column of the velocity, the temperature's around it and their neighbours.
RaggedRows<std::int64_t> find_stencils(const Grid& tracers, const Grid& grid, const Region& owned,
                                       bool collocated) {
  const auto adjacent = tracers.neighbours();
  const Region within{{}, owned.box.size().i};
  const auto add_row = [&](std::size_t n, std::vector<std::int64_t>& columns) {
    const std::int64_t column =
        owned.column(owned.box.low + within.point(static_cast<std::int64_t>(n)));
    const std::ptrdiff_t first = std::ssize(columns);
    const auto add = [&](std::int64_t corner) {
      columns.push_back(corner);
      columns.insert(columns.end(), adjacent[corner].begin(), adjacent[corner].end());
    };
    if (collocated) return add(static_cast<std::int64_t>(tracers.original(column)));
    for (const auto& [corner, weight] : tracers.locate(grid.x(column), grid.y(column))) {
      if (weight > 0.1) add(corner);
    }
    std::sort(columns.begin() + first, columns.end());
    columns.erase(std::unique(columns.begin() + first, columns.end()), columns.end());
  };
  return RaggedRows<std::int64_t>::build(owned.columns(), add_row);
}

std::vector<double> geostrophic(const Communicator& comm, const State& state,
                                const Variable& velocity) {
  const Problem& problem = state.problem;
  const Variable& temperature = problem.variables[problem.find(Quantity::Kind::temperature)];
  const Grid& tracers = problem.grid_of(temperature);
  const Grid& grid = problem.grid_of(velocity);
  const Region& region = state.partition.region_of(velocity);
  const Region owned{state.partition.owned[velocity.grid], region.grid_width};
  const auto stencils = find_stencils(tracers, grid, owned, velocity.grid == temperature.grid);
  const PressureColumns pressures(comm, state, temperature, stencils.terms);
  const Depths depths(state, velocity);
  const double scale =
      find_conversion("m/s", velocity.quantity.units).value_or(UnitConversion{}).scale;
  auto values = large_vector<double>("an increment", velocity.background.size());
  for_each_item_on_host(owned.columns(), [&](std::size_t n) {
    const Offset point =
        owned.box.low + Region{{}, owned.box.size().i}.point(static_cast<std::int64_t>(n));
    const std::int64_t column = owned.column(point);
    const auto [right, ahead] = axes_of(problem, velocity, column);
    const Vec3 centre = position_of(problem, grid.x(column), grid.y(column));
    std::vector<Neighbour> neighbours;
    double farthest = 0;
    for (const std::int64_t other : stencils.row(n)) {
      const Vec3 apart = position_of(problem, tracers.x(other), tracers.y(other)) - centre;
      neighbours.push_back(
          {dot(apart, right), dot(apart, ahead), pressures.depths(other), dot(apart, apart)});
      farthest = std::max(farthest, dot(apart, apart));
    }
    for (Neighbour& neighbour : neighbours)
      neighbour.weight = 1 / (neighbour.weight + 1e-9 * farthest);
    const double factor = farthest > 0 ? scale * inverse_coriolis(problem, grid.y(column)) : 0;
    for (int k = 0; k < depths.count(); ++k) {
      const std::size_t index = depths.level(k) * region.columns() + region.index(point);
      const double depth = depths.at(depths.level(k), region.index(point));
      if (std::isnan(velocity.background[index])) {
        values[index] = observations::missing;
      } else if (factor != 0 && !std::isnan(depth)) {
        values[index] = factor * slope(neighbours, depth);
      }
    }
  });
  return values;
}

}  // namespace

void balance_velocities(const Communicator& comm, const State& state, Increments& increments) {
  for (std::size_t v = 0; v < increments.size(); ++v) {
    const Variable& variable = state.problem.variables[v];
    if (variable.balanced && variable.quantity.kind != Quantity::Kind::sea_level)
      increments[v] = geostrophic(comm, state, variable);
  }
}

}  // namespace seiche::variational
