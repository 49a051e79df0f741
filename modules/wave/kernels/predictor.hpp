// The ADER predictor (Dumbser and Käser 2006, Geophys. J. Int. 167): an element's own evolution
// over the step, as a Taylor series in time. With the wave equation written dq/dt = A q,
//   term[0] = q,   term[k] = dt / k A term[k - 1],
// so term k has degree `degree - k`.
#pragma once

#include "modules/wave/kernels/stretching.hpp"

namespace seiche::wave {

/// The Cauchy-Kowalevski procedure: each term is the wave operator applied to the one before. A
/// derivative along an edge from vertex 0 is the difference of two coefficients.
template <class B>
SEICHE_INLINE void compute_taylor_terms(B& block, const Stretches<B>& layer) {
  using T = typename B::T;
  using V = typename B::V;
  V slope[3][3];  // minus the gradients of barycentric coordinates 1 to 3
  SEICHE_UNROLL
  for (int i = 0; i < 9; ++i) {
    const auto face = block.face(1 + i / 3);
    slope[i / 3][i % 3] = face[normal_row + i % 3] * face[inverse_height_row];
  }
  const auto constants = block.constants();
  const V material[3] = {constants[lambda_row], constants[mu_row], constants[buoyancy_row]};

  SEICHE_NO_UNROLL
  for (int n = B::degree; n > 0; --n) {
    const auto term = block.current() + B::term_row(n);
    const auto next_term = block.current() + B::term_row(n - 1);
    const T scale = -block.step_seconds() * T(n) / T(B::degree - n + 1);
    const V lambda = scale * material[0];
    const V mu = scale * material[1];
    const V twice_mu = mu + mu;
    const V buoyancy = scale * material[2];
    block.team.each(cell_size(n - 1), [&](int i) SEICHE_INLINE_LAMBDA {
      const auto raised = B::tables().raised[i];
      V strain[6];
      V force[3];
      SEICHE_UNROLL
      for (int edge = 0; edge < 3; ++edge) {
        V difference[field_count];
        SEICHE_UNROLL
        for (int c = 0; c < field_count; ++c) {
          difference[c] = term[field_count * raised.of[1 + edge] + c] - term[field_count * i + c];
        }
        accumulate_strain(strain, slope[edge], difference + vx, edge == 0);
        accumulate_traction(force, difference, slope[edge], edge == 0);
      }
      const V dilation = lambda * (strain[0] + strain[1] + strain[2]);
      const auto out = next_term + field_count * i;
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        if constexpr (B::is_anisotropic) {
          out[sxx + c] = scale * contract(block.anisotropic(stiffness_row), sxx + c, strain);
          out[sxy + c] = scale * contract(block.anisotropic(stiffness_row), sxy + c, strain);
        } else {
          out[sxx + c] = dilation + twice_mu * strain[c];
          out[sxy + c] = mu * strain[3 + c];
        }
        out[vx + c] = buoyancy * force[c];
      }
      block.ahead.advance(Cost::derive);
    });
    if (layer.count > 0 && n == B::degree) add_stretched_force(block, layer, buoyancy);
  }
}

/// Sums one field of the terms of degree N and below, elevating the sum of the lower ones to degree
/// N. `scaled(k, x)` weights a coefficient of term k; `put(i, x)` takes coefficient i of the sum.
template <class B, int N, class Scaled, class Put>
SEICHE_INLINE void sum_terms(B& block, int field, const Scaled& scaled, const Put& put) {
  using T = typename B::T;
  using V = typename B::V;
  [[maybe_unused]] V lower[N > 0 ? cell_size(N - 1) : 1] = {};
  if constexpr (N > 0) {
    sum_terms<B, N - 1>(block, field, scaled,
                        [&](int i, V x) SEICHE_INLINE_LAMBDA { lower[i] = x; });
  }
  const auto term = block.current() + (B::term_row(N) + field);
  unroll<cell_size(N)>([&](auto number) SEICHE_INLINE_LAMBDA {
    constexpr int i = decltype(number)::value;
    V sum = scaled(B::degree - N, term[field_count * i]);
    unroll<N == 0 ? 0 : 4>([&](auto vertex) SEICHE_INLINE_LAMBDA {
      constexpr int v = decltype(vertex)::value;
      constexpr int power = cell_index(N, i)[v];
      constexpr int source = power > 0 ? cell_number(cell_index(N, i).shifted(v, -1)) : 0;
      constexpr T weight = power > 0 ? static_cast<double>(power) / N : 0;
      if (power > 0) sum += weight * lower[source];
    });
    put(i, sum);
    if (i % 10 == 9) block.ahead.advance(10 * Cost::sum);
  });
}

/// Writes one field's integral over the first `part` of the step to `integral`, which may be
/// current().
template <class B>
SEICHE_INLINE void integrate_field(B& block, int field, typename B::T part,
                                   Rows<typename B::T> integral) {
  using T = typename B::T;
  using V = typename B::V;
  T weights[B::degree + 1];
  T power = block.step_seconds();
  SEICHE_UNROLL
  for (int k = 0; k <= B::degree; ++k) {
    power *= part;
    weights[k] = power * T(1.0 / (k + 1));
  }
  sum_terms<B, B::degree>(
      block, field, [&](int k, V x) SEICHE_INLINE_LAMBDA { return weights[k] * x; },
      [&](int i, V x) SEICHE_INLINE_LAMBDA { integral[field_count * i + field] = x; });
}

/// Stores the series' value at the end of the step in state(), which makes a volume integral
/// needless, and leaves its integral over the step in current().
template <class B>
SEICHE_INLINE void sum_taylor_series(B& block) {
  using V = typename B::V;
  const auto state = block.state();
  block.team.each(field_count, [&](int field) SEICHE_INLINE_LAMBDA {
    sum_terms<B, B::degree>(
        block, field, [](int /*k*/, V x) SEICHE_INLINE_LAMBDA { return x; },
        [&](int i, V x) SEICHE_INLINE_LAMBDA { state[field_count * i + field] = x; });
    integrate_field(block, field, 1, block.current());
  });
}

}  // namespace seiche::wave
