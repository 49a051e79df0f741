// When each shared node is summed.
#pragma once

#include <vector>

#include "modules/transport/method/subdomain.hpp"

namespace seiche::transport {

/// A GPU's group of threads takes this many turns at once.
inline constexpr int patch_elements = 16;

/// An element's place in the order.
struct Turn {
  int element;
  int first_node;  ///< of the shared nodes that are summed after it
  unsigned
      exported;  ///< on a GPU, a bit for each edge point whose node is not summed within the patch
};

/// The elements take their turns in Subdomain::work_order: the border in one launch and the
/// interior in another. A CPU shares each launch evenly among its threads, and a thread sums a node
/// as soon as it has done the node's last element, while the terms are in its cache. A GPU cuts
/// each launch into patches, and sums the nodes within a patch in scratch memory; they are listed
/// with its first turn. All other nodes are summed after both launches.
struct SumOrder {
  /// No threads stand for a GPU.
  SumOrder(const Subdomain& subdomain, int thread_count);

  /// The row of a patch's scratch memory for a point of its element in the given place.
  SEICHE_INLINE static constexpr int scratch_row(int place, int edge_point) {
    return edge_point * patch_elements + place;
  }

  int threads;
  /// Those of each turn; then those that wait for threads; then those that wait for ranks.
  std::vector<SharedNode> shared_nodes;
  /// After the own elements' come three more, for the two runs that wait and for the end.
  std::vector<Turn> turns;
  /// For each own element, the element in whose rows it stores its edge points. A thread reuses
  /// rows that it has summed, which are still in its cache.
  std::vector<int> slots;

 private:
  void reuse_slots(const Subdomain& subdomain, const std::vector<int>& last_run);
};

}  // namespace seiche::transport
