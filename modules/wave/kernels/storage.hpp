// How the solver's arrays are laid out. Elements come in blocks, one in each lane of a team, and a
// block's data is a run of rows. docs/wave-method.md explains the quantities.
#pragma once

#include <cstdint>

#include "core/base/index.hpp"

namespace seiche::wave {

inline constexpr int min_order = 2;
inline constexpr int max_order = 6;
/// Cluster c takes steps of 2^c ticks.
inline constexpr int max_clusters = 12;
inline constexpr int max_mechanisms = 8;
/// Which slots an element reads repeats after this many of its steps.
inline constexpr int step_phases = 4;

/// A polynomial has one row for each field of each coefficient, fields fastest.
enum Field { sxx, syy, szz, sxy, syz, sxz, vx, vy, vz, field_count };
inline constexpr int stress_count = 6;

/// The rows of an element's constants: these for each of the four faces ...
enum FaceRow {
  normal_row,  // three: the outward unit normal
  inverse_height_row = 3,
  outer_zp_row,  // the impedances beyond the face
  outer_zs_row,
  p_weight_row,  // 1 / (height * (inner + outer impedance))
  s_weight_row,
  rows_per_face
};
/// ... and then these.
enum MaterialRow {
  lambda_row = 4 * rows_per_face,
  mu_row,
  buoyancy_row,
  zp_row,
  zs_row,
  constant_rows
};

/// The rows of an element's share in one relaxation mechanism: that of the shear modulus, and a
/// third of what that of the bulk modulus exceeds it by.
enum MechanismRow { shear_share_row, bulk_excess_row, rows_per_mechanism };

/// An element of the matched layer is stretched along up to three axes. For each, every coefficient
/// has a memory: of the stress, filtered once more than for the stretch before; of the velocity's
/// gradient along the axis; and of the velocity.
inline constexpr int max_stretches = 3;
enum StretchField { stress_memory, gradient_memory = 6, velocity_memory = 9, stretch_fields = 12 };

/// The rows of a stretch's constants.
enum StretchRow {
  axis_row,                     // three
  damping_row = 3,              // times half a step
  weight_row,                   // 2 / (1 + (damping + frequency shift) * half a step)
  drag_row,                     // the part of the velocity that a step leaves
  cosine_row,                   // for each face, between the axis and its normal
  height_row = cosine_row + 4,  // over each face
  /// Three for each face: the stress memory times this is its part of (P - stress) n / height.
  excess_slope_row = height_row + 4,
  stretch_rows = excess_slope_row + 12
};

/// In a run with anisotropy, each element has these constants too. Symmetric matrices are stored
/// like stresses, and those of size six as upper triangles.
enum AnisotropicRow {
  stiffness_row,
  inner_impedance_row = 21,  // six for each face, as are the next two
  outer_impedance_row = inner_impedance_row + 24,
  jump_weight_row = outer_impedance_row + 24,  // the inverse of their sum, over the height
  compliance_row = jump_weight_row + 24,
  anisotropic_rows = compliance_row + 21
};
constexpr int triangle_entry(int i, int j) {
  return i > j ? j * (11 - j) / 2 + i : i * (11 - i) / 2 + j;
}

/// In a run with plasticity: cohesion times the cosine of the angle of friction, and its sine.
enum YieldRow { prestress_row, strength_row = stress_count, sine_row, yield_rows };
/// An element's means so far: the size of the plastic strain, and the work that the total stress
/// and the prestress have done on it.
enum PlasticSum { plastic_strain_row, plastic_work_row, prestress_work_row, plastic_sums };

/// The step of the neighbour beyond a face, against the element's own.
enum class NeighbourStep : std::int8_t { same, finer, coarser };

/// What few blocks need.
struct BlockExtras {
  /// If an element has a finer neighbour: the first slot for the traces of the first half step.
  LocalIndex half_slots = -1;
  bool has_coarser = false;
  std::int8_t stretches = 0;
  /// Bit f tells whether an element's face f is on a fault. Each such face has a slot for each
  /// lane.
  std::uint8_t fault_faces = 0;
  LocalIndex fault_slots = 0;
  LocalIndex first_stretch = 0;
  LocalIndex first_probe = 0;
  LocalIndex end_probe = 0;
};

/// A probe as its block sees it: one field at one point, recorded at the sample times.
struct BlockProbe {
  int lane = 0;
  int field = 0;
  /// Where its weights begin: one for each coefficient of each degree, by rising degree.
  LocalIndex weights = 0;
  /// Whether to record the integral over time.
  bool integrated = false;
};

/// What the lengths of a rank's arrays follow from, besides the scheme.
struct ArraySizes {
  std::int64_t cells = 0;
  /// The cells, and the padding that fills their blocks.
  std::int64_t elements = 0;
  /// Of all elements together.
  std::int64_t stretches = 0;
  std::int64_t trace_slots = 0;
  /// The slots that are sent or received, once for each exchange that moves them.
  std::int64_t exchanged_slots = 0;
  std::int64_t forcings = 0;
  std::int64_t knots = 0;
  std::int64_t probes = 0;
  /// Of each probe.
  std::int64_t samples = 0;
  std::int64_t ground_faces = 0;
  bool track_peaks = false;
};

/// All that one launch of the step kernel needs; the pointers are to device memory.
template <class T>
struct StepData {
  T* state;            // (block, coefficient, field, lane)
  T* kept;             // (block, face, face coefficient, component, lane)
  const T* constants;  // (block, row, lane)
  const BlockExtras* extras;
  LocalIndex block_count;

  /// Slots of (face coefficient, component). Slot (parity * elements + element) * 4 + face is what
  /// an element published in its last step of that parity; further slots follow.
  T* traces;
  /// The slot to read: (the element's step number mod 4, block, face, lane).
  const LocalIndex* incoming;
  const NeighbourStep* neighbour_steps;  // (block, lane, face)
  /// The blocks of clusters 0 to c.
  LocalIndex first_block[max_clusters];
  LocalIndex end_block[max_clusters];

  int mechanisms;
  T* memory;                  // (block, mechanism, coefficient, stress, lane)
  const T* shares;            // (block, mechanism, row, lane)
  const T* relaxation_rates;  // (cluster, mechanism): the part that relaxes in one step

  T* stretch_memory;           // (stretch of a block, coefficient, field, lane)
  const T* stretch_constants;  // (stretch of a block, row, lane)
  T frequency_shift;

  /// Each of these is null unless the run has faults, anisotropy or plasticity.
  T* fault_traces;           // slots of (degree, face coefficient, component)
  const T* anisotropic;      // (block, row, lane)
  const T* yield_constants;  // (block, row, lane)
  T* plastic_sums;           // (block, row, lane)
  /// The matrices to the nodes and back, the nodes' weights, and for each cluster the part of an
  /// excess of stress that one step relaxes.
  const T* node_tables;

  const BlockProbe* probes;
  const double* probe_weights;
  double* probe_integrals;
  double* samples;  // (probe, sample)
  std::int64_t sample_count;
  double sample_interval;

  std::int64_t tick;
  double tick_seconds;
  /// Applies the pending fluxes and stays at the present time.
  bool fluxes_only;
  /// Whether the matched layer's drag acts.
  bool friction;
};

/// Corrects and advances these blocks. Instantiated for each order in a file of its own.
template <int Order, class T>
void step_blocks(const StepData<T>& data, IndexRange blocks);

}  // namespace seiche::wave
