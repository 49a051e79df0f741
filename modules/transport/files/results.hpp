// The variables of tracers.nc that change with time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "modules/transport/files/settings.hpp"

namespace seiche::transport {

struct Result {
  enum class Shape { total, map, layers };

  std::string name;
  std::string meaning;
  std::string units;
  Shape shape;
  /// Collective: a total, or this rank's cells of some levels.
  std::function<std::vector<double>(Model&, IndexRange levels)> values;
  /// CF's word for how it stands for the interval before its record; empty for an instant.
  std::string over_time = {};
  std::string standard_name = {};
};

/// A term of a tracer's budget, in kg since the start.
struct BudgetTerm {
  std::string suffix;  ///< of its variable
  std::string words;
  double (*of)(const Budget& budget, int tracer);
};

/// Those that the tracer can have.
std::vector<BudgetTerm> budget_terms(const Plan& plan, int tracer);

std::vector<Result> results_of(const Settings& settings);

}  // namespace seiche::transport
