#include "modules/wave/box/survey.hpp"

#include <numbers>

namespace seiche::wave {
namespace {

/// Whether a column of cells between these flat levels guides a Love wave slower than `speed`. By
/// Sturm's theorem it does if the motion at that speed, followed down from the top, changes sign.
bool guides_slower_wave(std::span<const Survey::Sample> column, const std::vector<double>& levels,
                        double frequency, double speed) {
  double ratio = 0;  // of stress to displacement
  double impedance = 0;
  for (std::size_t k = column.size(); k-- > 0;) {
    const Material& material = column[k].material;
    const double own = material.slowest_speed();
    const double excess = 1 / (own * own) - 1 / (speed * speed);
    const double wavenumber =
        2 * std::numbers::pi * frequency * std::sqrt(std::abs(excess) + 1e-30);
    const double phase = wavenumber * (levels[k + 1] - levels[k]) * column[k].stretch;
    impedance = material.density * own * own * wavenumber;
    const double even = excess > 0 ? std::cos(phase) : 1;
    const double odd = excess > 0 ? std::sin(phase) : std::tanh(phase);
    const double motion = even + ratio / impedance * odd;
    if (motion <= 0 || (excess > 0 && phase >= std::numbers::pi)) return true;
    ratio = (ratio * even - std::copysign(impedance, excess) * odd) / motion;
  }
  return ratio < -impedance;  // the lowest cell goes on downwards
}

/// No wave in a column is much slower than its fundamental Love wave.
void find_guided_speeds(std::span<Survey::Sample> column, const std::vector<double>& levels,
                        double frequency) {
  const auto own = [](const Survey::Sample& sample) { return sample.material.slowest_speed(); };
  double low = own(*std::ranges::min_element(column, {}, own));
  for (double high = own(column.front()); high > 1.005 * low;) {
    const double middle = std::sqrt(low * high);
    (guides_slower_wave(column, levels, frequency, middle) ? high : low) = middle;
  }
  for (Survey::Sample& sample : column)
    sample.upright_speed = sample.sideways_speed = sample.guided_speed = std::max(low, own(sample));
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

std::size_t Survey::index_at(const Vec3& point) const {
  const auto cell = [&](int axis) { return cells_over(axis, point[axis], point[axis]).begin; };
  return index(cell(0), cell(1), cell(2));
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
