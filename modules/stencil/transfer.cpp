#include "modules/stencil/transfer.hpp"

#include "core/layout/strict_arithmetic.hpp"
#include "modules/stencil/detail/halo_update.hpp"
#include "modules/stencil/detail/tiling.hpp"
#include "modules/stencil/detail/walls.hpp"

namespace seiche::stencil {
namespace detail {
namespace {

Offset divided(Offset a, Offset b) { return {a.i / b.i, a.j / b.j, a.k / b.k}; }
constexpr Offset multiplied(Offset a, Offset b) { return {a.i * b.i, a.j * b.j, a.k * b.k}; }

/// Of the grids' sizes, along the axes that the fields have.
template <class T>
Offset factor_between(const FieldState<T>& fine, const FieldState<T>& coarse) {
  if (fine.axes != coarse.axes || fine.on != coarse.on || !has(fine.axes, Axes::i) ||
      !has(fine.axes, Axes::j)) {
    throw InputError("{} and {} must be fields of one kind, which vary along both i and j",
                     fine.name, coarse.name);
  }
  const Offset many = along(fine.axes, fine.domain->blocks.grid().size, 1);
  const Offset few = along(fine.axes, coarse.domain->blocks.grid().size, 1);
  const Offset factor = divided(many, few);
  if (multiplied(factor, few) != many) {
    throw InputError(
        "the {} x {} x {} cells of {} are no whole multiple of the {} x {} x {} of {}; the target "
        "comes first",
        many.i, many.j, many.k, fine.name, few.i, few.j, few.k, coarse.name);
  }
  if (fine.on == On::interfaces && factor.k > 1) {
    throw InputError("{} lies on interfaces, so both grids must have the same levels", fine.name);
  }
  const int ranks = coarse.domain->comm.size();
  if (ranks != 1 && ranks != fine.domain->comm.size()) {
    throw InputError("{} and {} lie on different ranks; make the coarse domain with coarsened",
                     fine.name, coarse.name);
  }
  return factor;
}

/// A view of `source` in the whole grid's indices, which is up to date on `needed(block)` for this
/// rank's block of `target`. The blocks of two grids need not line up, so it may be a copy with a
/// wider halo.
template <class T>
StructuredField<T> view_for(FieldState<T>& source, const DomainState& target, const auto& needed) {
  const DomainState& domain = *source.domain;
  Reach reach{};
  for (int rank = 0; rank < target.comm.size(); ++rank) {
    const Box wanted = needed(target.blocks.block(rank));
    const Box own = domain.blocks.block(domain.comm.size() == 1 ? 0 : rank);
    reach = hull(reach, Reach{wanted.low - own.low, wanted.high - own.high}.horizontal());
  }
  FieldState<T>* field = &source;
  if (!covers(source.halo, reach)) {
    field = &scratch_like(source, hull(source.halo, reach), 0);
    copy_points(field->memory.view, source.memory.view, source.interior);
    copy_walls(*field, source);
  }
  HaloUpdate<T> halos;
  halos.require(*field, reach);
  halos.start();
  halos.finish();
  StructuredField<T> view = field->memory.view;
  view.origin = &view(-domain.block.low);
  return view;
}

}  // namespace

template <class T>
struct Restrict {
  StructuredField<T> coarse, fine;
  Offset origin, factor;

  SEICHE_INLINE void operator()(Offset p) const {
    const Offset first = multiplied(origin + p, factor);
    T sum = 0;
    for (int k = 0; k < factor.k; ++k) {
      for (int j = 0; j < factor.j; ++j) {
        for (int i = 0; i < factor.i; ++i) sum += fine(first + Offset{i, j, k});
      }
    }
    coarse(p) = sum / static_cast<T>(factor.i * factor.j * factor.k);
  }
};

template <class T>
struct Prolong {
  StructuredField<T> fine, coarse;
  Offset origin;
  Divisor factor_i, factor_j, factor_k;
  int levels;
  Prolongation options;

  /// The coarse cell that holds a fine one, the nearer of its neighbours, and that one's weight.
  struct Pair {
    int own, other;
    T weight;
  };
  static SEICHE_INLINE Pair pair(int index, Divisor factor) {
    const int own = factor.quotient(index);
    const int halves = 2 * factor.remainder(index) + 1 - factor.value();  // from the centre
    return {own, own + (halves > 0) - (halves < 0),
            static_cast<T>(halves < 0 ? -halves : halves) / static_cast<T>(2 * factor.value())};
  }
  static SEICHE_INLINE T blend(T own, T other, T weight) {
    return strict::multiply_add(weight, other - own, own);
  }

  SEICHE_INLINE void operator()(Offset p) const {
    const Pair i = pair(origin.i + p.i, factor_i), j = pair(origin.j + p.j, factor_j),
               k = pair(p.k, factor_k);
    const auto on_level = [&](int level) {
      return blend(blend(coarse(i.own, j.own, level), coarse(i.other, j.own, level), i.weight),
                   blend(coarse(i.own, j.other, level), coarse(i.other, j.other, level), i.weight),
                   j.weight);
    };
    const T own = on_level(k.own);
    const T other = k.other < 0         ? strict::multiply(static_cast<T>(options.below), own)
                    : k.other == levels ? strict::multiply(static_cast<T>(options.above), own)
                                        : on_level(k.other);
    const T value = blend(own, other, k.weight);
    fine(p) = options.add ? fine(p) + value : value;
  }
};

}  // namespace detail

Domain coarsened(const Domain& fine, Offset factor) {
  StructuredGrid grid = fine.blocks().grid();
  const Offset size = grid.size;
  if (Box{{}, factor}.empty() ||
      detail::multiplied(detail::divided(size, factor), factor) != size) {
    throw InputError(
        "a grid of {} x {} x {} cells cannot be coarsened by {} x {} x {}; each factor must divide "
        "its axis",
        size.i, size.j, size.k, factor.i, factor.j, factor.k);
  }
  grid.size = detail::divided(size, factor);
  const int halo = fine.halo().high.i;
  const int ranks_i = fine.blocks().ranks_i(), ranks_j = fine.blocks().ranks_j();
  constexpr int narrowest_block = 4;
  if ((ranks_i > 1 && grid.size.i < narrowest_block * ranks_i) ||
      (ranks_j > 1 && grid.size.j < narrowest_block * ranks_j)) {
    return {Communicator::self(), {grid, halo}};
  }
  return {fine.comm(), {grid, halo, ranks_i}};
}

template <class T>
void restrict_to(AnyField<T>& coarse, const AnyField<T>& fine) {
  using namespace detail;
  const Offset factor = factor_between(fine.state(), coarse.state());
  const DomainState& target = *coarse.state().domain;
  Array<T> whole;
  StructuredField<T> source;
  if (target.comm.size() < fine.state().domain->comm.size()) {
    whole = to_device("seiche::stencil::whole", gather_whole(fine.state()));
    source = dense_field(whole.data(), {{}, multiplied(coarse.interior().size(), factor)});
  } else {
    source = view_for(fine.state(), target, [&](Box block) {
      return Box{multiplied(block.low, factor), multiplied(block.high, factor)};
    });
  }
  for_each_point("seiche::stencil::restrict", coarse.interior(),
                 Restrict<T>{coarse.view(), source, target.block.low, factor});
  coarse.mark_changed();
}

template <class T>
void prolong_to(AnyField<T>& fine, const AnyField<T>& coarse, const Prolongation& options) {
  using namespace detail;
  const Offset factor = factor_between(fine.state(), coarse.state());
  const Offset margin{factor.i > 1 ? 1 : 0, factor.j > 1 ? 1 : 0, 0};
  if (!covers(coarse.state().halo, {-margin, margin})) {
    throw InputError("{} needs a halo of 1 to be prolonged", coarse.name());
  }
  require_walls(coarse.state(), 0b0011U * margin.i | 0b1100U * margin.j);
  const DomainState& target = *fine.state().domain;
  const StructuredField<T> source = view_for(coarse.state(), target, [&](Box block) {
    return Box{divided(block.low, factor) - margin,
               divided(block.high + factor - Offset{1, 1, 1}, factor) + margin};
  });
  for_each_point(
      "seiche::stencil::prolong", fine.interior(),
      Prolong<T>{fine.view(), source, target.block.low, Divisor(factor.i), Divisor(factor.j),
                 Divisor(factor.k), coarse.interior().high.k, options});
  fine.mark_changed();
}

template void restrict_to(AnyField<float>&, const AnyField<float>&);
template void restrict_to(AnyField<double>&, const AnyField<double>&);
template void prolong_to(AnyField<float>&, const AnyField<float>&, const Prolongation&);
template void prolong_to(AnyField<double>&, const AnyField<double>&, const Prolongation&);

}  // namespace seiche::stencil
