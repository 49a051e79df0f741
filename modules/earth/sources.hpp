#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/calendar.hpp"
#include "modules/earth/moment_tensor.hpp"
#include "modules/earth/pulse.hpp"

namespace seiche::earth {

/// The stress rate loses tensor * pulse(t) at the point, and the momentum gains force * pulse(t).
struct PointSource {
  Vec3 position;
  Pulse pulse;
  Tensor tensor{};
  Vec3 force = {};
  /// Whether the tensor is a potency that still needs the medium's moduli, and if the file gave
  /// one, the rigidity to use.
  bool is_potency = false;
  double rigidity = 0;
  /// Which [[source]] it comes from, and which of that one's points, from 1; 0 for a lone one.
  int origin = 0;
  std::int64_t point = 0;
  /// If set, it lies so many metres below the top of the mesh, and the solver finds its z.
  std::optional<double> burial = {};
};

/// What a catalogue says of the earthquake. Time zero is its origin time.
struct Event {
  std::string name;
  std::optional<DateTime> time;

  /// To the millisecond, as in 2001-09-09T23:59:17.780Z.
  std::string time_text() const;
};

struct Sources {
  static constexpr std::int64_t max_points = 20'000'000;

  std::vector<PointSource> points;
  Pulses pulses;
  std::vector<std::string> origins;
  std::optional<Event> event;
  /// What the user should know about the files.
  std::vector<std::string> warnings;

  /// Adds a point to the last origin, which is "source" if there is none.
  void add(PointSource source);
  std::string name(const PointSource& source) const;
  /// The one that begins first: the hypocentre of a rupture.
  const PointSource& earliest() const;
};

}  // namespace seiche::earth
