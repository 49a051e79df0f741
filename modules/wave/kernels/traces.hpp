// What an element tells its neighbours: the characteristic variables on each face, integrated over
// the step. With the impedance Z = Zs I + (Zp - Zs) n n^T, and Z' the neighbour's,
//   w = Z v - sigma n is published,   u = Z' v + sigma n is kept.
// Under local time stepping the integrals are split or added up, to span the neighbour's step.
#pragma once

#include "modules/wave/kernels/predictor.hpp"

namespace seiche::wave {

/// From a time integral of the fields, publishes w = Z v - sigma n to the block's slots from
/// `first_slot` on, by way of the rows `staging`. With Keep, the integral is over the whole step
/// and not half of it, and u = Z' v + sigma n is stored too.
template <bool Keep, class B>
SEICHE_INLINE void publish_traces(B& block, const Stretches<B>& layer, Rows<typename B::T> integral,
                                  Rows<typename B::T> staging, LocalIndex first_slot) {
  using V = typename B::V;
  const V zs = block.constants()[zs_row];
  const V z_gap = block.constants()[zp_row] - zs;
  const auto kept = block.kept();
  const auto outgoing = records_of<4, B::trace_values>(
      block.team, staging, [&](int face, int lane) SEICHE_INLINE_LAMBDA {
        return block.slot(first_slot + 4 * lane + face);
      });
  block.team.each(4 * B::face_coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
    const auto face = block.face(i / B::face_coefficients);
    const V n[3] = {face[normal_row], face[normal_row + 1], face[normal_row + 2]};
    const V outer_zs = face[outer_zs_row];
    const auto rows = integral + field_count * B::tables().trace[i];
    V q[field_count];
    SEICHE_UNROLL
    for (int c = 0; c < field_count; ++c) q[c] = rows[c];
    V traction[3];
    accumulate_traction(traction, q, n, true);
    if constexpr (B::is_anisotropic) {
      const auto matrices = block.anisotropic(i / B::face_coefficients * 6);
      V inner[3];
      V outer[3];
      accumulate_product(inner, matrices + inner_impedance_row, q + vx, true);
      accumulate_product(outer, matrices + outer_impedance_row, q + vx, true);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        outgoing(3 * i, c) = inner[c] - traction[c];
        if (Keep) kept[3 * i + c] = outer[c] + traction[c];
      }
    } else {
      const V normal_velocity = dot(n, q + vx);
      const V inner_normal = z_gap * normal_velocity;
      const V outer_normal = (face[outer_zp_row] - outer_zs) * normal_velocity;
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        outgoing(3 * i, c) = zs * q[vx + c] - traction[c] + inner_normal * n[c];
        if (Keep) kept[3 * i + c] = outer_zs * q[vx + c] + traction[c] + outer_normal * n[c];
      }
    }
    block.ahead.advance(Cost::publish);
  });
  if (layer.count > 0)
    stretch_traces<Keep>(block, layer, integral, block.step_seconds() / (Keep ? 1 : 2), outgoing);
  outgoing.flush();
}

/// For finer neighbours: the traces of the first half of the step. The block's state() and kept()
/// have been read and are not yet rewritten, so they serve as scratch.
template <class B>
SEICHE_INLINE void publish_first_half(B& block, const Stretches<B>& layer, LocalIndex first_slot) {
  block.team.each(field_count, [&](int field) SEICHE_INLINE_LAMBDA {
    integrate_field(block, field, 0.5, block.state());
  });
  publish_traces<false>(block, layer, block.state(), block.kept(), first_slot);
}

/// For friction, which needs w all through the step: that of each Taylor term, by rising degree.
/// The block's state() serves as scratch.
template <class B>
SEICHE_INLINE void publish_to_faults(B& block, const BlockExtras& extras) {
  using V = typename B::V;
  constexpr int values = 3 * B::coefficients;
  const V zs = block.constants()[zs_row];
  const V z_gap = block.constants()[zp_row] - zs;
  LocalIndex first_slot = extras.fault_slots;
  SEICHE_NO_UNROLL
  for (int f = 0; f < 4; ++f) {
    if ((extras.fault_faces >> f & 1) == 0) continue;
    const auto outgoing = records_of<1, values>(
        block.team, block.state(), [&](int /*part*/, int lane) SEICHE_INLINE_LAMBDA {
          return block.data.fault_traces +
                 std::int64_t{first_slot + lane} * record_size<typename B::T>(values);
        });
    const auto face = block.face(f);
    const V n[3] = {face[normal_row], face[normal_row + 1], face[normal_row + 2]};
    block.team.each(B::coefficients, [&](int i) SEICHE_INLINE_LAMBDA {
      const auto source = B::tables().term_trace[f][i];
      const auto rows =
          block.current() + (B::term_row(source.degree) + field_count * source.number);
      V q[field_count];
      SEICHE_UNROLL
      for (int c = 0; c < field_count; ++c) q[c] = rows[c];
      V traction[3];
      accumulate_traction(traction, q, n, true);
      const V along_normal = z_gap * dot(n, q + vx);
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c)
        outgoing(3 * i, c) = zs * q[vx + c] - traction[c] + along_normal * n[c];
    });
    outgoing.flush();
    first_slot += B::lanes;
  }
}

/// Turns the traces just published into what neighbours with other steps need. A finer one gets the
/// second half of the step; after an odd step, a coarser one gets the sum of the last two.
template <class B>
SEICHE_INLINE void match_neighbour_steps(B& block, LocalIndex half_slots) {
  using T = typename B::T;
  const int parity = block.phase() & 1;
  const NeighbourStep* const neighbour_steps = block.part_of(block.data.neighbour_steps, 4);
  constexpr int run = pack_width<T> == 1 ? 1 : B::slot_size;  // a CPU takes a slot at a time
  constexpr int runs = B::slot_size / run;
  block.team.each_scalar(4 * B::lanes * runs, [&](int i) SEICHE_INLINE_LAMBDA {
    const int side = i / runs;
    const bool finer = neighbour_steps[side] == NeighbourStep::finer;
    if (!finer && (neighbour_steps[side] == NeighbourStep::same || parity == 0)) return;
    T* const trace = block.slot(block.own_slots(parity) + side) + i % runs;
    const T* const other = block.slot((finer ? half_slots : block.own_slots(0)) + side) + i % runs;
    const T sign = finer ? -1 : 1;
    for (int k = 0; k < run; k += pack_width<T>) {
      store(trace + k, load(trace + k) + sign * load(other + k));
    }
  });
}

}  // namespace seiche::wave
