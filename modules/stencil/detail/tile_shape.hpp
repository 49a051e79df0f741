// The size of a kernel's tiles, and how many rows of one a thread computes together.
#pragma once

#include "core/base/index.hpp"
#include "modules/stencil/detail/plan.hpp"

namespace seiche::stencil::detail {

inline constexpr int gpu_team_size = 256;

/// Operations a point up to which a phase counts as light, and as medium.
inline constexpr int light_work = 60;
inline constexpr int medium_work = 120;
/// So many leave room on a GPU for large tiles of four teams.
inline constexpr int few_slots = 4;

constexpr int heaviest_work(const Plan& plan, int kernel) {
  int work = 0;
  for (const GroupPlan& phase : plan.groups) {
    if (phase.kernel == kernel) work = std::max(work, phase.work);
  }
  return work;
}

/// The cache that a team may take if so many teams are to fit an H100's multiprocessor.
constexpr int gpu_cache_share(int teams, Target target) {
  constexpr int multiprocessor_bytes = 222 * 1024;
  return std::min(multiprocessor_bytes / std::max(teams, 1), target.cache_bytes);
}

/// Fewer teams have more registers each, and room for tiles whose rims cost less.
constexpr int choose_teams(const Plan& plan, int index) {
  const KernelPlan& kernel = plan.kernels[index];
  const bool heavy = heaviest_work(plan, index) > medium_work;
  // A light kernel of columns needs its registers for loads, and a heavy one waits for its solve.
  if (kernel.columns && kernel.slots > 0) return heavy ? 4 : 3;
  if (kernel.slots > 0) return heavy && kernel.slots > few_slots ? 3 : 4;
  return heavy || plan.groups[kernel.stores].depth > 1 ? 2 : 3;
}

/// Rows share their loads and recomputed stages, which pays until the registers run out. On a GPU
/// they also share the index arithmetic, and keep more loads in flight.
constexpr int choose_rows(const Plan& plan, int kernel, Target target) {
  const int work = heaviest_work(plan, kernel);
  const bool shared = std::any_of(
      plan.groups.begin(), plan.groups.end(),
      [&](const GroupPlan& phase) { return phase.kernel == kernel && phase.reads_across_rows; });
  const bool long_chains = std::any_of(
      plan.groups.begin(), plan.groups.end(),
      [&](const GroupPlan& phase) { return phase.kernel == kernel && phase.long_chains; });
  if (plan.groups[plan.kernels[kernel].stores].depth > 1) return 1;
  if (!target.gpu && plan.kernels[kernel].slots > 6 && work <= medium_work) return 2;
  if (!target.gpu && long_chains && work <= 10 * medium_work) return 2;
  if (!target.gpu) return !shared || work > medium_work ? 1 : work > light_work ? 2 : 4;
  if (const int slots = plan.kernels[kernel].slots; slots > 0)
    return work <= medium_work ? 4 : slots > few_slots && work <= 2 * medium_work ? 2 : 1;
  return work > 3 * medium_work ? 1 : 2;
}

/// A light kernel that reaches far up and down is bound by its loads, and those from other levels
/// come from furthest away. Neighbouring levels share them.
constexpr int choose_levels(const Plan& plan, int index, Target target, Tuning tuning) {
  const KernelPlan& kernel = plan.kernels[index];
  if (kernel.slots > 0 || kernel.reduces || kernel.first_level_only) return 1;
  if (tuning.levels > 0) return std::min(tuning.levels, max_rows);
  if (kernel.level_reach - plan.extra < 2 || heaviest_work(plan, index) > light_work) return 1;
  return target.gpu ? 32 / target.value_bytes : 3;
}

/// In a column kernel, the levels take the place of rows.
constexpr int choose_depth(const GroupPlan& phase, Role role, Target target, Tuning tuning) {
  if (role == Role::forward || role == Role::backward) return 1;
  if (!target.gpu) return !phase.long_chains || phase.nodes > 400 ? 1 : phase.nodes > 120 ? 2 : 3;
  if (tuning.rows > 0) return std::min(tuning.rows, max_rows);
  return phase.work > medium_work && phase.nodes > light_work ? 1
         : phase.work > light_work / 2                        ? 2
                                                              : 5;
}

/// The points of a slot's row that lie before the tile's first, which then starts a pack.
constexpr int cache_margin(const KernelPlan& kernel, Target target) {
  return ceil_div(-kernel.cache_extent.low.i, target.lanes) * target.lanes;
}

/// The points of one slot, in rows of whole packs.
constexpr Offset cache_size(const KernelPlan& kernel, Target target) {
  const Offset size = kernel.tile + kernel.cache_extent.span();
  const int rest =
      ceil_div(kernel.tile.i + kernel.cache_extent.high.i, target.lanes) * target.lanes;
  return {cache_margin(kernel, target) + rest, size.j, size.k};
}

/// The time that a team takes for each point of its tile. A phase takes as many turns as the
/// busiest thread, so sizes that just fill the team are cheapest.
constexpr double gpu_tile_cost(const Plan& plan, int kernel, Offset tile) {
  constexpr int work_of_a_turn = 30;  // beside its arithmetic
  const int rows = plan.kernels[kernel].rows;
  double cost = 0;
  for (const GroupPlan& phase : plan.groups) {
    if (phase.kernel != kernel) continue;
    const Offset size = tile + phase.extent.span();
    const int blocks = size.i * ceil_div(size.j, rows) * size.k;
    cost += ceil_div(blocks, gpu_team_size) * (phase.work + work_of_a_turn);
  }
  return cost / static_cast<double>(Box{{}, tile}.points());
}

constexpr Offset choose_cached_gpu_tile(const Plan& plan, int index, Target target) {
  KernelPlan kernel = plan.kernels[index];
  const Offset span = kernel.cache_extent.span();
  Offset best{32, 2 * kernel.rows, 1};
  double least = gpu_tile_cost(plan, index, best);
  for (const int width : {64 - span.i, 64, 32}) {
    for (int depth = 1; depth <= (span.k > 0 ? 16 : 1); depth *= 2) {
      for (int height = 2 * kernel.rows; height <= 40; height += kernel.rows) {
        kernel.tile = {width, height, depth};
        const auto values = Box{{}, cache_size(kernel, target)}.points() * kernel.slots;
        if (values * target.value_bytes > gpu_cache_share(kernel.teams, target)) break;
        if (const double cost = gpu_tile_cost(plan, index, kernel.tile); cost < 0.97 * least) {
          best = kernel.tile;
          least = cost;
        }
      }
    }
  }
  return best;
}

constexpr Offset choose_tile(const Plan& plan, int index, Target target) {
  const KernelPlan& kernel = plan.kernels[index];
  if (!target.gpu) {
    // Long rows suit the prefetchers; a cached tile should fit the second level.
    if (kernel.slots == 0)
      return {2048, plan.groups[kernel.stores].depth > 1 || kernel.reduces ? 48 : 16, 1};
    return {2048 / target.value_bytes, kernel.slots > 6 ? 24 : 32,
            kernel.cache_extent.span().k > 0 ? 8 : 1};
  }
  if (kernel.slots > 0) return choose_cached_gpu_tile(plan, index, target);
  // A light kernel waits for memory, so its threads fetch each block while on the last. A
  // heavy one climbs a few levels, which it then finds in the L1 cache.
  const int work = heaviest_work(plan, index);
  if (const int depth = plan.groups[kernel.stores].depth; depth > 1)
    return {32, 8 * kernel.rows, 2 * depth};
  if (work <= light_work) return {gpu_team_size, 4 * kernel.rows, 1};
  return {64, gpu_team_size / 64 * kernel.rows, work > medium_work ? 4 : 1};
}

/// The tiles of a column kernel are one row of whole columns; their width is found at the launch.
constexpr Plan with_tiles(Plan plan, const Graph& graph, Target target, Tuning tuning) {
  for (int g = 0; g < plan.groups.size; ++g) {
    GroupPlan& phase = plan.groups[g];
    if (phase.kernel != none && plan.kernels[phase.kernel].columns) {
      phase.depth = choose_depth(phase, graph.groups[g].role, target, tuning);
    }
  }
  for (int k = 0; k < plan.kernels.size; ++k) {
    KernelPlan& kernel = plan.kernels[k];
    int& depth = plan.groups[kernel.stores].depth;
    if (!kernel.columns) depth = choose_levels(plan, k, target, tuning);
    kernel.teams = tuning.teams > 0 ? tuning.teams : choose_teams(plan, k);
    if (kernel.columns) {
      kernel.tile = {tuning.tile_i, 1, 0};
      continue;
    }
    kernel.rows = tuning.rows > 0 ? std::min(tuning.rows, max_rows) : choose_rows(plan, k, target);
    const Offset tile = choose_tile(plan, k, target);
    // A tile holds two blocks each way, so that the last can borrow from its neighbour.
    kernel.tile = {std::max(tuning.tile_i > 0 ? tuning.tile_i : tile.i, 2 * target.lanes),
                   std::max(tuning.tile_j > 0 ? tuning.tile_j : tile.j, 2 * kernel.rows),
                   tuning.tile_k > 0 ? tuning.tile_k : tile.k};
    kernel.tile.k = ceil_div(kernel.tile.k, depth) * depth;
    kernel.has_inside = depth > 1 || (!target.gpu && kernel.slots == 0 && kernel.level_reach > 0 &&
                                      heaviest_work(plan, k) <= light_work);
    if (target.gpu && kernel.reduces) kernel.tile = {64, gpu_team_size / 64 * kernel.rows, 1};
  }
  return plan;
}

}  // namespace seiche::stencil::detail
