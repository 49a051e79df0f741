// Departure points by the implicit midpoint rule (Staniforth and Côté 1991, Mon. Wea. Rev. 119).
// The air that arrives at x after a step dt set out from x - 2 a, where a is iterated from
//   a = dt / 2 v(x - a).
#pragma once

#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {

/// The air that reaches a node on one level, and where in its element it set out.
struct alignas(16) Arrival {
  double xi;
  double eta;
  double air;  ///< Pa m²
  int node;
  int order;  ///< of the node, on any number of ranks
};

/// The trajectories of a step by the element that they leave, and then by their nodes' order. The
/// lists of own elements are complete; those of others hold at least the touched nodes.
struct Arrivals {
  struct Run {
    int first;
    int count;
  };

  /// Calls visit(arrival) for all that leave an element in reach.
  template <class Visit>
  SEICHE_INLINE void for_each(int element, int level, const Visit& visit) const {
    const Run run = runs(element, level);
    const Arrival* const list = &sorted(level, 0) + run.first;
    SEICHE_NO_UNROLL
    for (int i = 0; i < run.count; ++i) visit(Arrival{list[i]});
  }

  Matrix<Run> runs;        ///< (element in reach, level)
  Matrix<Arrival> sorted;  ///< (level, place)
};

/// Follows the winds backwards along the layers. A trajectory that would leave a regional mesh
/// stays where it is.
class Trajectories {
 public:
  /// No trajectory is faster than `speed_cap`, in m/s, so none leaves the mesh's reach.
  Trajectories(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape, double speed_cap);
  void cap_speed(double speed_cap) { speed_cap_ = speed_cap; }

  /// Collective. The result holds until the next call.
  const Arrivals& trace(const Mesh& mesh, const AirFlow& flow, const Air& air, double dt);

  /// All are doubles, for the exchange.
  struct Departure {
    double cell;
    double xi;
    double eta;
    double air;
  };
  /// Of a node: its owner's cell, and 16 times its owner's element plus its point there.
  struct Home {
    int cell;
    int order;
  };

  // The parts of trace(), which are public for the sake of nvcc.
  void find_departures(const Mesh& mesh, const AirFlow& flow, const Air& air, int group, double dt);
  void sort_by_element(const Mesh& mesh);

 private:
  void describe(const Mesh& mesh);

  double speed_cap_;
  bool described_ = false;
  Array<int> element_of_cell_;    // local, or -1
  Array<Home> homes_;             // (node in reach)
  Matrix<double> half_steps_;     // half a step's displacement on the unit sphere
  Matrix<Departure> departures_;  // (node in reach, level)
  Matrix<int> last_, previous_;   // linked lists of the nodes that leave an element, by level
  Array<int> listed_;             // (level), the places taken in Arrivals::sorted
  Arrivals arrivals_;
};

}  // namespace seiche::transport
