#include "modules/transport/kernels/remap.hpp"

#include <utility>

#include "core/layout/warp.hpp"
#include "modules/transport/kernels/ppm.hpp"
#include "modules/transport/problem.hpp"

namespace seiche::transport {
namespace {

/// What the tracers of a column share on one level.
struct LevelGeometry {
  double floating;  // the thickness of the floating layer
  PpmWeights<double> weights;
  // The level's lower interface cuts this floating layer, this far down.
  double cut_fraction;
  int cut_layer;
};

/// Finds the cuts of one column, as depths. Depths are measured from the top of the current layer,
/// so rounding stays that small.
SEICHE_INLINE void cut_layers(LevelGeometry* column, int levels) {
  int layer = 0;
  double depth = 0;
  double floating = column[0].floating;
  for (int level = 0; level < levels - 1; ++level) {
    depth += column[level].cut_fraction;
    while (layer < levels - 1 && depth > floating) {
      depth -= floating;
      floating = column[++layer].floating;
    }
    column[level].cut_layer = layer;
    column[level].cut_fraction = depth;
  }
  column[levels - 1].cut_layer = levels - 1;
  column[levels - 1].cut_fraction = column[levels - 1].floating;
}

/// Reconstructs a column's layers one after the other, each mean read once. Beyond the ends the
/// mixing ratio is constant.
class ColumnReconstruction {
 public:
  SEICHE_INLINE ColumnReconstruction(const Column& means, const LevelGeometry* geometry, int levels,
                                     int first)
      : means_(means), geometry_(geometry), last_(levels - 1), layer_(first - 1) {
    own_ = mean_of(layer_);
    below_ = mean_of(layer_ + 1);
    beyond_ = mean_of(layer_ + 2);
    slope_ = limited_slope(weights_of(layer_), own_ - mean_of(layer_ - 1), below_ - own_);
    next();
  }

  /// The profile of the current layer, after which the one below becomes current.
  SEICHE_INLINE Parabola next() {
    const Lanes next_mean = mean_of(layer_ + 3);
    const Lanes jump = below_ - own_;
    const Lanes next_slope = limited_slope(weights_of(layer_ + 1), jump, beyond_ - below_);
    const Lanes bottom = lower_edge(weights_of(layer_), own_, jump, slope_, next_slope);
    const Parabola profile(top_, own_, bottom);
    top_ = bottom;
    slope_ = next_slope;
    own_ = below_;
    below_ = beyond_;
    beyond_ = next_mean;
    ++layer_;
    return profile;
  }

 private:
  SEICHE_INLINE Lanes mean_of(int layer) const { return load(means_[min(max(layer, 0), last_)]); }
  SEICHE_INLINE const PpmWeights<double>& weights_of(int layer) const {
    return geometry_[min(max(layer, 0), last_)].weights;
  }

  Column means_;
  const LevelGeometry* geometry_;
  int last_;
  int layer_;
  Lanes top_{};
  Lanes slope_{};
  Lanes own_{};
  Lanes below_{};
  Lanes beyond_{};
};

/// Fills the levels [level, end) of one column, each as a weighted mean of pieces of parabolas.
/// `ahead` is the distance in memory to a column that will soon be wanted.
SEICHE_INLINE void remap_stretch(const Column& floating, const LevelGeometry* geometry, int levels,
                                 int level, int end, const Column& result, int ahead, int deeper) {
  int layer = level > 0 ? geometry[level - 1].cut_layer : 0;
  double from = level > 0 ? geometry[level - 1].cut_fraction : 0.0;
  ColumnReconstruction reconstruction(floating, geometry, levels, layer);
  // Summing departures from the first piece keeps a uniform tracer exactly so.
  Lanes first{};
  Lanes surplus{};
  double air = 0;
  for (;; ++layer) {
    const Parabola profile = reconstruction.next();
    const double thickness = geometry[layer].floating;
    if (on_gpu && deeper > 0) prefetch_on_gpu(floating[min(layer + deeper, levels - 1)]);
    const auto take = [&](double to) SEICHE_INLINE_LAMBDA {
      const double piece = (to - from) * thickness;
      const Lanes mean = profile.mean(from, to);
      if (air == 0) first = mean;
      surplus += piece * (mean - first);
      air += piece;
      from = to;
    };
    while (geometry[level].cut_layer <= layer) {
      take(geometry[level].cut_fraction);
      store(result[level], first + surplus * (1 / air));
      // There are more streams than a CPU follows by itself.
      prefetch(floating[level] + ahead);
      prefetch(result[level] + ahead);
      if (++level == end) return;
      surplus = Lanes{};
      air = 0;
    }
    take(1);
    from = 0;
  }
}

/// A group takes a few columns. It works out their geometry in its scratch memory, and then each
/// thread fills a stretch of levels of one pack of tracers.
struct RemapKernel {
  static constexpr int geometry_size = lanes_in<LevelGeometry, double>;
  static constexpr int levels_per_warp = on_gpu ? 128 : max_levels;
  static constexpr int most_warps = (max_levels + levels_per_warp - 1) / levels_per_warp;
  static constexpr int least_resident_groups = 3;
  static constexpr int scratch_size(int warps) { return warps * levels_per_warp * geometry_size; }

  SEICHE_INLINE void operator()(const WarpGroup& group) const {
    const int levels = floating.shape().levels;
    const int first = static_cast<int>(group.index) * group_nodes;
    const int nodes = min(group_nodes, static_cast<int>(air.surface_pressure.size()) - first);
    auto* const geometry = reinterpret_cast<LevelGeometry*>(group.scratch);
    // Both call visit(the column's geometry, its node, ...), and then wait for the whole group.
    const auto for_columns = [&](const auto& visit) SEICHE_INLINE_LAMBDA {
      for (int i = group.thread; i < nodes; i += group.threads)
        visit(geometry + i * levels, first + i);
      WarpGroup::barrier();
    };
    const auto for_levels = [&](const auto& visit) SEICHE_INLINE_LAMBDA {
      const int teams = on_gpu ? nodes : 1;
      const int team_size = group.threads / teams;
      for (int i = group.thread / team_size; i < nodes; i += teams) {
        for (int level = group.thread % team_size; level < levels; level += team_size)
          visit(geometry + i * levels, first + i, level);
      }
      WarpGroup::barrier();
    };

    // Until the cuts are found, cut_fraction holds the thinning and then the new thickness.
    for_levels([&](LevelGeometry* column, int node, int level) SEICHE_INLINE_LAMBDA {
      column[level].floating = air.thickness(level, node, dt);
      column[level].cut_fraction = air.thinning(level, node);
    });
    for_columns([&](LevelGeometry* column, int node) SEICHE_INLINE_LAMBDA {
      double thinning = 0;
      for (int level = 0; level < levels; ++level) thinning += column[level].cut_fraction;
      air.surface_pressure(node) -= dt * thinning;
    });
    if (levels == 1) return;
    for_levels([&](LevelGeometry* column, int node, int level) SEICHE_INLINE_LAMBDA {
      const auto thickness = [&](int offset) SEICHE_INLINE_LAMBDA {
        return column[min(max(level + offset, 0), levels - 1)].floating;
      };
      column[level].weights = ppm_weights(thickness(-1), thickness(0), thickness(1), thickness(2));
      column[level].cut_fraction = air.thickness(level, node);
    });
    for_columns([&](LevelGeometry* column, int /*node*/)
                    SEICHE_INLINE_LAMBDA { cut_layers(column, levels); });
    for_levels([&](LevelGeometry* column, int /*node*/, int level) SEICHE_INLINE_LAMBDA {
      LevelGeometry& here = column[level];
      here.cut_fraction = min(here.cut_fraction / column[here.cut_layer].floating, 1.0);
    });

    // A GPU's neighbouring threads take neighbouring tracers, and a CPU takes neighbouring nodes.
    const int packs = floating.shape().components / lanes;
    for (int item = group.thread; item < nodes * stretches * packs; item += group.threads) {
      const int pack = on_gpu ? item % packs : item / nodes / stretches;
      const int stretch = item / (on_gpu ? packs : nodes) % stretches;
      const int i = on_gpu ? item / packs / stretches : item % nodes;
      const bool last = first + i + 2 >= static_cast<int>(air.surface_pressure.size());
      remap_stretch(floating.column(first + i, pack * lanes), geometry + i * levels, levels,
                    stretch * levels / stretches, (stretch + 1) * levels / stretches,
                    result.column(first + i, pack * lanes), last ? 0 : 2 * floating.shape().width(),
                    deeper);
    }
  }

  Air air;
  double dt;
  Field floating;
  Field result;
  int group_nodes;
  int stretches;
  int deeper;
};

}  // namespace

Remap::Remap(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape) {
  if (shape.packed_levels == 1 && shape.levels > 1)
    spare_ = Field(list, "remapped tracers", shape, n.nodes_in_reach);
}

void Remap::apply(const Air& air, double dt, Field& tracers) {
  const FieldShape& shape = tracers.shape();
  if (shape.packed_levels > 1) return remap_packed_levels(air, dt, tracers);
  const int warps = std::max(on_gpu ? 4 : 1, ceil_div(shape.levels, +RemapKernel::levels_per_warp));
  const int threads = warps * warp_size;
  const int packs = shape.components / lanes;
  const int room = std::min(warps * RemapKernel::levels_per_warp / shape.levels, 32);
  // Each stretch repeats the work of about two levels, so short ones serve only to fill the group.
  const int longest = 24;
  const int fewest = ceil_div(shape.levels, longest);
  const int nodes = on_gpu ? std::clamp(threads / (fewest * packs), 1, room) : room;
  const int stretches = std::clamp(threads / (nodes * packs), fewest, ceil_div(shape.levels, 3));
  for_each_warp_group("seiche::transport::remap",
                      ceil_div(air.surface_pressure.extent_int(0), nodes), warps,
                      RemapKernel{air, dt, tracers, spare_, nodes, stretches, 8});
  if (shape.levels > 1) std::swap(tracers, spare_);
}

}  // namespace seiche::transport
