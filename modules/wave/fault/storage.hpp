// How the friction kernel's arrays are laid out. Faces come in blocks, one in each lane of a team,
// and each face has its values at the points of a quadrature rule. Vectors have the components of
// the face's frame. docs/rupture.md explains the quantities.
#pragma once

#include "modules/wave/kernels/storage.hpp"
#include "modules/wave/rupture.hpp"

namespace seiche::wave::fault {

inline constexpr int max_nucleations = 32;
/// The slip rate, in m/s, above which a point has ruptured.
inline constexpr double rupture_rate = 1e-3;
/// Stands for a time that has not come.
inline constexpr double not_yet = 1e30;

enum Direction { along_strike, along_dip, along_normal };
enum Wall { footwall, hanging_wall };

/// A point's state. Rates and tractions are the means over the last step.
enum StateRow {
  slip_row,  // two, as are the next two
  rate_row = 2,
  traction_row = 4,
  compression_row = 6,
  /// The slip's path, or psi, or with ageing theta, or the part of an imposed slip that is done.
  state_row,
  recorded_rows,
  /// A delayed strength, or the state's steady value at the last slip rate.
  target_row = recorded_rows,
  last_rate_row,
  log_rate_row,  // where the search for the next slip rate starts
  /// The running mean of what the normal stress differs by from the face's mean.
  drift_row,
  peak_rate_row,
  rupture_time_row,
  weakened_time_row,
  friction_work_row,  // for each square metre, as is the next
  load_work_row,
  state_rows
};

/// The waves feel only the projection of the points' values on the face's polynomials, so that is
/// what results give. But they take the nearest point's state, which spans too many decades, and
/// its slip until it has ruptured, since the projection rings ahead of the front.
constexpr bool is_projected(int row, double rupture_time) {
  return row != state_row && (row >= traction_row || rupture_time != not_yet);
}

/// A point's parameters: the prestress, those of its law, and then three for each nucleation.
enum ParameterRow { load_row, law_row = 3 };
enum CommonRow { cohesion_row = law_row, inverse_distance_row };
enum WeakeningRow { static_row = inverse_distance_row + 1, drop_row, forced_time_row };
enum RateStateRow {
  a_row = inverse_distance_row + 1,
  b_row,
  reference_friction_row,
  log_reference_rate_row,
  weakened_friction_row,
  inverse_weakening_rate_row
};
enum ImposedRow { imposed_row = law_row, onset_row = imposed_row + 2, rise_row, smoothing_row };

constexpr bool has_state(Friction law) {
  return law == Friction::ageing || law == Friction::slip_law || law == Friction::strong_weakening;
}
constexpr int first_nucleation_row(Friction law) {
  if (law == Friction::strong_weakening) return inverse_weakening_rate_row + 1;
  return has_state(law) ? log_reference_rate_row + 1 : forced_time_row + 1;
}
static_assert(int{smoothing_row} == int{forced_time_row});

/// A face's constants.
enum FaceRow {
  frame_row,           // three for each direction
  shear_part_row = 9,  // for each wall, eta / Zs
  normal_part_row = 11,
  impedance_row = 13,  // for each wall, Zs
  eta_row = 15,
  /// The share of the normal stress's detail that friction feels, and the rate at which that fades.
  detail_row,
  fading_row,
  /// 1 if the state's increments are projected on the face's polynomials, and else 0.
  sharing_row,
  face_rows
};

/// What all points of a fault share.
struct Law {
  Friction friction;
  double inverse_forced_duration;
  double delay_rate;
  double inverse_delay_distance;
  int nucleations;
  double starts[max_nucleations];
  double durations[max_nucleations];
};

/// All faces of a block are alike in these.
struct Block {
  int fault;
  int cluster;
  LocalIndex first_probe = 0;
  LocalIndex end_probe = 0;
};

/// Where a wall's element published, and its 4 * element + face; -1 if it is on another rank.
struct Link {
  LocalIndex slot;
  LocalIndex side;
};

/// A receiver on one face, as its block sees it.
struct BlockProbe {
  int lane;
  int nearest_point;
  /// Its place among the weights and the samples.
  LocalIndex number;
};

inline constexpr int max_times = (max_order + 1) / 2;

/// All that one launch of the friction kernel needs; the pointers are to device memory.
template <class T>
struct FrictionData {
  const T* traces;
  T* kept;
  const Link* links;  // (block, lane, wall)
  const Block* blocks;
  const Law* laws;
  const double* constants;   // (block, row, lane)
  const double* parameters;  // (block, point, row, lane)
  double* state;             // (block, point, row, lane)
  int parameter_rows;
  int most_nucleations;

  int degree;
  int points;
  /// (point, degree, coefficient); a last point stands for the mean.
  const double* to_points;
  const double* from_points;  // (coefficient, point)
  /// Gauss' rule, in parts of a step.
  int times;
  double time_nodes[max_times];
  double time_weights[max_times];

  const BlockProbe* probes;
  const double* probe_weights;  // (probe, point)
  double* samples;              // (probe, sample, row)
  std::int64_t sample_count;
  double sample_interval;

  /// The problem's time at tick zero.
  double first_time;
  std::int64_t tick;
  double tick_seconds;
};

/// Takes these blocks of faces through the step whose traces have just been published, and adds
/// their slip to what the elements have kept.
template <class T>
void slip_blocks(const FrictionData<T>& data, IndexRange blocks);

}  // namespace seiche::wave::fault
