// Sensitivity kernels of spectral elements (Tromp, Tape and Liu 2005, Geophys. J. Int. 160).
//
// Leapfrog steps with a symmetric stiffness are their own adjoint. With u the forward displacement
// and w the adjoint one at the mirrored step, a node adds up
//   work = strain(u) : stress(w),   p work = div u * (P modulus * div w),
//   inertia = u . (w(t + dt) - 2 w(t) + w(t - dt)),
// and the derivatives for the logarithms of its P modulus, rigidity and density are
//   -p work,   -(work - p work),   -mass * inertia / dt^2.
// With attenuation the moduli act by convolution, on w alone, so only u has to be kept.
//
// In the matched layer, which continues the box's material, each term is multiplied by the three
// stretches s = 1 + d / (alpha + i w), less that of the axis along which u is differentiated. These
// filters too act on w.
#pragma once

#include "modules/wave/spectral/storage.hpp"

namespace seiche::wave::adjoint {

/// A snapshot has a row of floats for each (component, node), and one to spare, so that two rows of
/// a block of doubles make one of floats.
inline constexpr int snapshot_rows = spectral::vector_rows + 1;

/// What a node adds up. With attenuation, the divergence at the last snapshot follows, and then
/// what each mechanism remembers of it.
enum SumRow { work_sum, p_work_sum, inertia_sum, magnitude_sum, last_divergence };

/// What one axis of the layer filters at a node: a flux and the P stress for each other axis, and
/// two differences in time. Each remembers two values.
enum Filtered { filtered_fluxes = 0, filtered_differences = 8, filtered_values = 14 };
inline constexpr int filter_rows = 2 * filtered_values * spectral::element_nodes;

template <class T>
struct Correlation {
  /// The blocks that have snapshots and sums.
  const LocalIndex* blocks;
  LocalIndex count;
  /// (SumRow, node).
  T* sums;
  int sum_rows;
  /// In the places of StepArrays::layers; null if the sums in the layer are not wanted.
  T* filters;
  /// The steps between snapshots.
  T stride;
  /// By mechanism, over the time between snapshots: the weights of its memory, of the divergence
  /// before and of that now. And one over the gain in its felt moduli.
  T weights[max_mechanisms][4];
};

/// The displacement of the listed blocks, as a snapshot.
template <class T>
void copy_displacement(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                       LocalIndex count, float* snapshot);

/// Adds a multiple of it to `sums`, which have a snapshot's rows.
template <class T>
void add_displacement(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                      LocalIndex count, T factor, T* sums);

/// The strain, projected on polynomials of degree 2, at Gauss's 27 points: (component, listed
/// block, point, lane), with `stride` values for each component.
template <class T>
void project_strain(const spectral::StepArrays<T>& arrays, const LocalIndex* blocks,
                    LocalIndex count, float* strain, std::int64_t stride);

/// Around one adjoint step: all but half of the inertia before it, and that half after it.
template <class T>
void correlate_before(const spectral::StepArrays<T>& adjoint, const Correlation<T>& correlation,
                      const float* snapshot);
template <class T>
void correlate_after(const spectral::StepArrays<T>& adjoint, const Correlation<T>& correlation,
                     const float* snapshot);

}  // namespace seiche::wave::adjoint
