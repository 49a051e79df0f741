#include <metis.h>

#include "core/geometry/curves.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave {
namespace {

/// Cuts each cluster's stretch of the curve into equal runs, finding the cuts bit by bit.
std::vector<int> partition_along_curve(const Domain& domain, int parts) {
  const std::vector<Cell>& cells = domain.cells;
  std::vector<int> result(cells.size());
  for (int cluster = 0; cluster < domain.clock.clusters(); ++cluster) {
    std::vector<std::pair<std::uint64_t, std::size_t>> keys;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].cluster == cluster)
        keys.emplace_back(hilbert_key(cells[i].shape.centre(), domain.outer_bounds), i);
    }
    std::ranges::sort(keys);

    std::vector<std::uint64_t> cuts(parts - 1);  // the first key of each part but the first
    std::vector<std::int64_t> below(parts - 1);
    for (auto bit = std::uint64_t{1} << (hilbert_key_bits - 1); bit > 0; bit /= 2) {
      for (int p = 0; p < parts - 1; ++p) {
        below[p] =
            std::ranges::lower_bound(keys, std::pair{cuts[p] + bit, std::size_t{0}}) - keys.begin();
      }
      domain.comm.reduce(below, Communicator::Reduction::sum);
      for (int p = 0; p < parts - 1; ++p) {
        if (below[p] <= even_share(domain.clock.cluster_sizes[cluster], parts, p).end)
          cuts[p] += bit;
      }
    }
    for (const auto& [key, i] : keys) {
      result[i] = static_cast<int>(std::ranges::upper_bound(cuts, key) - cuts.begin());
    }
  }
  return result;
}

struct GraphNode {
  idx_t id;
  int cluster;
  int fault_faces;
  std::array<idx_t, 4> neighbours;  // -1 for none
};

/// Balances each cluster as a constraint of its own. One too small to spread counts towards the
/// next coarser one, with the weight of its more frequent steps.
std::vector<idx_t> run_metis(std::vector<GraphNode> nodes, const Clock& clock, idx_t parts) {
  std::ranges::sort(nodes, {}, &GraphNode::id);
  std::vector<int> balanced;
  for (int c = 0; c < clock.clusters(); ++c) {
    if (clock.cluster_sizes[c] >= 30 * parts) balanced.push_back(c);
  }
  if (balanced.empty()) balanced.push_back(0);

  // Half a face of a fault costs about a third of a cell.
  const idx_t cell_weight =
      std::ranges::max(nodes, {}, &GraphNode::fault_faces).fault_faces > 0 ? 3 : 1;
  auto count = static_cast<idx_t>(nodes.size());
  auto constraints = static_cast<idx_t>(balanced.size());
  std::vector<idx_t> offsets = {0};
  std::vector<idx_t> edges;
  std::vector<idx_t> weights(nodes.size() * constraints);
  for (const GraphNode& node : nodes) {
    for (const idx_t other : node.neighbours) {
      const bool listed =
          std::find(edges.begin() + offsets.back(), edges.end(), other) != edges.end();
      if (other >= 0 && other != node.id && !listed) edges.push_back(other);
    }
    offsets.push_back(static_cast<idx_t>(edges.size()));
    const auto constraint = std::lower_bound(balanced.begin(), balanced.end() - 1, node.cluster);
    weights[std::int64_t{node.id} * constraints + (constraint - balanced.begin())] =
        (cell_weight + node.fault_faces) << std::max(*constraint - node.cluster, 0);
  }

  std::vector<idx_t> result(nodes.size());
  std::vector<real_t> tolerances(constraints, 1.02);
  idx_t cut = 0;
  if (METIS_PartGraphKway(&count, &constraints, offsets.data(), edges.data(), weights.data(),
                          nullptr, nullptr, &parts, nullptr, tolerances.data(), nullptr, &cut,
                          result.data()) != METIS_OK) {
    throw SystemError("METIS failed; set mesh.partition = \"curve\"");
  }
  return result;
}

std::vector<int> partition_with_metis(const Domain& domain, int parts) {
  const Communicator& comm = domain.comm;
  std::vector<GraphNode> nodes;
  for (const Cell& cell : domain.cells) {
    GraphNode& node =
        nodes.emplace_back(GraphNode{static_cast<idx_t>(cell.id), cell.cluster, 0, {}});
    for (int f = 0; f < 4; ++f) {
      const Side& side = cell.sides[f];
      node.fault_faces += side.fault != 0 ? 1 : 0;
      node.neighbours[f] = side.on_boundary() ? -1 : static_cast<idx_t>(side.neighbour());
    }
  }
  nodes = comm.gather(nodes);
  std::vector<std::vector<int>> by_rank(comm.size());
  on_root(comm, [&] {
    GlobalIndex id = 0;
    for (const idx_t part : run_metis(std::move(nodes), domain.clock, parts)) {
      by_rank[BlockCyclic{comm.size()}.rank_of(id++)].push_back(static_cast<int>(part));
    }
  });
  return comm.all_to_all(std::move(by_rank))[0];
}

}  // namespace

std::vector<int> partition(const Domain& domain, int parts, Partitioner partitioner) {
  if (parts == 1) return std::vector<int>(domain.cells.size());
  const GlobalIndex total = domain.total_cells;
  const bool large = total > 2'000'000 || parts > 256;
  // METIS needs some cells for each part, and counts edges in 32 bits.
  const bool possible = total >= 30 * GlobalIndex{parts} && total < (1 << 28);
  const bool wanted =
      partitioner == Partitioner::metis || (partitioner == Partitioner::automatic && !large);
  return possible && wanted ? partition_with_metis(domain, parts)
                            : partition_along_curve(domain, parts);
}

}  // namespace seiche::wave
