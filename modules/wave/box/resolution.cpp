// What the spectral elements of a box resolve.
#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

struct Resolution {
  double in_use = Bounds::far;  // at the sources and receivers
  double everywhere = Bounds::far;
};

/// The widest brick of the user's box that overlaps a range along an axis.
double widest_brick(const MeshedBox& box, int axis, double low, double high) {
  const std::vector<double>& planes = box.planes[axis];
  const auto first = planes.begin() + box.layer[axis][0] + 1;
  const auto last = planes.end() - box.layer[axis][1] - 1;
  auto above = std::upper_bound(first, last, low);
  double widest = *above - above[-1];
  for (; above < last && *above < high; ++above) widest = std::max(widest, above[1] - *above);
  return widest;
}

/// By the waves' lengths, with the survey's speeds.
Resolution of_waves(const Problem& problem, const MeshedBox& box, const Survey& survey,
                    const std::vector<Vec3>& points) {
  Resolution found;
  const auto frequency = [&](std::size_t sample, const std::array<double, 3>& edges) {
    const Survey::Sample& s = survey.samples[sample];
    return wavelengths_per_brick(problem) *
           std::min(s.sideways_speed / std::max(edges[0], edges[1]),
                    s.upright_speed / (edges[2] * s.stretch));
  };
  std::array<std::vector<double>, 3> widest;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& edges = survey.edges[axis];
    for (int i = 0; i < survey.cells(axis); ++i) {
      const double middle = (edges[i] + edges[i + 1]) / 2;
      widest[axis].push_back(axis == 2 ? widest_brick(box, axis, middle, middle)
                                       : widest_brick(box, axis, edges[i], edges[i + 1]));
    }
  }
  for (int j = 0; j < survey.cells(1); ++j) {
    for (int i = 0; i < survey.cells(0); ++i) {
      for (int k = 0; k < survey.cells(2); ++k) {
        found.everywhere =
            std::min(found.everywhere,
                     frequency(survey.index(i, j, k), {widest[0][i], widest[1][j], widest[2][k]}));
      }
    }
  }
  for (const Vec3& p : points) {
    const auto edge = [&](int axis) { return widest_brick(box, axis, p[axis], p[axis]); };
    found.in_use =
        std::min(found.in_use, frequency(survey.index_at(p), {edge(0), edge(1), edge(2)}));
  }
  return found;
}

/// By what the nodes' averages leave out of the model. All rows above `deepest` are in use.
Resolution of_model(const MeshedBox& box, const Boreholes& boreholes, const Relief& relief,
                    double deepest) {
  constexpr int pieces = 4;  // of a brick, each about a node's share
  Resolution found;
  const std::vector<double>& planes = box.planes[2];
  for (std::size_t c = 0; c < boreholes.models.size(); ++c) {
    for (int k = box.layer[2][0]; k < box.bricks(2) - box.layer[2][1]; ++k) {
      const double low = relief.height(c, planes[k]);
      const double step = (relief.height(c, planes[k + 1]) - low) / pieces;
      for (int piece = 0; piece < pieces; ++piece) {
        MaterialMean mean;
        mean.add(boreholes.models[c], low + piece * step, low + (piece + 1) * step, 1);
        const double limit =
            frequency_of_averaging(mean.variance(), mean.mean().slowest_speed(), step);
        found.everywhere = std::min(found.everywhere, limit);
        if (planes[k + 1] > deepest) found.in_use = std::min(found.in_use, limit);
      }
    }
  }
  return found;
}

}  // namespace

Stations flat_stations(const Communicator& comm, const Problem& problem, const MeshedBox& box) {
  constexpr std::size_t most = 20'000;
  const std::vector<PointSource>& sources = problem.sources.points;
  const std::vector<Receiver>& receivers = problem.receivers.list;
  const std::size_t stride = 1 + receivers.size() / most;
  std::vector<Vec3> points;
  for (std::size_t i = 0; i < sources.size(); i += 1 + sources.size() / most)
    points.push_back(sources[i].position);
  const std::size_t first_receiver = points.size();
  for (std::size_t i = 0; i < receivers.size(); i += stride)
    points.push_back(receivers[i].position);
  const Relief relief(comm, box, points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i >= first_receiver) {
      const Receiver& receiver = receivers[(i - first_receiver) * stride];
      if (receiver.snap != Receiver::Snap::none)
        points[i].z = relief.horizon(i, box.horizons.size() - 1) - receiver.burial;
    }
    points[i].z = relief.flat_height(i, points[i].z);
  }
  const auto split = points.begin() + static_cast<std::ptrdiff_t>(first_receiver);
  return {{points.begin(), split}, {split, points.end()}};
}

void report_resolution(const Communicator& comm, const Problem& problem, const MeshedBox& box,
                       Survey survey, const Boreholes& boreholes, const Monitor& monitor) {
  const Stations stations = flat_stations(comm, problem, box);
  std::vector<Vec3> points = stations.sources;
  points.insert(points.end(), stations.receivers.begin(), stations.receivers.end());
  // Higher frequencies are guided by thinner layers, so a result counts only if it holds at itself.
  Resolution waves = of_waves(problem, box, survey, points);
  if (waves.in_use > box.frequency) {
    survey.guide(waves.in_use);
    fit_to_paths(problem, box, stations, waves.in_use, survey);
    const Resolution higher = of_waves(problem, box, survey, points);
    waves = {std::max(box.frequency, higher.in_use),
             std::min(waves.everywhere, std::max(box.frequency, higher.everywhere))};
  }
  const Resolution model = of_model(box, boreholes, Relief(comm, box, boreholes.places),
                                    std::ranges::min(points, {}, &Vec3::z).z);
  const double in_use = std::min(waves.in_use, model.in_use);
  monitor.report("resolved frequency",
                 formatted("{:.3g} Hz at the sources and receivers, {:.3g} Hz everywhere{}", in_use,
                           std::min({in_use, waves.everywhere, model.everywhere}),
                           model.in_use < waves.in_use ? "; set by the model's detail" : ""));
  if (const double radiated = highest_frequency(problem.sources); radiated > 1.2 * in_use) {
    monitor.warn(formatted(
        "the mesh is too coarse for the sources: they radiate up to {:.3g} Hz, and it serves up to "
        "{:.3g} Hz; refine it, or give them a low_pass",
        radiated, in_use));
  }
}

}  // namespace seiche::wave
