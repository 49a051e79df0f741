// Direct stiffness summation: what elements compute at their points, added up at the nodes.
#pragma once

#include "modules/transport/mesh.hpp"

namespace seiche::transport {

/// For EdgeSum::run: a kernel whose packs on one tier take turns, because they share costly work.
template <class Element>
concept SharesWork = requires(const Element& element) {
  element.share(0, 0);
};

/// Every rank that touches a node adds the same terms in the same order, so one exchange serves
/// and the result does not depend on the number of ranks.
class EdgeSum {
 public:
  EdgeSum(const Mesh& mesh, int width)
      : mesh_(mesh),
        rims_("rim values", mesh.patch.own_elements * rim_points + mesh.patch.ghost_rims.size(),
              width),
        ghosts_(mesh.rim_map) {}

  /// Collective. element(e, tier, column) returns the Points<Value> of an own element, and
  /// node(n, tier, column, sum) receives the total of each touched node, once. It may overwrite
  /// what `element` reads at that node. If it SharesWork, it is called as
  /// element(e, tier, column, element.share(e, tier)).
  template <class Value, class Element, class Node>
  void run(const char* label, int tiers, int packs, const Element& element, const Node& node) {
    constexpr int step = lanes_in<Value, double>;
    const Patch& patch = mesh_.patch;
    const Scatter<Value, Element, Node> scatter{mesh_.work_order, mesh_.points, rims_,
                                                element,          node,         packs};
    const int items = SharesWork<Element> ? 1 : packs;
    const Join<Value, Node> join{mesh_.junctions, rims_, node};
    const int junctions = static_cast<int>(patch.junctions.size());

    for_each_column<step>(label, {0, patch.border_elements, tiers, items}, scatter);
    auto pending = ghosts_.start(rims_.rows());
    for_each_column<step>(label, {patch.border_elements, patch.own_elements, tiers, items},
                          scatter);
    for_each_column<step>("seiche::transport::edge_sum", {0, patch.inner_junctions, tiers, packs},
                          join);
    pending.finish();
    for_each_column<step>("seiche::transport::edge_sum",
                          {patch.inner_junctions, junctions, tiers, packs}, join);
  }

  template <class Value, class Element, class Node>
  struct Scatter {
    Array<int> order;
    Array<Points<int>> points;
    SlabView rims;
    Element element;
    Node node;
    int packs;

    SEICHE_INLINE void operator()(int turn, int tier, int column) const {
      const int e = order(turn);
      if constexpr (SharesWork<Element>) {
        const auto shared = element.share(e, tier);
        for (int pack = tier * packs; pack < (tier + 1) * packs; ++pack) {
          const int first = pack * lanes_in<Value, double>;
          hand_on(e, tier, first, element(e, tier, first, shared));
        }
      } else {
        hand_on(e, tier, column, element(e, tier, column));
      }
    }

    SEICHE_INLINE void hand_on(int e, int tier, int column, const Points<Value>& values) const {
      for_points([&](int p) SEICHE_INLINE_LAMBDA {
        if (on_rim(p)) {
          store(&rims(rim_row(e, p), column), values[p]);
        } else {
          node(points(e)[p], tier, column, values[p]);
        }
      });
    }
  };

  template <class Value, class Node>
  struct Join {
    Array<Junction> junctions;
    SlabView rims;
    Node node;

    SEICHE_INLINE void operator()(int index, int tier, int column) const {
      const Junction junction = junctions(index);
      const auto term = [&](int i) SEICHE_INLINE_LAMBDA {
        return load_as<Value>(&rims(junction.rims[i], column));
      };
      Value sum = term(0) + term(1);
      if (junction.rims[2] >= 0) sum += term(2);
      if (junction.rims[3] >= 0) sum += term(3);
      node(junction.node, tier, column, sum);
    }
  };

 private:
  const Mesh& mesh_;
  SlabView rims_;
  Exchange<double> ghosts_;
};

/// For EdgeSum::run: stores each node's sum divided by its area.
struct PerArea {
  Array<double> area;
  SlabView result;

  template <class Value>
  SEICHE_INLINE void operator()(int node, int /*tier*/, int column, const Value& sum) const {
    store(&result(node, column), sum * (1 / area(node)));
  }
};

}  // namespace seiche::transport
