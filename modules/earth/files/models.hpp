// Materials and topography from files. All functions are collective; each rank passes its own
// points.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/base/selection.hpp"
#include "core/geometry/projection.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/earth/relations.hpp"

namespace seiche::earth {
namespace detail {
/// Keeps what has been read of a grid for the next call.
struct GridCache;
std::shared_ptr<GridCache> make_grid_cache();
}  // namespace detail

struct MaterialFile {
  std::filesystem::path file;
  /// Gives what the file lacks, as `relations` may too.
  Material defaults = {Material::unknown, Material::unknown, Material::unknown};
  /// Whether points outside the file take its nearest values.
  bool extend = false;
  Selection selection = {};
  Relations relations = {};
  std::shared_ptr<detail::GridCache> cache = detail::make_grid_cache();
  /// Lets a grid lack its density and one speed, which stay Material::unknown.
  bool may_lack = false;
};

/// From a 1-D model, as read_depth_model reads it.
std::vector<Material> sample_depth_table(const Communicator& comm, const MaterialFile& source,
                                         const std::vector<Vec3>& points);

/// Trilinear in vp, vs and density, or in rho, mu and lambda: whichever the file holds.
std::vector<Material> sample_material_grid(const Communicator& comm, const MaterialFile& source,
                                           const std::vector<Vec3>& points,
                                           const Projection& projection);

/// Whether a grid has vs, but neither vp nor a density. Not collective.
bool gives_only_vs(const MaterialFile& source);

/// One variable of a NetCDF file, or one member of a compound variable.
struct GridFile {
  std::filesystem::path file;
  /// In any letter case.
  std::string variable;
  /// To which the values are converted, if the file names others.
  std::string units = {};
  bool extend = false;
  Selection selection = {};
  std::shared_ptr<detail::GridCache> cache = detail::make_grid_cache();
};

/// Linear along each axis that the variable has. Refuses missing values.
std::vector<double> sample_grid(const Communicator& comm, const GridFile& source,
                                const std::vector<Vec3>& points, const Projection& projection);

/// NetCDF, GeoTIFF, or a table of x, y and z.
struct TopographyFile {
  std::filesystem::path file;
  /// The file's only surface if empty.
  std::string variable;
  bool extend = false;
  Selection selection = {};
  std::shared_ptr<detail::GridCache> cache = detail::make_grid_cache();
};

/// Heights in metres, bilinear. If all ranks pass the same points, only the root reads the file.
std::vector<double> sample_topography(const Communicator& comm, const TopographyFile& topography,
                                      const std::vector<Vec3>& points,
                                      const Projection& projection);

}  // namespace seiche::earth
