// A mesh is a list of self-contained cells, of which each rank holds a part.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/base/host_loops.hpp"
#include "core/parallel/error_tally.hpp"
#include "modules/wave/method/tetrahedron.hpp"
#include "modules/wave/problem.hpp"

namespace seiche::wave {

inline constexpr GlobalIndex max_cells = GlobalIndex{1} << 34;

/// A cell's face, and what lies beyond it.
struct Side {
  static constexpr GlobalIndex free_surface = -1;
  static constexpr GlobalIndex absorbing = -2;

  /// 4 * cell + face of the other side, or a kind of boundary.
  GlobalIndex opposite = free_surface;
  /// The neighbour's. A free surface has no impedance, and an absorbing face the cell's own.
  int rank = 0;
  std::int16_t cluster = 0;
  /// If the face is on a fault, which of the faults' surfaces, from 1.
  std::int16_t fault = 0;
  double zp = 0;
  double zs = 0;

  bool on_boundary() const { return opposite < 0; }
  GlobalIndex neighbour() const { return opposite / 4; }
};

struct Cell {
  /// Counts the tetrahedra of the file from 0.
  GlobalIndex id = 0;
  /// What the file calls it.
  std::int64_t label = 0;
  /// Once connected, the corners are ordered by comes_before().
  Tetrahedron shape;
  int volume = 0;
  int cluster = 0;
  Material material;
  /// What that leaves out of the model: MaterialMean::variance.
  float material_variance = 0;
  /// What the fastest waves feel: with attenuation, stiffer than the material.
  Moduli moduli;
  std::array<Side, 4> sides;
  /// In the matched layer: along which of its axes.
  std::array<bool, 3> stretched = {};
  /// Its MaterialRule, if that is anisotropic. `material` then has its fastest and slowest speeds.
  std::int8_t anisotropic_rule = -1;
  /// The rate at which it loses velocity, over the layer's damping.
  float drag = 0;

  int stretches() const { return static_cast<int>(std::ranges::count(stretched, true)); }
  bool in_layer() const { return stretches() > 0; }
  std::string name() const {
    if (in_layer()) return "the matched layer's element at " + to_string(shape.centre());
    return formatted("element {} at {}", label, to_string(shape.centre()));
  }
};

/// Until they are partitioned, the ranks take turns at runs of cells.
struct BlockCyclic {
  static constexpr GlobalIndex run = 256;
  int ranks;

  int rank_of(GlobalIndex id) const { return static_cast<int>(id / run % ranks); }
  std::size_t place_of(GlobalIndex id) const { return id / run / ranks * run + id % run; }
  GlobalIndex id_at(int rank, GlobalIndex place) const {
    return (place / run * ranks + rank) * run + place % run;
  }
  /// How many of `total` cells a rank gets.
  GlobalIndex share_of(int rank, GlobalIndex total) const {
    const GlobalIndex round = run * ranks;
    return total / round * run + std::clamp<GlobalIndex>(total % round - rank * run, 0, run);
  }
};

/// A face of one of this rank's cells.
struct CellFace {
  std::size_t cell;
  int face;
};

struct TaggedFace {
  Triangle corners;
  int group = 0;
};

/// What a reader gives: this rank's block-cyclic share of the cells, and any share of the tagged
/// faces.
struct RawMesh {
  std::string name;
  std::vector<Cell> cells;
  std::vector<TaggedFace> faces;
  GroupNames surfaces;
  GroupNames volumes;
  /// Whether surfaces have SeisSol's codes.
  bool is_puml = false;
};

/// A Box, divided into bricks.
struct Bricks {
  /// The planes between bricks along each axis, ascending.
  std::array<std::vector<double>, 3> planes;
  /// The heights at which the volume changes, each one of the planes.
  std::vector<double> interfaces = {};
};

/// Each of a brick's six tetrahedra is a path along three of its edges, from the lowest corner to
/// the highest.
inline constexpr int brick_paths[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                          {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

/// Collective. Cuts each brick into six tetrahedra.
RawMesh make_box_mesh(const Communicator& comm, const Bricks& box);

struct MeshedBox;

/// Collective. A box without its matched layer: graded in all directions at once where that is
/// wanted and possible, or else the bricks between its planes.
RawMesh mesh_of_box(const Communicator& comm, const MeshedBox& box, bool graded);

/// Collective. Nothing if the relief is so rough that it would crush an element.
std::optional<RawMesh> make_graded_mesh(const Communicator& comm, const MeshedBox& box);

/// Collective.
RawMesh mesh_from_arrays(const Communicator& comm, const Tetrahedra& whole);

/// Collective. Orders each cell's corners by comes_before(), and refuses flat elements.
void order_corners(const Communicator& comm, RawMesh& mesh);

/// Collective. Orders each cell's corners, and finds what lies opposite each side. Refuses flat and
/// tangled elements, and outer faces without a kind of boundary.
/// Side::fault counts the `faults`, which ascend.
void connect(const Communicator& comm, RawMesh& mesh, const Boundaries& boundaries,
             const std::vector<int>& faults = {});

/// Collective. The surfaces that absorb.
std::set<int> absorbing_groups(const Communicator& comm, const RawMesh& mesh,
                               const Boundaries& boundaries);

/// Release 0.1 took the material at a cell's centre. Now it is averaged, and the model must cover
/// the centres, unless the box's set-up has seen to that.
enum class Sampling { centres, averaged, averaged_in_box };

/// Collective.
void assign_materials(const Communicator& comm, RawMesh& mesh,
                      const std::vector<MaterialRule>& rules,
                      Sampling sampling = Sampling::averaged);

/// Whether one of the user's words, numbers or names in any letter case, stands for this group.
bool names_group(const std::vector<std::string>& words, int group, const GroupNames& names);

/// The first of the words that stands for none of the groups.
std::optional<std::string> unknown_group(const std::vector<std::string>& words,
                                         const std::set<int>& groups, const GroupNames& names);

/// "1, 2 ('basement')".
std::string describe_groups(const std::set<int>& groups, const GroupNames& names);

/// Collective. All that any rank has.
template <class T>
std::set<T> union_over_ranks(const Communicator& comm, const std::set<T>& mine) {
  const std::vector<T> all = comm.concatenate(std::vector<T>(mine.begin(), mine.end()));
  return {all.begin(), all.end()};
}

/// Collective. Blank cells, or a SystemError on all ranks if one lacks the memory.
std::vector<Cell> make_cells(const Communicator& comm, std::size_t count);

/// Collective. Sends cells, whose ids follow the mesh's, to their block-cyclic places in it.
void add_cells(const Communicator& comm, RawMesh& mesh, std::vector<Cell> cells);

std::vector<GlobalIndex> ids_of(std::span<const Cell> cells);

/// Collective.
Bounds bounds_of(const Communicator& comm, std::span<const Cell> cells);

/// Collective. Calls the sampler, which messages call `name`.
template <class Value>
std::vector<Value> sample_at(const Communicator& comm, const Sampler<Value>& sampler,
                             const std::vector<Vec3>& points, const std::string& name) {
  std::vector<Value> values = sampler(points);
  collectively(comm, [&] {
    if (values.size() == points.size()) return;
    throw InputError("{} gave {} values for {} points", name, values.size(), points.size());
  });
  return values;
}

}  // namespace seiche::wave
