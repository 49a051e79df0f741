#pragma once

#include "core/parallel/error_tally.hpp"
#include "modules/wave/parameter.hpp"

namespace seiche::wave {

/// The values that a parameter may take.
enum class Allowed { finite, positive, not_negative, not_negative_or_infinite, any_number };

/// Collective. Its values at this rank's places. Messages call it `key` unless it has a `where`.
std::vector<double> sample(const Communicator& comm, const Parameter& parameter,
                           const std::vector<Place>& places, const std::string& key,
                           Allowed allowed = Allowed::finite);

}  // namespace seiche::wave
