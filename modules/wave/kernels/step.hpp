// One time step of ADER-DG for elastic waves (Dumbser and Käser 2006, Geophys. J. Int. 167), in
// strong form:
//   q(t + dt) = sum over k of dt^k / k! d^k q / dt^k  +  sum over faces of lift(jump)
// A launch adds the jumps of the step before, and then predicts the next. docs/wave-method.md
// derives each part.
#pragma once

#include "modules/wave/kernels/corrector.hpp"
#include "modules/wave/kernels/plasticity.hpp"
#include "modules/wave/kernels/predictor.hpp"
#include "modules/wave/kernels/probes.hpp"
#include "modules/wave/kernels/relaxation.hpp"
#include "modules/wave/kernels/traces.hpp"

namespace seiche::wave {

/// A CPU notes the next block's data, which it fetches bit by bit in the loops that follow.
template <class B>
SEICHE_INLINE void plan_fetches(B& block) {
  const auto& data = block.data;
  if (on_gpu || block.index + 1 == data.block_count) return;
  const auto want = [&](const typename B::T* array, int rows) SEICHE_INLINE_LAMBDA {
    block.ahead.add(block.part_of(array, rows, 1), rows * sizeof(typename B::V));
  };
  constexpr std::size_t slot_bytes = B::slot_size * sizeof(typename B::T);
  const LocalIndex* const slots = block.incoming_slots(1);
  for (int i = 0; i < 4 * B::lanes; ++i) block.ahead.add(block.slot(slots[i]), slot_bytes);
  want(data.constants, constant_rows);
  want(data.kept, 4 * B::trace_values);
  want(data.state, B::state_rows);
  if (B::is_anisotropic) want(data.anisotropic, anisotropic_rows);
  if (data.yield_constants != nullptr) want(data.yield_constants, yield_rows);
  want(data.shares, data.mechanisms * rows_per_mechanism);
  want(data.memory, data.mechanisms * B::memory_rows);
  block.ahead.add(block.slot(block.own_slots(block.phase() & 1, 1)), 4 * B::lanes * slot_bytes);
  block.ahead.spread_over(
      (4 * Cost::riemann + 12 * Cost::lift + 4 * Cost::publish) * B::face_coefficients +
      (Cost::add_jumps + Cost::relax * data.mechanisms) * B::coefficients +
      Cost::derive * size_below(B::degree) +
      2 * field_count * Cost::sum * (size_below(B::degree + 1) - 4 * B::degree - 1));
}

/// A GPU team's threads for each element, and the teams on a multiprocessor. Tuned on an H100,
/// where more teams spill registers or do not fit in shared memory.
struct GpuShape {
  int workers;
  int resident;
};

template <class T>
constexpr GpuShape gpu_shape(int order) {
  constexpr GpuShape doubles[] = {{8, 20}, {16, 10}, {8, 16}, {16, 8}, {16, 5}};
  constexpr GpuShape floats[] = {{8, 20}, {16, 10}, {16, 10}, {16, 8}, {16, 5}};
  return (sizeof(T) == 8 ? doubles : floats)[order - min_order];
}

/// What a kernel can do beyond waves in isotropic rock. On a GPU, branches for these spill
/// registers, which cost runs without them a sixth of their speed.
enum class Physics { plain, faults_and_plasticity, faults_and_anisotropy };

template <int Degree, class T, Physics Kind>
struct StepKernel {
  using TeamType = Team<T, gpu_shape<T>(Degree + 1).workers>;
  using Block = ElementBlock<Degree, TeamType, Kind == Physics::faults_and_anisotropy>;

  StepData<T> data;

  SEICHE_INLINE void operator()(const TeamType& team, LocalIndex index) const {
    Block block(team, data, index);
    const BlockExtras extras = data.extras[index];
    const Stretches<Block> layer{block, extras.first_stretch,
                                 Block::is_anisotropic ? 0 : extras.stretches};
    plan_fetches(block);

    solve_riemann_problems(block);
    lift_jumps(block);
    add_lifted_jumps(block);
    if (layer.count > 0) absorb(block, layer);
    if (data.fluxes_only) {
      team.each(Block::state_rows,
                [&](int row) SEICHE_INLINE_LAMBDA { block.state()[row] = block.current()[row]; });
      return;
    }
    if (data.mechanisms > 0) relax(block);
    if (Kind == Physics::faults_and_plasticity && data.yield_constants != nullptr &&
        layer.count == 0)
      yield(block);

    compute_taylor_terms(block, layer);
    if (Kind != Physics::plain && extras.fault_faces != 0) publish_to_faults(block, extras);
    if (extras.end_probe > extras.first_probe) record_probes(block, extras);
    if (extras.half_slots >= 0) publish_first_half(block, layer, extras.half_slots);
    sum_taylor_series(block);
    publish_traces<true>(block, layer, block.current(), block.work(),
                         block.own_slots(block.phase() & 1));
    if (layer.count > 0) remember_gradients(block, layer);
    if (extras.half_slots >= 0 || extras.has_coarser)
      match_neighbour_steps(block, extras.half_slots);
  }
};

template <int Order, class T>
void step_blocks(const StepData<T>& data, IndexRange blocks) {
  const auto launch = [&]<class Kernel>(const Kernel& kernel) {
    for_each_block<typename Kernel::TeamType, gpu_shape<T>(Order).resident>(
        "seiche::wave::step", blocks, Kernel::Block::scratch_rows, kernel);
  };
  if (data.anisotropic != nullptr)
    return launch(StepKernel<Order - 1, T, Physics::faults_and_anisotropy>{data});
  if constexpr (on_gpu) {
    if (data.fault_traces == nullptr && data.yield_constants == nullptr)
      return launch(StepKernel<Order - 1, T, Physics::plain>{data});
  }
  launch(StepKernel<Order - 1, T, Physics::faults_and_plasticity>{data});
}

}  // namespace seiche::wave
