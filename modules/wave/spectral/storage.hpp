// How the arrays of spectral elements are laid out. Consecutive elements form a block, one in each
// lane of a team, and a block's data is a run of rows. A field has a row for each (component,
// node).
#pragma once

#include "core/layout/team.hpp"
#include "modules/wave/kernels/storage.hpp"
#include "modules/wave/spectral/lobatto.hpp"

namespace seiche::wave::spectral {

/// Outside a team's scratch, the rows of one level of nodes follow each other. The threads of a
/// GPU's warp, which have consecutive vertical lines, then read whole cache lines.
SEICHE_INLINE constexpr int node_row(int node) {
  return node % edge_nodes * face_nodes + node / edge_nodes;
}

inline constexpr int vector_rows = 3 * element_nodes;
inline constexpr int stress_rows = stress_count * element_nodes;

/// A block's constants. Moduli are times the node's volume.
enum ConstantRow {
  /// Three: the derivatives of the reference coordinates.
  scale_row = 0,
  /// (axis, end): one if an element lies there, and zero if none does.
  neighbour_row = 3,
  /// (lambda or mu, node).
  moduli_row = 9,
  /// The squared step over the mass of the node, to which all elements around it add.
  mobility_row = moduli_row + 2 * element_nodes,
  block_constant_rows = mobility_row + element_nodes
};

/// In a curved mesh, for each vertical line: Shape's z_scale, and by axis the slope in the middle
/// and its change from there to the top.
inline constexpr int rows_per_line = 5;

/// The matched layer along one axis: (node of an edge, decay or gain), and then what it remembers
/// of the gradient and of the divergence.
inline constexpr int layer_rate_rows = 2 * edge_nodes;
inline constexpr int layer_rows = layer_rate_rows + 2 * vector_rows;

/// What the sources have added up to at each node: the stress glut, and then the force, both times
/// the node's volume.
inline constexpr int load_rows = field_count * element_nodes;

/// What only some blocks have: their places in those arrays, or -1.
struct BlockParts {
  LocalIndex layer[3] = {-1, -1, -1};
  LocalIndex load = -1;
  LocalIndex first_probe = 0;
  LocalIndex end_probe = 0;

  SEICHE_INLINE bool in_layer() const { return layer[0] >= 0 || layer[1] >= 0 || layer[2] >= 0; }
};

/// A receiver in a block.
struct ElementProbe {
  int lane;
  int receiver;
  /// (axis, value or slope, node).
  double weights[3][2][edge_nodes];
};

/// A node belongs to the element below it along each axis. Only on a free wall at the low end of an
/// axis does an element own nodes of its low faces.
struct OwnedNodes {
  /// The lowest index along an edge that any element owns.
  int first;

  SEICHE_INLINE int side() const { return edge_nodes - first; }
  SEICHE_INLINE int count() const { return side() * side() * side(); }
  SEICHE_INLINE int number(int i, int j, int k) const {
    return ((k - first) * side() + j - first) * side() + i - first;
  }
};

/// All that a step reads and writes.
template <class T>
struct StepArrays {
  /// Each element's part of the displacement at its nodes. A node's parts add up to the whole.
  const T* parts;
  /// Holds those of the step before, and gets those of the next.
  T* other_parts;
  /// Of the owned nodes: the displacement of the step before, and the share of the velocity that
  /// the matched layer's friction leaves, which is null until that sets in.
  T* before;
  const T* kept_speed;
  const T* constants;
  /// Null unless the mesh is curved.
  const T* lines;
  /// (mechanism, lambda or mu, node): what a mechanism feels of the moduli, times its gain.
  const T* felt_moduli;
  /// (mechanism, stress, node).
  T* memory;
  T* layers;
  const T* loads;
  const BlockParts* extras;
  const ElementProbe* probes;
  /// This step's, as (receiver, value).
  double* records;
  int recorded_values;
  int mechanisms;
  T decay[max_mechanisms];
  /// From an element to the next along each axis.
  int shift[3];
  OwnedNodes owned;
  LocalIndex blocks;
};

/// Where value `row` of an element lies in an array whose blocks have `rows` rows.
template <class T>
SEICHE_INLINE std::int64_t place_of(std::int64_t element, int rows, int row) {
  constexpr int lanes = team_lanes<T>;
  return (element / lanes * rows + row) * lanes + element % lanes;
}

/// Adds up the first component of the parts, which holds masses, in place of the mobilities.
template <class T>
void assemble_masses(const StepArrays<T>& arrays, T* constants);

/// Advances all blocks by one step.
template <class T>
void step_elements(const StepArrays<T>& arrays);

/// What measure_elements gives for each element: the means of the fields, and then these.
enum MeasureRow { kinetic_row = field_count, strain_row, measure_rows };

/// At the time between the two displacements. It holds for elements outside the matched layer.
template <class T>
void measure_elements(const StepArrays<T>& arrays, T step, T* measures);

}  // namespace seiche::wave::spectral
