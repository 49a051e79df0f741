#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

/// Sets each sample's guided speed, in one column of cells between these flat levels. Its inverse
/// is the slowness averaged over half a period of vertical travel, in the slowest such window
/// around the cell. Love waves in a layer of that thickness travel at 1.15 times the layer's speed.
void find_guided_speeds(std::span<Survey::Sample> column, const std::vector<double>& levels,
                        double frequency) {
  const std::size_t count = column.size();
  std::vector<double> times(count + 1);
  std::vector<double> sums(count + 1);  // of slowness over time
  for (std::size_t k = 0; k < count; ++k) {
    const double slowness = 1 / column[k].material.slowest_speed();
    const double time = (levels[k + 1] - levels[k]) * column[k].stretch * slowness;
    times[k + 1] = times[k] + time;
    sums[k + 1] = sums[k] + time * slowness;
  }
  const auto sum_to = [&](double time) {
    const std::size_t k =
        std::upper_bound(times.begin() + 1, times.end() - 1, time) - times.begin();
    return std::lerp(sums[k - 1], sums[k], (time - times[k - 1]) / (times[k] - times[k - 1]));
  };
  const double window = std::min(0.5 / frequency, times.back());
  for (std::size_t k = 0; k < count; ++k) {
    double slowness = 0;
    for (const double wanted : {times[k], times[k + 1] - window, times[k] - window / 2}) {
      const double start = std::clamp(wanted, 0.0, times.back() - window);
      slowness = std::max(slowness, (sum_to(start + window) - sum_to(start)) / window);
    }
    column[k].guided_speed = std::max(1 / slowness, column[k].material.slowest_speed());
  }
}

/// Ascending, and closer near the top.
std::vector<double> survey_levels(const MeshedBox& box) {
  const int count = box.level ? 512 : 96;
  std::vector<double> levels;
  for (const Horizon& horizon : box.horizons) levels.push_back(horizon.z);
  const double depth = box.inner.high.z - box.inner.low.z;
  for (int k = 1; k < count; ++k) {
    const double z = box.inner.high.z - depth * k * k / (count * count);
    const auto near = [&](const Horizon& h) { return std::abs(h.z - z) < 1e-5 * depth; };
    if (std::ranges::none_of(box.horizons, near)) levels.push_back(z);
  }
  std::ranges::sort(levels);
  return levels;
}

}  // namespace

std::vector<Vec3> lattice_over(const Bounds& box, int across) {
  std::vector<Vec3> points;
  for (int j = 0; j < across; ++j) {
    for (int i = 0; i < across; ++i) {
      points.push_back({std::lerp(box.low.x, box.high.x, (i + 0.5) / across),
                        std::lerp(box.low.y, box.high.y, (j + 0.5) / across), box.high.z});
    }
  }
  return points;
}

std::vector<Vec3> Survey::columns() const {
  return lattice_over(
      {{edges[0].front(), edges[1].front(), 0}, {edges[0].back(), edges[1].back(), 0}}, cells(0));
}

void Survey::guide(double frequency) {
  const std::size_t rows = cells(2);
  for_each_on_host(std::int64_t{cells(0)} * cells(1), [&](std::size_t c) {
    find_guided_speeds(std::span(samples).subspan(c * rows, rows), edges[2], frequency);
  });
}

IndexRange Survey::cells_over(int axis, double low, double high) const {
  const std::vector<double>& at = edges[axis];
  const auto first = std::upper_bound(at.begin() + 1, at.end() - 1, low) - at.begin() - 1;
  const auto end = std::lower_bound(at.begin() + 1, at.end() - 1, high) - at.begin();
  return {first, std::max(end, first + 1)};
}

double Survey::slowest_guided_speed() const {
  return std::ranges::min(samples, {}, &Sample::guided_speed).guided_speed;
}

double Survey::fastest_speed() const {
  return std::ranges::max(samples, {}, [](const Sample& s) { return s.material.vp; }).material.vp;
}

bool Survey::has_water() const {
  return std::ranges::any_of(samples, &Material::is_fluid, &Sample::material);
}

Survey survey_model(const Communicator& comm, const Problem& problem, const MeshedBox& box) {
  const auto sideways = [](const MaterialRule& rule) { return rule.sample && !rule.by_height; };
  const bool fine = std::get<Box>(problem.mesh).spacing == 0;
  const int across =
      box.level ? 1 : (fine && std::ranges::any_of(problem.materials, sideways) ? 64 : 24);
  Survey survey{{{{}, {}, survey_levels(box)}}, {}};
  for (const int axis : {0, 1}) {
    for (int i = 0; i <= across; ++i)
      survey.edges[axis].push_back(
          std::lerp(box.inner.low[axis], box.inner.high[axis], 1.0 * i / across));
  }
  const std::vector<Vec3> columns = survey.columns();
  const Relief relief(comm, box, columns);
  const std::vector<double>& levels = survey.edges[2];
  const std::size_t rows = survey.cells(2);
  std::vector<Segment> cells(columns.size() * rows);
  for_each_item_on_host(cells.size(), [&](std::size_t i) {
    const std::size_t c = i / rows;
    const std::size_t k = i % rows;
    cells[i] = {columns[c].x, columns[c].y, relief.height(c, levels[k]),
                relief.height(c, levels[k + 1]), box.volume_at((levels[k] + levels[k + 1]) / 2)};
  });
  const std::vector<Material> materials = materials_along(comm, problem, box, cells);

  survey.samples.resize(cells.size());
  for_each_on_host(std::ssize(columns), [&](std::size_t c) {
    const auto column = std::span(survey.samples).subspan(c * rows, rows);
    std::vector<double> heights(rows);
    for (std::size_t k = 0; k < rows; ++k) {
      heights[k] = cells[c * rows + k].high - cells[c * rows + k].low;
      column[k] = {materials[c * rows + k], heights[k] / (levels[k + 1] - levels[k])};
      if (k == 0 || std::ranges::binary_search(box.horizons, levels[k], {}, &Horizon::z)) continue;
      const double steepness =
          contrast(column[k - 1].material, column[k].material) * 2 / (heights[k - 1] + heights[k]);
      column[k].steepness = steepness;
      column[k - 1].steepness = std::max(column[k - 1].steepness, steepness);
    }
  });
  survey.guide(box.frequency);
  return survey;
}

}  // namespace seiche::wave
