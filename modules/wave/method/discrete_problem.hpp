// A problem joined to its mesh of tetrahedra, the steps that make it, and what follows from it on
// the host.
#pragma once

#include "modules/wave/fault/fault_mesh.hpp"
#include "modules/wave/kernels/stepper.hpp"
#include "modules/wave/method/discretization.hpp"
#include "modules/wave/method/source_spread.hpp"

namespace seiche::wave {

/// A point within one of this rank's cells.
struct Hit {
  std::size_t point;
  std::size_t cell;
  Barycentric at;
};

/// A point on a face, an edge or a vertex lies in several cells; on the sea floor, in those of
/// rock.
struct Locations {
  /// This rank's, by cell and then by point.
  std::vector<Hit> hits;
  /// For each point, over all ranks: the number of hits, and the least id among their cells.
  std::vector<std::int64_t> counts;
  std::vector<GlobalIndex> first_cells;
};

/// All that a run needs, checked, and nothing on the device yet.
struct DiscreteProblem {
  /// With the receivers snapped, and potencies turned into moments.
  Problem problem;
  Domain domain;
  Timeline timeline = {};
  Locations source_places = {};
  /// Empty if the sources stay points.
  std::vector<SourceShare> source_shares = {};
  Locations receiver_places = {};
  /// This rank's faces of rock under a free surface or under water, if an output wants them.
  std::vector<CellFace> ground = {};
  std::optional<fault::FaultMesh> faults = {};
};

/// Collective. The whole set-up of a settled problem.
DiscreteProblem discretize(const Communicator& comm, Problem problem,
                           const std::optional<MeshedBox>& box, Distribution distribution,
                           Monitor& monitor);

/// Collective. Its part that follows from the sources and receivers: the timeline and the places.
void acquire(DiscreteProblem& run);

/// ADER-DG as the Solver sees it, and the ways back from that and from its waves.
std::unique_ptr<Discretization> as_discretization(DiscreteProblem run);
const DiscreteProblem& discrete_problem_of(const Discretization& ader_dg);
Stepper& stepper_of(Waves& ader_dg);

/// A cell's material is the mean over such a lattice with two points along each edge, or with more
/// where those differ by some 10%.
std::vector<Barycentric> even_points(int across);
inline constexpr int rough_lattice = 5;
inline constexpr double rough_variance = 0.002;

/// Refuses what can be seen to be wrong without a mesh. Numbers the sources unless all have an
/// origin.
void validate(Problem& problem);

/// Collective. Turns potencies into moments, and refuses sources outside the mesh or of shear in
/// water.
Locations place_sources(const Domain& domain, Sources& sources);

/// Collective. Snaps the receivers, and refuses those outside the mesh.
Locations place_receivers(const Domain& domain, Receivers& receivers);

/// Collective. Tells what the run will do, and warns of what is likely to spoil it.
void report_plan(const Monitor& monitor, const DiscreteProblem& run);

/// Collective. Of the sources, once they are placed.
std::vector<SourceHome> homes_of_sources(const DiscreteProblem& run);

/// This rank's, which refer to the run. A source that stays a point on a face, edge or vertex is
/// divided equally among the cells there.
std::vector<Forcing> forcings_of(const DiscreteProblem& run);

/// Collective, while the cells are block-cyclic. Partitions them, and predicts the load of each
/// part. Padding is left out: it is less than a block for each of two groups of cells in a cluster.
std::vector<RankLoad> predict_loads(DiscreteProblem& run, int parts, std::int64_t series);

/// Refers to the cells.
ElementMaterials materials_of(const std::vector<Cell>& cells);

/// The meshes of the snapshots, which refer to the cells. The first is collective, and gives each
/// face of the ground a point for each of its coefficients.
SnapshotMesh ground_mesh(const DiscreteProblem& run);
SnapshotMesh element_mesh(const Domain& domain);
/// Collective. That of any faces, whose `sides` ascend.
SnapshotMesh face_mesh(const Communicator& comm, std::vector<GlobalIndex> sides, int degree,
                       const std::function<Triangle(std::size_t piece)>& corners_of);

}  // namespace seiche::wave
