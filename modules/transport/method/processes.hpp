// What the processes within a column need from the host: checks, and the fall of particles.
#pragma once

#include <optional>

#include "modules/transport/method/gnomonic.hpp"
#include "modules/transport/transport.hpp"

namespace seiche::transport {

inline constexpr double gas_constant = 287.05;  // of dry air, J/kg/K

/// What is wrong with a tracer's settling and deposition, or null.
const char* removal_fault(const Tracer& tracer);

/// Of a sphere in still air, in m/s: Stokes's law with Cunningham's slip, and Clift and Gauvin's
/// drag at higher Reynolds numbers. All in SI units.
double terminal_velocity(double diameter, double density, double pressure, double temperature);

/// A tracer's settling velocity near one pressure, linear in 1/T and 1/p, as its laws nearly are.
struct FallSpeed {
  double constant = 0;
  double per_temperature = 0;
  double per_pressure = 0;

  /// `weight` is the air's density times gravity.
  template <class Value>
  SEICHE_INLINE Value at(const Value& pressure, const Value& weight) const {
    return constant +
           (per_temperature * (gas_constant / gravity) * weight + per_pressure) / pressure;
  }
};

FallSpeed fall_speed_near(const Tracer& tracer, double pressure);

constexpr int deposit_column(int tracer, Deposit kind) {
  return 2 * tracer + static_cast<int>(kind);
}

/// Null for a constant or for nothing.
inline const GriddedField* gridded(const std::optional<WeatherField>& weather) {
  return weather ? std::get_if<GriddedField>(&*weather) : nullptr;
}

/// A time that lies `share` of the way from one record to another.
struct RecordSpan {
  int earlier;
  int later;
  double share;
};

/// The first and the last record hold beyond their times.
RecordSpan records_around(const GriddedField& field, double time);

/// Those that a run of that duration needs.
std::vector<int> records_during(const GriddedField& field, double duration);

/// Throws InputError unless the processes, the stations and the receptors make sense.
void check_processes(Problem& problem);

/// Adds the records of the weather that the run needs to the inputs, and returns their times.
std::vector<double> list_weather(const Problem& problem, std::vector<InputRecord>& inputs);

}  // namespace seiche::transport
