// The fields and the constants of a rank's spectral elements, on the device.
#pragma once

#include "core/base/host_loops.hpp"
#include "core/layout/array_list.hpp"
#include "modules/wave/spectral/run.hpp"
#include "modules/wave/spectral/storage.hpp"

namespace seiche::wave::spectral {

/// Which elements a rank keeps in which blocks. Around its own it holds one ring of ghosts: these
/// have no material, and their owners send the parts at the nodes that they share with this rank.
template <class T>
struct Blocks {
  static constexpr int lanes = team_lanes<T>;

  Blocks(const Run& run, const Block& mine)
      : owned(mine),
        held(mine.widened().overlap(run.mesh.all())),
        count(to_local(ceil_div<GlobalIndex>(held.count(), lanes), "blocks of elements")),
        margin((held.size[0] * (held.size[2] + 1) + 1) / lanes + 2),
        extras(count) {
    const Block& inner = run.mesh.inner();
    nodes.first = std::ranges::min(inner.first) > 0 ? 1 : 0;
    for (GlobalIndex e = 0; e < held.count(); ++e) {
      const Brick brick = held.brick(e);
      for (int axis = 0; axis < 3 && owned.contains(brick); ++axis) {
        const int inside = brick[axis] - inner.first[axis];
        LocalIndex& layer = extras[e / lanes].layer[axis];
        if ((inside < 0 || inside >= inner.size[axis]) && layer < 0) layer = layers++;
      }
    }
    for (const Place& place : run.source_places) add_load(place.brick);
    for (const SourceShare& share : run.sources) add_load(share.brick);
  }

  LocalIndex element(const Brick& brick) const {
    return static_cast<LocalIndex>(held.number(brick));
  }
  BlockParts& extras_of(const Brick& brick) { return extras[element(brick) / lanes]; }
  /// An element's number in an array that only some blocks have a place in.
  LocalIndex within(LocalIndex place, const Brick& brick) const {
    return place * lanes + element(brick) % lanes;
  }

  Block owned;
  Block held;
  LocalIndex count;
  /// Blocks of zeros before and after the parts, so that every neighbour can be read.
  LocalIndex margin;
  OwnedNodes nodes{};
  std::vector<BlockParts> extras;
  LocalIndex layers = 0;
  LocalIndex loads = 0;

 private:
  void add_load(const Brick& brick) {
    if (owned.contains(brick) && extras_of(brick).load < 0) extras_of(brick).load = loads++;
  }
};

/// The arrays that StepArrays describes.
template <class T>
struct Wavefield {
  /// It shares the constants of `medium`, if that is given.
  Wavefield(ArrayList& list, const Run& run, const Blocks<T>& blocks,
            const Wavefield* medium = nullptr)
      : mechanisms(run.mesh.attenuation().mechanisms()), margin(size(blocks.margin, vector_rows)) {
    const auto zeros = [&](const std::string& name, LocalIndex count, int rows) {
      return list.zeros<T>("seiche::wave::" + name, size(count, rows));
    };
    const auto constant = [&](Array<T> Wavefield::*array, const char* name, LocalIndex count,
                              int rows) {
      this->*array = medium != nullptr ? medium->*array : zeros(name, count, rows);
    };
    for (Array<T>& array : parts)
      array = zeros("parts", blocks.count + 2 * blocks.margin, vector_rows);
    before = zeros("before", blocks.count, 3 * blocks.nodes.count());
    constant(&Wavefield::kept_speed, "kept_speed", blocks.count, blocks.nodes.count());
    constant(&Wavefield::constants, "constants", blocks.count, block_constant_rows);
    constant(&Wavefield::lines, "lines", run.mesh.curved() ? blocks.count : 0,
             rows_per_line * face_nodes);
    constant(&Wavefield::felt_moduli, "felt_moduli", blocks.count, 2 * element_nodes * mechanisms);
    memory = zeros("memory", blocks.count, stress_rows * mechanisms);
    layers = zeros("layers", blocks.layers, layer_rows);
    loads = zeros("loads", blocks.loads, load_rows);
    measures = zeros("measures", blocks.count, measure_rows);
    extras = list.zeros<BlockParts>("seiche::wave::extras", blocks.count);
  }

  static std::int64_t size(std::int64_t blocks, int rows) { return blocks * rows * team_lanes<T>; }

  int mechanisms;
  std::int64_t margin;  // values before the first block of parts
  /// After an even and after an odd number of steps.
  std::array<Array<T>, 2> parts;
  Array<T> before, kept_speed, constants, lines, felt_moduli, memory, layers, loads, measures;
  Array<BlockParts> extras;
};

/// The waves, as other kernels of this scheme see them.
template <class T>
class ElementWaves : public Waves {
 public:
  /// Of the next step.
  virtual StepArrays<T> arrays() const = 0;
  virtual const Wavefield<T>& field() const = 0;
  virtual Blocks<T>& blocks() = 0;
  /// For a state that has been written into the field.
  virtual void resume_at(std::int64_t steps) = 0;
};

/// Collective. As start_waves. `medium` may be a field of the same mesh that has taken no step, and
/// then gives the constants and the matched layer.
template <class T>
std::unique_ptr<ElementWaves<T>> start_in(const Run& run, const Recording& recording,
                                          const Wavefield<T>* medium);

/// The host's copy of some consecutive blocks of an array.
template <class T>
class Staged {
 public:
  Staged(const Array<T>& array, int rows, std::int64_t offset = 0)
      : array_(array), rows_(rows), offset_(offset) {}

  void begin(IndexRange blocks) {
    first_ = blocks.begin * team_lanes<T>;
    values_.assign(array_.size() == 0 ? 0 : Wavefield<T>::size(blocks.size(), rows_), 0);
  }
  void set(LocalIndex element, int row, double value) {
    values_[place_of<T>(element - first_, rows_, row)] = static_cast<T>(value);
  }
  void send() const {
    if (!values_.empty()) copy_to_device(array_, values_, offset_ + first_ * rows_);
  }

 private:
  Array<T> array_;
  int rows_;
  std::int64_t offset_;
  std::int64_t first_ = 0;
  std::vector<T> values_;
};

/// Fills in all that each element knows by itself. Its parts of the nodes' masses are left in place
/// of the first component of the even parts.
template <class T>
class ConstantLoader {
 public:
  ConstantLoader(const Run& run, const Blocks<T>& blocks, const Wavefield<T>& waves)
      : run_(run),
        blocks_(blocks),
        constants_(waves.constants, block_constant_rows),
        lines_(waves.lines, rows_per_line * face_nodes),
        felt_(waves.felt_moduli, 2 * element_nodes * waves.mechanisms),
        masses_(waves.parts[0], vector_rows, waves.margin) {
    for (const double rate : run.mesh.attenuation().rates())
      gains_.push_back(Relaxation(rate, run.step()).gain);
    for (int z = 0; run.mesh.box().level && z < blocks.owned.size[2]; ++z)
      level_media_.push_back(run.mesh.media({blocks.owned.first[0], blocks.owned.first[1], z}));
  }

  void load() {
    constexpr int lanes = team_lanes<T>;
    // Small enough for the caches of the host's threads.
    const GlobalIndex batch = std::max(128 / lanes, 1) * GlobalIndex{host_threads()};
    const std::array all = {&constants_, &lines_, &felt_, &masses_};
    for (GlobalIndex first = 0; first < blocks_.count; first += batch) {
      const IndexRange range{first, std::min<GlobalIndex>(first + batch, blocks_.count)};
      for (Staged<T>* staged : all) staged->begin(range);
      for_each_on_host(range.size(), [&](std::int64_t block) {
        const GlobalIndex end = std::min((first + block + 1) * lanes, blocks_.held.count());
        for (GlobalIndex e = (first + block) * lanes; e < end; ++e)
          describe(static_cast<LocalIndex>(e));
      });
      for (Staged<T>* staged : all) staged->send();
    }
  }

 private:
  using Media = std::array<Attenuation::Medium, element_nodes>;

  void describe(LocalIndex e) {
    const Brick brick = blocks_.held.brick(e);
    for (int side = 0; side < 6; ++side) {
      Brick beside = brick;
      beside[side / 2] += 2 * (side % 2) - 1;
      constants_.set(e, neighbour_row + side, blocks_.held.contains(beside) ? 1 : 0);
    }
    if (!blocks_.owned.contains(brick)) return;
    const Shape shape = run_.mesh.shape(brick);
    for (int axis = 0; axis < 3; ++axis)
      constants_.set(e, scale_row + axis, axis < 2 ? shape.scale[axis] : shape.z_scale[0]);
    for (int line = 0; run_.mesh.curved() && line < face_nodes; ++line) {
      lines_.set(e, line, shape.z_scale[line]);
      for (const int axis : {0, 1}) {
        const auto& [bottom, top] = shape.slopes[axis];
        lines_.set(e, (1 + 2 * axis) * face_nodes + line, (top[line] + bottom[line]) / 2);
        lines_.set(e, (2 + 2 * axis) * face_nodes + line, (top[line] - bottom[line]) / 2);
      }
    }
    if (level_media_.empty()) return describe_nodes(e, shape, run_.mesh.media(brick));
    describe_nodes(e, shape, level_media_[brick[2]]);
  }

  void describe_nodes(LocalIndex e, const Shape& shape, const Media& media) {
    const int mechanisms = static_cast<int>(gains_.size());
    for (int node = 0; node < element_nodes; ++node) {
      const auto& [moduli, shear, bulk] = media[node];
      const double volume = shape.volume(node);
      const int row = node_row(node);
      masses_.set(e, row, volume * moduli.density);
      constants_.set(e, moduli_row + row, volume * moduli.lambda);
      constants_.set(e, moduli_row + element_nodes + row, volume * moduli.mu);
      for (int l = 0; l < mechanisms; ++l) {
        const double mu = shear[l] * moduli.mu;
        felt_.set(e, 2 * l * element_nodes + row,
                  gains_[l] * volume * (bulk[l] * moduli.bulk() - 2 * mu / 3));
        felt_.set(e, (2 * l + 1) * element_nodes + row, gains_[l] * volume * mu);
      }
    }
  }

  const Run& run_;
  const Blocks<T>& blocks_;
  Staged<T> constants_, lines_, felt_, masses_;
  std::vector<double> gains_;
  std::vector<Media> level_media_;
};

/// The layer's rates along the three axes, on the device.
struct DeviceProfiles {
  Array<LayerRates> rates[3];
  Brick first;
  Brick size;

  DeviceProfiles(const Run& run, const Block& held) : first(held.first), size(held.size) {
    for (int axis = 0; axis < 3; ++axis)
      rates[axis] = to_device("seiche::wave::layer_rates", run.layer.rates[axis]);
  }
  KOKKOS_FUNCTION const LayerRates& at(std::int64_t element, int axis, int index) const {
    const auto e = static_cast<int>(element);
    const int brick = axis == 0   ? e % size[0]
                      : axis == 2 ? e / size[0] % size[2]
                                  : min(e / size[0] / size[2], size[1] - 1);
    return rates[axis](degree * (first[axis] + brick) + index);
  }
};

/// Once the constants hold the nodes' whole masses: turns these into mobilities, and fills in the
/// matched layer's rates.
template <class T>
void load_layer(const Wavefield<T>& waves, const DeviceProfiles& profiles, OwnedNodes owned,
                double step) {
  const auto constants = waves.constants;
  const auto kept_speed = waves.kept_speed;
  const auto layers = waves.layers;
  const auto extras = waves.extras;
  const std::int64_t elements = std::ssize(extras) * team_lanes<T>;
  for_each_index(
      "seiche::wave::load_layer", elements, KOKKOS_LAMBDA(std::int64_t e) {
        LayerRates along[3][edge_nodes];
        for (int axis = 0; axis < 3; ++axis) {
          const std::int64_t layer = extras(e / team_lanes<T>).layer[axis];
          for (int n = 0; n < edge_nodes; ++n) {
            const LayerRates& rates = along[axis][n] = profiles.at(e, axis, n);
            if (layer < 0) continue;
            const double rate = (rates.d + rates.alpha) * step;
            const std::int64_t within = layer * team_lanes<T> + e % team_lanes<T>;
            layers(place_of<T>(within, layer_rows, 2 * n)) =
                static_cast<T>((2 - rate) / (2 + rate));
            layers(place_of<T>(within, layer_rows, 2 * n + 1)) =
                static_cast<T>(rates.d * step / (2 + rate));
          }
        }
        for (int node = 0; node < element_nodes; ++node) {
          const int i = node_index(node, 0);
          const int j = node_index(node, 1);
          const int k = node_index(node, 2);
          const double friction =
              along[0][i].friction + along[1][j].friction + along[2][k].friction;
          const bool rigid = along[0][i].rigid || along[1][j].rigid || along[2][k].rigid;
          T& mass = constants(place_of<T>(e, block_constant_rows, mobility_row + node_row(node)));
          mass = mass > 0 && !rigid ? static_cast<T>(step * step / mass) : 0;
          if (min(i, min(j, k)) >= owned.first)
            kept_speed(place_of<T>(e, owned.count(), owned.number(i, j, k))) =
                static_cast<T>(1 / (1 + friction * step));
        }
      });
}

}  // namespace seiche::wave::spectral
