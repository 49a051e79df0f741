// What an inversion believes at one moment, and the times that follow from it.
#pragma once

#include "modules/tomography/method/earthquakes/earth_model.hpp"

namespace seiche::tomography {

/// The same on every rank.
struct Estimate {
  Columns columns;
  std::vector<double> values;  ///< (column); those of the events stay zero
  std::vector<Hypocentre> events;
  int steps = 0;  ///< that have led to it
};

/// First arrivals along this rank's paths, in one model.
class PathTimes {
 public:
  /// Collective.
  PathTimes(const Communicator& comm, const Survey& survey, const EarthModel::Velocities& model);

  /// (path).
  std::vector<ArrivalTime> sample(const std::vector<Hypocentre>& events) const;
  /// For each wave; those of S follow those of P among the paths. Rows hold seconds.
  std::array<Rays, 2> trace(const std::vector<Hypocentre>& events) const;

 private:
  std::vector<StationToEvent> queries(int wave, const std::vector<Hypocentre>& events) const;

  const Survey& survey_;
  std::array<std::span<const Path>, 2> paths_;
  std::vector<std::int32_t> field_of_path_;
  std::array<std::optional<FirstArrivals>, 2> fields_;
};

/// How the data fit an estimate. All is (datum) but the arrivals.
struct Misfit {
  std::vector<ArrivalTime> arrivals;  ///< (path)
  std::vector<double> residuals;
  std::vector<double> noise;
  std::vector<double> weights;  ///< outlier_weight
  /// What multiplies a datum's row.
  double factor(const Survey& survey, std::size_t k) const {
    return std::sqrt(weights[k] * survey.data[k].share) / noise[k];
  }
};

/// Sets the arrivals and the residuals.
void update_residuals(const Survey& survey, const PathTimes& times, const Estimate& estimate,
                      Misfit& misfit);

/// Collective. Sets the noise from the residuals' scatter, which is raised by `inflation` for what
/// the unknowns have absorbed, and then the weights.
void update_weights(const Communicator& comm, const Survey& survey, double inflation,
                    double outlier_threshold, Misfit& misfit);

}  // namespace seiche::tomography
