// What wave.hpp simulates: a mesh, its materials, sources and receivers.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/earth/sources.hpp"
#include "modules/wave/rupture.hpp"

namespace seiche::wave {

using earth::Material;
using earth::Moduli;
using earth::PointSource;
using earth::Pulse;
using earth::Sources;

/// A callback that gives a value for each point. All ranks call it at once, so it may communicate.
template <class Value>
using Sampler = std::function<std::vector<Value>(const std::vector<Vec3>& points)>;

/// A rectangle that the faces of a Box follow, as the surface "fault", number 103.
struct PlaneFault {
  /// In degrees. The strike counts clockwise from +y, and has the dip on its right.
  double strike = 0;
  double dip = 90;
  /// Along the strike, and down the dip.
  double length = 0;
  double width = 0;
  /// The middle of its top edge.
  Vec3 top = {};
  /// The longest side of its squares, each of two faces. Elements grow by the box's `growth`.
  double spacing = 0;
  /// What messages call it.
  std::string where = "the box's fault";
};

/// The built-in mesh. Its volumes count from 1 at the top, and its surfaces are named xmin, xmax,
/// ymin, ymax, bottom and top.
struct Box {
  using Ends = std::array<double, 2>;

  Ends x = {};
  Ends y = {};
  Ends z = {};
  /// The longest edge of a brick. With zero, the box meshes itself for `frequency`.
  double spacing = 0;
  /// The heights at which a new volume begins.
  std::vector<double> interfaces = {};
  /// By axis: where `spacing` holds, if not everywhere. Outside, bricks grow by `growth` each.
  std::array<std::optional<Ends>, 3> fine = {};
  double growth = 1.25;
  /// The height of the top above each point; the top volume stretches to it.
  Sampler<double> topography = {};
  /// Interfaces given by their height above each point. They count among `interfaces` by their mean
  /// heights, and none may touch another.
  std::vector<Sampler<double>> curved_interfaces = {};
  /// The highest to be resolved, in Hz; with zero, the sources' highest.
  double frequency = 0;
  /// Degrees by which the box, with `fine`, is turned clockwise about its centre.
  double azimuth = 0;
  /// With it, the box needs neither a spacing nor a frequency.
  std::optional<PlaneFault> fault = {};
};

/// The names of surfaces or of volumes, by number.
using GroupNames = std::map<int, std::string>;

/// A whole mesh, of which each rank copies its share while the solver is set up.
struct Tetrahedra {
  std::span<const Vec3> vertices;
  /// Vertices count from 0, and may come in any order.
  std::span<const std::array<GlobalIndex, 4>> elements;
  /// The volume of each element; if empty, all are in volume 1.
  std::span<const int> volumes = {};
  /// Faces, which include all outer ones, and the surface of each.
  std::span<const std::array<GlobalIndex, 3>> faces = {};
  std::span<const int> surfaces = {};
  GroupNames volume_names = {};
  GroupNames surface_names = {};
};

/// For a mesh that no rank could hold: gives each its share (method/mesh.hpp). Collective.
struct RawMesh;
using MeshReader = std::function<RawMesh(const Communicator&)>;

/// Surfaces, by number or name. One that is listed nowhere follows its own name or number:
/// "free surface", "top" or 101; "absorbing", another side of the box or 105; "periodic" or 106.
struct Boundaries {
  std::vector<std::string> free_surface = {};
  std::vector<std::string> absorbing = {};
  /// Each face has its twin across the mesh along x, y or z.
  std::vector<std::string> periodic = {};
};

/// A perfectly matched layer along the absorbing walls. That of a Box lies outside it.
struct MatchedLayer {
  /// If not set, a Box has one and other meshes have none.
  std::optional<bool> wanted = {};
  /// In metres; with zero, the scheme chooses.
  double thickness = 0;
};

/// `automatic` takes the faster one that can do the run.
enum class Method { automatic, ader_dg, spectral };

/// METIS cuts fewer faces, but the root holds the whole graph, about 150 bytes a cell. The curve
/// needs no rank to hold more than its share. `automatic` takes METIS for all but large problems.
enum class Partitioner { automatic, metis, curve };

/// The material of some volumes.
struct MaterialRule {
  /// Beside `sample`, only its quality factors count, where the samples have none.
  Material material = {};
  /// If set, it gets this rank's points in those volumes, of which there may be none.
  Sampler<Material> sample = {};
  /// By number or name. With none, the rule serves every volume that no other rule names.
  std::vector<std::string> volumes = {};
  /// What messages call the rule, and the model that `sample` reads.
  std::string where = "material";
  std::string model = "the material model";
  /// Whether `sample` wants each z relative to the top of the mesh, so that the model follows it.
  bool below_surface = false;
  /// What the plan says of the model, if anything.
  std::string remark = {};
  /// If `sample` refuses points outside its model, the same with the nearest values there. It is
  /// asked for the outskirts of elements, so that a model need only cover their centres.
  Sampler<Material> extended = {};
  /// Whether `sample` varies with z alone, so that one column of it tells all.
  bool by_height = false;
  /// If set, it takes the place of `material` and `sample`, at each element's centre.
  std::optional<Anisotropy> anisotropy = {};
  /// Whether it is no error if the mesh lacks some of the `volumes`.
  bool volumes_may_be_absent = false;
};

/// Attenuation with a Q that is constant over a band. Frequencies are in Hz.
struct ConstantQ {
  /// The materials' speeds are phase velocities at it.
  double reference_frequency = 0;
  std::array<double, 2> band = {};
  int mechanisms = 3;
};

struct Receiver {
  /// What a receiver's height follows: the top of the mesh, or the top of its rock.
  enum class Snap { none, surface, ground };

  std::string station = {};
  std::string network = {};
  /// What messages call its place in the input.
  std::string where = "receivers";
  Vec3 position = {};
  Snap snap = Snap::none;
  /// Metres below what it snaps to.
  double burial = 0;
  /// How far up snapping has moved it, or how far it has been moved onto a fault.
  double moved = 0;
  Compass compass = {};
  std::optional<LonLat> place = {};

  std::string name() const { return network.empty() ? station : network + "." + station; }
};

struct Receivers {
  std::vector<Receiver> list = {};
  /// Between samples.
  double interval = 0;
  /// Besides velocity: any of displacement, acceleration, stress, pressure, rotation and
  /// rotation_rate.
  std::vector<std::string> quantities = {};
  /// Whether motion is also recorded towards the east and the north of each one's compass.
  bool east_and_north = false;
  /// Whether those outside the mesh are taken off the list, and not refused; and then their names.
  bool skip_outside = false;
  std::vector<std::string> left_out = {};
};

/// What else will be asked of the Solver. No step is longer than an interval; zero means never.
struct Outputs {
  double surface_interval = 0;
  double volume_interval = 0;
  double energy_interval = 0;
  bool peak_velocity = false;
  bool peak_acceleration = false;
  /// Of oscillators whose largest response is mapped, in seconds, and their share of critical
  /// damping.
  std::vector<double> response_periods = {};
  double response_damping = 0.05;
  /// Between the samples of the ground from which these two are taken; with zero, the set-up
  /// chooses.
  double shaking_interval = 0;
  /// Between maps of the faults; one is made at the end in any case.
  double fault_interval = 0;
  /// Between the samples of slip rate that are kept for an SRF file; with zero, none is.
  double srf_interval = 0;

  bool wants_shaking() const { return peak_acceleration || !response_periods.empty(); }
  bool wants_ground() const { return surface_interval > 0 || peak_velocity || wants_shaking(); }
};

struct Problem {
  double end_time = 0;
  /// One more than the polynomials' degree; with zero, the scheme chooses.
  int order = 0;
  bool single_precision = false;
  bool local_time_stepping = true;
  /// Multiplies the stable step.
  double step_factor = 1;

  std::variant<Box, Tetrahedra, MeshReader> mesh = Box{};
  Boundaries boundaries = {};
  Partitioner partition = Partitioner::automatic;
  std::vector<MaterialRule> materials = {};
  /// Without it the run is elastic.
  std::optional<ConstantQ> attenuation = {};
  Sources sources = {};
  Receivers receivers = {};
  Outputs output = {};
  Method method = Method::automatic;
  MatchedLayer matched_layer = {};
  std::vector<Fault> faults = {};
  /// Each moves to the nearest point of a fault. They have no quantities and no compass.
  Receivers fault_receivers = {};
  std::optional<Plasticity> plasticity = {};
  /// For resuming what release 0.1 saved: ADER-DG with that release's mesh, walls and time step,
  /// its point sources, and the material at each element's centre.
  bool as_release_0_1 = false;

  /// Turns a key, such as "mesh.box.spacing", into what messages call it: a file and line, say.
  std::function<std::string(const std::string& key)> where = std::identity();

  bool is_anisotropic() const {
    return std::ranges::any_of(
        materials, [](const MaterialRule& rule) { return rule.anisotropy.has_value(); });
  }
  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const {
    throw InputError("{}: {}", where(key), reason);
  }
};

}  // namespace seiche::wave
