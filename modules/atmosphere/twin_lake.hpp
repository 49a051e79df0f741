// The shallow water of the twin experiments: a hump on a square, periodic lake. A state is ordered
// (variable h u v, j, i).
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace seiche {
class Section;
}

namespace seiche::atmosphere {

struct TwinLake {
  int size = 128;               ///< cells along each side
  double spacing = 10e3;        ///< m
  double cycle_interval = 600;  ///< s
};

TwinLake read_twin_lake(const Section& section);

std::vector<double> hump_at_rest(const TwinLake& lake);

/// The result advances any number of states, one after another in memory, by a cycle. It runs on
/// the calling rank alone.
std::function<void(std::span<double>)> cycle_forecast(const TwinLake& lake);

}  // namespace seiche::atmosphere
