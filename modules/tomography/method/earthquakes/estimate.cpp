#include "modules/tomography/method/earthquakes/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/host_loops.hpp"

namespace seiche::tomography {
namespace {

/// The data of one kind and wave make a family, and those of a family whose stated uncertainties
/// lie in the same octave, a grade.
constexpr int families = 2 * time_kinds;
constexpr int grades = 8;

int family_of(const Survey& survey, const Datum& datum) {
  return 2 * static_cast<int>(datum.kind) + index_of(survey.paths[datum.path].wave);
}

/// Of each pick, its residual, or if less, its distance from the median of its station and wave. A
/// late clock or a basin then makes no mispicks, and the station's term can learn of it.
std::vector<double> unexplained(const Survey& survey, const std::vector<double>& residuals) {
  constexpr std::size_t least_picks = 5;
  std::vector<std::size_t> starts;
  for (std::size_t k = 0; k < survey.data.size(); ++k) {
    const Path& path = survey.paths[survey.data[k].path];
    const Path& before = survey.paths[survey.data[k > 0 ? k - 1 : 0].path];
    if (k == 0 || path.station != before.station || path.wave != before.wave) starts.push_back(k);
  }
  starts.push_back(survey.data.size());
  std::vector<double> result = residuals;
  for_each_on_host(std::ssize(starts) - 1, [&](std::int64_t group) {
    std::vector<double> own;
    for (std::size_t k = starts[group]; k < starts[group + 1]; ++k) {
      if (survey.data[k].kind == TimeKind::pick) own.push_back(residuals[k]);
    }
    if (own.size() < least_picks) return;
    const auto median = own.begin() + std::ssize(own) / 2;
    std::nth_element(own.begin(), median, own.end());
    for (std::size_t k = starts[group]; k < starts[group + 1]; ++k) {
      if (survey.data[k].kind != TimeKind::pick) continue;
      result[k] = std::min(std::abs(residuals[k]), std::abs(residuals[k] - *median));
    }
  });
  return result;
}

}  // namespace

PathTimes::PathTimes(const Communicator& comm, const Survey& survey,
                     const EarthModel::Velocities& model)
    : survey_(survey) {
  const auto first_s = std::ranges::lower_bound(survey.paths, Wave::s, {}, &Path::wave);
  paths_ = {std::span(survey.paths.begin(), first_s), std::span(first_s, survey.paths.end())};
  field_of_path_.reserve(survey.paths.size());
  collectively(comm, [&] {
    for (const int wave : {0, 1}) {
      std::vector<Vec3> stations;
      std::int32_t last = -1;
      for (const Path& path : paths_[wave]) {
        if (std::exchange(last, path.station) != path.station) {
          stations.push_back(clamped(survey.grid, survey.stations[path.station]));
        }
        field_of_path_.push_back(static_cast<std::int32_t>(stations.size()) - 1);
      }
      if (stations.empty()) continue;
      fields_[wave].emplace(survey.grid, slowness_of(survey.grid, model[wave]), stations);
    }
  });
}

std::vector<StationToEvent> PathTimes::queries(int wave,
                                               const std::vector<Hypocentre>& events) const {
  std::vector<StationToEvent> result(paths_[wave].size());
  for_each_item_on_host(result.size(), [&](std::size_t k) {
    result[k] = {field_of_path_[wave * paths_[0].size() + k],
                 clamped(survey_.grid, events[paths_[wave][k].event].place)};
  });
  return result;
}

std::vector<ArrivalTime> PathTimes::sample(const std::vector<Hypocentre>& events) const {
  std::vector<ArrivalTime> all;
  all.reserve(survey_.paths.size());
  for (const int wave : {0, 1}) {
    if (const auto& field = fields_[wave]) {
      std::ranges::copy(field->sample(queries(wave, events)), std::back_inserter(all));
    }
  }
  return all;
}

std::array<Rays, 2> PathTimes::trace(const std::vector<Hypocentre>& events) const {
  std::array<Rays, 2> rays;
  for (const int wave : {0, 1}) {
    if (const auto& field = fields_[wave]) {
      rays[wave] = field->trace(queries(wave, events), survey_.unknowns, RayMeasure::time);
    }
  }
  return rays;
}

void update_residuals(const Survey& survey, const PathTimes& times, const Estimate& estimate,
                      Misfit& misfit) {
  misfit.arrivals = times.sample(estimate.events);
  misfit.residuals.resize(survey.data.size());
  const auto arrival = [&](std::int32_t path) {
    return misfit.arrivals[path].time + estimate.events[survey.paths[path].event].time;
  };
  for_each_item_on_host(survey.data.size(), [&](std::size_t k) {
    const Datum& datum = survey.data[k];
    const Path& path = survey.paths[datum.path];
    misfit.residuals[k] = datum.time - arrival(datum.path) +
                          (datum.kind == TimeKind::pick
                               ? -estimate.values[estimate.columns.term(path.wave, path.station)]
                               : arrival(datum.second_path));
  });
}

// Stated uncertainties are seldom right in scale, or even in proportion, since the model's own
// error adds to all alike. So each grade is scaled by its own scatter, as far as it has data to
// tell.
void update_weights(const Communicator& comm, const Survey& survey, double inflation,
                    double outlier_threshold, Misfit& misfit) {
  constexpr double data_to_tell = 30;
  const std::vector<Datum>& data = survey.data;
  MagnitudeHistograms stated(families);
  for (const Datum& datum : data) stated.add(datum.uncertainty, family_of(survey, datum));
  stated.combine(comm);
  std::array<double, families> usual{};
  for (int family = 0; family < families; ++family) usual[family] = stated.median(family);

  std::vector<int> grade(data.size());
  for_each_item_on_host(data.size(), [&](std::size_t k) {
    const int family = family_of(survey, data[k]);
    const double octave = std::floor(std::log2(data[k].uncertainty / usual[family]) + 0.5);
    // The two outer grades hold what is far from usual, and keep its stated proportion.
    grade[k] = family * grades + static_cast<int>(std::clamp(octave + 4, 0.0, grades - 1.0));
  });
  MagnitudeHistograms scatter(families * grades + families + time_kinds);
  for (std::size_t k = 0; k < data.size(); ++k) {
    const int family = grade[k] / grades;
    for (const int group :
         {grade[k], families * grades + family, families * grades + families + family / 2}) {
      scatter.add(misfit.residuals[k] / data[k].uncertainty, group);
    }
  }
  scatter.combine(comm);
  const auto blended = [&](int group, double otherwise) {
    const auto count = static_cast<double>(scatter.count(group));
    if (count == 0) return otherwise;
    return otherwise * std::pow(scatter.median(group) / otherwise, count / (count + data_to_tell));
  };
  std::array<double, families * grades> scale{};
  for (int g = 0; g < families * grades; ++g) {
    const int family = g / grades;
    const double of_kind = scatter.median(families * grades + families + family / 2);
    const double of_family = blended(families * grades + family, of_kind);
    const bool outer = g % grades == 0 || g % grades == grades - 1;
    scale[g] = deviation_per_median * inflation * (outer ? of_family : blended(g, of_family));
  }

  // Times are no better than the grid that they are computed on.
  const double least_noise = 2e-6 * norm(survey.grid.spacing);
  const std::vector<double> rest = unexplained(survey, misfit.residuals);
  misfit.noise.resize(data.size());
  misfit.weights.resize(data.size());
  for_each_item_on_host(data.size(), [&](std::size_t k) {
    misfit.noise[k] = std::hypot(scale[grade[k]] * data[k].uncertainty,
                                 (data[k].kind == TimeKind::pick ? 1 : 0.1) * least_noise);
    misfit.weights[k] = outlier_weight(rest[k] / misfit.noise[k], outlier_threshold);
  });
}

}  // namespace seiche::tomography
