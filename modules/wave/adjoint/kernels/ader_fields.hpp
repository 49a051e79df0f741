// Sensitivity kernels of ADER-DG, by the continuous adjoint: upwind DG is its own adjoint in space
// once time and velocity are reversed (Wilcox and others 2015, Inverse Probl. 31).
//
// Both fields are turned into modes that are orthonormal in each element, so an element's mean of a
// product is a sum over its modes. The sums are those of spectral_correlation.hpp, with
//   inertia = v . v of the adjoint run.
// In the matched layer, the adjoint modes are first multiplied by each of the stretches.
#pragma once

#include "modules/wave/kernels/wavefield.hpp"

namespace seiche::wave::adjoint {

/// The values of a mode: six of stress or of strain, the velocity, and the strain's trace.
inline constexpr int mode_fields = field_count + 1;
/// In m/s. Strain is kept times this speed, which makes it about as large as the velocity.
inline constexpr double strain_speed = 3000;

/// A linear map from the coefficients of some blocks to an array of floats.
template <class T>
struct ModeMap {
  const LocalIndex* blocks;
  LocalIndex count;
  /// (mode, coefficient).
  const T* matrix;
  int modes;
  /// The first so many are written. With `as_strain`, the shears are doubled.
  int fields;
  bool as_strain;
  /// Between the first values of consecutive blocks, modes and fields.
  std::int64_t strides[3];

  SEICHE_INLINE std::int64_t place(std::int64_t element, int mode, int field) const {
    return element / team_lanes<T> * strides[0] + mode * strides[1] + field * strides[2] +
           element % team_lanes<T>;
  }
};

/// Writes `factor` times the modes, or adds that.
template <class T>
void find_modes(const Wavefield<T>& waves, const ModeMap<T>& map, T factor, bool add, float* modes);

/// What an element adds up, for each cubic metre. With attenuation, each mode's divergence at the
/// last snapshot follows, and what each mechanism remembers of it.
enum CellSum { cell_work, cell_p_work, cell_inertia, cell_magnitude, cell_sums };

template <class T>
struct CellCorrelation {
  /// Of the forward strain, and of the adjoint stress.
  ModeMap<T> forward;
  ModeMap<T> adjoint;
  T* sums;
  int sum_rows;
  /// By mechanism: the weights of its memory, of the divergence before and of that now.
  T weights[max_mechanisms][3];
  /// For each stretch of a block: (mode, field, 2). And the layer's d and alpha, times the
  /// interval.
  T* filters;
  T damping;
  T frequency_shift;
};

template <class T>
void correlate_cells(const Wavefield<T>& waves, const CellCorrelation<T>& correlation,
                     const float* forward, const float* adjoint);

}  // namespace seiche::wave::adjoint
