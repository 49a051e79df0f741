#include "modules/transport/kernels/regridder.hpp"

#include "modules/transport/kernels/read_ahead.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

using Corners = std::array<Regridder::Corner, 4>;

std::vector<Corners> corners_around(const std::vector<Vec3>& points, const LonLatGrid& axes,
                                    GlobalIndex first_row) {
  const GridLocator locator(axes);
  const Grid& grid = locator.grid();
  std::vector<Corners> all(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Angles place = to_angles(points[i]);
    int count = 0;
    for (const auto& [column, weight] : locator.around({place.lon / degree, place.lat / degree})) {
      const Angles there = in_radians({grid.x(column), grid.y(column)});
      all[i].at(count++) = {static_cast<int>(column - first_row * std::ssize(axes.lon)), weight,
                            eastward(there), northward(there)};
    }
  }
  return all;
}

void interpolate_planes(const Array<Corners>& corners, const double* planes,
                        std::int64_t plane_size, IndexRange levels, Regridder::Component component,
                        const Matrix<Vec3>& values) {
  using Component = Regridder::Component;
  for_each_item(
      "seiche::transport::regrid", corners.extent_int(0), KOKKOS_LAMBDA(int node) {
        const Corners around = corners(node);
        for (int level = levels.begin; level < levels.end; ++level) {
          const double* plane = planes + (level - levels.begin) * plane_size;
          Vec3 sum = component == Component::northward ? values(level, node) : Vec3{};
          for (const Regridder::Corner& corner : around) {
            const Vec3 direction = component == Component::scalar     ? Vec3{1, 0, 0}
                                   : component == Component::eastward ? corner.east
                                                                      : corner.north;
            sum = sum + corner.weight * plane[corner.index] * direction;
          }
          values(level, node) = sum;
        }
      });
}

}  // namespace

Regridder::Regridder(ArrayList& list, const SubdomainSizes& n, const LonLatGrid& grid)
    : rows_(rows_between(grid, n.south, n.north)),
      corners_(list.unset<Corners>("regridding corners", n.touched_nodes)),
      planes_(list.unset<double>(
          "gridded values",
          on_gpu ? level_batches(grid, rows_)[0].size() * rows_.size() * grid.lon.size() : 0)),
      profiles_{{list, "profiles", grid.all_levels().size(), n.touched_nodes},
                list.copy_of("gridded levels", grid.levels)} {}

void Regridder::expect(const GriddedField& field, const std::vector<int>& records,
                       Component component) {
  if (const int depth = corners_.size() > 0 ? ReadAhead::depth_for(field, rows_) : 0)
    ahead_.at(static_cast<int>(component)) =
        std::make_shared<ReadAhead>(field, records, rows_, depth);
}

const Profiles& Regridder::read(const Mesh& mesh, const GriddedField& field, int record,
                                Component component) {
  collectively(mesh.comm, [&] {
    if (corners_.size() == 0) return;
    if (!std::exchange(has_corners_, true))
      copy_to_device(corners_, corners_around(mesh.subdomain.positions, field.grid, rows_.begin));
    if (const auto& ahead = ahead_.at(static_cast<int>(component))) {
      return interpolate_planes(corners_, ahead->take(record).data(),
                                rows_.size() * std::ssize(field.grid.lon), field.grid.all_levels(),
                                component, profiles_.values);
    }
    for (const IndexRange levels : level_batches(field.grid, rows_)) {
      std::vector<double> values = field.read(record, levels, rows_);
      if (on_gpu) copy_to_device(planes_, values);
      interpolate_planes(corners_, on_gpu ? planes_.data() : values.data(),
                         std::ssize(values) / levels.size(), levels, component, profiles_.values);
      field.give_back(std::move(values));
    }
  });
  return profiles_;
}

}  // namespace seiche::transport
