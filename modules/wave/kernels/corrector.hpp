// The corrector: the exact upwind flux between elastic or acoustic media (Wilcox, Stadler,
// Burstedde and Ghattas 2010, J. Comput. Phys. 229), lifted into the element by the sparse factors
// of the Bernstein basis (Chan and Warburton 2017, SIAM J. Sci. Comput. 39). With the traces of
// traces.hpp,
//   jump = (Z + Z')^-1 (w' - u),   stress += C lift(n jump),   velocity += lift(Z jump) / density.
#pragma once

#include "modules/wave/kernels/block.hpp"

namespace seiche::wave {

/// Solves the Riemann problem at each face coefficient. Leaves in current() the jump of velocity,
/// (Z + Z')^-1 (w' - u), divided by the element's height over the face.
template <class B>
SEICHE_INLINE void solve_riemann_problems(B& block) {
  using V = typename B::V;
  const auto jumps = block.current();
  const LocalIndex* const slots = block.incoming_slots();
  const auto incoming = records_of<4, B::trace_values>(
      block.team, jumps, [&](int face, int lane) SEICHE_INLINE_LAMBDA {
        return block.slot(slots[face * B::lanes + lane]);
      });
  incoming.fetch();

  const auto kept = block.kept();
  block.team.each(4 * B::face_coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    const auto face = block.face(i / B::face_coefficients);
    const V n[3] = {face[normal_row], face[normal_row + 1], face[normal_row + 2]};
    V gap[3];
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) gap[c] = incoming(3 * i, c) - kept[3 * i + c];
    if constexpr (B::is_anisotropic) {
      V jump[3];
      accumulate_product(jump, block.anisotropic(jump_weight_row + i / B::face_coefficients * 6),
                         gap, true);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) jumps[3 * i + c] = jump[c];
    } else {
      const V s_weight = face[s_weight_row];
      const V normal_part = (face[p_weight_row] - s_weight) * dot(n, gap);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) jumps[3 * i + c] = s_weight * gap[c] + normal_part * n[c];
    }
    block.ahead.advance(Cost::riemann);
  });
}

/// From the layer of degree N + 1, computes and stores the layer of degree N and all further ones.
/// A layer's coefficients lie three rows apart.
template <int Degree, int N, class T>
SEICHE_INLINE void store_layers(const Pack<T>* outer, Rows<T> layers) {
  constexpr double scale = N == Degree ? 1.0 : -1.0 / (Degree - N + 1);
  Pack<T> layer[face_size(N)] = {};
  unroll<face_size(N)>([&](auto number) SEICHE_INLINE_LAMBDA {
    constexpr int k = decltype(number)::value;
    unroll<3>([&](auto vertex) SEICHE_INLINE_LAMBDA {
      constexpr int v = decltype(vertex)::value;
      constexpr MultiIndex raised = face_index(N, k).shifted(v, 1);
      constexpr int source = face_number(raised);
      constexpr T weight = scale * raised[v];
      layer[k] = v == 0 ? weight * outer[source] : layer[k] + weight * outer[source];
    });
    layers[3 * (cell_size(N - 1) + k)] = layer[k];
  });
  if constexpr (N > 0) store_layers<Degree, N - 1>(layer, layers);
}

/// Lifts each component of each face's jump into the element: the inverse mass matrix times the
/// face's mass matrix. Leaves (face, layered coefficient, component) in work().
template <class B>
SEICHE_INLINE void lift_jumps(B& block) {
  using T = typename B::T;
  constexpr int degree = B::degree;
  block.team.each(4 * 3, [&](int i) SEICHE_INLINE_LAMBDA {
    const int face = i / 3;
    const int component = i % 3;
    const auto jump = block.current() + (face * B::trace_values + component);
    typename B::V elevated[face_size(degree + 1)] = {};
    unroll<3 * B::face_coefficients>([&](auto pair) SEICHE_INLINE_LAMBDA {
      constexpr int k = decltype(pair)::value / 3;
      constexpr int v = decltype(pair)::value % 3;
      constexpr MultiIndex raised = face_index(degree, k).shifted(v, 1);
      constexpr int target = face_number(raised);
      constexpr T weight = raised[v];
      elevated[target] += weight * jump[3 * k];
    });
    store_layers<degree, degree>(elevated, block.work() + (face * 3 * B::coefficients + component));
    block.ahead.advance(Cost::lift * B::face_coefficients);
  });
}

/// current() = state() plus the lifted jumps: their strain moves the stress, and their traction,
/// Z times the jump, moves the velocity.
template <class B>
SEICHE_INLINE void add_lifted_jumps(B& block) {
  using V = typename B::V;
  const auto constants = block.constants();
  const V lambda = constants[lambda_row];
  const V mu = constants[mu_row];
  const V twice_mu = mu + mu;
  const V s_speed = constants[zs_row] * constants[buoyancy_row];
  const V speed_gap = constants[zp_row] * constants[buoyancy_row] - s_speed;
  V n[4][3];
  SEICHE_UNROLL
  for (int i = 0; i < 12; ++i) n[i / 3][i % 3] = block.face(i / 3)[normal_row + i % 3];

  block.team.each(B::coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    const auto before = block.state() + field_count * i;
    V q[field_count];
    SEICHE_UNROLL
    for (int c = 0; c < field_count; ++c) q[c] = before[c];
    const auto places = B::tables().layered[i];
    V strain[6];
    V whole[3];
    V normal_part[3];
    SEICHE_UNROLL
    for (int f = 0; f < 4; ++f) {
      const auto rows = block.work() + 3 * (f * B::coefficients + places.of[f]);
      const V jump[3] = {rows[0], rows[1], rows[2]};
      accumulate_strain(strain, n[f], jump, f == 0);
      if constexpr (B::is_anisotropic) {
        accumulate_product(whole, block.anisotropic(inner_impedance_row + 6 * f), jump, f == 0);
      } else {
        const V along = dot(n[f], jump);
        SEICHE_UNROLL
        for (int c = 0; c < 3; ++c) {
          whole[c] = f == 0 ? jump[c] : whole[c] + jump[c];
          accumulate(normal_part[c], n[f][c], along, f == 0);
        }
      }
    }
    const V dilation = lambda * (strain[0] + strain[1] + strain[2]);
    const auto after = block.current() + field_count * i;
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) {
      if constexpr (B::is_anisotropic) {
        after[sxx + c] = q[sxx + c] + contract(block.anisotropic(stiffness_row), sxx + c, strain);
        after[sxy + c] = q[sxy + c] + contract(block.anisotropic(stiffness_row), sxy + c, strain);
        after[vx + c] = q[vx + c] + constants[buoyancy_row] * whole[c];
      } else {
        after[sxx + c] = q[sxx + c] + dilation + twice_mu * strain[c];
        after[sxy + c] = q[sxy + c] + mu * strain[3 + c];
        after[vx + c] = q[vx + c] + s_speed * whole[c] + speed_gap * normal_part[c];
      }
    }
    block.ahead.advance(Cost::add_jumps);
  });
}

}  // namespace seiche::wave
