// Horizons from the jumps of a model.
//
// A jump of the contrast c that lies a distance d inside an element leaves an error of about
// c^2 d / wavelength after averaging. A horizon removes it, but a thin row of bricks shortens the
// time step. So the jumps are taken in the order of their errors, while those outweigh the cost.
#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

struct Jump {
  /// Below z = 0, or below the top if it is draped.
  double depth = 0;
  double contrast = 0;
  /// The least S speed and the largest P speed on its two sides.
  double slowest = 0;
  double fastest = 0;
  bool draped = false;
};

/// True jumps, and ramps that are as good as jumps, which is how a grid holds them.
std::vector<Jump> jumps_of(const earth::DepthModel& model, double frequency) {
  const std::vector<double>& depths = model.depths;
  const double abrupt = 2e-7 * (depths.back() - depths.front());
  const auto wavelength = [&](std::size_t i) {
    return model.materials[i].slowest_speed() / frequency;
  };
  const auto change = [&](std::size_t i) {
    return contrast(model.materials[i], model.materials[i + 1]);
  };
  const auto is_step = [&](std::size_t i) { return depths[i + 1] - depths[i] < abrupt; };
  const auto is_ramp = [&](std::size_t i) {
    return !is_step(i) && change(i) * wavelength(i) > 2 * (depths[i + 1] - depths[i]);
  };
  std::vector<Jump> jumps;
  for (std::size_t i = 0, end = 1; end < depths.size(); i = end++) {
    if (is_ramp(i)) {
      while (end + 1 < depths.size() && is_ramp(end)) ++end;
    } else if (!is_step(i)) {
      continue;
    }
    const Material& a = model.materials[i];
    const Material& b = model.materials[end];
    const double widest = std::min(wavelength(end) / 12, depths[i] - depths.front());
    if (contrast(a, b) < 0.01 || depths[end] - depths[i] > widest) continue;
    jumps.push_back({(depths[i] + depths[end]) / 2, contrast(a, b),
                     std::min(a.slowest_speed(), b.slowest_speed()), std::max(a.vp, b.vp)});
  }
  return jumps;
}

/// The number with the fewest digits within `tolerance` of the value.
double roundest(double value, double tolerance) {
  for (int digits = -7; digits < 12; ++digits) {
    const double scale = std::pow(10.0, std::abs(digits));
    const double round =
        digits < 0 ? std::round(value / scale) * scale : std::round(value * scale) / scale;
    if (std::abs(round - value) <= tolerance) return round;
  }
  return value;
}

/// The jumps that a third of the boreholes or more have at one depth, level or draped.
std::vector<Jump> common_jumps(const Boreholes& boreholes, const Relief& relief,
                               const MeshedBox& box, double size) {
  std::vector<Jump> common;
  const std::size_t holes = boreholes.models.size();
  const double precision = 1e-7 * (box.highest - box.inner.low.z);
  for (const bool draped : {false, true}) {
    if (draped && !box.horizons.back().height) break;
    std::vector<Jump> all;
    for (std::size_t c = 0; c < holes; ++c) {
      for (Jump jump : jumps_of(boreholes.models[c], box.frequency)) {
        if (draped) jump.depth += relief.horizon(c, box.horizons.size() - 1);
        jump.draped = draped;
        all.push_back(jump);
      }
    }
    std::ranges::stable_sort(all, {}, &Jump::depth);
    for (std::size_t i = 0, end = 0; i < all.size(); i = end) {
      const double agreement = holes == 1 ? precision : size / 200;
      while (end < all.size() && all[end].depth <= all[i].depth + agreement) ++end;
      if (3 * (end - i) < holes) continue;
      common.push_back(all[(i + end) / 2]);
      common.back().depth = roundest(common.back().depth, precision);
      // Of a level and a draped one that nearly coincide, the one that more boreholes have wins.
      common.back().contrast *= std::sqrt(std::min(1.0, 1.0 * (end - i) / holes));
    }
  }
  return common;
}

/// The jump's height, but at least `gap` inside the layer between two other horizons.
Sampler<double> squeezed(const Jump& jump, const Horizon& below, const Horizon& above,
                         const Horizon& top, double gap) {
  return [=](const std::vector<Vec3>& points) {
    const auto heights_of = [&](const Horizon& horizon) {
      return horizon.height ? horizon.height(points) : std::vector(points.size(), horizon.z);
    };
    const std::vector<double> floors = heights_of(below);
    const std::vector<double> ceilings = heights_of(above);
    std::vector<double> heights = jump.draped ? heights_of(top) : std::vector(points.size(), 0.0);
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const double room = std::min(gap, (ceilings[i] - floors[i]) / 3);
      heights[i] =
          std::max(floors[i] + room, std::min(heights[i] - jump.depth, ceilings[i] - room));
    }
    return heights;
  };
}

/// From the top down.
std::vector<Jump> jumps_worth_horizons(std::vector<Jump> jumps, const MeshedBox& box,
                                       double crossing_time) {
  constexpr double tolerance = 5e-4;
  constexpr std::size_t most_jumps = 200;
  const auto flat_height = [&](const Jump& jump) {
    return (jump.draped ? box.inner.high.z : 0) - jump.depth;
  };
  std::set<double> stops;
  for (const Horizon& horizon : box.horizons) stops.insert(horizon.z);
  const auto room = [&](const Jump& jump) {
    const auto above = stops.upper_bound(flat_height(jump));
    if (above == stops.begin() || above == stops.end()) return 0.0;
    return std::min(*above - flat_height(jump), flat_height(jump) - *std::prev(above));
  };
  const auto worth = [&](const Jump& jump) {
    const double wavelengths = std::min(room(jump) * box.frequency / jump.slowest, 0.125);
    const double step = std::min(1.0, room(jump) / jump.fastest / crossing_time);
    return jump.contrast * jump.contrast * wavelengths * step;
  };
  std::vector<Jump> chosen;
  while (!jumps.empty() && chosen.size() < most_jumps) {
    const auto best = std::ranges::max_element(jumps, {}, worth);
    if (worth(*best) < tolerance) break;
    stops.insert(flat_height(*best));
    chosen.push_back(*best);
    jumps.erase(best);
  }
  std::ranges::sort(chosen, std::greater(), flat_height);
  return chosen;
}

}  // namespace

void add_jumps(const Communicator& comm, const Boreholes& boreholes, const Survey& survey,
               double size, MeshedBox& box) {
  const std::vector<Jump> jumps =
      jumps_worth_horizons(common_jumps(boreholes, Relief(comm, box, boreholes.places), box, size),
                           box, size / survey.fastest_speed());
  const std::vector<Vec3> columns = lattice_over(box.inner, box.level ? 1 : 128);
  for (const Jump& jump : jumps) {
    const double z = (jump.draped ? box.inner.high.z : 0) - jump.depth;
    const auto above = std::ranges::upper_bound(box.horizons, z, {}, &Horizon::z);
    const Horizon& below = above[-1];
    Horizon added{.z = z, .volume = above->volume};
    // Whether a curved neighbour stays clear of it, even between the columns.
    const auto clear_of = [&](const Horizon& other) {
      if (!other.height) return true;
      const auto [low, high] = std::ranges::minmax(other.height(columns));
      const double margin = size / 2 + (high - low) / 4;
      return z < low - margin || z > high + margin;
    };
    if (jump.draped || !clear_of(*above) || !clear_of(below)) {
      const double gap = std::min({size / 4, (above->z - z) / 2, (z - below.z) / 2});
      added.height = squeezed(jump, below, *above, box.horizons.back(), gap);
    }
    box.horizons.insert(above, added);
  }
}

}  // namespace seiche::wave
