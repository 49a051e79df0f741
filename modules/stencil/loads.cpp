#include "modules/stencil/loads.hpp"

namespace seiche::stencil {
namespace {

template <class T>
double temporary_bytes(const detail::DomainState& domain, Offset size) {
  double bytes = 0;
  for (const auto& temporary : std::get<detail::SharedResources<T>>(domain.resources).temporaries) {
    bytes += field_bytes(grown({{}, size}, temporary.first), sizeof(T));
  }
  const auto planes = std::get<detail::SharedResources<T>>(domain.resources).planes.size();
  return bytes + static_cast<double>(planes) * field_bytes({{}, {size.i, size.j, 1}}, sizeof(T));
}

RankLoad load_of_rank(const BlockDecomposition& blocks, int rank,
                      const detail::DomainState& domain) {
  const Box block = blocks.block(rank);
  RankLoad load{.work = static_cast<double>(block.points()),
                .device_bytes = temporary_bytes<float>(domain, block.size()) +
                                temporary_bytes<double>(domain, block.size())};
  for (const auto& [axes, halo, value_bytes, count] : domain.ledger.fields) {
    const Box stored = grown({{}, along(axes, block.size(), 1)}, blocks.stored(halo));
    load.device_bytes += count * field_bytes(stored, value_bytes);
  }
  for (const detail::Ledger::Updates& updates : domain.ledger.updates) {
    // What a rank sends is the mirror image of what it receives. A lone rank needs no buffer.
    const auto received = blocks.halo_size(rank, updates.reach);
    const auto sent = blocks.halo_size(rank, {-updates.reach.high, -updates.reach.low});
    load.step.exchanges += updates.count;
    load.message_bytes += updates.sent * sent.remote_columns;
    load.neighbours = std::max(load.neighbours, sent.neighbours);
    if (sent.neighbours + received.neighbours == 0) continue;
    load.device_bytes += updates.most_at_once *
                         (sent.remote_columns + received.remote_columns + received.own_columns);
  }
  load.memory_bytes = load.device_bytes;
  return load;
}

}  // namespace

StructuredGrid miniature(StructuredGrid grid) {
  // An axis of one point would make it a slice.
  grid.size = {std::min(grid.size.i, 2), std::min(grid.size.j, 2), grid.size.k};
  return grid;
}

std::vector<RankLoad> predict_loads(const BlockDecomposition& blocks, const Domain& rehearsal,
                                    const std::function<void()>& step) {
  // What the stencils of docs/performance/ reach: 50% of a core's triad, and 70% of the H100's.
  constexpr double core_bytes_a_second = 20e9;
  constexpr double gpu_bytes_a_second = 2100e9;
  for (auto& updates : rehearsal.state().ledger.updates) updates.sent = updates.count = 0;
  const Traffic before = rehearsal.traffic();
  step();
  const double bytes_a_point =
      (rehearsal.traffic().bytes - before.bytes) / static_cast<double>(rehearsal.block().points());
  std::vector<RankLoad> loads(std::size_t{1} * blocks.ranks_i() * blocks.ranks_j());
  for (int rank = 0; rank < std::ssize(loads); ++rank) {
    RankLoad& load = loads[rank] = load_of_rank(blocks, rank, rehearsal.state());
    load.step.core_seconds = load.work * bytes_a_point / core_bytes_a_second;
    load.step.gpu_seconds = load.work * bytes_a_point / gpu_bytes_a_second;
    load.step.kernels = static_cast<double>(rehearsal.traffic().calls - before.calls);
  }
  return loads;
}

}  // namespace seiche::stencil
