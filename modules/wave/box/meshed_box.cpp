#include "modules/wave/box/meshed_box.hpp"

#include "modules/wave/method/datum.hpp"
#include "modules/wave/method/discrete_problem.hpp"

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

/// `stops` ascend from one end of the axis to the other, and all become planes.
std::vector<double> place_planes(const std::vector<double>& stops, const Grading& grading) {
  std::vector<double> planes = {stops[0]};
  for (std::size_t i = 1; i < stops.size(); ++i) {
    const double from = grading.bricks_to(stops[i - 1]);
    const double length = grading.bricks_to(stops[i]) - from;
    const int bricks = std::max(1, static_cast<int>(std::ceil(length - 1e-6)));
    for (int k = 1; k < bricks; ++k)
      planes.push_back(grading.position_of(from + length * k / bricks));
    planes.push_back(stops[i]);
  }
  return planes;
}

std::array<std::array<Wall, 2>, 3> walls_of(const Boundaries& listed) {
  std::array<std::array<Wall, 2>, 3> walls{};
  for (const auto& [side, name] : box_sides()) {
    const auto in = [&, side = side](const auto& words) {
      return names_group(words, side, box_sides());
    };
    Wall wall = name == "top" ? Wall::free_surface : Wall::absorbing;
    if (in(listed.free_surface)) wall = Wall::free_surface;
    if (in(listed.absorbing)) wall = Wall::absorbing;
    if (in(listed.periodic)) wall = Wall::periodic;
    walls[(side - 1) / 2][(side - 1) % 2] = wall;
  }
  return walls;
}

void add_matched_layer(const Problem& problem, MeshedBox& box) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& planes = box.planes[axis];
    for (const int end : {0, 1}) {
      if (box.walls[axis][end] != Wall::absorbing) continue;
      const double wall = end == 0 ? planes.front() : planes.back();
      Bounds face = box.inner;
      face.low[axis] = face.high[axis] = wall;
      const double thickness = problem.matched_layer.thickness;
      double width = box.size_within(face);
      const int bricks =
          thickness > 0 ? std::max(2, static_cast<int>(std::ceil(thickness / width))) : 2;
      if (thickness > 0) width = thickness / bricks;
      box.layer[axis][end] = bricks;
      for (int k = 1; k <= bricks; ++k)
        planes.insert(end == 0 ? planes.begin() : planes.end(), wall + (2 * end - 1) * k * width);
    }
  }
}

MeshedBox divide_box(const Problem& problem) {
  const Box& box = std::get<Box>(problem.mesh);
  const double spacing = box.spacing;
  MeshedBox divided{.walls = walls_of(problem.boundaries), .frequency = box.frequency};
  Bounds fine;
  double cells = 6;
  for (int axis = 0; axis < 3; ++axis) {
    const Box::Ends ends = std::array{box.x, box.y, box.z}[axis];
    const auto whole = std::ranges::minmax(ends);
    const Grading grading{std::ranges::minmax(box.fine[axis].value_or(ends)), spacing, box.growth};
    std::vector<double> stops = axis == 2 ? box.interfaces : std::vector<double>();
    stops.insert(stops.end(), ends.begin(), ends.end());
    std::ranges::sort(stops);
    for (int h = 0; axis == 2 && h < std::ssize(stops); ++h)
      divided.horizons.push_back({.z = stops[h], .volume = static_cast<int>(stops.size()) - h});
    for (const double end : {grading.fine.min, grading.fine.max}) {
      const auto above = std::ranges::upper_bound(stops, end);
      const bool inside = above != stops.begin() && above != stops.end();
      if (inside && std::min(*above - end, end - above[-1]) >= spacing) stops.insert(above, end);
    }
    const double bricks = grading.bricks_to(whole.max) - grading.bricks_to(whole.min);
    cells *= bricks;
    if (bricks > max_bricks_along_axis || cells > max_cells) {
      problem.refuse("mesh.box.spacing",
                     formatted("a box has at most {} elements, and {:g} bricks along an axis; "
                               "lengths are in metres",
                               max_cells, max_bricks_along_axis));
    }
    divided.planes[axis] = place_planes(stops, grading);
    divided.inner.low[axis] = whole.min;
    divided.inner.high[axis] = whole.max;
    fine.low[axis] = grading.fine.min;
    fine.high[axis] = grading.fine.max;
  }
  divided.horizons[0].volume = divided.horizons[1].volume;
  divided.horizons.back().height = box.topography;
  divided.level = !box.topography && std::ranges::none_of(problem.materials, [](const auto& rule) {
    return static_cast<bool>(rule.sample);
  });
  divided.size_within = [fine, spacing, rate = std::log(box.growth)](const Bounds& region) {
    Vec3 gap{};
    for (int axis = 0; axis < 3; ++axis) {
      gap[axis] =
          std::max({0.0, fine.low[axis] - region.high[axis], region.low[axis] - fine.high[axis]});
    }
    return spacing + rate * norm(gap);
  };
  if (*problem.matched_layer.wanted) add_matched_layer(problem, divided);
  return divided;
}

}  // namespace

const GroupNames& box_sides() {
  static const GroupNames sides = {{1, "xmin"}, {2, "xmax"},   {3, "ymin"},
                                   {4, "ymax"}, {5, "bottom"}, {6, "top"}};
  return sides;
}

std::optional<MeshedBox> settle(const Communicator& comm, Problem& problem,
                                const Monitor& monitor) {
  validate(problem);
  apply_datum(comm, problem);
  for (const MaterialRule& rule : problem.materials) {
    if (!rule.remark.empty()) monitor.report("material", rule.remark);
  }
  const bool is_box = std::holds_alternative<Box>(problem.mesh);
  if (problem.method == Method::automatic) problem.method = Method::ader_dg;
  const bool spectral = problem.method == Method::spectral;
  if (problem.order == 0) problem.order = spectral ? 5 : 4;
  if (!problem.matched_layer.wanted) problem.matched_layer.wanted = is_box && spectral;
  if (!is_box) return std::nullopt;
  return divide_box(problem);
}

}  // namespace seiche::wave
