// The local ensemble transform Kalman filter (Hunt, Kostelich and Szunyogh 2007, Physica D 230).
//
// With y an observation's deviations and d its innovation, both over sqrt((N - 1) R), and w its
// weight at a state value: A = I + sum of w y y^T. The value's deviations x become A^(-1/2) x, and
// its mean gains x · A^-1 (sum of w d y).
//
// Forming A loses as many digits as its trace has, so where observations are far more precise than
// the ensemble a slower way is taken, through its square root.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "modules/ensemble/kernels/batched_symmetric.hpp"
#include "modules/ensemble/kernels/local_observations.hpp"
#include "modules/ensemble/kernels/square_root_information.hpp"
#include "modules/ensemble/method/inverse_root.hpp"
#include "modules/ensemble/method/transform_nodes.hpp"

namespace seiche::ensemble {

/// Up to this trace, forming A leaves the result good to 10⁻⁸ of the spread.
inline constexpr double most_trace = 1e8;

/// The poles of x^(-1/2) on ever longer intervals, in rows that end with weights of zero.
struct PoleTable {
  static constexpr int row_length = 48;
  static constexpr double shortest = 16;
  static constexpr double growth = 2;

  SEICHE_INLINE static int start_for(double largest) {
    int start = 0;
    for (double end = shortest; end < largest; end *= growth) start += row_length;
    return start;
  }

  static std::vector<Pole> make() {
    std::vector<Pole> table;
    for (double end = shortest; end < growth * most_trace; end *= growth) {
      std::vector<Pole> row = inverse_root_poles(end);
      row.resize(row_length);
      table.insert(table.end(), row.begin(), row.end());
    }
    return table;
  }
};

/// A batch as the LETKF takes it.
struct ScaledObservations {
  Array<double> rows;  ///< (observation, member): y, with d as one more member
  Array<Pole> poles;   ///< a PoleTable's
  double trace_limit;  ///< above which the square root is used; infinite if it never is
};

/// One matrix and its vectors for each lane of each tile that is worked on at once.
struct TransformWorkspace {
  /// `tasks` is the number of tiles times that of layer sets.
  TransformWorkspace(ArrayList& list, std::int64_t tasks, int members, bool needs_root)
      : length(std::max(
            SymmetricMatrix::length(members + 1) + (4 + 3 * VectorBatch::capacity) * members,
            needs_root ? InformationRoot::length(members) + members : 0)) {
    constexpr std::int64_t most_values = std::int64_t{1} << 28;
    const std::int64_t per_worker = std::int64_t{length} * tile_size;
    workers = std::min({std::int64_t{concurrent_tiles()}, most_values / per_worker, tasks});
    values = list.zeros<double>("seiche::ensemble::letkf_workspace", workers * per_worker);
  }

  int length;  ///< for one lane
  std::int64_t workers;
  Array<double> values;
};

/// Runs work(index, memory) for `count` items. Workers take turns at them, which spreads clusters
/// of observations among the workers.
template <class Work>
struct InTurns {
  Work work;
  std::int64_t count;
  TransformWorkspace space;

  void run(const char* label) const {
    for_each_uneven(label, space.workers * threads_per_tile, *this);
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t lane = thread % threads_per_tile;
    const LaneVector memory{reinterpret_cast<Lanes*>(space.values.data()) +
                            (thread - lane) * space.length + lane};
    for (std::int64_t index = thread; index < count; index += space.workers * threads_per_tile)
      work(index, memory);
  }
};

/// Layers of a local ensemble that share a transform, in a pack of columns.
struct StateLayers {
  EnsembleView local;
  const int* layers;
  int count;
  std::int64_t slot;

  SEICHE_INLINE bool all_masked() const {
    for (int v = 0; v < count; ++v) {
      if (any_lane(is_number(load(local.at(0, layers[v], slot))))) return false;
    }
    return true;
  }

  /// The members lie too far apart for a CPU to foresee.
  SEICHE_INLINE void fetch_ahead(int first) const {
    for (int v = first; v < min(count, first + VectorBatch::capacity); ++v) {
      for (int i = 0; i <= local.members; ++i) prefetch(local.at(i, layers[v], slot));
    }
  }

  SEICHE_INLINE Lanes mean(int v) const {
    return load(local.at(Statistic::prior_mean, layers[v], slot));
  }

  SEICHE_INLINE void get(int v, LaneVector deviations) const {
    const Lanes centre = mean(v);
    assign(deviations, local.members,
           [&](int i) { return load(local.at(i, layers[v], slot)) - centre; });
  }

  template <class Mask>
  SEICHE_INLINE void put(int v, Mask changed, Lanes increment, LaneVector deviations) const {
    const Lanes centre = mean(v) + increment;
    const auto posterior = [&](int i) {
      return select(changed, centre + deviations[i], load(local.at(i, layers[v], slot)));
    };
    stream(local.members, posterior,
           [&](int i, Lanes value) { store(local.at(i, layers[v], slot), value); });
  }
};

/// The transforms of one pack of columns. They act on `vectors`, which are used as StateLayers are.
struct LocalTransform {
  /// Observations added to the matrix in one pass over it. A GPU's matrices are in no cache.
  static constexpr int group_size = on_gpu ? 320 : 64;
  /// A block of the matrix that stays in registers during a pass.
  static constexpr int block_rows = on_gpu ? 7 : 4;
  static constexpr int block_columns = on_gpu ? 7 : 4;

  struct Group {
    std::array<const double*, group_size> rows;
    std::array<Lanes, group_size> weights;
    int count;
    bool is_first;  ///< the matrix is then taken to be the identity
  };

  LocalObservations nearby;
  ScaledObservations scaled;

  /// Where the block passes the triangle's edge, it repeats the last row or column.
  SEICHE_INLINE static void add_block(const Group& group, SymmetricMatrix matrix, int top,
                                      int left) {
    const int last = matrix.size - 1;
    const auto for_each_entry = [&](const auto& visit) SEICHE_INLINE_LAMBDA {
      SEICHE_UNROLL
      for (int r = 0; r < block_rows; ++r) {
        SEICHE_UNROLL
        for (int c = 0; c < block_columns; ++c)
          visit(r, c, min(top + r, last), min(left + c, last));
      }
    };
    std::array<std::array<Lanes, block_columns>, block_rows> sums;
    for_each_entry([&](int r, int c, int i, int j) SEICHE_INLINE_LAMBDA {
      sums[r][c] = group.is_first ? Lanes{} + (i == j ? 1.0 : 0.0) : matrix.row(i)[min(i, j)];
    });
    for (int k = 0; k < group.count; ++k) {
      const double* row = group.rows[k];
      const Lanes weight = group.weights[k];
      for_each_entry([&](int r, int c, int i, int j)
                         SEICHE_INLINE_LAMBDA { sums[r][c] += weight * row[i] * row[j]; });
    }
    for_each_entry([&](int r, int c, int i, int j) SEICHE_INLINE_LAMBDA {
      if (top + r <= last && left + c <= i) matrix.row(i)[j] = sums[r][c];
    });
  }

  KOKKOS_INLINE_FUNCTION static void add(Group& group, SymmetricMatrix matrix) {
    for (int top = 0; top < matrix.size; top += block_rows) {
      for (int left = 0; left < min(top + block_rows, matrix.size); left += block_columns)
        add_block(group, matrix, top, left);
    }
    group.count = 0;
    group.is_first = false;
  }

  SEICHE_INLINE const double* row_of(int observation) const {
    return scaled.rows.data() + std::int64_t{observation} * (nearby.local.members + 1);
  }

  /// Fills the matrix, and returns the sum of the weights.
  KOKKOS_INLINE_FUNCTION Lanes assemble(const WorkItem& item, SymmetricMatrix matrix) const {
    Lanes total{};
    Group group;
    group.count = 0;
    group.is_first = true;
    nearby.for_each_in_reach(item, [&](int observation, Lanes weight) SEICHE_INLINE_LAMBDA {
      group.rows[group.count] = row_of(observation);
      group.weights[group.count] = weight;
      total += weight;
      if (++group.count == group_size) add(group, matrix);
    });
    add(group, matrix);
    return total;
  }

  /// For the lanes whose `trace` is over the limit.
  template <class Vectors>
  KOKKOS_INLINE_FUNCTION void transform_by_root(const WorkItem& item, const Vectors& vectors,
                                                Lanes trace, LaneVector memory) const {
    const int n = nearby.local.members;
    const auto chosen = trace > scaled.trace_limit;
    const InformationRoot root{memory, n};
    root.set_identity();
    // Deviations sum to zero but for rounding, which precise observations would take for one more
    // way to fit them. An observation of that sum, as precise as any, rules it out.
    const Lanes precision = select(chosen, square_root(trace), Lanes{});
    for (int i = 0; i <= n; ++i) root.incoming()[i] = i < n ? precision : Lanes{};
    root.fold();
    nearby.for_each_in_reach(item, [&](int observation, Lanes weight) {
      const Lanes scale = select(chosen, square_root(weight), Lanes{});
      for (int i = 0; i <= n; ++i) root.incoming()[i] = scale * row_of(observation)[i];
      root.fold();
    });
    root.orthogonalize();
    const LaneVector prior = root.incoming();
    const LaneVector posterior = memory + InformationRoot::length(n);
    for (int v = 0; v < vectors.count; ++v) {
      vectors.get(v, prior);
      vectors.put(v, chosen, root.transform(prior, posterior), posterior);
    }
  }

  /// Adds T^(-1/2) `priors` to `posteriors`. Each lane takes the fewest poles that its own
  /// `largest` eigenvalue allows, whatever its neighbours need.
  KOKKOS_INLINE_FUNCTION void add_inverse_root(Tridiagonal reduced, Lanes largest,
                                               VectorBatch priors, VectorBatch posteriors,
                                               LaneVector pivots) const {
    std::array<const Pole*, lane_count> own;
    for (int lane = 0; lane < lane_count; ++lane)
      own[lane] = &scaled.poles(PoleTable::start_for(lane_of(largest, lane)));
    for (int p = 0;; ++p) {
      const Lanes weight = make_pack<double>([&](int lane) { return own[lane][p].weight; });
      if (!any_lane(weight > 0.0)) return;
      const Lanes shift = make_pack<double>([&](int lane) { return own[lane][p].shift; });
      add_solutions(reduced, shift, weight, priors, posteriors, posteriors.next(), pivots);
    }
  }

  /// For the `chosen` lanes. The matrix has one more row, which holds the sum of w d y.
  template <class Vectors, class Mask>
  KOKKOS_INLINE_FUNCTION void transform_by_matrix(const Vectors& vectors, Mask chosen, Lanes trace,
                                                  LaneVector memory) const {
    const int n = nearby.local.members;
    const SymmetricMatrix matrix{memory, n};
    const VectorBatch pull{matrix.row(n), n, 1};
    const VectorBatch single{memory + SymmetricMatrix::length(n + 1), n, 1};
    const LaneVector mean_weights = single[0];
    const Tridiagonal reduced{single[1], single[2], n};
    const LaneVector pivots = single[3];

    tridiagonalize(matrix, reduced, {single[3], n, 2});
    const Lanes largest = select(chosen, min(trace, eigenvalue_bound(reduced)), Lanes{});
    change_basis(matrix, pull, false);
    for (int i = 0; i < n; ++i) mean_weights[i] = Lanes{};
    add_solutions(reduced, Lanes{}, splat(1.0), pull, single, {single[4], n, 1}, pivots);

    vectors.fetch_ahead(0);
    for (int first = 0; first < vectors.count; first += VectorBatch::capacity) {
      const VectorBatch priors{single[4], n, min(vectors.count - first, +VectorBatch::capacity)};
      const VectorBatch posteriors = priors.next();
      for (int v = 0; v < priors.count; ++v) {
        vectors.get(first + v, priors[v]);
        for (int i = 0; i < n; ++i) posteriors[v][i] = Lanes{};
      }
      vectors.fetch_ahead(first + VectorBatch::capacity);
      change_basis(matrix, priors, false);
      add_inverse_root(reduced, largest, priors, posteriors, pivots);
      change_basis(matrix, posteriors, true);
      for (int v = 0; v < priors.count; ++v)
        vectors.put(first + v, chosen, dot(priors[v], mean_weights, n), posteriors[v]);
    }
  }

  template <class Vectors>
  KOKKOS_INLINE_FUNCTION void operator()(const WorkItem& item, const Vectors& vectors,
                                         LaneVector memory) const {
    const int n = nearby.local.members;
    const SymmetricMatrix matrix{memory, n + 1};
    const Lanes total_weight = assemble(item, matrix);
    Lanes trace{};
    for (int i = 0; i < n; ++i) trace += matrix.row(i)[i];
    const auto ordinary = select(trace > scaled.trace_limit, Lanes{}, total_weight) > 0.0;
    if (any_lane(ordinary)) transform_by_matrix(vectors, ordinary, trace, memory);
    if (any_lane(trace > scaled.trace_limit)) transform_by_root(item, vectors, trace, memory);
  }
};

/// Updates `sets` with transforms that are interpolated between those of nodes.
void transform_between_nodes(LocalEnsemble& local, const std::vector<LayerSet>& sets,
                             const DeviceObservations& places, const ScaledObservations& scaled,
                             const NodeSpacing& spacing);

/// Lists the transforms that it holds for a subdomain.
void list_node_transforms(ArrayList& list, const Subdomain& subdomain, int members, int stride);

}  // namespace seiche::ensemble
