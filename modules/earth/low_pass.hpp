#pragma once

#include <span>
#include <string>

#include "modules/earth/sources.hpp"

namespace seiche::earth {

/// Butterworth's filter, with the gain 1 / sqrt(1 + (f / frequency)^(2 corners)). For zero phase it
/// runs forwards and backwards, which squares that gain.
struct LowPass {
  double frequency = 0;  ///< Hz
  int corners = 4;
  bool zero_phase = true;
};

enum class Pass { low, high };

/// One pass of that filter, or of its high-pass twin, from rest. `corner` is in cycles a sample.
void filter_forwards(std::span<double> values, double corner, int corners, Pass pass = Pass::low);

/// Replaces the points' pulses by filtered samples. The knots from `first_knot` on must be theirs
/// alone, and are dropped. `where` begins a message.
void apply_low_pass(const LowPass& filter, std::span<PointSource> points, std::size_t first_knot,
                    Pulses& pulses, const std::string& where);

}  // namespace seiche::earth
