// Sources and receivers in the mesh of any scheme.
#include "core/parallel/error_tally.hpp"
#include "modules/wave/method/datum.hpp"
#include "modules/wave/method/discretization.hpp"

namespace seiche::wave {
namespace {

template <class Item>
std::vector<Vec3> positions_of(const std::vector<Item>& items) {
  std::vector<Vec3> points(items.size());
  std::ranges::transform(items, points.begin(), &Item::position);
  return points;
}

/// Collective. `name(i)` begins the message for point i.
template <class Name>
void locate_all(const PointFinder& mesh, const std::vector<Vec3>& points, const Name& name,
                const std::string& remedy) {
  const std::vector<std::int64_t> counts = mesh.locate(points);
  ErrorTally outside;
  for (std::size_t i = 0; i < points.size() && mesh.comm.is_root(); ++i) {
    if (counts[i] > 0) continue;
    outside.add(
        [&] { return formatted("{} at {} lies outside the mesh", name(i), to_string(points[i])); });
  }
  outside.refuse(mesh.comm,
                 formatted("the mesh spans {} to {}, in metres with z up{}",
                           to_string(mesh.bounds.low), to_string(mesh.bounds.high), remedy));
}

/// Collective. Unless all lie outside, which is an error still.
void leave_out_receivers(const PointFinder& mesh, Receivers& receivers) {
  const std::vector<std::int64_t> counts = mesh.locate(positions_of(receivers.list));
  if (std::ranges::count(counts, 0) == std::ssize(counts)) return;
  std::vector<Receiver> inside;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) {
      inside.push_back(std::move(receivers.list[i]));
    } else {
      receivers.left_out.push_back(receivers.list[i].name());
    }
  }
  receivers.list = std::move(inside);
}

}  // namespace

void place_sources(const PointFinder& mesh, Sources& sources) {
  if (sources.points.empty()) return;
  bury_sources(sources, [&](const std::vector<Vec3>& at) { return mesh.tops(at, false); });
  // For the plan, which tells how deep the first one lies.
  PointSource& first = sources.points[&sources.earliest() - sources.points.data()];
  if (!first.burial) first.burial = mesh.tops({first.position}, false)[0] - first.position.z;

  const std::vector<Vec3> points = positions_of(sources.points);
  locate_all(
      mesh, points, [&](std::size_t i) { return sources.name(sources.points[i]) + ": the source"; },
      "");

  const std::vector<double> moduli = mesh.moduli();
  for (std::size_t i = 0; i < points.size(); ++i) {
    PointSource& source = sources.points[i];
    const double mu = moduli[2 * i + 1];
    if (source.is_potency) {
      source.tensor = earth::moment_of_potency(
          source.tensor, {0, moduli[2 * i], source.rigidity > 0 ? source.rigidity : mu});
      source.is_potency = false;
    }
    const earth::Tensor& m = source.tensor;
    const double shear = earth::scalar_moment({m[0] - m[1], m[1] - m[2], 0, m[3], m[4], m[5]});
    if (mu == 0 && shear > 1e-6 * earth::scalar_moment(m)) {
      throw InputError(
          "{}: the source at {} lies in water, which bears no shear; move it into the rock, "
          "or make it an explosion",
          sources.name(source), to_string(source.position));
    }
  }
}

void place_receivers(const PointFinder& mesh, Receivers& all) {
  std::vector<Receiver>& receivers = all.list;
  for (const auto snap : {Receiver::Snap::surface, Receiver::Snap::ground}) {
    if (std::ranges::count(receivers, snap, &Receiver::snap) == 0) continue;
    const auto tops = mesh.tops(positions_of(receivers), snap == Receiver::Snap::ground);
    for (std::size_t i = 0; i < receivers.size(); ++i) {
      Receiver& receiver = receivers[i];
      if (receiver.snap != snap || tops[i] == -Bounds::far) continue;
      receiver.moved = tops[i] - receiver.burial - receiver.position.z;
      receiver.position.z = tops[i] - receiver.burial;
    }
  }
  if (all.skip_outside) leave_out_receivers(mesh, all);
  locate_all(
      mesh, positions_of(receivers),
      [&](std::size_t i) {
        return formatted("{}: the receiver '{}'", receivers[i].where, receivers[i].name());
      },
      "; receivers.outside = \"skip\" leaves such receivers out and lists them, and receivers.snap "
      "= \"surface\" moves those above it onto its top");
}

}  // namespace seiche::wave
