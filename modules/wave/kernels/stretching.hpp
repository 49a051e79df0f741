// The perfectly matched layer, as a dispersive medium (Gedney 1996, IEEE Trans. Antennas Propag.
// 44). With the Laplace variable s, lengths along the axis e_j are stretched by the factor
//   S_j = 1 + d_j / (s + alpha),   J = the product of the S_j,   D = the sum of e_j e_j^T / S_j,
//   s stress = C : (grad(v) D),    s density J v = div P,        P = stress J D.
// Velocity and P n are continuous, so the flux is the elastic one with P for the stress. A step
// holds P - stress fixed, and the rest is applied between steps by the trapezoidal rule.
#pragma once

#include "modules/wave/kernels/block.hpp"

namespace seiche::wave {

/// The stretches of a block, whose elements all have the same number of them.
template <class B>
struct Stretches {
  using T = typename B::T;
  static constexpr int memory_rows = stretch_fields * B::coefficients;

  const B& block;
  LocalIndex first;
  int count;
  /// P - stress is a polynomial in 1 / (s + alpha) with so many terms.
  int terms = count < 2 ? count : 2;

  SEICHE_INLINE Rows<const T> constants(int j) const {
    return block.team.rows(block.data.stretch_constants +
                           std::int64_t{first + j} * stretch_rows * B::lanes);
  }
  SEICHE_INLINE Rows<T> memory(int j, int coefficient) const {
    return block.team.rows(block.data.stretch_memory +
                           std::int64_t{first + j} * memory_rows * B::lanes) +
           stretch_fields * coefficient;
  }
};

/// Completes the gradients along the axes with the lifted jumps in work().
template <class B>
SEICHE_INLINE void lifted_gradient(const B& block, Rows<const typename B::T> constants, int i,
                                   typename B::V* gradient) {
  const auto places = B::tables().layered[i];
  SEICHE_UNROLL
  for (int f = 0; f < 4; ++f) {
    const auto jump = block.work() + 3 * (f * B::coefficients + places.of[f]);
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) accumulate(gradient[c], constants[cosine_row + f], jump[c], f == 0);
  }
}

/// Takes the memory, and the fields in current(), from the middle of the last step to that of the
/// next. With h half a step, each memory m of rate r has the mean (m + h input) / (1 + h r).
template <class B>
SEICHE_INLINE void absorb(B& block, const Stretches<B>& layer) {
  using T = typename B::T;
  using V = typename B::V;
  const T half_step = block.step_seconds() / 2;
  const T shift = half_step * block.data.frequency_shift;
  const T shift_weight = 1 / (1 + shift);
  const V lambda = block.constants()[lambda_row];
  const V mu = block.constants()[mu_row];

  block.team.each(B::coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    const auto fields = block.current() + field_count * i;
    V plain[3] = {fields[vx], fields[vy], fields[vz]};  // J v, and then v, factor by factor
    V strain[6] = {};
    SEICHE_NO_UNROLL
    for (int j = 0; j < layer.count; ++j) {
      const auto constants = layer.constants(j);
      const auto memory = layer.memory(j, i);
      const V axis[3] = {constants[axis_row], constants[axis_row + 1], constants[axis_row + 2]};
      const V damping = constants[damping_row];
      V lifted[3];
      V lost[3];
      lifted_gradient(block, constants, i, lifted);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        const V gradient = memory[gradient_memory + c] + lifted[c];
        const V twice_mean = block.data.fluxes_only ? V{} : constants[weight_row] * gradient;
        memory[gradient_memory + c] = gradient - (shift + damping) * twice_mean;
        lost[c] = damping * twice_mean;
        plain[c] += memory[velocity_memory + c];
      }
      accumulate_strain(strain, axis, lost, false);
    }
    if (block.data.fluxes_only) return;

    V velocity[3] = {fields[vx], fields[vy], fields[vz]};
    SEICHE_NO_UNROLL
    for (int j = 0; j < layer.count; ++j) {
      const auto constants = layer.constants(j);
      const auto memory = layer.memory(j, i) + velocity_memory;
      const V damping = constants[damping_row];
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        const V before = memory[c];
        const V change = constants[weight_row] * (damping * plain[c] - (shift + damping) * before);
        memory[c] = before + change;
        plain[c] -= before + T(0.5) * change;
        velocity[c] -= change;
      }
    }
    const V left = block.data.friction ? layer.constants(0)[drag_row] : splat(T{1});
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) fields[vx + c] = left * velocity[c];

    const V dilation = lambda * (strain[0] + strain[1] + strain[2]);
    V input[stress_count];
    SEICHE_UNROLL
    for (int c = 0; c < stress_count; ++c) {
      const V loss = c < 3 ? dilation + (mu + mu) * strain[c] : mu * strain[c];
      input[c] = fields[c] - T(0.5) * loss;
      fields[c] -= loss;
    }
    SEICHE_NO_UNROLL
    for (int j = 0; j < layer.terms; ++j) {
      const auto memory = layer.memory(j, i) + stress_memory;
      SEICHE_UNROLL
      for (int c = 0; c < stress_count; ++c) {
        const V before = memory[c];
        const V half_change = shift_weight * (half_step * input[c] - shift * before);
        input[c] = before + half_change;
        memory[c] = input[c] + half_change;
      }
    }
  });
}

/// Adds the divergence of P - stress, times `scale` over -degree, to the first Taylor term.
template <class B>
SEICHE_INLINE void add_stretched_force(B& block, const Stretches<B>& layer, typename B::V scale) {
  using V = typename B::V;
  block.team.each(cell_size(B::degree - 1), [&](int i) SEICHE_INLINE_LAMBDA {
    const auto raised = B::tables().raised[i];
    V force[3] = {};
    SEICHE_NO_UNROLL
    for (int j = 0; j < layer.terms; ++j) {
      const auto base = layer.memory(j, i) + stress_memory;
      SEICHE_UNROLL
      for (int f = 1; f < 4; ++f) {
        const auto slopes = layer.constants(j) + (excess_slope_row + 3 * f);
        const V slope[3] = {slopes[0], slopes[1], slopes[2]};
        const auto tip = layer.memory(j, raised.of[f]) + stress_memory;
        V difference[stress_count];
        SEICHE_UNROLL
        for (int c = 0; c < stress_count; ++c) difference[c] = tip[c] - base[c];
        accumulate_traction(force, difference, slope, false);
      }
    }
    const auto velocity = block.current() + (B::term_row(B::degree - 1) + field_count * i + vx);
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) velocity[c] += scale * force[c];
  });
}

/// Turns the stress into P in the traces of an integral over `seconds`. Water has a shear impedance
/// in the layer, which must not show on faces along which it slips.
template <bool Keep, class B, class Outgoing>
SEICHE_INLINE void stretch_traces(B& block, const Stretches<B>& layer, Rows<typename B::T> integral,
                                  typename B::T seconds, const Outgoing& outgoing) {
  using V = typename B::V;
  const auto kept = block.kept();
  block.team.each(4 * B::face_coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    const int f = i / B::face_coefficients;
    const int coefficient = B::tables().trace[i];
    V excess[3] = {};
    SEICHE_NO_UNROLL
    for (int j = 0; j < layer.terms; ++j) {
      const auto slopes = layer.constants(j) + (excess_slope_row + 3 * f);
      const V slope[3] = {slopes[0], slopes[1], slopes[2]};
      const auto memory = layer.memory(j, coefficient) + stress_memory;
      V stress[stress_count];
      SEICHE_UNROLL
      for (int c = 0; c < stress_count; ++c) stress[c] = memory[c];
      accumulate_traction(excess, stress, slope, false);
    }
    const auto face = block.face(f);
    const auto velocities = integral + (field_count * coefficient + vx);
    const V n[3] = {face[normal_row], face[normal_row + 1], face[normal_row + 2]};
    const V v[3] = {velocities[0], velocities[1], velocities[2]};
    const V scale = seconds * layer.constants(0)[height_row + f];
    const V slipping = face[s_weight_row] == 0 ? block.constants()[zs_row] : V{};
    const V normal_velocity = dot(n, v);
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) {
      outgoing(3 * i, c) -= scale * excess[c] + slipping * (v[c] - normal_velocity * n[c]);
      if (Keep) kept[3 * i + c] += scale * excess[c];
    }
  });
}

/// Adds the gradients along the axes of the velocity's integral in current() to their memory.
template <class B>
SEICHE_INLINE void remember_gradients(B& block, const Stretches<B>& layer) {
  using T = typename B::T;
  using V = typename B::V;
  constexpr int lower = cell_size(B::degree - 1);
  const auto velocity = block.current() + vx;
  block.team.each(layer.count * lower, [&](int item) SEICHE_INLINE_LAMBDA {
    const int i = item % lower;
    const auto raised = B::tables().raised[i];
    V slope[3];
    SEICHE_UNROLL
    for (int f = 1; f < 4; ++f) {
      const V rate =
          layer.constants(item / lower)[cosine_row + f] * block.face(f)[inverse_height_row];
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        accumulate(slope[c], rate,
                   velocity[field_count * i + c] - velocity[field_count * raised.of[f] + c],
                   f == 1);
      }
    }
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) block.work()[3 * item + c] = slope[c];
  });
  // The degree, by which a derivative multiplies and an elevation divides, cancels.
  block.team.each(layer.count * B::coefficients, [&](int item) SEICHE_INLINE_LAMBDA {
    const int j = item / B::coefficients;
    const int i = item % B::coefficients;
    const auto lowered = B::tables().lowered[i];
    const auto powers = B::tables().powers[i];
    const auto memory = layer.memory(j, i) + gradient_memory;
    V sum[3] = {memory[0], memory[1], memory[2]};
    SEICHE_UNROLL
    for (int v = 0; v < 4; ++v) {
      const auto slope = block.work() + 3 * (j * lower + lowered.of[v]);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) sum[c] += T(powers.of[v]) * slope[c];
    }
    SEICHE_UNROLL
    for (int c = 0; c < 3; ++c) memory[c] = sum[c];
  });
}

}  // namespace seiche::wave
