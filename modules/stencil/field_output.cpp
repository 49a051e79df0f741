#include "modules/stencil/field_output.hpp"

#include <algorithm>

#include "modules/stencil/domain.hpp"

namespace seiche::stencil {
namespace {

/// Puts the blocks of some levels, one rank's after another, in the order (k, j, i).
template <class T>
std::vector<T> assemble(const BlockDecomposition& blocks, const std::vector<T>& parts, int levels) {
  const Offset size = blocks.grid().size;
  std::vector<T> whole(parts.size());
  const StructuredField<T> target = dense_field(whole.data(), {{}, {size.i, size.j, levels}});
  const T* next = parts.data();
  for (int rank = 0; rank < blocks.ranks_i() * blocks.ranks_j(); ++rank) {
    const Box block = blocks.block(rank);
    for (int k = 0; k < levels; ++k) {
      for (int j = block.low.j; j < block.high.j; ++j, next += block.size().i) {
        std::copy_n(next, block.size().i, &target(block.low.i, j, k));
      }
    }
  }
  return whole;
}

}  // namespace

template <class T>
void write_field(const std::optional<NcVariable>& variable, const AnyField<T>& field,
                 std::optional<std::size_t> record) {
  const detail::DomainState& domain = *field.state().domain;
  const Offset size = domain.blocks.grid().size;
  constexpr std::int64_t points_at_once = 1 << 20;
  const int levels_at_once = ceil_div(points_at_once, std::int64_t{size.i} * size.j);
  const int levels = field.interior().high.k;
  for (int k = 0; k < levels; k += levels_at_once) {
    Box part = field.interior();
    part.low.k = k;
    part.high.k = std::min(levels, k + levels_at_once);
    std::vector<T> values = download(field.view(), part);
    if (domain.comm.size() > 1) values = domain.comm.gather(values);

    Slab slab;
    const auto add_dimension = [&](std::size_t start, std::size_t count) {
      slab.start.push_back(start);
      slab.count.push_back(count);
    };
    on_root(domain.comm, [&] {
      if (domain.comm.size() > 1) values = assemble(domain.blocks, values, part.size().k);
      if (record) add_dimension(*record, 1);
      if (variable.value().dimensions().size() > slab.start.size() + 2) {
        add_dimension(k, part.size().k);
      }
      add_dimension(0, size.j);
      add_dimension(0, size.i);
      variable->write(values, slab);
    });
  }
}

template void write_field(const std::optional<NcVariable>&, const AnyField<float>&,
                          std::optional<std::size_t>);
template void write_field(const std::optional<NcVariable>&, const AnyField<double>&,
                          std::optional<std::size_t>);

}  // namespace seiche::stencil
