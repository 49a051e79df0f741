// The state of the air in each column, beyond its motion. Heights follow from the hypsometric
// equation, dz = -(R T / g) dp / p. The eddy diffusivity is the larger of a given profile's and, in
// a boundary layer of height h, that of the K-profile
//   K = κ w z (1 - z / h)²,
// whose eddies have the velocity w = h / (their turnover time).
#pragma once

#include "modules/transport/kernels/air.hpp"
#include "modules/transport/kernels/regridder.hpp"
#include "modules/transport/method/processes.hpp"

namespace seiche::transport {

/// Values between two records, as (level, node). The nodes are padded to whole packs.
struct Blend {
  Matrix<double> earlier;
  Matrix<double> later;
  double share = 0;

  /// At one node, or at a pack of them.
  template <class Value = double>
  SEICHE_INLINE Value at(int level, int node) const {
    const auto first = load_as<Value>(&earlier(level, node));
    return first + share * (load_as<Value>(&later(level, node)) - first);
  }
};

/// The air's density in the middle of each layer, in kg/m³.
struct Density {
  Array<Hybrid> middles;
  Array<double> surface_pressure;
  Blend temperature;

  SEICHE_INLINE double operator()(int level, int node) const {
    return middles(level).at(surface_pressure(node)) / (gas_constant * temperature.at(level, node));
  }
};

/// The bottom of one layer, at a pack of nodes.
struct Interface {
  Lanes height;    ///< above the ground, m
  Lanes weight;    ///< density times gravity, Pa/m
  Lanes exchange;  ///< the air that eddies swap across it, Pa/s
};

/// Of all layers and packs of nodes.
struct Interfaces {
  Array<Interface> values;
  Array<Hybrid> pressures;   ///< of the top, and of each layer's bottom
  Array<int> highest_mixed;  ///< (pack), the first layer whose bottom eddies cross, or the last
  int packs = 0;
  int levels = 0;

  SEICHE_INLINE Interface& operator()(int level, int pack) const {
    return values(on_gpu ? std::int64_t{level} * packs + pack
                         : std::int64_t{pack} * levels + level);
  }
  /// The layer that holds a height above the ground.
  SEICHE_INLINE int level_at(double height, int node) const {
    int level = levels - 1;
    while (level > 0 && lane_of((*this)(level - 1, node / lanes).height, node % lanes) <= height)
      --level;
    return level;
  }
};

/// The pack of value(node) for these nodes, of which there are `count`; the last fills the pack.
template <class Value>
SEICHE_INLINE Lanes of_nodes(int pack, int count, const Value& value) {
  return make_pack<double>(
      [&](int lane) SEICHE_INLINE_LAMBDA { return value(min(pack * lanes + lane, count - 1)); });
}

/// Times are those of the problem, whichever way it is run.
class ColumnAir {
 public:
  ColumnAir(ArrayList& list, const SubdomainSizes& n, const Problem& problem, const Layers& layers);

  /// Collective. The first call must be for the start of the run, whose surface pressure places the
  /// layers among the temperature's levels.
  void update(const Mesh& mesh, const Air& air, double time);
  /// Collective. Reads the records around that time, after which it needs an update.
  void read(const Mesh& mesh, double time);
  /// Collective. In kg/m²/s.
  Blend precipitation(const Mesh& mesh, double time);

  const Interfaces& interfaces() const { return interfaces_; }
  const Density& density() const { return density_; }

 private:
  /// One quantity of the weather, with the two records that are at hand.
  struct Series {
    Series(ArrayList& list, const SubdomainSizes& n, const std::optional<WeatherField>& source,
           int levels);

    const GriddedField* field = nullptr;
    std::optional<Regridder> regridder;
    std::array<int, 2> records{-1, -1};
    Blend blend;
  };
  void blend(Series& series, const Mesh& mesh, RecordSpan span);

  const Problem& problem_;
  Series temperature_;
  Series boundary_layer_;
  Series precipitation_;
  Array<double> first_pressure_;
  bool started_ = false;
  Array<double> profile_heights_;
  Array<double> profile_diffusivities_;
  Interfaces interfaces_;
  Density density_;
};

}  // namespace seiche::transport
