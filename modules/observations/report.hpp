// How well an analysis did: for the screen, for observations.nc and for twin.nc.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/context.hpp"
#include "modules/observations/quality.hpp"
#include "modules/observations/twin.hpp"

namespace seiche::observations {

inline constexpr const char* observations_file = "observations.nc";
inline constexpr const char* twin_file = "twin.nc";

/// DART's code for observation `index`: 2 or 3 if it was used but has no posterior.
int dart_code(const Diagnostics& diagnostics, std::size_t index);

/// Adds a dimension "observation" to a file, and variables along it. All calls are collective over
/// the set's ranks, and each gives the values of its own run.
class ObservationColumns {
 public:
  /// `file` is the root's, and must outlive the object.
  ObservationColumns(const std::optional<NcFile>& file, const ObservationSet& set);

  using Description = std::function<void(const NcVariable&)>;
  /// `T` is as for a GridWriter. Doubles have NaN for a fill value. With `inner`, each observation
  /// has a value for each index of that dimension, which is added if it is new.
  template <class T>
  void add(const std::string& name, NcType type, const std::vector<T>& values,
           const Description& describe, const NcDimension& inner = {.size = 1}) const;
  void add(const std::string& name, const std::vector<double>& values, const std::string& meaning,
           const std::string& units = "") const;

  /// Those which read_netcdf_table reads again. `dated` says whether the times count from 1601.
  void add_diagnostics(const Diagnostics& diagnostics, bool dated) const;

 private:
  void add_outcomes(const Diagnostics& diagnostics) const;
  void add_places() const;

  const std::optional<NcFile>& file_;
  const ObservationSet& set_;
  Communicator comm_;
  IndexRange own_;
};

/// Collective over the set's ranks. Lines with each type's counts, and its bias (model less
/// observed), RMSE and spread before the analysis and, if there are posterior estimates, after it.
/// Those that were only evaluated are scored apart: they alone say how good the analysis is. A type
/// with enough assimilated gets Desroziers' estimates of its errors.
std::vector<std::string> describe_fit(const ObservationSet& set, const Diagnostics& diagnostics);

/// For the root. Reports the time means, and writes twin_file.
void write_twin_scores(Context& context, std::span<const TwinScore> scores);

}  // namespace seiche::observations
