// Bilinear interpolation from a longitude-latitude grid to the touched nodes. Winds are
// interpolated as Cartesian vectors, which are smooth across the poles:
//   v(node) = Σ weight (u east + v north), over the four grid points around the node.
#pragma once

#include <memory>

#include "modules/transport/kernels/mesh.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {

/// A field's values at the nodes, still on its own levels. A scalar is held in x.
struct Profiles {
  Matrix<Vec3> values;  ///< (level, node)
  Array<Hybrid> levels;

  /// Linear in pressure between the levels, and constant beyond them.
  SEICHE_INLINE Vec3 at(int node, double pressure, double surface_pressure) const {
    int above = 0;
    int below = levels.extent_int(0) - 1;
    if (below <= 0) return values(0, node);
    while (below - above > 1) {
      const int middle = (above + below) / 2;
      (levels(middle).at(surface_pressure) <= pressure ? above : below) = middle;
    }
    const double top = levels(above).at(surface_pressure);
    const double share =
        clamp((pressure - top) / (levels(below).at(surface_pressure) - top), 0.0, 1.0);
    return values(above, node) + share * (values(below, node) - values(above, node));
  }
};

class ReadAhead;

/// A rank reads only the rows around its nodes.
class Regridder {
 public:
  enum class Component { scalar, eastward, northward };
  struct Corner {
    int index;  // in a plane of the rows read
    double weight;
    Vec3 east;
    Vec3 north;
  };

  /// Beyond the grid's edges, their values hold.
  Regridder(ArrayList& list, const SubdomainSizes& n, const LonLatGrid& grid);

  /// Collective, for a field on that grid. A northward component is added to the eastward one
  /// before it; the others replace what the profiles held.
  const Profiles& read(const Mesh& mesh, const GriddedField& field, int record,
                       Component component);

  /// From now on that component comes from these records of this field alone, which ascend, and
  /// are read ahead if that pays.
  void expect(const GriddedField& field, const std::vector<int>& records, Component component);

 private:
  IndexRange rows_;
  bool has_corners_ = false;
  Array<std::array<Corner, 4>> corners_;
  Array<double> planes_;  // (level of a batch, row, longitude), on a GPU
  Profiles profiles_;
  std::array<std::shared_ptr<ReadAhead>, 3> ahead_;  // by Component
};

}  // namespace seiche::transport
