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
  double per_air;  // of the level
  // The level's lower interface cuts this floating layer, with so much of its air above the cut,
  // and these factors for Parabola::excess.
  int cut_layer;
  double cut_air;
  double cut_upper;
  double cut_lower;
};

/// `shift` leads from the lower edge of the floating layer down to that of the level. Depths are
/// measured from the top of a nearby layer, so rounding stays that small.
SEICHE_INLINE void find_cut(LevelGeometry* column, int levels, int level, double shift) {
  int layer = level;
  double depth = column[level].floating + shift;
  while (layer > 0 && depth < 0) depth += column[--layer].floating;
  while (layer < levels - 1 && depth > column[layer].floating) depth -= column[layer++].floating;
  const double x = clamp(depth / column[layer].floating, 0.0, 1.0);
  LevelGeometry& here = column[level];
  here.cut_layer = layer;
  here.cut_air = depth;
  here.cut_upper = -depth * (1 - x) * (1 - x);
  here.cut_lower = -depth * x * (1 - x);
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

/// Fills the levels [level, end) of one column. `ahead` is the distance in memory to a column that
/// will soon be wanted.
SEICHE_INLINE void remap_stretch(const Column& floating, const LevelGeometry* geometry, int levels,
                                 int level, int end, const Column& result, int ahead) {
  int layer = level > 0 ? geometry[level - 1].cut_layer : 0;
  ColumnReconstruction reconstruction(floating, geometry, levels, layer);
  Parabola profile = reconstruction.next();
  // A level's mass is counted beyond the mean of its first layer, which keeps a uniform tracer
  // exactly so.
  Lanes first = profile.mean();
  Lanes surplus{};
  if (level > 0)
    surplus = -profile.excess(geometry[level - 1].cut_upper, geometry[level - 1].cut_lower);
  for (; level < end; ++level) {
    const LevelGeometry& here = geometry[level];
    for (; layer < here.cut_layer; ++layer) {
      surplus += geometry[layer].floating * (profile.mean() - first);
      profile = reconstruction.next();
    }
    const Lanes excess = profile.excess(here.cut_upper, here.cut_lower);
    store(result[level],
          first + (surplus + excess + here.cut_air * (profile.mean() - first)) * here.per_air);
    first = profile.mean();
    surplus = -excess;
    if constexpr (on_gpu) {
      prefetch_on_gpu(floating[min(level + 6, levels - 1)]);
    } else {  // there are more streams than a CPU follows by itself
      prefetch(floating[level] + ahead);
      prefetch(result[level] + ahead);
    }
  }
}

/// A group takes a few columns. It works out their geometry in its scratch memory, and then each
/// thread fills a stretch of levels of one pack of tracers.
struct RemapKernel {
  static constexpr int geometry_size = lanes_in<LevelGeometry, double>;
  static constexpr int levels_per_warp = on_gpu ? 96 : max_levels;
  static constexpr int most_warps = (max_levels + levels_per_warp - 1) / levels_per_warp;
  static constexpr int least_resident_groups = 2;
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

    // Until the cuts are found, cut_air holds the thinning, then the level's gain, then its shift.
    for_levels([&](LevelGeometry* column, int node, int level) SEICHE_INLINE_LAMBDA {
      column[level].floating = air.thickness(level, node, dt);
      column[level].cut_air = air.thinning(level, node);
    });
    for_columns([&](LevelGeometry* column, int node) SEICHE_INLINE_LAMBDA {
      double thinning = 0;
      for (int level = 0; level < levels; ++level) thinning += column[level].cut_air;
      air.surface_pressure(node) -= dt * thinning;
    });
    if (levels == 1) return;
    for_levels([&](LevelGeometry* column, int node, int level) SEICHE_INLINE_LAMBDA {
      const auto thickness = [&](int offset) SEICHE_INLINE_LAMBDA {
        return column[min(max(level + offset, 0), levels - 1)].floating;
      };
      column[level].weights = ppm_weights(thickness(-1), thickness(0), thickness(1), thickness(2));
      column[level].per_air = 1 / air.thickness(level, node);
      column[level].cut_air = air.thickness(level, node) - thickness(0);
    });
    for_columns([&](LevelGeometry* column, int /*node*/) SEICHE_INLINE_LAMBDA {
      double shift = 0;
      for (int level = 0; level < levels - 1; ++level) {
        shift += column[level].cut_air;
        column[level].cut_air = shift;
      }
      column[levels - 1].cut_air = 0;
    });
    for_levels([&](LevelGeometry* column, int /*node*/, int level) SEICHE_INLINE_LAMBDA {
      find_cut(column, levels, level, column[level].cut_air);
    });

    // A GPU's neighbouring threads take neighbouring tracers, and a CPU takes neighbouring nodes.
    const int packs = floating.shape().components / lanes;
    const int row_width = floating.shape().chunk_levels * floating.shape().chunk_components;
    for (int item = group.thread; item < nodes * stretches * packs; item += group.threads) {
      const int pack = on_gpu ? item % packs : item / nodes / stretches;
      const int stretch = item / (on_gpu ? packs : nodes) % stretches;
      const int i = on_gpu ? item / packs / stretches : item % nodes;
      const bool last = first + i + 2 >= static_cast<int>(air.surface_pressure.size());
      remap_stretch(floating.column(first + i, pack * lanes), geometry + i * levels, levels,
                    stretch * levels / stretches, (stretch + 1) * levels / stretches,
                    result.column(first + i, pack * lanes), last ? 0 : 2 * row_width);
    }
  }

  Air air;
  double dt;
  Field floating;
  Field result;
  int group_nodes;
  int stretches;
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
  constexpr int longest = 24;
  const int fewest = ceil_div(shape.levels, longest);
  const int nodes = on_gpu ? std::clamp(threads / (fewest * packs), 1, room) : room;
  const int stretches = std::clamp(threads / (nodes * packs), fewest, ceil_div(shape.levels, 3));
  for_each_warp_group("seiche::transport::remap",
                      ceil_div(air.surface_pressure.extent_int(0), nodes), warps,
                      RemapKernel{air, dt, tracers, spare_, nodes, stretches});
  if (shape.levels > 1) std::swap(tracers, spare_);
}

}  // namespace seiche::transport
