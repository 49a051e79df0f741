#include <algorithm>
#include <numbers>

#include "core/base/error.hpp"
#include "core/base/table.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/earth/files/settings.hpp"

namespace seiche::earth {
namespace {

/// A file's values are converted to `unit` if their heading names one of its kind.
Pulse read_samples(const Section& section, const char* unit, Pulses& pulses) {
  if (!section.has("file")) {
    const std::vector<double> values = section.numbers("values");
    if (values.empty() || !std::ranges::all_of(values, [](double v) { return std::isfinite(v); })) {
      section.fail("values", "expected finite samples");
    }
    return pulses.evenly_sampled(0, positive_time(section, "interval"), values);
  }
  const Table table(
      section.input_file("file"),
      {{"time", {"t"}, "s"}, {"value", {"rate", "moment_rate", "amplitude", "force"}, any_unit}},
      Table::Header::optional);
  const double scale =
      find_conversion(table.heading_unit(1), unit).value_or(UnitConversion{}).scale;
  Pulse pulse = pulses.begin_samples(0);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (row > 0 && table.number(row, 0) <= pulses.knots().back().time) {
      throw InputError("{}: the time does not increase; sort the rows, and give each time once",
                       table.where(row));
    }
    pulses.add_knot(pulse, table.number(row, 0), scale * table.number(row, 1));
  }
  if (table.rows() < 2) section.fail("file", "expected two samples or more");
  return pulse;
}

}  // namespace

Pulse read_pulse(const Section& section, PulseUse use, Pulses& pulses, Timing timing) {
  const std::string kind = section.choice("kind", {"gaussian", "ricker", "brune", "sampled"});
  Pulse pulse;
  double delay = 0;
  if (kind == "ricker") {
    const double frequency = section.positive("frequency");
    pulse = {Pulse::Kind::ricker, 0, 1 / (std::numbers::pi * frequency)};
    delay = 1.5 / frequency;
  } else if (kind == "gaussian") {
    pulse = {Pulse::Kind::gaussian, 0, positive_time(section, "sigma")};
    delay = 5 * pulse.width;
  } else if (kind == "brune") {
    pulse = {Pulse::Kind::brune, 0, positive_time(section, "tau")};
  } else {
    pulse = read_samples(section, use == PulseUse::force ? "N" : "N m/s", pulses);
  }
  pulse.t0 =
      finite_time(section, "t0", timing == Timing::centred ? 0 - pulses.centre(pulse) : delay);
  if (kind == "ricker") return pulse;
  if (use == PulseUse::force || (kind == "sampled" && !section.flag("normalize", true)))
    return pulse;
  if (std::abs(pulses.area(pulse)) <= 0.01 * pulses.absolute_area(pulse)) {
    section.fail("", "the samples have no area to scale to 1; set normalize = false");
  }
  pulse.scale = 1 / pulses.area(pulse);
  return pulse;
}

}  // namespace seiche::earth
