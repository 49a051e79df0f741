// The geography and the sources of a run file, and the catalogues and rupture models that it names.
#pragma once

#include "core/base/run_file.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/region.hpp"
#include "modules/earth/sources.hpp"

namespace seiche::earth {

/// From [geography], which may be empty.
Projection read_geography(const Section& section,
                          Projection::Datum datum = Projection::Datum::wgs84);

/// From `outside`: whether points beyond a grid take its nearest values.
bool extends_outside(const Section& section);

/// From `file`, `variable`, `outside` and `select`.
TopographyFile read_topography(const Section& section);

/// A moment rate has an area of 1, unless it is a Ricker wavelet; the history of a force a peak of
/// 1, unless it is sampled.
enum class PulseUse { moment_rate, force };

/// Where a pulse lies if its `t0` is not given: just after time zero, or centred on it.
enum class Timing { delayed, centred };

/// From a `moment_rate` or a `time_function`. Its samples go into `pulses`.
Pulse read_pulse(const Section& section, PulseUse use, Pulses& pulses,
                 Timing timing = Timing::delayed);

/// From `datum`: whether depths count from the top of the mesh, and not from z = 0.
bool counts_from_surface(const Section& section, bool by_default);

/// From the [[source]] sections and the files that they name.
Sources read_sources(const Section& root, Region& region);
/// For a mesh of which nothing is known.
Sources read_sources(const Section& root, const Projection& projection);

}  // namespace seiche::earth
