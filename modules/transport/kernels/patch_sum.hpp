// A GPU's way to run the elements of a direct stiffness summation: the terms of the nodes within a
// patch never leave scratch memory. See SumOrder for the patches.
#pragma once

#include "core/layout/warp.hpp"
#include "modules/transport/kernels/summation.hpp"

namespace seiche::transport::detail {

/// A GPU's group of threads takes a patch of elements on a few levels, one slice of columns after
/// another. All that does not depend on the column is in its scratch memory, so a slice waits for
/// main memory only twice.
template <class Sum, int WidestSlice>
struct PatchKernel {
  using Element = decltype(Sum::element);
  static constexpr int levels = SharesWork<Element> ? 4 : 8;
  static constexpr int most_warps = WidestSlice * patch_elements / 32;
  static constexpr int least_resident_groups = WidestSlice > 8 ? 2 : 3;
  static constexpr int inner_points = element_points - edge_points;

  struct PatchNode {
    int node;
    std::array<std::int16_t, 4> rows;
  };
  struct alignas(16) Lists {
    std::array<std::array<int, inner_points>, patch_elements> inner;
    std::array<PatchNode, std::size_t{edge_points} * patch_elements> shared;
  };

  // Scratch holds the Lists, the tables, the shared work and a slice's edge points. These give
  // where the later ones begin, in doubles. The padding spreads the elements over the banks.
  SEICHE_INLINE static constexpr int tables_at(int place) {
    if constexpr (HasTables<Element>)
      return lanes_in<Lists, double> + place * lanes_in<typename Element::Tables, double>;
    return lanes_in<Lists, double>;
  }
  SEICHE_INLINE static constexpr int shared_at(int place, int level) {
    if constexpr (SharesWork<Element>) {
      return tables_at(patch_elements) + 2 * place +
             (place * levels + level) * lanes_in<typename Element::Shared, double>;
    }
    return tables_at(patch_elements);
  }
  static constexpr int scratch_size(int warps) {
    return shared_at(patch_elements, 0) + edge_points * 32 * warps;
  }

  /// A thread's part in its group's work.
  struct Seat {
    int first_turn;
    int elements;
    int shared_nodes;
    int first_level;
    int levels;
    int slice;  ///< the threads of an element
    int place;  ///< of its element; threads beyond the last repeat that one, and keep nothing
    int lane;
    Turn turn;
  };

  SEICHE_INLINE void operator()(const WarpGroup& group) const {
    const Seat seat = seat_in(group);
    fill_scratch(group, seat);
    const int end = (seat.first_level + seat.levels) * range.packs;
    for (int first = seat.first_level * range.packs; first < end; first += seat.slice) {
      WarpGroup::barrier();
      run_slice(group, seat, min(first + seat.lane, end - 1), first + seat.lane < end);
    }
  }

  SEICHE_INLINE Seat seat_in(const WarpGroup& group) const {
    const int parts = (range.level_packs + levels - 1) / levels;
    Seat seat{};
    seat.first_turn = range.begin + static_cast<int>(group.index) / parts * patch_elements;
    seat.elements = min(+patch_elements, range.end - seat.first_turn);
    seat.shared_nodes =
        sum.turns(seat.first_turn + 1).first_node - sum.turns(seat.first_turn).first_node;
    seat.first_level = static_cast<int>(group.index) % parts * levels;
    seat.levels = min(+levels, range.level_packs - seat.first_level);
    seat.slice = group.threads / patch_elements;
    seat.place = group.thread / seat.slice;
    seat.lane = group.thread % seat.slice;
    seat.turn = sum.turns(seat.first_turn + min(seat.place, seat.elements - 1));
    return seat;
  }

  SEICHE_INLINE void fill_scratch(const WarpGroup& group, const Seat& seat) const {
    Lists& lists = *reinterpret_cast<Lists*>(group.scratch);
    for (int i = group.thread; i < seat.shared_nodes; i += group.threads) {
      const SharedNode& shared = sum.shared_nodes(sum.turns(seat.first_turn).first_node + i);
      lists.shared[i].node = shared.node;
      for (int k = 0; k < 4; ++k)
        lists.shared[i].rows[k] = static_cast<std::int16_t>(shared.edge_rows[k] * seat.slice);
    }
    for (int i = seat.lane; i < inner_points; i += seat.slice)
      lists.inner[seat.place][i] = sum.points(seat.turn.element)[inner_point(i)];
    if constexpr (HasTables<Element>) {
      const auto* const from =
          reinterpret_cast<const double*>(&sum.element.tables(seat.turn.element));
      for (int i = seat.lane; i < tables_at(1) - tables_at(0); i += seat.slice)
        group.scratch[tables_at(seat.place) + i] = from[i];
    }
    if constexpr (SharesWork<Element>) {
      const int place = group.thread / seat.levels;
      const int level = group.thread % seat.levels;
      if (place >= seat.elements) return;
      sum.element.share(
          sum.turns(seat.first_turn + place).element, seat.first_level + level,
          *reinterpret_cast<typename Element::Shared*>(group.scratch + shared_at(place, level)));
    }
  }

  SEICHE_INLINE void run_slice(const WarpGroup& group, const Seat& seat, int column,
                               bool has_column) const {
    const Lists& lists = *reinterpret_cast<const Lists*>(group.scratch);
    double* const terms = group.scratch + shared_at(patch_elements, 0);
    const int level = column / range.packs;
    const bool keeps = has_column && seat.place < seat.elements;
    const Points<double> values =
        run_element(group.scratch, seat.turn.element, min(seat.place, seat.elements - 1),
                    level - seat.first_level, level, column);
    for_points([&](int p) {
      if (!on_edge(p)) return;
      terms[edge_row(0, p) * group.threads + group.thread] = values[p];
      if (keeps && (seat.turn.exported >> edge_row(0, p) & 1U) != 0)
        sum.edge_values(edge_row(seat.turn.element, p), column) = values[p];
    });

    // The shared nodes are dealt out in turn. The inner nodes and the first few of those are read
    // together, before the wait for the other elements.
    constexpr int batch = 4;
    const int nodes = has_column ? seat.shared_nodes : 0;
    const auto& inner = lists.inner[seat.place];
    std::array<decltype(sum.read(0, 0, 0)), inner_points + batch> reads;
    SEICHE_UNROLL
    for (int i = 0; i < inner_points; ++i) reads[i] = sum.read(inner[i], level, column);
    SEICHE_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int i = seat.place + k * patch_elements;
      reads[inner_points + k] =
          sum.read(i < nodes ? lists.shared[i].node : inner[0], level, column);
    }
    WarpGroup::barrier();

    const auto total = [&](int i) {
      return sum_terms(lists.shared[i].rows, [&](int row) { return terms[row + seat.lane]; });
    };
    SEICHE_UNROLL
    for (int i = 0; i < inner_points; ++i) {
      if (keeps) sum.write(inner[i], column, reads[i], values[inner_point(i)]);
    }
    SEICHE_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int i = seat.place + k * patch_elements;
      if (i < nodes) sum.write(lists.shared[i].node, column, reads[inner_points + k], total(i));
    }
    for (int i = seat.place + batch * patch_elements; i < nodes; i += patch_elements) {
      const int n = lists.shared[i].node;
      sum.write(n, column, sum.read(n, level, column), total(i));
    }
  }

  SEICHE_INLINE Points<double> run_element(const double* scratch, int e, int place, int own_level,
                                           int level, int column) const {
    if constexpr (HasTables<Element>) {
      const auto& tables =
          *reinterpret_cast<const typename Element::Tables*>(scratch + tables_at(place));
      if constexpr (SharesWork<Element>) {
        return sum.element(e, level, column, tables,
                           *reinterpret_cast<const typename Element::Shared*>(
                               scratch + shared_at(place, own_level)));
      } else {
        return sum.element(e, level, column, tables);
      }
    } else {
      return sum.element(e, level, column);
    }
  }

  Sum sum;
  LoopRange range;
};

template <int WidestSlice, class Sum>
void launch_patches(const char* label, const LoopRange& turns, const Sum& sum) {
  using Kernel = PatchKernel<Sum, WidestSlice>;
  const int columns = std::min(turns.level_packs, +Kernel::levels) * turns.packs;
  int slice = SharesWork<decltype(sum.element)> ? Kernel::levels : 2;
  while (slice < std::min(columns, WidestSlice)) slice *= 2;
  const std::int64_t patches = ceil_div(turns.end - turns.begin, patch_elements);
  for_each_warp_group(label, patches * ceil_div(turns.level_packs, +Kernel::levels),
                      slice * patch_elements / warp_size, Kernel{sum, turns});
}

/// Few tracers make small groups, which can have more registers for the work that they share.
template <class Sum>
void run_patches(const char* label, const LoopRange& turns, const Sum& sum) {
  if constexpr (SharesWork<decltype(sum.element)>) {
    if (turns.packs <= 2) return launch_patches<8>(label, turns, sum);
  }
  launch_patches<16>(label, turns, sum);
}

}  // namespace seiche::transport::detail
