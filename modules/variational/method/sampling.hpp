// The state at the observation pipeline's samples, and the tangent of that as a sparse matrix.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "modules/observations/sample.hpp"
#include "modules/variational/method/jacobian.hpp"
#include "modules/variational/method/partition.hpp"
#include "modules/variational/method/row_sharing.hpp"

namespace seiche::variational {

using observations::Sample;

/// Collective. Gives every rank each sample's value, or its mark, whatever its record.
std::vector<double> evaluate(const Communicator& comm, const State& state,
                             std::span<const Sample> samples);

/// One corner's part in a sample, before its weight. The rank must own the column.
double value_in_column(const State& state, int variable, const observations::LevelSearch& search,
                       std::int64_t column);

/// In metres, among some pairs of consecutive columns; 0 if there are none.
double small_spacing(const Problem& problem, const Grid& grid);

struct Derivative {
  std::int64_t sample;
  double value;
};

/// Observations' estimates at one state, and their derivatives by the samples.
struct Linearisation {
  std::vector<double> estimates;
  RaggedRows<Derivative> gradients;
};

/// An observation to assimilate, in the terms of its estimate.
struct Measurement {
  Vec3 position;  ///< m
  double value;
  double error;         ///< a standard deviation
  std::int64_t sample;  ///< one that it is made from, of a variable that is not auxiliary
};

/// Those that this rank holds.
struct Measurements {
  std::span<const Sample> samples;
  std::vector<Measurement> list = {};
  /// Collective. Without it, each estimate is its one sample.
  std::function<Linearisation(const State&)> linearise = {};
  bool linear = true;  ///< in the samples
  RowSharing sharing = {};
};

/// Collective.
Linearisation linearise(const Communicator& comm, const State& state,
                        const Measurements& measurements);

/// A row of the Jacobian. A global analysis has one for each measurement. Independent analyses have
/// one for each time that a measurement lies in or near one of the rank's subdomains, by subdomain.
struct Row {
  int measurement;
  int tile = 0;        ///< among the rank's tiles or, if it has none, the subdomain's number
  Offset anchor = {};  ///< a column beside it, in the tile's indices
};

/// The correlation length at a sample, in m.
double length_at(const Problem& problem, const Sample& sample);

std::vector<Row> list_rows(const State& state, const Measurements& measurements);

enum class Columns { owned, held };
enum class Sigma { applied, omitted };

/// H Σ at this state, on these columns of the rank. Without a background, as in a plan, only the
/// number of terms is about right.
Jacobian make_jacobian(const State& state, std::span<const Sample> samples,
                       const RaggedRows<Derivative>& gradients, std::span<const Row> rows,
                       Columns columns, Sigma scaling = Sigma::applied);

/// Collective. H at this state, applied to its increments.
std::vector<double> apply_tangent(const Communicator& comm, const State& state,
                                  std::span<const Sample> samples,
                                  const RaggedRows<Derivative>& gradients,
                                  const RowSharing& sharing);

}  // namespace seiche::variational
