#include "modules/stencil/detail/steps.hpp"

#include <algorithm>

#include "modules/stencil/detail/walls.hpp"

namespace seiche::stencil::detail {
namespace {

int widest(Reach reach) {
  return std::max({-reach.low.i, -reach.low.j, reach.high.i, reach.high.j});
}

}  // namespace

template <class T>
void run_steps(int steps, Call<T> all, const CallRunner<T>& run_all, Call<T> one,
               const CallRunner<T>& run_one) {
  FieldState<T>& state = *all.inputs.front();
  FieldState<T>* const result = all.outputs.front();
  const BlockDecomposition& blocks = state.domain->blocks;
  if ((all.walls_between_steps & walls_of(blocks.grid())) == 0) return run_all(all);
  require_walls(state, one.plans.front().demand.walls());

  // A step is needed further from the wall than the next one is. A strip is no narrower than a
  // kernel's block, nor than the halo, which is as far inside as a rule may read.
  const int reach = widest(one.plans.front().reach);
  const int last_width = std::max({field_overhang, (steps - 1) * reach, widest(state.halo)});
  const auto width = [&](int step) { return last_width + (steps - 1 - step) * reach; };
  const Offset size = blocks.grid().size;
  bool fuses = std::min(size.i / blocks.ranks_i(), size.j / blocks.ranks_j()) >= 6 * width(0);
  for (std::size_t n = 0; n < all.inputs.size(); ++n) {
    fuses = fuses && all.inputs[n] != result &&
            covers(all.inputs[n]->halo, all.plans[n].reach.horizontal());
  }
  if (fuses) {
    all.part.ignores_walls = true;
    run_all(all);
  }
  for (int step = 0; step < steps; ++step) {
    FieldState<T>* next = result;
    if (step + 1 < steps) {
      next = &scratch_like(state, state.halo, step % 2);
      copy_walls(*next, state);
    }
    one.outputs.front() = next;
    one.part.near_walls = fuses ? width(step) : 0;
    run_one(one);
    one.inputs.front() = next;
  }
}

template void run_steps(int, Call<float>, const CallRunner<float>&, Call<float>,
                        const CallRunner<float>&);
template void run_steps(int, Call<double>, const CallRunner<double>&, Call<double>,
                        const CallRunner<double>&);

}  // namespace seiche::stencil::detail
