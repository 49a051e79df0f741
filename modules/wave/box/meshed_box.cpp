#include <memory>
#include <numeric>

#include "modules/wave/box/plane_fault.hpp"
#include "modules/wave/box/survey.hpp"
#include "modules/wave/method/datum.hpp"
#include "modules/wave/method/discrete_problem.hpp"
#include "modules/wave/method/stiffness.hpp"

namespace seiche::wave {
namespace {

constexpr int spectral_order = 5;
constexpr int usual_ader_order = 4;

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

/// Horizons that follow one surface ask it for the same points, one after another.
Sampler<double> remembering(Sampler<double> surface) {
  const auto last = std::make_shared<std::pair<std::vector<Vec3>, std::vector<double>>>();
  return [surface = std::move(surface), last](const std::vector<Vec3>& points) {
    const auto same = [](const Vec3& a, const Vec3& b) { return a.x == b.x && a.y == b.y; };
    if (!std::ranges::equal(points, last->first, same)) *last = {points, surface(points)};
    return last->second;
  };
}

/// Collective. The box with the horizons that the user gave. A curved one's flat height is its
/// mean.
MeshedBox outline_of(const Communicator& comm, const Problem& problem) {
  const Box& given = std::get<Box>(problem.mesh);
  MeshedBox box{.walls = walls_of(problem.boundaries)};
  box.inner.include(Vec3{given.x[0], given.y[0], given.z[0]});
  box.inner.include(Vec3{given.x[1], given.y[1], given.z[1]});
  box.frequency = given.frequency > 0 ? given.frequency : highest_frequency(problem.sources);
  box.highest = box.inner.high.z;
  const auto curved = [&](const Sampler<double>& surface, const std::string& name) {
    const std::vector<double> heights =
        sample_at(comm, surface, lattice_over(box.inner, 128), name);
    const auto [low, high] = std::ranges::minmax(heights);
    box.highest = std::max(box.highest, high + (high - low) / 2);
    return Horizon{std::reduce(heights.begin(), heights.end()) / heights.size(),
                   remembering(surface)};
  };
  box.horizons = {{box.inner.low.z}};
  for (const double z : given.interfaces) box.horizons.push_back({z});
  for (const Sampler<double>& surface : given.curved_interfaces)
    box.horizons.push_back(curved(surface, "an interface"));
  std::ranges::stable_sort(box.horizons.begin() + 1, box.horizons.end(), {}, &Horizon::z);
  box.horizons.push_back({box.inner.high.z, given.topography});
  if (given.topography && !problem.as_release_0_1)
    box.horizons.back() = curved(given.topography, "the topography");
  box.inner.high.z = box.horizons.back().z;

  const auto count = static_cast<int>(box.horizons.size());
  for (int h = 0; h < count; ++h) box.horizons[h].volume = count - std::max(h, 1);
  const auto sideways = [](const MaterialRule& rule) { return rule.sample && !rule.by_height; };
  box.level = !given.topography && given.curved_interfaces.empty() &&
              std::ranges::none_of(problem.materials, sideways);
  if (!problem.as_release_0_1) Relief(comm, box, lattice_over(box.inner, box.level ? 1 : 128));
  return box;
}

/// What keeps spectral elements from the run; empty if nothing does.
std::string obstacle_to_spectral(const Problem& problem, const Survey* survey) {
  if (survey == nullptr) return "they need [mesh.box]";
  if (!problem.faults.empty() || problem.plasticity || problem.is_anisotropic() ||
      std::get<Box>(problem.mesh).fault)
    return "they take no faults, plasticity or anisotropy";
  if (survey->has_water()) return "they take no water";
  if (!problem.boundaries.periodic.empty()) return "they have no periodic walls";
  if (problem.order != 0 && problem.order != spectral_order)
    return formatted("their order is {}", spectral_order);
  if (problem.matched_layer.wanted == false) return "their walls absorb only by a matched layer";
  return "";
}

void choose_method(Problem& problem, const Survey* survey) {
  const std::string obstacle = obstacle_to_spectral(problem, survey);
  if (problem.method == Method::spectral && !obstacle.empty()) {
    problem.refuse(
        "method", formatted("spectral elements cannot do this run: {}; use \"ader_dg\"", obstacle));
  }
  if (problem.method == Method::automatic)
    problem.method = obstacle.empty() ? Method::spectral : Method::ader_dg;
  const bool spectral = problem.method == Method::spectral;
  if (problem.order == 0) problem.order = spectral ? spectral_order : usual_ader_order;
  if (!problem.matched_layer.wanted)
    problem.matched_layer.wanted = survey != nullptr && !problem.is_anisotropic();
}

/// The table behind MeshedBox::steepest.
std::function<double(double, double)> steepness_by_height(const Communicator& comm,
                                                          const MeshedBox& box,
                                                          const Survey& survey) {
  constexpr int bins = 256;
  const auto bin = [low = box.inner.low.z, high = box.highest](double z) {
    return static_cast<int>(std::clamp((z - low) / (high - low) * bins, 0.0, bins - 1.0));
  };
  std::vector<double> steepest(bins);
  const Relief relief(comm, box, survey.columns());
  for (std::size_t i = 0; i < survey.samples.size(); ++i) {
    const std::size_t column = i / survey.cells(2);
    const double* const levels = &survey.edges[2][i % survey.cells(2)];
    const int last = bin(relief.height(column, levels[1]));
    for (int b = bin(relief.height(column, levels[0])); b <= last; ++b)
      steepest[b] = std::max(steepest[b], survey.samples[i].steepness);
  }
  return [=](double low, double high) {
    return *std::max_element(&steepest[bin(low)], &steepest[bin(high)] + 1);
  };
}

}  // namespace

const GroupNames& box_sides() {
  static const GroupNames sides = {{1, "xmin"}, {2, "xmax"},   {3, "ymin"},
                                   {4, "ymax"}, {5, "bottom"}, {6, "top"}};
  return sides;
}

double highest_frequency(const Sources& sources) {
  // Of a fault's many points, the few that slip for a moment only hardly radiate.
  constexpr double negligible_share = 0.1;
  const std::vector<PointSource>& points = sources.points;
  const bool lone = points.size() <= most_lone_sources;
  std::vector<std::pair<double, double>> strengths(points.size());  // by frequency
  for_each_item_on_host(points.size(), [&](std::size_t i) {
    const PointSource& point = points[i];
    strengths[i] = {sources.pulses.top_frequency(point.pulse),
                    (earth::scalar_moment(point.tensor) + norm(point.force)) *
                        sources.pulses.absolute_area(point.pulse)};
  });
  std::ranges::sort(strengths, std::greater());
  double left = 0;
  for (const auto& point : strengths) left += lone ? 0 : negligible_share * point.second;
  for (const auto& [frequency, strength] : strengths) {
    left -= strength;
    if (left <= 0) return frequency;
  }
  return 0;
}

std::optional<MeshedBox> settle(const Communicator& comm, Problem& problem,
                                const Monitor& monitor) {
  validate(problem);
  apply_datum(comm, problem);
  for (MaterialRule& rule : problem.materials) {
    if (rule.anisotropy) stand_in_for_anisotropy(comm, rule);
    if (!rule.remark.empty()) monitor.report("material", rule.remark);
  }
  if (Outputs& output = problem.output;
      output.wants_shaking() && output.shaking_interval == 0 && problem.faults.empty())
    output.shaking_interval = 1 / (16 * std::max(highest_frequency(problem.sources), 1e-6));
  if (problem.as_release_0_1) {
    problem.method = Method::ader_dg;
    problem.matched_layer.wanted = false;
  }
  Box* const given = std::get_if<Box>(&problem.mesh);
  if (given == nullptr) {
    choose_method(problem, nullptr);
    return std::nullopt;
  }
  MeshedBox box = outline_of(comm, problem);
  if (problem.as_release_0_1) {
    choose_method(problem, nullptr);
    divide_box(comm, problem, {}, box);
    return box;
  }
  if (given->fault) {
    box.fault = fitted_fault(problem, box);
    box.growth = given->growth;
    if (box.frequency == 0 && given->spacing == 0)
      given->spacing = std::max(box.fault->spacing, box.inner.diagonal() / 16);
  }
  if (box.frequency == 0 && given->spacing == 0)
    problem.refuse("mesh.box.frequency", "the sources have no highest frequency; give one");
  box.frequency = std::max(box.frequency, 1e-9);

  Survey survey = survey_model(comm, problem, box);
  const double size =
      given->spacing > 0 ? given->spacing : survey.slowest_guided_speed() / box.frequency;
  require_coverage(comm, problem, box, size / 4);
  const Boreholes boreholes = drill(comm, problem, box);
  const std::size_t horizons = box.horizons.size();
  add_jumps(comm, boreholes, survey, box.fault ? std::min(size, box.fault->spacing) : size, box);
  if (box.horizons.size() > horizons) survey = survey_model(comm, problem, box);
  box.steepest = steepness_by_height(comm, box, survey);

  const bool is_free = problem.method == Method::automatic && problem.order == 0;
  choose_method(problem, &survey);
  if (problem.method == Method::spectral)
    fit_to_paths(problem, box, flat_stations(comm, problem, box), box.frequency, survey);
  divide_box(comm, problem, survey, box);
  if (is_free && given->spacing > 0 && problem.method == Method::spectral &&
      tetrahedra_are_faster(survey, box)) {
    problem.method = Method::ader_dg;
    problem.order = usual_ader_order;
    divide_box(comm, problem, survey, box);
  }
  if (given->spacing == 0) monitor.report("meshed for", formatted("{:.3g} Hz", box.frequency));
  if (box.horizons.size() > horizons) {
    std::vector<std::string> heights;
    for (std::size_t h = box.horizons.size() - 2; h > 0; --h)
      heights.push_back(
          formatted("{}{:.6g}", box.horizons[h].height ? "about " : "", box.horizons[h].z));
    monitor.report("interfaces", formatted("with the model's jumps, at z = {} m", join(heights)));
  }
  if (problem.method == Method::spectral)
    report_resolution(comm, problem, box, std::move(survey), boreholes, monitor);
  return box;
}

}  // namespace seiche::wave
