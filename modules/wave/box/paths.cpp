// Fits the sizes of spectral elements to the waves that the sources excite.
//
// The usual brick suffices for slow waves that arise only by conversion. Waves that carry a
// source's whole spectrum need shorter ones, the more so the farther they travel. The constants
// keep the misfit of layered models under 2%; it grows with the fourth power of the size.
#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

/// Guided waves spread less than body waves, so they count as this much slower than they are.
constexpr double guided_share = 0.85;

/// In m/s: the slowest wave that a source excites fully. A guide's hold fades with the distance.
double excited_speed(const Survey& survey, const Vec3& source, double frequency) {
  constexpr double fading = 1.5;
  const std::size_t at = survey.index_at(source);
  const std::size_t rows = survey.cells(2);
  const std::vector<double>& levels = survey.edges[2];
  double speed = survey.samples[at].guided_speed;
  for (std::size_t k = 0; k < rows; ++k) {
    const Survey::Sample& sample = survey.samples[at - at % rows + k];
    const bool guides = k + 1 == rows || sample.guided_speed > sample.material.slowest_speed();
    // A Rayleigh wave is as strong a little below the surface as on it.
    const double skin = k + 1 == rows ? 0.15 * sample.guided_speed / frequency : 0;
    const double distance = std::max({0.0, levels[k] - skin - source.z, source.z - levels[k + 1]});
    speed = std::min(
        speed, (guides ? guided_share : 1) * sample.guided_speed + fading * frequency * distance);
  }
  return speed;
}

/// A brick's edge in wavelengths, for waves that travel so many of them. Slower rock amplifies the
/// short waves, which are the least accurate.
double edge_for_path(double wavelengths, bool meets_slower_rock) {
  const double edge = 0.7 * std::pow(std::clamp(wavelengths, 0.2, 200.0), -0.087);
  return meets_slower_rock ? std::min(edge, 0.53) : edge;
}

/// Whether every wave keeps its slowness along the ground, so that none is slower than the
/// sources'.
bool keeps_slowness(const MeshedBox& box) {
  const std::array open = {Wall::absorbing, Wall::absorbing};
  return box.level && box.walls[0] == open && box.walls[1] == open;
}

}  // namespace

void fit_to_paths(const Problem& problem, const MeshedBox& box, const Stations& stations,
                  double frequency, Survey& survey) {
  if (stations.sources.empty()) return;
  std::vector<double> speeds;
  Bounds travelled;
  for (const Vec3& source : stations.sources) {
    speeds.push_back(excited_speed(survey, source, frequency));
    travelled.include(source);
  }
  for (const Vec3& receiver : stations.receivers) travelled.include(receiver);
  if (problem.output.wants_ground()) {
    travelled.include(Vec3{box.inner.low.x, box.inner.low.y, box.inner.high.z});
    travelled.include(box.inner.high);
  }
  // The waves of a fault's shallowest quarter get only the usual brick.
  std::ranges::sort(speeds);
  const double excited = speeds[speeds.size() > most_lone_sources ? speeds.size() / 4 : 0];
  const double shrinking = edge_for_path(travelled.diagonal() * frequency / excited,
                                         survey.slowest_guided_speed() < 0.8 * excited) /
                           wavelengths_per_brick(problem);
  // A path is as thick as its Fresnel zone.
  const double deepest =
      travelled.low.z - std::sqrt(travelled.diagonal() * excited / frequency) / 2;
  const std::size_t rows = survey.cells(2);
  for (std::size_t i = 0; i < survey.samples.size(); ++i) {
    Survey::Sample& sample = survey.samples[i];
    if (survey.edges[2][i % rows + 1] >= deepest) {
      sample.upright_speed = sample.sideways_speed = std::min(
          sample.guided_speed, shrinking * std::max(guided_share * sample.guided_speed, excited));
    }
    if (keeps_slowness(box))
      sample.sideways_speed = std::min(shrinking * excited, speeds[0] / guided_share);
  }
}

}  // namespace seiche::wave
