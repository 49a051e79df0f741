// From a graph to kernels, at compile time: which stages are recomputed, cached in a tile or
// written to memory, how far each extends, and what that asks of the inputs.
#pragma once

#include "modules/stencil/detail/plan.hpp"

namespace seiche::stencil::detail {

/// Visits the groups from the outputs back to the inputs, so that all readers of a group are placed
/// when its turn comes. Recomputation stops where its cost passes a bound, which keeps the work
/// linear in the depth of the stages.
class Planner {
 public:
  constexpr Planner(const Graph& graph, Target target, Tuning tuning)
      : graph_(graph), target_(target), tuning_(tuning) {
    plan_.groups.size = graph.groups.size;
    plan_.quantities.size = graph.quantities.size;
    plan_.inputs.size = graph.inputs;
    plan_.outputs = graph.groups[graph.groups.size - 1].count;
    for (int g = 0; g < graph.groups.size; ++g) {
      for (int n = 0; n < graph.groups[g].count; ++n) {
        plan_.quantities[graph.groups[g].first + n].group = g;
        plan_.groups[g].extra |= graph.quantities[graph.groups[g].first + n].extra;
      }
      plan_.extra |= plan_.groups[g].extra;
    }
    for (int g = graph.groups.size - 1; g >= 0; --g) {
      visit(g);
    }
    find_level_reaches();
    find_loops();
    note_demands();
    for (int kernel = 0; kernel < plan_.kernels.size; ++kernel) {
      assign_slots(kernel);
      join_phases(kernel);
    }
  }

  constexpr const Plan& plan() const { return plan_; }

 private:
  /// A phase evaluates a group at this offset from its own point.
  struct Site {
    int phase = none;
    Offset offset{};
  };
  struct Read {
    int reader = none, quantity = none;
    Offset offset{};
  };
  struct Range {
    int begin = 0, end = 0;
  };

  static constexpr int max_repeated_work = 45;
  static constexpr int least_cached_work = 8;
  static constexpr int max_cache_span = 16;
  static constexpr int max_overlapped_fields = 8;  // overlap slowed a stencil with 17 fields
  static constexpr Offset smallest_tile{32, 8, 2};

  constexpr void visit(int g) {
    const Group& group = graph_.groups[g];
    GroupPlan& plan = plan_.groups[g];
    Range sites = find_sites(g);
    plan.used = sites.end > sites.begin || group.role == Role::outputs;
    if (!plan.used) {
      return;
    }
    if (group.role == Role::input) {
      note_input(g, sites);
      return;
    }

    // The parts of a recurrence need each other, whichever of them later stages read.
    const bool whole = group.role == Role::outputs || group.role == Role::forward ||
                       group.role == Role::backward ||
                       (group.role >= Role::loop_state && group.role <= Role::loop_end);
    int work = 0;
    nodes_seen_ = 2 * group.count;
    for (int q = group.first; q < group.first + group.count; ++q) {
      plan_.quantities[q].used = plan_.quantities[q].used || whole;
      work += plan_.quantities[q].used ? collect_reads(g, graph_.quantities[q].root) : 0;
    }

    plan.place = choose_place(g, sites, work);
    if (plan.place != Cache::registers) {
      plan.place == Cache::tile ? join_kernel(g, sites) : open_kernel(g, sites);
      sites = {sites_.add({g, {}}), sites_.size};
    }
    evaluated_at_[g] = sites;
    for (int s = sites.begin; s < sites.end; ++s) {
      plan_.groups[sites_[s].phase].work += work;
      plan_.groups[sites_[s].phase].nodes += nodes_seen_;
      plan_.groups[sites_[s].phase].long_chains |= plan.long_chains;
      kernel_of(sites_[s]).columns |= group.role == Role::column_result || plan.gathers;
      kernel_of(sites_[s]).keeps_columns |= group.role == Role::loop_end || plan.gathers;
    }
  }

  constexpr Range find_sites(int g) {
    const int begin = sites_.size;
    for (const Read& read : reads_) {
      if (plan_.quantities.items[read.quantity].group != g) {
        continue;
      }
      plan_.quantities[read.quantity].used = true;
      for (int s = evaluated_at_[read.reader].begin; s < evaluated_at_[read.reader].end; ++s) {
        const Site site{sites_[s].phase, along(graph_.quantities[read.quantity].axes,
                                               sites_[s].offset + read.offset)};
        int known = begin;
        while (known < sites_.size && !(sites_.items[known].phase == site.phase &&
                                        sites_.items[known].offset == site.offset)) {
          ++known;
        }
        if (known == sites_.size) {
          sites_.add(site);
          plan_.groups[site.phase].reads_across_rows |= site.offset.j != 0;
          kernel_of(site).reads_across_levels |= site.offset.k != 0;
        }
      }
    }
    return {begin, sites_.size};
  }

  /// Notes the reads under a node, and returns the cost of its arithmetic.
  constexpr int collect_reads(int g, int n) {
    if (n == none || visited_by_.items[n] == g + 1) {
      return 0;
    }
    visited_by_.items[n] = g + 1;
    ++nodes_seen_;
    const Node& node = graph_.nodes.items[n];
    if (node.uniform) {
      if (node.op != Op::constant &&
          std::find(plan_.uniforms.begin(), plan_.uniforms.end(), n) == plan_.uniforms.end()) {
        plan_.uniforms.add(n);
      }
      return 0;
    }
    if (reads_quantity(node.op)) {
      reads_.add({g, node.source, node.offset});
      plan_.groups[g].gathers |= node.op != Op::read;
    }
    plan_.groups[g].long_chains |=
        node.op == Op::search || (node.op >= Op::exponential && node.op <= Op::cosine);
    int work = cost(node.op);
    for (const int operand : {node.a, node.b, node.c, node.d}) work += collect_reads(g, operand);
    return work;
  }

  constexpr Cache choose_place(int g, Range sites, int work) {
    const Group& group = graph_.groups[g];
    switch (group.role) {
      case Role::outputs:
        return Cache::memory;
      case Role::column_feed:
        // Cyclic reduction works in place in its rows; other feeds may be read where they are.
        return in_one_column_kernel(sites) && (target_.gpu || feeds_solve(g)) && !forwards_cache(g)
                   ? Cache::tile
                   : Cache::registers;
      case Role::column_result:
        return in_one_column_kernel(sites) ? Cache::registers : Cache::memory;
      case Role::loop_state:
        if (!in_one_column_kernel(sites)) {
          mistake("The body of repeat_while can read its variables only in their own column.");
        }
        return Cache::tile;
      case Role::stage:
        if (plan_.groups[g].gathers && !in_one_column_kernel(sites)) return Cache::memory;
        break;
      default:
        return Cache::tile;
    }
    Cache wish = group.cache == Cache::automatic ? tuning_.cache : group.cache;
    if (wish == Cache::memory && group.in_loop) wish = Cache::tile;
    if (wish == Cache::automatic) {
      const int repeated = (sites.end - sites.begin - 1) * std::max(work, 1);
      // A CPU's cache is cheap within a level: it has no barriers, and room for many planes.
      const bool pays_on_cpu = !target_.gpu && sites.end - sites.begin > 2 &&
                               work >= least_cached_work && extent(sites, false).span().k == 0 &&
                               fits_tile(g, sites);
      wish = repeated > max_repeated_work || pays_on_cpu ? Cache::tile : Cache::registers;
    }
    return wish == Cache::tile && !fits_tile(g, sites) ? Cache::memory : wish;
  }

  constexpr bool feeds_solve(int g) const { return graph_.groups[g + 1].role == Role::solve; }

  /// Whether a feed only passes on what the sweeps before it have left in the cache.
  constexpr bool forwards_cache(int g) const {
    const Group& group = graph_.groups[g];
    bool cached = !feeds_solve(g);
    for (int q = group.first; cached && q < group.first + group.count; ++q) {
      const Node& root = graph_.nodes[graph_.quantities[q].root];
      cached = root.op == Op::read &&
               graph_.groups[plan_.quantities[root.source].group].role != Role::input &&
               graph_.groups[plan_.quantities[root.source].group].role != Role::stage;
    }
    return cached;
  }

  constexpr KernelPlan& kernel_of(const Site& site) {
    return plan_.kernels[plan_.groups[site.phase].kernel];
  }

  constexpr bool in_one_kernel(Range sites) {
    return std::all_of(&sites_[sites.begin], &sites_[sites.end], [&](const Site& site) {
      return plan_.groups[site.phase].kernel == plan_.groups[sites_[sites.begin].phase].kernel;
    });
  }

  constexpr bool in_one_column_kernel(Range sites) {
    return in_one_kernel(sites) && extent(sites, false).within_column() &&
           kernel_of(sites_[sites.begin]).cache_extent.within_column();
  }

  constexpr bool fits_tile(int g, Range sites) {
    const KernelPlan& kernel = kernel_of(sites_[sites.begin]);
    if (kernel.columns || !in_one_kernel(sites)) {
      return in_one_column_kernel(sites);
    }
    const Offset span = hull(kernel.cache_extent, extent(sites, false)).span();
    const int bytes = (smallest_tile.i + span.i) * (smallest_tile.j + span.j) *
                      (span.k > 0 ? smallest_tile.k + span.k : 1) * target_.value_bytes;
    return span.i <= max_cache_span && span.j <= max_cache_span &&
           bytes * (kernel.cached + graph_.groups[g].count) <= target_.cache_bytes;
  }

  /// What the sites read around a tile, or around the whole domain.
  constexpr Reach extent(Range sites, bool around_domain) {
    Reach all{};
    for (int s = sites.begin; s < sites.end; ++s) {
      const Site& site = sites_[s];
      const Reach reach = plan_.groups[site.phase].extent + Reach{site.offset, site.offset} +
                          (around_domain ? kernel_of(site).extent : Reach{});
      all = s == sites.begin ? reach : hull(all, reach);
    }
    all.low.k = std::min(all.low.k, 0);
    all.high.k = std::max(all.high.k, 0);
    return all;
  }

  constexpr void join_kernel(int g, Range sites) {
    GroupPlan& plan = plan_.groups[g];
    plan.kernel = plan_.groups[sites_[sites.begin].phase].kernel;
    plan.extent = extent(sites, false);
    KernelPlan& kernel = plan_.kernels[plan.kernel];
    kernel.cache_extent = hull(kernel.cache_extent, plan.extent);
    const Role role = graph_.groups[g].role;
    if (kernel.cached == 0 && ((role == Role::forward && plan.extent.high.k == 0) ||
                               (role == Role::backward && plan.extent.low.k == 0))) {
      kernel.last_sweep = g;
    }
    kernel.cached += graph_.groups[g].count;
    // A column's phase may overwrite what it reads only at its own point.
    for (int s = sites.begin; s < sites.end; ++s) {
      const bool in_place = kernel.columns && sites_[s].offset == Offset{} && role != Role::table &&
                            graph_.groups[sites_[s].phase].role != Role::solve;
      free_from_[g] = std::max(free_from_[g], sites_[s].phase + (in_place ? 0 : 1));
    }
  }

  constexpr void open_kernel(int g, Range sites) {
    const Group& group = graph_.groups[g];
    const int kernel = plan_.kernels.add({.extent = extent(sites, true).horizontal(), .stores = g});
    plan_.groups[g].kernel = kernel;
    for (int n = 0; n < group.count; ++n) {
      QuantityPlan& quantity = plan_.quantities[group.first + n];
      if (quantity.used) {
        quantity.field =
            graph_.inputs +
            (kernel == 0 ? n : plan_.outputs + plan_.temporaries.add(plan_.kernels[kernel].extent));
      }
    }
  }

  constexpr void note_input(int g, Range sites) {
    const Axes axes = graph_.quantities[g].axes;
    const Reach reach = extent(sites, true);
    InputPlan& input = plan_.inputs[g];
    input = {true, {along(axes, reach.low), along(axes, reach.high)}, reach.within_column()};
    plan_.quantities[g].field = g;
    for (int s = sites.begin; s < sites.end; ++s) {
      GroupPlan& phase = plan_.groups[sites_[s].phase];
      phase.reads_inputs = true;
      const bool before_writing =
          phase.kernel != 0 || (plan_.kernels[0].columns && phase.place == Cache::tile);
      const bool own_point = axes == Axes::ijk && extent({s, s + 1}, false) == Reach{};
      input.overwritable = input.overwritable && (before_writing || own_point);
    }
  }

  constexpr void note_demands() {
    const auto demands = find_demands(graph_);
    for (int q = 0; q < graph_.quantities.size; ++q) {
      if (q < graph_.inputs) plan_.inputs[q].demand = demands[q];
      if (graph_.quantities[q].between_steps) plan_.walls_between_steps |= demands[q].walls();
    }
    const Group& outputs = graph_.groups[graph_.groups.size - 1];
    KernelPlan& kernel = plan_.kernels[0];
    kernel.first_level_only = !kernel.columns;
    for (int q = outputs.first; q < outputs.first + outputs.count; ++q) {
      kernel.first_level_only &= graph_.quantities[q].keep == Keep::first_level;
      kernel.reduces |=
          is_reduction(graph_.quantities[q].keep) && !kernel.columns && kernel.cached == 0;
    }
  }

  /// Inner loops end first. What a body reads from before its loop must outlast every turn.
  constexpr void find_loops() {
    for (int end = graph_.inputs; end < graph_.groups.size; ++end) {
      if (graph_.groups[end].role != Role::loop_end || !plan_.groups[end].used) continue;
      const int state = plan_.quantities[graph_.groups[end].state].group;
      plan_.groups[state].loop_end = end;
      for (int g = graph_.inputs; g <= end; ++g) {
        if (g > state && plan_.groups[g].loop == none) plan_.groups[g].loop = state;
        if (g < state && free_from_[g] > state) free_from_[g] = std::max(free_from_[g], end + 1);
      }
      free_from_[state] = std::max(free_from_[end], end + 1);
    }
  }

  constexpr void find_level_reaches() {
    for (const Read& read : reads_) {
      for (int s = evaluated_at_[read.reader].begin; s < evaluated_at_[read.reader].end; ++s) {
        const int rise = sites_[s].offset.k + read.offset.k;
        int& reach = kernel_of(sites_[s]).level_reach;
        reach = std::max({reach, rise + plan_.extra, -rise});
      }
    }
  }

  /// Gives each cached quantity a slot that no later phase still reads.
  constexpr void assign_slots(int k) {
    KernelPlan& kernel = plan_.kernels[k];
    List<int, max_quantities> busy_until;
    for (int g = graph_.inputs; g < graph_.groups.size; ++g) {
      const Group& group = graph_.groups[g];
      if (plan_.groups[g].kernel != k || plan_.groups[g].place != Cache::tile) {
        continue;
      }
      for (int q = group.first; q < group.first + group.count; ++q) {
        if (!plan_.quantities[q].used) {
          continue;
        }
        int slot = 0;
        while (slot < busy_until.size && busy_until[slot] > g) {
          ++slot;
        }
        slot = group.role == Role::solve ? plan_.quantities[q - 1].slot : slot;
        if (group.role == Role::loop_end && q + 1 < group.first + group.count) {
          slot = plan_.quantities[group.state + q - group.first].slot;
        }
        busy_until.size = std::max(busy_until.size, slot + 1);
        busy_until[slot] = std::max(free_from_[g], g + 1);
        plan_.quantities[q].slot = slot;
      }
    }
    kernel.slots = busy_until.size;
  }

  /// Decides which phases of a column kernel share their way through the levels on a CPU.
  constexpr void join_phases(int k) {
    KernelPlan& kernel = plan_.kernels[k];
    if (kernel.last_sweep == none) return;
    if (target_.gpu || plan_.groups[kernel.last_sweep].reads_inputs || plan_.extra > 0 ||
        plan_.groups[kernel.stores].long_chains) {
      kernel.last_sweep = none;
      return;
    }
    int first = none;
    bool solves = false;  // cyclic reduction cannot work in a cache that is upside down
    for (int g = kernel.last_sweep; g >= graph_.inputs; --g) {
      if (plan_.groups[g].kernel != k) continue;
      first = g;
      solves = solves || graph_.groups[g].role == Role::solve;
    }
    const bool up_then_down = graph_.groups[first].role != Role::backward &&
                              graph_.groups[kernel.last_sweep].role == Role::backward;
    if (up_then_down && !solves && !kernel.keeps_columns && !plan_.groups[first].long_chains &&
        graph_.inputs + plan_.outputs <= max_overlapped_fields) {
      kernel.overlapping = first;
    }
  }

  const Graph& graph_;
  Target target_;
  Tuning tuning_;
  Plan plan_;
  int nodes_seen_ = 0;  ///< In the group that is being visited
  List<Site, 2 * max_nodes> sites_;
  List<Read, max_nodes> reads_;
  List<Range, max_quantities> evaluated_at_;
  List<int, max_quantities> free_from_;  ///< The first phase that may take a group's slots
  List<int, max_nodes> visited_by_;
};

}  // namespace seiche::stencil::detail
