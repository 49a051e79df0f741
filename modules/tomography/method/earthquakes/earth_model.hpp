// The velocities of an inversion: a starting model on the fine grid, times the exponential of
// anomalies on the coarse one, so that they are always positive.
#pragma once

#include "modules/tomography/method/earthquakes/survey.hpp"

namespace seiche::tomography {

/// Trilinear, from (node of `coarse`) to (node of `fine`), which refines it.
std::vector<float> refined(const NodeGrid& coarse, std::span<const double> values,
                           const NodeGrid& fine);

/// Where the unknowns stand among the columns of the joint system: for each field its nodes, then
/// for each its layers, then a term for each wave and station, then four for each event. The fields
/// are the logarithmic anomalies of vp and, with S picks, of vs/vp or vs. The anomaly at a node is
/// the sum of its own unknown and its layer's, which corrects the 1-D model where no ray passes.
struct Columns {
  Columns(const Survey& survey, const InversionOptions& options);

  int fields;
  std::int64_t nodes;
  std::int64_t layers;
  std::int64_t stations;
  std::int64_t events;

  std::int64_t node(int field, std::int64_t n) const { return field * nodes + n; }
  std::int64_t layer(int field, std::int64_t k) const {
    return fields * nodes + field * layers + k;
  }
  std::int64_t term(Wave wave, std::int64_t station) const {
    return layer(fields, 0) + index_of(wave) * stations + station;
  }
  std::int64_t event(std::int64_t e) const { return layer(fields, 0) + 2 * stations + 4 * e; }
  std::int64_t count() const { return event(events); }

  /// (node), from a value for each column.
  std::vector<double> anomaly(int field, std::span<const double> values) const;
};

class EarthModel {
 public:
  /// Collective.
  EarthModel(const Network& network, const Survey& survey, const InversionOptions& options);

  /// (wave)(node of the fine grid), m/s. The S velocity of a fluid is zero.
  using Velocities = std::array<std::vector<float>, 2>;

  const Velocities& start() const { return start_; }
  Velocities velocities(const Columns& columns, std::span<const double> values) const;
  std::vector<float> density(const std::vector<float>& vp) const;

 private:
  NodeGrid grid_;
  NodeGrid unknowns_;
  bool solve_for_ratio_;
  Velocities start_;
  std::vector<float> density_;  // NaN where the model gives none
};

/// In a fluid, S waves get the slowness of the rock below, so that a station on the sea floor is
/// not buried in slow nodes.
std::vector<double> slowness_of(const NodeGrid& grid, const std::vector<float>& velocity);

}  // namespace seiche::tomography
