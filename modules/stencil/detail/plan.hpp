// What planning decides about a stencil: its kernels, their phases, and where each quantity is
// kept.
#pragma once

#include "modules/stencil/detail/demand.hpp"

namespace seiche::stencil::detail {

inline constexpr int max_kernels = 32;
inline constexpr int max_rows = 8;

/// What planning needs to know of a back end.
struct Target {
  bool gpu = false;
  int value_bytes = 8;
  int lanes = 1;
  int cache_bytes = 0;  ///< The most that a tile may keep
};

/// A group that is not kept in registers is a phase: one loop over a tile.
struct GroupPlan {
  Cache place = Cache::registers;
  bool used = false;
  int kernel = none;
  Reach extent{};        ///< Around the kernel's tile
  int work = 0;          ///< Operations a point, with those of the stages that are recomputed here
  int nodes = 0;         ///< At most so many instructions a point
  int depth = 1;         ///< Levels that a thread computes together
  int extra = 0;         ///< Levels beyond the grid's
  int loop = none;       ///< The variables of the loop whose body it is in
  int loop_end = none;   ///< For those variables
  bool gathers = false;  ///< It reads at computed levels
  bool long_chains = false;  ///< It calls functions whose operations wait for each other
  bool reads_across_rows = false;
  bool reads_inputs = false;
};

struct QuantityPlan {
  int group = none;
  int slot = none;   ///< In its kernel's cache
  int field = none;  ///< Among the fields in memory: inputs, outputs, then temporaries
  bool used = false;
};

struct InputPlan {
  bool used = false;
  Reach reach{};
  bool overwritable = true;  ///< It may be an output too: no point reads what another has written
  Demand demand{};
};

struct KernelPlan {
  Reach extent{};        ///< Around the domain
  Reach cache_extent{};  ///< Of every slot, around the tile
  int stores = none;     ///< The last phase, which writes to memory
  int cached = 0;        ///< Quantities
  int slots = 0;
  bool columns = false;              ///< Its tiles are whole columns
  bool keeps_columns = false;        ///< It has tables or loops, which use all levels to their end
  bool reduces = false;              ///< Its threads can carry sums up their columns
  bool first_level_only = false;     ///< No output needs another
  bool reads_across_levels = false;  ///< Other than a sweep reading itself
  int level_reach = 0;               ///< The most levels between a point and anything that it reads
  int last_sweep = none;             ///< A sweep that the kernel's stores can follow level by level
  int overlapping = none;  ///< The first phase, if it alternates with another tile's last sweep
  int rows = 1;
  bool has_inside = false;  ///< Levels away from the column's ends have code of their own
  int teams = 1;  ///< That should fit a GPU's multiprocessor together, which bounds the registers
  Offset tile{};
};

/// Kernels run from the last to the first, which writes the outputs.
struct Plan {
  List<GroupPlan, max_quantities> groups;
  List<QuantityPlan, max_quantities> quantities;
  List<InputPlan, max_quantities> inputs;
  List<KernelPlan, max_kernels> kernels;
  List<Reach, max_quantities> temporaries;  ///< The extent of each
  List<int, max_scalars> uniforms;          ///< Nodes that the host evaluates for the kernels
  int outputs = 0;
  int extra = 0;                     ///< 1 if anything lies on interfaces
  unsigned walls_between_steps = 0;  ///< The sides beyond which `Repeated` reads its own steps
};

}  // namespace seiche::stencil::detail
