// The sizes of bricks that resolve a frequency: a part of the shortest wavelength, and less where
// the model changes fast, the terrain is rough or a receiver is near a source.
#include <memory>

#include "modules/wave/box/survey.hpp"
#include "modules/wave/method/domain.hpp"

namespace seiche::wave {
namespace {

/// By how much the size may grow in a unit of distance from where it must be small.
constexpr double widening = 0.5;

/// A lone source, whose field is singular, and the size of the bricks around it.
struct Spot {
  Vec3 position;
  double size;

  double size_at(double distance) const { return size + widening * std::max(0.0, distance - size); }
};

/// For each sample. A brick of the height h, across which the material's logarithm changes by c,
/// leaves an error of about c^2 h / wavelength; polynomials bear more of it than a mean does.
std::vector<float> sample_sizes(const Problem& problem, const Survey& survey, double frequency) {
  const double tolerance = problem.method == Method::spectral ? 0.25 : 0.012;
  const int most_cuts = problem.method == Method::spectral ? 14 : 11;
  const std::vector<double>& levels = survey.edges[2];
  const std::size_t rows = survey.cells(2);
  std::vector<float> sizes(survey.samples.size());
  for_each_on_host(std::ssize(sizes) / survey.cells(2), [&](std::size_t c) {
    const auto column = std::span(survey.samples).subspan(c * rows, rows);
    WantedSizes::Axis change{levels, {0}};  // from the bottom up
    for (std::size_t k = 0; k < rows; ++k) {
      change.bricks.push_back(change.bricks.back() + column[k].steepness * column[k].stretch *
                                                         (levels[k + 1] - levels[k]));
    }
    for (std::size_t k = 0; k < rows; ++k) {
      const double middle = (levels[k] + levels[k + 1]) / 2;
      const auto error = [&](double size) {
        const double top = std::min(middle + size / 2, levels.back());
        return std::pow(change.bricks_to(top) - change.bricks_to(top - size), 2) * size *
               frequency / std::sqrt(column[k].guided_speed * column[k].material.slowest_speed());
      };
      double size = wavelengths_per_brick(problem) * column[k].upright_speed / frequency;
      for (int cuts = 0; cuts < most_cuts && error(size) > tolerance; ++cuts) size *= 0.87;
      sizes[c * rows + k] = static_cast<float>(size);
    }
  });
  return sizes;
}

/// Collective. For each of the survey's columns, the size at which the terrain bends by less than a
/// twentieth of a wavelength from one node to the next; but half of the usual size at least.
std::vector<double> terrain_sizes(const Communicator& comm, const Problem& problem,
                                  const Survey& survey, const MeshedBox& box) {
  const std::size_t columns = survey.samples.size() / survey.cells(2);
  std::vector<double> sizes(columns, Bounds::far);
  if (!box.horizons.back().height) return sizes;
  const auto wavelength = [&](std::size_t c) {
    return survey.samples[(c + 1) * survey.cells(2) - 1].guided_speed / box.frequency;
  };
  const auto usual = [&](std::size_t c) { return wavelengths_per_brick(problem) * wavelength(c); };
  // Spectral elements have four nodes along an edge, and tetrahedra are flat between their corners.
  const double nodes = problem.method == Method::spectral ? 4 : 1;
  constexpr int across = 3;
  const std::array<Vec3, 5> stencil = {{{0, 0, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}};
  std::vector<Vec3> points;
  for (std::size_t c = 0; c < columns; ++c) {
    const double* const x = &survey.edges[0][c % survey.cells(0)];
    const double* const y = &survey.edges[1][c / survey.cells(0)];
    for (const Vec3& centre : lattice_over({{x[0], y[0], 0}, {x[1], y[1], 0}}, across)) {
      for (const Vec3& step : stencil) points.push_back(centre + usual(c) / nodes * step);
    }
  }
  const Relief relief(comm, box, points);
  const auto top = [&](std::size_t i) { return relief.horizon(i, box.horizons.size() - 1); };
  for (std::size_t c = 0, i = 0; c < columns; ++c) {
    double squares = 0;
    for (int p = 0; p < across * across; ++p, i += stencil.size()) {
      for (const std::size_t side : {i + 1, i + 3})
        squares += std::pow(top(side) + top(side + 1) - 2 * top(i), 2);
    }
    const double excess = 20 * std::sqrt(squares / (2 * across * across)) / wavelength(c);
    if (excess > 1) sizes[c] = usual(c) / std::min(std::sqrt(excess), 2.0);
  }
  return sizes;
}

/// Lowers each column's size where the speed of the guided waves changes sideways, as at the edge
/// of a basin, by the measure of `sample_sizes`; but to half of the usual size at most.
void refine_at_edges(const Problem& problem, const Survey& survey, double frequency,
                     std::vector<double>& sizes) {
  constexpr double tolerance = 0.03;
  const std::vector<Vec3> columns = survey.columns();
  const auto speed_at = [&](Vec3 point) {
    point.z = survey.edges[2].back();
    return survey.samples[survey.index_at(point)].guided_speed;
  };
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const double speed = speed_at(columns[c]);
    const double usual = wavelengths_per_brick(problem) * speed / frequency;
    const double reach = std::max(usual / 2, survey.edges[0][1] - survey.edges[0][0]);
    for (const Vec3& step : {Vec3{reach, 0, 0}, Vec3{0, reach, 0}}) {
      const double slope =
          std::log(speed_at(columns[c] + step) / speed_at(columns[c] - step)) / (2 * reach);
      if (slope == 0) continue;
      const double size = std::cbrt(tolerance * speed / frequency / (slope * slope));
      sizes[c] = std::min(sizes[c], std::max(size, usual / 2));
    }
  }
}

template <class SizeWithin>
std::vector<Spot> spots_of(const Problem& problem, const Stations& stations,
                           const SizeWithin& size_within) {
  std::vector<Spot> spots;
  if (problem.sources.points.size() > most_lone_sources) return spots;
  for (const Vec3& source : stations.sources) {
    const double usual = size_within({source, source});
    double nearest = Bounds::far;
    for (const Vec3& receiver : stations.receivers)
      nearest = std::min(nearest, norm(receiver - source));
    spots.push_back({source, std::max(nearest / 2.5, usual / 16)});
  }
  return spots;
}

/// By the survey's cells along one axis: the size that all others allow, and the bricks in a metre
/// that the travel time along it asks for.
struct AxisNeeds {
  std::vector<double> sizes;
  std::vector<double> densities;
};

std::array<AxisNeeds, 3> needs_by_axis(const Problem& problem, const Survey& survey,
                                       const std::vector<float>& sizes,
                                       const std::vector<double>& at_top, const Bounds& fine,
                                       double frequency) {
  const double rate = std::log(std::get<Box>(problem.mesh).growth);
  std::array<AxisNeeds, 3> needs;
  for (int axis = 0; axis < 3; ++axis) {
    needs[axis] = {std::vector(survey.cells(axis), Bounds::far),
                   std::vector(survey.cells(axis), 0.0)};
  }
  for (int j = 0; j < survey.cells(1); ++j) {
    for (int i = 0; i < survey.cells(0); ++i) {
      for (int k = 0; k < survey.cells(2); ++k) {
        const std::array at = {i, j, k};
        const Survey::Sample& sample = survey.samples[survey.index(i, j, k)];
        for (int axis = 0; axis < 3; ++axis) {
          // Beside the fine region, a cell asks for less. Along this axis that is added later.
          Bounds cell = fine;
          for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
            cell.low[other] = survey.edges[other][at[other]];
            cell.high[other] = survey.edges[other][at[other] + 1];
          }
          const double relief = rate * distance_between(cell, fine);
          const double size =
              axis == 2
                  ? sizes[survey.index(i, j, k)] / sample.stretch
                  : std::min(wavelengths_per_brick(problem) * sample.sideways_speed / frequency,
                             at_top[j * survey.cells(0) + i]);
          needs[axis].sizes[at[axis]] = std::min(needs[axis].sizes[at[axis]], size + relief);
          if (axis < 2) continue;
          const double height = wavelengths_per_brick(problem) * sample.material.slowest_speed() /
                                frequency / sample.stretch;
          needs[2].densities[k] = std::max(needs[2].densities[k], 1 / (height + relief));
        }
      }
    }
  }
  return needs;
}

WantedSizes::Axis count_bricks(int axis, const Survey& survey, const AxisNeeds& needs,
                               const std::vector<Spot>& spots, const Bounds& fine, double rate) {
  constexpr int steps = 4096;
  WantedSizes::Axis counted{survey.edges[axis], {0}};
  std::vector<double>& places = counted.places;
  for (int i = 1; i < steps; ++i) {
    places.push_back(
        std::lerp(survey.edges[axis].front(), survey.edges[axis].back(), 1.0 * i / steps));
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());

  const std::size_t count = places.size() - 1;
  const auto middle = [&](std::size_t i) { return (places[i] + places[i + 1]) / 2; };
  const auto cell = [&](std::size_t i) {
    return survey.cells_over(axis, middle(i), middle(i)).begin;
  };
  const auto relief = [&](std::size_t i) {
    return rate * std::max({0.0, fine.low[axis] - middle(i), middle(i) - fine.high[axis]});
  };
  std::vector<double> sizes(count);
  for (std::size_t i = 0; i < count; ++i) {
    sizes[i] = needs.sizes[cell(i)] + relief(i);
    for (const Spot& spot : spots)
      sizes[i] = std::min(sizes[i], spot.size_at(std::abs(middle(i) - spot.position[axis])));
    if (i > 0) sizes[i] = std::min(sizes[i], sizes[i - 1] + widening * (middle(i) - middle(i - 1)));
  }
  for (std::size_t i = count - 1; i > 0; --i)
    sizes[i - 1] = std::min(sizes[i - 1], sizes[i] + widening * (middle(i) - middle(i - 1)));
  for (std::size_t i = 0; i < count; ++i) {
    const double density = needs.densities[cell(i)];
    counted.bricks.push_back(counted.bricks.back() +
                             (places[i + 1] - places[i]) *
                                 std::max(1 / sizes[i], density / (1 + density * relief(i))));
  }
  return counted;
}

double interpolate(const std::vector<double>& from, const std::vector<double>& to, double x) {
  x = std::clamp(x, from.front(), from.back());
  const std::size_t i = std::upper_bound(from.begin() + 1, from.end() - 1, x) - from.begin();
  const double step = from[i] - from[i - 1];
  return step > 0 ? std::lerp(to[i - 1], to[i], (x - from[i - 1]) / step) : to[i];
}

}  // namespace

double WantedSizes::Axis::bricks_to(double x) const { return interpolate(places, bricks, x); }
double WantedSizes::Axis::position_of(double count) const {
  return interpolate(bricks, places, count);
}

double wavelengths_per_brick(const Problem& problem) {
  constexpr double mean_edge = 1.26;  // of the tetrahedra in a unit brick
  return problem.method == Method::spectral ? 0.8
                                            : 1 / (mean_edge * edges_per_wavelength(problem.order));
}

WantedSizes sizes_for_frequency(const Communicator& comm, const Problem& problem,
                                const Survey& survey, const MeshedBox& box) {
  const Box& given = std::get<Box>(problem.mesh);
  const Bounds fine = fine_region(given, box.inner);
  const double rate = std::log(given.growth);
  const Stations stations = flat_stations(comm, problem, box);
  const auto sizes =
      std::make_shared<std::vector<float>>(sample_sizes(problem, survey, box.frequency));
  std::vector<double> at_top = terrain_sizes(comm, problem, survey, box);
  refine_at_edges(problem, survey, box.frequency, at_top);
  for (std::size_t c = 0; c < at_top.size(); ++c) {
    float& top = (*sizes)[(c + 1) * survey.cells(2) - 1];
    top = static_cast<float>(std::min<double>(top, at_top[c]));
  }
  const auto for_model = [sizes, lattice = Survey{survey.edges, {}}](const Bounds& region) {
    std::array<IndexRange, 3> cells;
    for (int axis = 0; axis < 3; ++axis)
      cells[axis] = lattice.cells_over(axis, region.low[axis], region.high[axis]);
    float least = std::numeric_limits<float>::max();
    for (GlobalIndex j = cells[1].begin; j < cells[1].end; ++j) {
      for (GlobalIndex i = cells[0].begin; i < cells[0].end; ++i) {
        const float* const first = &(*sizes)[lattice.index(i, j, cells[2].begin)];
        least = std::min(least, *std::min_element(first, first + cells[2].size()));
      }
    }
    return static_cast<double>(least);
  };
  const std::vector<Spot> spots = spots_of(problem, stations, for_model);

  WantedSizes wanted;
  const std::array<AxisNeeds, 3> needs =
      needs_by_axis(problem, survey, *sizes, at_top, fine, box.frequency);
  for (int axis = 0; axis < 3; ++axis)
    wanted.axes[axis] = count_bricks(axis, survey, needs[axis], spots, fine, rate);
  wanted.within = [=](const Bounds& region) {
    double size = for_model(region) + rate * distance_between(fine, region);
    for (const Spot& spot : spots)
      size = std::min(size, spot.size_at(distance_between({spot.position, spot.position}, region)));
    return size;
  };
  return wanted;
}

}  // namespace seiche::wave
