#include "modules/stencil/detail/call.hpp"

#include <algorithm>
#include <set>

#include "modules/stencil/detail/halo_update.hpp"
#include "modules/stencil/detail/walls.hpp"

namespace seiche::stencil::detail {
namespace {

/// No block of a kernel, a pack by some rows, is larger; smaller regions read beyond themselves.
constexpr Offset largest_block{16, max_rows, 1};
static_assert(largest_block.i <= field_overhang && largest_block.j <= field_overhang);

/// A call that moves more than this would push its own results out of a CPU's caches.
constexpr double streaming_bytes = 64e6;

/// So many columns keep a GPU busy even though each is one thread's.
constexpr int many_columns = 100000;

std::string describe(Reach reach) {
  return formatted("{} to the west, {} to the east, {} to the south and {} to the north",
                   std::max(0, -reach.low.i), std::max(0, reach.high.i), std::max(0, -reach.low.j),
                   std::max(0, reach.high.j));
}

template <class T>
bool same_values(const FieldState<T>* a, const FieldState<T>* b) {
  return a != nullptr && b != nullptr && a->memory.view.origin == b->memory.view.origin;
}

template <class T>
void check(const Call<T>& call, const DomainState& domain) {
  if (domain.block.high.k < call.min_levels) {
    throw InputError("this stencil needs {} levels, and the grid has {}", call.min_levels,
                     domain.block.high.k);
  }
  for (const auto* fields : {&call.inputs, &call.outputs}) {
    for (const FieldState<T>* field : *fields) {
      if (field != nullptr && field->domain.get() != &domain) {
        throw InputError("the field {} belongs to another domain", field->name);
      }
    }
  }
  for (std::size_t n = 0; n < call.inputs.size(); ++n) {
    const FieldState<T>& input = *call.inputs[n];
    const InputPlan& plan = call.plans[n];
    if (!covers(input.halo, plan.reach.horizontal())) {
      throw InputError("the halo of {} is too narrow: the stencil reads {}, and the halo has {}",
                       input.name, describe(plan.reach), describe(input.halo));
    }
    for (std::size_t m = 0; m < call.outputs.size(); ++m) {
      const bool only_at_its_level = plan.reach.within_column() && input.axes == Axes::ij &&
                                     plan.demand.levels == level_bit(call.results[m]);
      if (!plan.overwritable && !only_at_its_level && same_values(&input, call.outputs[m])) {
        throw InputError(
            "{} cannot be an output too, since the stencil reads it at neighbouring points; write "
            "to another field and swap the two",
            input.name);
      }
    }
  }
  for (auto output = call.outputs.begin(); output != call.outputs.end(); ++output) {
    if (std::any_of(call.outputs.begin(), output,
                    [&](const FieldState<T>* other) { return same_values(other, *output); })) {
      throw InputError("{} is named twice as an output", (*output)->name);
    }
  }
  if (call.part.ignores_walls) return;
  if ((call.walls_between_steps & walls_of(domain.blocks.grid())) != 0) {
    throw InputError(
        "Repeated is called inside another stencil, where no boundary can hold between its steps; "
        "pass it to apply by itself, or guard its reads with p.if_has");
  }
  for (std::size_t n = 0; n < call.inputs.size(); ++n) {
    require_walls(*call.inputs[n], call.plans[n].demand.walls());
  }
}

/// The bytes of the fields that are read, and of those that are written.
template <class T>
double count_bytes(const Call<T>& call) {
  std::vector<const FieldState<T>*> moved;
  for (std::size_t n = 0; n < call.inputs.size(); ++n) {
    if (call.plans[n].used && std::count(moved.begin(), moved.end(), call.inputs[n]) == 0) {
      moved.push_back(call.inputs[n]);
    }
  }
  moved.insert(moved.end(), call.outputs.begin(), call.outputs.end());
  double points = 0;
  for (const FieldState<T>* field : moved)
    points += field != nullptr ? static_cast<double>(field->interior.points()) : 0;
  return points * sizeof(T);
}

/// Temporary `number` of the domain, with a halo that covers `extent`.
template <class T>
StructuredField<T> temporary(DomainState& domain, std::size_t number, Reach extent) {
  auto& pool = std::get<SharedResources<T>>(domain.resources).temporaries;
  if (pool.size() <= number) pool.resize(number + 1);
  auto& [halo, field] = pool[number];
  if (field.storage.size() == 0 || !covers(halo, extent)) {
    halo = hull(halo, extent);
    field = allocate_field<T>("seiche::stencil::temporary", grown({{}, domain.block.size()}, halo));
  }
  return field.view;
}

/// The part of a block that reads no stale halo, if it is worth computing while messages travel.
std::optional<Box> inner_region(Box block, Reach stale) {
  const auto margin = [](int reach, int least) { return reach == 0 ? 0 : std::max(reach, least); };
  const Box inner{{margin(-stale.low.i, largest_block.i), margin(-stale.low.j, largest_block.j), 0},
                  block.high - Offset{margin(stale.high.i, largest_block.i),
                                      margin(stale.high.j, largest_block.j), 0}};
  const bool worthwhile = inner.size().i >= largest_block.i && inner.size().j >= largest_block.j &&
                          4 * inner.points() >= block.points();
  return worthwhile && inner != block ? std::optional(inner) : std::nullopt;
}

std::array<Box, 4> frame_around(Box inner, Box block) {
  const int levels = block.high.k;
  return {Box{block.low, {block.high.i, inner.low.j, levels}},
          Box{{0, inner.high.j, 0}, block.high},
          Box{{0, inner.low.j, 0}, {inner.low.i, inner.high.j, levels}},
          Box{{inner.high.i, inner.low.j, 0}, {block.high.i, inner.high.j, levels}}};
}

/// The part of this rank's block that lies more than `width` inside all walls.
Box away_from_walls(const DomainState& domain, int width) {
  const StructuredGrid& grid = domain.blocks.grid();
  const Offset margin{grid.periodic_i ? 0 : width, grid.periodic_j ? 0 : width, 0};
  const Box inner = overlap(domain.block, {margin, grid.size - margin});
  return {inner.low - domain.block.low, inner.high - domain.block.low};
}

/// Kernels read past the end of a tiny block, which a foreign array does not allow.
template <class T>
std::vector<AllocatedField<T>> copy_foreign_inputs(const Call<T>& call, Launch<T>& launch) {
  std::vector<AllocatedField<T>> copies;
  for (std::size_t n = 0; n < call.inputs.size(); ++n) {
    if (call.inputs[n]->memory.storage.size() > 0) continue;
    copies.push_back(allocate_field<T>("seiche::stencil::copy", call.inputs[n]->stored));
    copy_points(copies.back().view, launch.views[n], call.inputs[n]->stored);
    launch.views[n] = copies.back().view;
  }
  return copies;
}

/// Where the kernels find their fields. A reduction has a plane, or else a temporary.
template <class T>
Launch<T> bind(const Call<T>& call, DomainState& domain) {
  const Offset size = domain.block.size();
  Launch<T> launch{.running =
                       call.can_run_up_columns && (!on_gpu || size.i * size.j >= many_columns)};
  const Reach top{{}, {0, 0, call.extra}};
  for (const FieldState<T>* input : call.inputs) launch.views.push_back(input->memory.view);
  int reduction = 0;
  for (const FieldState<T>* output : call.outputs) {
    launch.views.push_back(output != nullptr ? output->memory.view
                           : launch.running
                               ? plane<T>(domain, reduction++)
                               : temporary<T>(domain, call.temporaries.size() + reduction++, top));
  }
  for (std::size_t n = 0; n < call.temporaries.size(); ++n) {
    launch.views.push_back(temporary<T>(domain, n, call.temporaries[n] + top));
  }
  return launch;
}

}  // namespace

template <class T>
void Call<T>::run(DomainState& domain, const std::function<void(const Launch<T>&)>& kernels) const {
  check(*this, domain);
  const Box block{{}, domain.block.size()};
  const double bytes = part.near_walls > 0 ? 0 : count_bytes(*this);
  domain.traffic.bytes += bytes;
  ++domain.traffic.calls;

  Launch<T> launch = bind(*this, domain);
  HaloUpdate<T> halos;
  launch.streaming = !on_gpu && bytes > streaming_bytes;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    halos.require(*inputs[n], plans[n].reach);
    for (const FieldState<T>* output : outputs) {
      launch.streaming = launch.streaming && !(plans[n].used && same_values(inputs[n], output));
    }
  }
  const auto compute = [&](Box region) {
    launch.region = grown(region, {{}, {0, 0, extra}});
    if (!region.empty()) kernels(launch);
  };

  halos.start();
  std::optional<Box> inner;
  if (part.near_walls > 0) {
    inner = away_from_walls(domain, part.near_walls);
  } else if (domain.comm.size() > 1) {
    inner = inner_region(block, halos.reach());
    if (inner) compute(*inner);
  }
  halos.finish();
  if (inner) {
    for (const Box& strip : frame_around(*inner, block)) compute(strip);
  } else {
    const bool tiny = block.high.i < largest_block.i || block.high.j < largest_block.j;
    const auto copies =
        tiny ? copy_foreign_inputs(*this, launch) : std::vector<AllocatedField<T>>();
    compute(block);
  }

  auto reduction = reductions.begin();
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (outputs[n] != nullptr) {
      outputs[n]->fresh = {};
    } else {
      const int levels = launch.running ? 1 : block.high.k + results[n].extra;
      **reduction++ = reduce_over_ranks(domain, results[n].keep, launch.views[inputs.size() + n],
                                        {block.high.i, block.high.j, levels});
    }
  }
}

template <class T>
void Call<T>::prepare_series(DomainState& domain, const std::vector<Call>& calls) {
  HaloUpdate<T> halos;
  std::set<const T*> written;
  for (const Call& call : calls) {
    check(call, domain);
    for (std::size_t n = 0; n < call.inputs.size(); ++n) {
      if (written.contains(call.inputs[n]->memory.view.origin)) {
        throw InputError(
            "{} would be read for one tracer after it was written for another; write to other "
            "fields",
            call.inputs[n]->name);
      }
      halos.require(*call.inputs[n], call.plans[n].reach);
    }
    for (const FieldState<T>* output : call.outputs) {
      if (output != nullptr && !written.insert(output->memory.view.origin).second) {
        throw InputError(
            "{} is the output of two tracers: copies of a field share its values, so make them "
            "with Domain::tracers",
            output->name);
      }
    }
  }
  halos.start();
  halos.finish();
}

std::vector<double> scalars_of(const StructuredGrid& grid) {
  constexpr double far = 1e30;
  const double ni = grid.size.i, nj = grid.size.j;
  return {1.0 * grid.size.k,          grid.periodic_i ? -far : 0, grid.periodic_i ? far : ni,
          grid.periodic_j ? -far : 0, grid.periodic_j ? far : nj, grid.periodic_i ? ni : 0,
          grid.periodic_j ? nj : 0};
}

std::size_t common_length(const std::vector<std::size_t>& lengths) {
  for (const std::size_t length : lengths) {
    if (length == lengths.front()) continue;
    throw InputError("one argument of apply has {} tracers, and another has {}", lengths.front(),
                     length);
  }
  return lengths.front();
}

template struct Call<float>;
template struct Call<double>;

}  // namespace seiche::stencil::detail
