// Winds that are known at some times, from gridded records or from a function.
#pragma once

#include <vector>

#include "modules/transport/transport.hpp"

namespace seiche::transport {

/// One time of the winds, and its record in each gridded field.
struct WindRecord {
  double time = 0;
  int eastward = 0;
  int northward = 0;
  int pressure = 0;
};

struct WindRecords {
  Winds winds;
  Layers layers;
  /// At least two, from the start or before to the end or after. Steady winds repeat one.
  std::vector<WindRecord> records;
};

/// Collective. Checks the problem's winds from the start to the end, and finds the fastest; of
/// records that it follows, only the first is read. Adds gridded records to `inputs`.
WindSource survey_winds(const Communicator& comm, const Problem& problem,
                        std::vector<InputRecord>& inputs);

/// A function's winds at some points.
struct WindSample {
  std::vector<double> surface_pressure;
  std::vector<Vec3> velocity;  ///< (layer, point)
};

WindSample sample_winds(const WindFunction& winds, const Layers& layers,
                        const std::vector<Vec3>& points, double time);

/// Interpolates mass fluxes and surface pressure linearly in time.
std::shared_ptr<WindsOnMesh> make_recorded_winds(std::shared_ptr<const WindRecords> records,
                                                 ArrayList& list, const SubdomainSizes& n,
                                                 const FieldShape& shape);

}  // namespace seiche::transport
