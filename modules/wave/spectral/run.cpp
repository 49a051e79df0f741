// The set-up of spectral elements, and the scheme as the Solver sees it.
#include "modules/wave/spectral/run.hpp"

#include <numbers>

#include "core/base/host_loops.hpp"

namespace seiche::wave {
namespace spectral {
namespace {

/// Warping mends seismograms, but snapshots and maps keep the error of the steps: a wave gains
/// w^3 dt^2 t / 24 in phase. This step holds that to 0.02 for the strongest waves across the box.
double step_for_snapshots(const HexMesh& mesh) {
  const double strongest = 2 * std::numbers::pi * mesh.box().frequency / 2.5;
  const double crossing = mesh.box().inner.diagonal() / mesh.slowest_speed();
  return std::sqrt(24 * 0.02 / (std::pow(strongest, 3) * crossing));
}

Stepping choose_step(const Problem& problem, const HexMesh& mesh) {
  const StableStep stable = stable_step(mesh);
  Stepping stepping{problem.step_factor * stable.seconds, mesh.name(stable.set_by)};
  const auto limit = [&](double seconds, const char* reason) {
    if (seconds < stepping.tick) stepping = {seconds, reason};
  };
  const Outputs& output = problem.output;
  limit(longest_step(output), "an output interval");
  if (output.wants_ground() || output.volume_interval > 0)
    limit(step_for_snapshots(mesh), "the accuracy of snapshots and maps");
  return stepping;
}

/// It leaves what it finds in `places`.
PointFinder finder_of(const Run& run, std::vector<Place>& places) {
  const auto locate = [&](const std::vector<Vec3>& points) {
    std::vector<std::int64_t> counts(points.size());
    places.resize(points.size());
    for_each_item_on_host(points.size(), [&](std::size_t i) {
      const std::optional<Place> place = run.mesh.locate(points[i]);
      places[i] = place.value_or(Place{});
      counts[i] = place ? 1 : 0;
    });
    return counts;
  };
  const auto moduli = [&] {
    std::vector<double> lame;
    for (const Material& material : materials_at(run.mesh, run.problem, places))
      lame.insert(lame.end(), {material.moduli().lambda, material.moduli().mu});
    return lame;
  };
  const auto tops = [&](const std::vector<Vec3>& points, bool /*rock_only*/) {
    std::vector<double> heights(points.size(), -Bounds::far);
    for_each_item_on_host(points.size(), [&](std::size_t i) {
      if (const auto top = run.mesh.top_at(points[i])) heights[i] = run.mesh.position(*top).z;
    });
    return heights;
  };
  return {run.mesh.comm(), run.mesh.bounds(), locate, moduli, tops};
}

/// The field of a source is smoothed over the elements around it.
void warn_of_near_receivers(const Monitor& monitor, const Run& run) {
  constexpr std::size_t most_lone_sources = 100;
  constexpr double least_elements = 1.5;
  const Sources& sources = run.problem.sources;
  for (std::size_t s = 0; s < sources.points.size() && sources.points.size() <= most_lone_sources;
       ++s) {
    const Place& source = run.source_places[s];
    for (std::size_t r = 0; r < run.receiver_places.size(); ++r) {
      const Place& receiver = run.receiver_places[r];
      double apart = 0;
      for (int a = 0; a < 3; ++a)
        apart = std::max(apart, std::abs(receiver.brick[a] - source.brick[a] +
                                         (receiver.at[a] - source.at[a]) / 2));
      if (apart >= least_elements) continue;
      monitor.warn(formatted(
          "{}: the source at {} lies in an element too coarse for it: the receiver '{}' is fewer "
          "than {:g} elements away; refine the mesh there",
          sources.name(sources.points[s]), to_string(sources.points[s].position),
          run.problem.receivers.list[r].name(), least_elements));
      return;
    }
  }
}

void report_run(const Monitor& monitor, const Run& run, const Stepping& stepping) {
  const HexMesh& mesh = run.mesh;
  const Bounds bounds = mesh.bounds();
  const Brick& size = mesh.inner().size;
  monitor.report(
      "mesh", formatted("{} elements ({} x {} x {}) from {} to {}", mesh.inner().count(), size[0],
                        size[1], size[2], to_string(bounds.low), to_string(bounds.high)));
  if (const GlobalIndex more = mesh.all().count() - mesh.inner().count(); more > 0)
    monitor.report("matched layer", formatted("{} more elements, outside the box", more));
  monitor.report("scheme", formatted("spectral elements of degree {}, {} precision", degree,
                                     run.problem.single_precision ? "single" : "double"));
  monitor.report("time step",
                 formatted("{:.4g} s, {} steps from {:g} s to {:g} s", run.step(),
                           run.timeline.rounds, run.timeline.begin, run.problem.end_time));
  monitor.report("set by", stepping.set_by);
  report_attenuation(monitor, mesh.comm(), mesh.attenuation(), mesh.lossiest_materials());
  report_sources(monitor, run.problem.sources);
  report_receivers(monitor, run.problem.receivers, run.timeline);
  warn_of_near_receivers(monitor, run);
}

std::vector<GlobalIndex> numbers_within(const Block& whole, const Block& part) {
  std::vector<GlobalIndex> numbers(part.count());
  for (GlobalIndex e = 0; e < part.count(); ++e) numbers[e] = whole.number(part.brick(e));
  return numbers;
}

class SpectralElements final : public Discretization {
 public:
  explicit SpectralElements(Run run) : run_(std::move(run)) {}

  const Communicator& comm() const override { return run_.mesh.comm(); }
  const Problem& problem() const override { return run_.problem; }
  const Timeline& timeline() const override { return run_.timeline; }
  const Attenuation& attenuation() const override { return run_.mesh.attenuation(); }

  Signature signature() const override {
    return {.mesh_checksum = run_.mesh.checksum(), .time_step = run_.step()};
  }
  GlobalIndex total_elements() const override { return run_.mesh.all().count(); }
  double updates_per_second() const override {
    return static_cast<double>(total_elements()) / run_.step();
  }
  double layer_crossing_time() const override { return run_.layer.crossing_time; }

  std::vector<ReceiverShare> receiver_shares() const override {
    std::vector<ReceiverShare> shares;
    shares.reserve(run_.receivers.size());
    for (const std::size_t r : run_.receivers)
      shares.push_back({r, run_.mesh.all().number(run_.receiver_places[r].brick)});
    return shares;
  }

  SnapshotMesh ground() const override {
    std::vector<int> triangles;
    for (int p = 0; p < face_nodes - edge_nodes; ++p) {
      const int q = p + edge_nodes;
      if (p % edge_nodes < degree)
        triangles.insert(triangles.end(), {p, p + 1, q + 1, p, q + 1, q});
    }
    const Block all = run_.ground(run_.mesh.all());
    const Block mine = run_.ground(run_.mesh.owned());
    return {numbers_within(all, mine),
            all.count(),
            face_nodes,
            3,
            triangles,
            [this, mine](std::size_t piece, int point) {
              return run_.mesh.position(mine.brick(static_cast<GlobalIndex>(piece)),
                                        point * edge_nodes + degree);
            }};
  }

  SnapshotMesh elements() const override {
    const Block mine = run_.mesh.owned_inner();
    return {numbers_within(run_.mesh.inner(), mine),
            run_.mesh.inner().count(),
            8,
            8,
            {0, 1, 2, 3, 4, 5, 6, 7},
            [this, mine](std::size_t piece, int corner) {
              const int node = (corner + 1) / 2 % 2 * node_stride(0) +
                               corner / 2 % 2 * node_stride(1) + corner / 4;
              return run_.mesh.position(mine.brick(static_cast<GlobalIndex>(piece)), degree * node);
            }};
  }

  double source_norm() const override {
    const Sources& sources = run_.problem.sources;
    double root = 0;
    for (const SourceShare& share : run_.sources) {
      const PointSource& source = sources.points[share.source];
      const Moduli moduli = run_.mesh.material(share.brick, element_nodes / 2).moduli();
      // The integral of the square of the spread delta function.
      double square = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const std::vector<double>& planes = run_.mesh.box().planes[axis];
        double sum = 0;
        for (int i = 0; i < edge_nodes; ++i)
          sum += std::pow(share.weights[axis][i], 2) / lobatto_weight(i);
        square *= 2 * sum / (planes[share.brick[axis] + 1] - planes[share.brick[axis]]);
      }
      const double density = 2 * std::pow(earth::scalar_moment(source.tensor), 2) /
                                 std::min(moduli.mu, moduli.bulk()) +
                             dot(source.force, source.force) / moduli.density;
      // The factor allows for a material and a height that vary within the element.
      root += 10 * sources.pulses.absolute_area(source.pulse) * std::sqrt(square * density);
    }
    return root;
  }

  HotSpot hot_spot(const std::vector<Energy>& energies) const override {
    const Block mine = run_.mesh.owned_inner();
    std::pair<double, GlobalIndex> most = {-1, 0};
    for (GlobalIndex e = 0; e < mine.count(); ++e) {
      const double density =
          (energies[e].kinetic + energies[e].strain) / run_.mesh.shape(mine.brick(e)).volume(0);
      most = std::max(most, {std::isfinite(density) ? density : Bounds::far, e});
    }
    return {most.first, most.first < 0 ? "" : run_.mesh.name(mine.brick(most.second))};
  }

  std::vector<RankLoad> predict_loads(int ranks, const std::vector<Series>& series) override {
    const BlockDecomposition parts = run_.mesh.divide(ranks);
    const Sources& sources = run_.problem.sources;
    const double source_bytes =
        1.0 * sources.points.size() *
            (sizeof(PointSource) + sizeof(Place) + 1.0 * sizeof(SourceShare) / ranks) +
        sources.pulses.knots_for_share(1.0 / ranks) * sizeof(earth::Knot);
    std::vector<RankLoad> loads;
    for (int rank = 0; rank < ranks; ++rank) {
      const Block owned = run_.mesh.owned_by(parts, rank);
      const Block held = owned.widened().overlap(run_.mesh.all());
      const double device = device_bytes(run_, owned, recorded_values(series));
      loads.push_back(
          {.work = static_cast<double>(held.count()),
           .memory_bytes = device + run_.mesh.host_bytes(owned.count()) + source_bytes,
           .message_bytes = 3.0 * face_nodes * (held.count() - owned.count()) *
                            (run_.problem.single_precision ? sizeof(float) : sizeof(double)),
           .neighbours = parts.halo_size(rank, {{-1, -1, 0}, {1, 1, 0}}).neighbours,
           .device_bytes = device,
           .step = step_cost(run_, owned),
           .checkpoint_bytes = checkpoint_bytes(run_, owned)});
    }
    return loads;
  }

  std::unique_ptr<Waves> start(const Recording& recording) override {
    return start_waves(run_, recording);
  }

 private:
  Run run_;
};

}  // namespace

Run mesh_problem(const Communicator& comm, Problem problem, const MeshedBox& box,
                 const Monitor& monitor) {
  if (problem.output.wants_ground() && box.walls[2][1] != Wall::free_surface)
    problem.refuse("output", "surface output needs ground: a free surface at the top of the box");
  auto mesh = std::make_shared<const HexMesh>(comm, problem, box, monitor);
  Run run{std::move(problem), std::move(mesh)};
  run.layer = layer_profiles(run.mesh);
  run.stepping = choose_step(run.problem, run.mesh);
  return run;
}

void acquire(Run& run, const Monitor& monitor) {
  Stepping stepping = run.stepping;
  const auto steps = static_cast<double>(make_timeline(run.problem, stepping).rounds);
  if (!run.problem.receivers.list.empty())
    stepping.overrun = (TimeWarp::overrun(steps + 1) + 2) * stepping.tick;
  run.timeline = make_timeline(run.problem, stepping);
  place_sources(finder_of(run, run.source_places), run.problem.sources);
  place_receivers(finder_of(run, run.receiver_places), run.problem.receivers);
  run.sources = share_sources(run.mesh, run.problem, run.source_places);
  for (std::size_t r = 0; r < run.receiver_places.size(); ++r) {
    if (run.mesh.owned().contains(run.receiver_places[r].brick)) run.receivers.push_back(r);
  }
  report_run(monitor, run, stepping);
}

std::unique_ptr<Discretization> as_discretization(Run run) {
  return std::make_unique<SpectralElements>(std::move(run));
}

Block Run::ground(const Block& among) const {
  Block top = mesh.inner();
  top.first[2] += top.size[2] - 1;
  top.size[2] = problem.output.wants_ground() ? 1 : 0;
  return top.overlap(among);
}

}  // namespace spectral

std::unique_ptr<Discretization> discretize_spectral(const Communicator& comm, Problem problem,
                                                    const MeshedBox& box, Monitor& monitor) {
  monitor.enter_phase("set-up");
  spectral::Run run = spectral::mesh_problem(comm, std::move(problem), box, monitor);
  spectral::acquire(run, monitor);
  return spectral::as_discretization(std::move(run));
}

}  // namespace seiche::wave
