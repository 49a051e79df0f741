// Drucker-Prager yielding between two steps, with Duvaut and Lions' relaxation (Andrews 2005, J.
// Geophys. Res. 110). With the total stress's mean m and deviator s, and tau = sqrt(s : s / 2),
//   limit = max(0, c cos(phi) - m sin(phi)),   s -= s (1 - limit / tau) (1 - exp(-dt / Tv)).
#pragma once

#include "core/layout/pack_math.hpp"
#include "modules/wave/kernels/block.hpp"
#include "modules/wave/kernels/dense.hpp"

namespace seiche::wave {

/// A stress, with the element's prestress added, against the yield surface.
template <class T>
struct TotalStress {
  using V = Pack<T>;
  V deviator[stress_count];
  V squared_size;
  V limit;

  template <class Stress>
  SEICHE_INLINE TotalStress(const Stress& change, Rows<const T> rock) {
    SEICHE_UNROLL
    for (int c = 0; c < stress_count; ++c) deviator[c] = change[c] + rock[prestress_row + c];
    const V mean = T(1.0 / 3) * (deviator[sxx] + deviator[syy] + deviator[szz]);
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) deviator[c] -= mean;
    squared_size = T(0.5) * dot(deviator, deviator) + dot(deviator + 3, deviator + 3);
    limit = rock[strength_row] - mean * rock[sine_row];
  }
  /// Above zero outside the cone, which is convex only if it ends at its apex.
  SEICHE_INLINE V excess() const { return squared_size - limit * magnitude(limit); }
};

/// A polynomial lies within the hull of its coefficients, so if these are all inside the cone, no
/// point yields. Leaves 1 in the row `suspect` for the other lanes, and tells whether there are
/// any.
template <class B>
SEICHE_INLINE bool may_yield(B& block, Rows<const typename B::T> rock, int suspect) {
  using T = typename B::T;
  using V = typename B::V;
  V worst{};
  block.team.each(1, [&](int /*only*/) SEICHE_INLINE_LAMBDA { block.current()[suspect] = V{}; });
  block.team.each(B::coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    worst = max(worst, TotalStress<T>(block.current() + field_count * i, rock).excess());
  });
  block.team.each(B::Team::workers, [&](int /*worker*/) SEICHE_INLINE_LAMBDA {
    if (any_lane(worst > 0)) block.current()[suspect] = worst > 0 ? splat(T{1}) : V{};
  });
  bool any = false;
  for (int lane = 0; lane < B::lanes; ++lane)
    any |= block.team.scratch()[suspect * B::lanes + lane] != 0;
  block.team.each(0, [](int /*none*/) {});  // all have read the row before it is reused
  return any;
}

/// Yields at the nodes, and adds the polynomial of the change to current().
template <class B>
SEICHE_INLINE void yield(B& block) {
  using T = typename B::T;
  using V = typename B::V;
  constexpr int size = B::coefficients;
  constexpr int node_rows = stress_count + plastic_sums;
  constexpr int suspect = B::scratch_rows - 1;
  const auto& data = block.data;
  const auto rock = block.team.rows(block.part_of(data.yield_constants, yield_rows));
  if (!may_yield(block, rock, suspect)) return;

  const T* const to_nodes = data.node_tables;
  const T* const from_nodes = to_nodes + size * size;
  const T* const node_weights = from_nodes + size * size;
  const V relaxed = block.current()[suspect] * node_weights[size + block.cluster];
  const auto nodes = block.work();
  const auto at_node = [&](int node, const V* stress) SEICHE_INLINE_LAMBDA {
    const TotalStress<T> total(stress, rock);
    const V tau = square_root(total.squared_size);
    const V limit = max(total.limit, V{});
    const V lost = tau > limit ? relaxed * (1 - limit / tau) : V{};
    V along_prestress{};
    const auto out = nodes + node_rows * node;
    SEICHE_UNROLL
    for (int c = 0; c < stress_count; ++c) {
      out[c] = lost * total.deviator[c];
      along_prestress += T(c < 3 ? 1 : 2) * rock[prestress_row + c] * total.deviator[c];
    }
    out[stress_count + plastic_strain_row] = lost * tau;
    out[stress_count + plastic_work_row] = lost * (2 - lost) * total.squared_size;
    out[stress_count + prestress_work_row] = lost * along_prestress;
  };
  multiply<stress_count>(block.team, DenseMatrix<T>{to_nodes, size, size, size}, block.current(),
                         field_count, at_node);
  SomeColumns yielding;
  SEICHE_NO_UNROLL
  for (int node = 0; node < size; ++node) {
    const V strain = nodes[node_rows * node + stress_count + plastic_strain_row];
    yielding.bits |= std::uint64_t{any_lane(strain > 0)} << node;
  }
  if (!on_gpu && yielding.from(0) >= size) return;  // a GPU's lanes must all reach the barriers
  multiply<stress_count>(
      block.team, DenseMatrix<T>{from_nodes, size, size, size}, nodes, node_rows,
      [&](int i, const V* lost) SEICHE_INLINE_LAMBDA {
        SEICHE_UNROLL
        for (int c = 0; c < stress_count; ++c) block.current()[field_count * i + c] -= lost[c];
      },
      yielding);
  const auto sums = block.team.rows(block.part_of(data.plastic_sums, plastic_sums));
  const V mu = block.constants()[mu_row];
  multiply<plastic_sums>(
      block.team, DenseMatrix<T>{node_weights, 1, size, size}, nodes + stress_count, node_rows,
      [&](int /*only*/, const V* means) SEICHE_INLINE_LAMBDA {
        SEICHE_UNROLL
        for (int k = 0; k < plastic_sums; ++k) sums[k] += mu > 0 ? means[k] / (mu + mu) : V{};
      },
      yielding);
}

}  // namespace seiche::wave
