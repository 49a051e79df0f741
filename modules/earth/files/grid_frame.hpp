// Where the nodes of a gridded model or terrain lie, and how the mesh's points are found among
// them.
#pragma once

#include <functional>
#include <map>

#include "core/geometry/projection.hpp"
#include "core/grid/trilinear.hpp"
#include "core/parallel/error_tally.hpp"

namespace seiche::earth::detail {

struct GridFrame {
  /// Begins a message.
  std::string where;
  /// In metres, or if x has a period, x and y in degrees.
  std::array<GridAxis, 3> axes = {};
  /// The map that x and y are on, if it is known and may differ from the mesh's.
  Projection map = {};
  /// For a curved grid: each node on the mesh's map, x fastest. The axes then count the nodes.
  std::vector<Vec3> nodes = {};
  /// Whether the nodes are the centres of pixels, so that the grid reaches half a cell farther.
  bool pixels = false;

  /// For axes that name no unit: takes them for degrees if they could be, and are too fine for
  /// metres.
  void guess_degrees();
  /// Unless told to `extend` the grid, it adds the points outside to `outside`.
  Trilinear locate(const std::vector<Vec3>& points, const Projection& projection, bool extend,
                   ErrorTally& outside) const;
};

GridFrame frame_of(const NcFile& file, const GriddedVariable& field, const Projection& projection);

/// That of a 3-D model of materials.
GridFrame frame_of_model(const NcFile& file, const Projection& projection);

/// The values in a box of nodes, x fastest; NaN where they are missing.
using WindowReader = std::function<std::vector<double>(const Trilinear::Window&)>;
WindowReader window_reader(const GriddedVariable& field);

struct Terrain {
  GridFrame frame;
  WindowReader heights;
};
Terrain read_geotiff(const std::filesystem::path& path, const Projection& projection);
/// Rows of x, y and z that make a grid, in any order.
Terrain read_xyz(const std::filesystem::path& path);

struct GridCache {
  /// The field called `name` at the points of `at`. It is read unless an earlier call kept enough.
  std::vector<double> sample(const std::string& name, const Trilinear& at,
                             const WindowReader& read);

  std::optional<GridFrame> frame;
  std::optional<Terrain> terrain;
  std::map<std::string, std::pair<Trilinear::Window, std::vector<double>>> windows;
};

}  // namespace seiche::earth::detail
