// A parameter that may vary from place to place.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "core/geometry/vector.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::wave {

/// A point, with the number of its surface if it is on a fault, and else of its volume.
struct Place {
  Vec3 position;
  int group = 0;

  bool operator==(const Place&) const = default;
};

/// A number, or a callback. All ranks call that at once, each with its own places, of which there
/// may be none; so it may communicate. Parameters of one fault are asked for the same places in
/// turn.
struct Parameter {
  using Callback = std::function<std::vector<double>(const std::vector<Place>&)>;
  static constexpr double unset = std::numeric_limits<double>::quiet_NaN();

  double constant = unset;
  Callback callback = {};
  /// What messages call it, if not its key: a file and line, say.
  std::string where = {};

  Parameter() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): `.cohesion = 1e6` should read as it does in files
  Parameter(double value) : constant(value) {}
  explicit Parameter(Callback values, std::string name = {})
      : callback(std::move(values)), where(std::move(name)) {}

  bool given() const { return callback || constant == constant; }
  bool is_zero() const { return !callback && constant == 0; }
};

}  // namespace seiche::wave
