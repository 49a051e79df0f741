// The planes between the bricks of a box.
#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

constexpr double max_bricks_along_axis = 1e5;

/// Bricks are `spacing` long within `fine`, and each is `growth` times the last outside it.
struct Grading {
  std::ranges::min_max_result<double> fine;
  double spacing;
  double growth;

  /// The number of bricks from the lower end of `fine` to x, and its inverse.
  double bricks_to(double x) const {
    const double inside = std::clamp(x, fine.min, fine.max);
    const double beyond = std::log1p(std::abs(x - inside) * std::log(growth) / spacing);
    return (inside - fine.min) / spacing + std::copysign(beyond / std::log(growth), x - inside);
  }
  double position_of(double bricks) const {
    const double inside = std::clamp(bricks, 0.0, (fine.max - fine.min) / spacing);
    const double beyond = std::expm1(std::abs(bricks - inside) * std::log(growth));
    return fine.min +
           spacing * (inside + std::copysign(beyond / std::log(growth), bricks - inside));
  }
};

/// `stops` ascend from one end of the axis to the other, and all become planes. `slack` is the part
/// of a brick by which the bricks between two stops may together be too long.
template <class Scale>
std::vector<double> place_planes(const std::vector<double>& stops, const Scale& scale,
                                 double slack) {
  std::vector<double> planes = {stops[0]};
  for (std::size_t i = 1; i < stops.size(); ++i) {
    const double from = scale.bricks_to(stops[i - 1]);
    const double length = scale.bricks_to(stops[i]) - from;
    const int bricks = std::max(1, static_cast<int>(std::ceil(length - slack)));
    for (int k = 1; k < bricks; ++k)
      planes.push_back(scale.position_of(from + length * k / bricks));
    planes.push_back(stops[i]);
  }
  return planes;
}

std::vector<double> stops_along(int axis, const MeshedBox& box) {
  if (axis < 2) return {box.inner.low[axis], box.inner.high[axis]};
  std::vector<double> stops(box.horizons.size());
  std::ranges::transform(box.horizons, stops.begin(), &Horizon::z);
  return stops;
}

template <class Scale>
void require_few_bricks(const Problem& problem, const MeshedBox& box,
                        const std::array<Scale, 3>& scales, const std::string& key,
                        const std::string& hint) {
  double cells = 6;
  for (int axis = 0; axis < 3; ++axis) {
    const double bricks =
        scales[axis].bricks_to(box.inner.high[axis]) - scales[axis].bricks_to(box.inner.low[axis]);
    cells *= bricks;
    if (bricks <= max_bricks_along_axis && cells <= max_cells) continue;
    problem.refuse(key,
                   formatted("a box has at most {} elements, and {:g} bricks along an axis; {}",
                             max_cells, max_bricks_along_axis, hint));
  }
}

void divide_by_spacing(const Problem& problem, MeshedBox& box) {
  const Box& given = std::get<Box>(problem.mesh);
  const double spacing = given.spacing;
  const Bounds fine = fine_region(given, box.inner);
  std::array<Grading, 3> gradings{};
  for (int axis = 0; axis < 3; ++axis)
    gradings[axis] = {{fine.low[axis], fine.high[axis]}, spacing, given.growth};
  require_few_bricks(problem, box, gradings, "mesh.box.spacing", "lengths are in metres");
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> stops = stops_along(axis, box);
    for (const double end : {fine.low[axis], fine.high[axis]}) {
      const auto above = std::ranges::upper_bound(stops, end);
      const bool inside = above != stops.begin() && above != stops.end();
      if (inside && std::min(*above - end, end - above[-1]) >= spacing) stops.insert(above, end);
    }
    box.planes[axis] = place_planes(stops, gradings[axis], 1e-6);
  }
  box.size_within = [fine, spacing, rate = std::log(given.growth)](const Bounds& region) {
    return spacing + rate * distance_between(fine, region);
  };
}

void divide_by_frequency(const Communicator& comm, const Problem& problem, const Survey& survey,
                         MeshedBox& box) {
  const WantedSizes sizes = sizes_for_frequency(comm, problem, survey, box);
  require_few_bricks(problem, box, sizes.axes, "mesh.box.frequency",
                     formatted("this one is meshed for {:.3g} Hz and waves as slow as {:.4g} m/s, "
                               "so lower the frequency, or shrink the box",
                               box.frequency, survey.slowest_guided_speed()));
  for (int axis = 0; axis < 3; ++axis)
    box.planes[axis] = place_planes(stops_along(axis, box), sizes.axes[axis], 0.05);
  box.size_within = sizes.within;
}

/// The first brick is as wide as the last one inside, unless a horizon has made that one thin. The
/// others grow, for they meet only waves that graze the wall, and these are long across it. Their
/// echo stays under 1% over eleven times the layer's thickness.
void add_matched_layer(const Problem& problem, MeshedBox& box) {
  constexpr double most_growth = 3.4;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& planes = box.planes[axis];
    const std::array last = {planes[1] - planes[0], planes.back() - planes.end()[-2]};
    for (const int end : {0, 1}) {
      if (box.walls[axis][end] != Wall::absorbing) continue;
      double plane = end == 0 ? planes.front() : planes.back();
      Bounds face = box.inner;
      face.low[axis] = face.high[axis] = plane;
      const double width = std::max(last[end], 0.8 * box.size_within(face));
      if (problem.matched_layer.thickness > 1000 * width)
        problem.refuse("mesh.matched_layer_thickness", "expected at most 1,000 bricks");
      const double widths = std::max(problem.matched_layer.thickness, face.diagonal() / 11) / width;
      int& bricks = box.layer[axis][end] = 3;
      const auto total = [&](double growth) {
        return (std::pow(growth, bricks) - 1) / (growth - 1);
      };
      while (total(most_growth) < widths) ++bricks;
      double growth = 2.6;
      while (total(growth) < widths) growth += 0.05;
      for (int k = 0; k < bricks; ++k) {
        plane += (2 * end - 1) * width * std::pow(growth, k);
        planes.insert(end == 0 ? planes.begin() : planes.end(), plane);
      }
    }
  }
}

}  // namespace

Bounds fine_region(const Box& given, const Bounds& inner) {
  Bounds fine = inner;
  for (int axis = 0; axis < 3; ++axis) {
    if (!given.fine[axis]) continue;
    fine.low[axis] = std::ranges::min(*given.fine[axis]);
    fine.high[axis] = std::ranges::max(*given.fine[axis]);
  }
  // What reaches the top that the user gave reaches the ground.
  if (fine.high.z >= std::ranges::max(given.z)) fine.high.z = std::max(fine.high.z, inner.high.z);
  return fine;
}

double distance_between(const Bounds& a, const Bounds& b) {
  Vec3 gap{};
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = std::max({0.0, a.low[axis] - b.high[axis], b.low[axis] - a.high[axis]});
  return norm(gap);
}

// Each scheme's work goes with its elements, and with the steps in which a P wave crosses their
// shortest edge: the shortest of all for spectral elements, and each one's own for tetrahedra.
bool tetrahedra_are_faster(const Survey& survey, const MeshedBox& box) {
  constexpr double cost_ratio = 12;  // for equal bricks, with a margin for their lower accuracy
  const double bricks = 1.0 * box.bricks(0) * box.bricks(1) * box.bricks(2);
  if (bricks > 1e7) return false;
  double most = 0;
  double sum = 0;
  for (int k = 0; k < box.bricks(2); ++k) {
    const double* const z = &box.planes[2][k];
    const IndexRange cells = survey.cells_over(2, z[0], z[1]);
    const double speed = survey.samples[(cells.begin + cells.end) / 2].material.vp;
    for (int j = 0; j < box.bricks(1); ++j) {
      for (int i = 0; i < box.bricks(0); ++i) {
        const double rate =
            speed / std::min({box.planes[0][i + 1] - box.planes[0][i],
                              box.planes[1][j + 1] - box.planes[1][j], z[1] - z[0]});
        most = std::max(most, rate);
        sum += rate;
      }
    }
  }
  return cost_ratio * sum < most * bricks;
}

void divide_box(const Communicator& comm, const Problem& problem, const Survey& survey,
                MeshedBox& box) {
  if (std::get<Box>(problem.mesh).spacing > 0) {
    divide_by_spacing(problem, box);
  } else {
    divide_by_frequency(comm, problem, survey, box);
  }
  box.layer = {};
  // ADER-DG builds its own, on any mesh.
  if (problem.method == Method::spectral) add_matched_layer(problem, box);
}

}  // namespace seiche::wave
