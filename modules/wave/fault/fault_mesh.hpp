// The faults of a problem, joined to its mesh on the host.
#pragma once

#include "core/base/monitor.hpp"
#include "core/checkpoint/checksum.hpp"
#include "modules/wave/fault/face_rule.hpp"
#include "modules/wave/fault/storage.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave::fault {

/// One side of a face.
struct FaceWall {
  GlobalIndex side;  // 4 * id + face
  int rank;
  /// Its place among this rank's cells; -1 if it is on another rank.
  LocalIndex cell;
  double zp;
  double zs;
  double density;
  /// At the reference frequency.
  double rigidity;
};

/// Both ranks of a face between ranks hold it, and solve it alike. Nothing in it depends on the
/// rank but `FaceWall::cell`. It counts as the footwall's.
struct Face {
  std::array<FaceWall, 2> walls;
  Triangle corners;
  /// By Direction.
  std::array<Vec3, 3> frame;
  double area;
  int surface;
  int fault;
  int cluster;

  GlobalIndex id() const { return walls[footwall].side; }
  bool is_own() const { return walls[footwall].cell >= 0; }
  bool crosses_ranks() const { return walls[0].rank != walls[1].rank; }
  /// Whether the walls are too alike for slip to change the normal stress.
  bool is_in_one_rock() const {
    const auto alike = [](double a, double b) { return std::abs(a - b) < 0.025 * (a + b); };
    return alike(walls[0].zp, walls[1].zp) && alike(walls[0].zs, walls[1].zs);
  }
  Vec3 point(const OnFace& at) const {
    return at[0] * corners[0] + at[1] * corners[1] + at[2] * corners[2];
  }
  double mean_edge() const {
    return (norm(corners[1] - corners[0]) + norm(corners[2] - corners[1]) +
            norm(corners[0] - corners[2])) /
           3;
  }
  double rigidity() const { return 2 / (1 / walls[0].rigidity + 1 / walls[1].rigidity); }
};

/// A receiver on one of this rank's own faces. One on an edge or a corner is on several.
struct FaceProbe {
  std::size_t receiver;
  std::size_t face;
  OnFace at;
};

struct FaultMesh {
  FaceRule rule;
  std::vector<Law> laws = {};
  /// This rank's, by rising id.
  std::vector<Face> faces = {};
  int parameter_rows = 0;
  /// (face, point, row).
  std::vector<double> parameters = {};
  /// By face, and then by receiver.
  std::vector<FaceProbe> probes = {};
  std::int64_t sample_count = 0;
  double sample_interval = 1;
  /// The problem's time when the stepper starts.
  double first_time = 0;

  /// The number of samples up to a time.
  std::int64_t samples_until(double time) const {
    return 1 + static_cast<std::int64_t>(std::max(time, 0.0) / sample_interval);
  }
  const double* parameters_at(std::size_t face, int point) const {
    return &parameters[(face * rule.size() + point) * parameter_rows];
  }
};

/// The surfaces of a mesh that are faults: for each, its number and its place in Problem::faults.
/// Side::fault counts them from 1. Collective; refuses a fault that names none.
struct Surface {
  int number;
  int fault;
};
std::vector<Surface> find_surfaces(const Communicator& comm, const RawMesh& mesh,
                                   const Problem& problem);

/// Collective. With the parameters sampled and checked, and the receivers moved onto the faces.
FaultMesh make_fault_mesh(const Domain& domain, const std::vector<Surface>& surfaces,
                          Problem& problem);

/// The steps of that, all collective.
void sample_parameters(const Communicator& comm, const Problem& problem, FaultMesh& mesh);
void place_probes(const Communicator& comm, Problem& problem, FaultMesh& mesh);

/// Refuses what can be seen to be wrong without a mesh.
void validate_faults(const Problem& problem);

/// All that decides how this rank's own faces slip.
void add_parameters(RowChecksum& checksum, const FaultMesh& mesh);

/// (face, point, row), at time zero.
std::vector<double> initial_state(const FaultMesh& mesh);

/// Collective. Tells how well the faults are resolved and how near they are to failure.
void report_faults(const Monitor& monitor, const Communicator& comm, const Problem& problem,
                   const FaultMesh& mesh);

}  // namespace seiche::wave::fault
