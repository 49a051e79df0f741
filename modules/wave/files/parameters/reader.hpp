// The ways in which a run file gives a parameter: docs/rupture-settings.md.
#pragma once

#include "core/base/run_file.hpp"
#include "core/geometry/projection.hpp"
#include "modules/wave/parameter.hpp"

namespace seiche::wave {

struct ParameterReader {
  Communicator comm;
  Projection geography;

  /// A number, a Lua expression, a depth profile or a grid. Files that name a unit are converted
  /// to `unit`. The key is required unless `fallback` is given.
  Parameter operator()(const Section& section, const std::string& key, const std::string& unit,
                       const Parameter& fallback = {}) const;
};

/// Whether the key is absent, or gives a parameter that is the same for all x and y.
bool varies_with_height_alone(const Section& section, const std::string& key);

}  // namespace seiche::wave
