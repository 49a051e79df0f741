// Gridded emissions, in the units in which inventories are published.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/error.hpp"
#include "modules/transport/files/emission_settings.hpp"
#include "modules/transport/files/field_files.hpp"
#include "modules/transport/method/emission_rates.hpp"

namespace seiche::transport {
namespace {

/// How an inventory's values become kg/m²/s.
struct FluxUnits {
  double scale = 1;
  bool moles = false;
  bool per_area = true;      ///< or else in each cell
  bool per_time = true;      ///< or else over each record's period
  std::string species = {};  ///< whose mass is counted, as the C of "g C m-2 month-1"
};

std::optional<FluxUnits> convert_flux_units(const std::string& units) {
  for (int form = 0; form < 8; ++form) {
    FluxUnits found{.moles = form % 2 == 1, .per_area = form / 2 % 2 == 0, .per_time = form < 4};
    const auto conversion = find_conversion(
        units, formatted("{}{}{}", found.moles ? "mol" : "kg", found.per_area ? " m-2" : "",
                         found.per_time ? " s-1" : ""));
    if (!conversion) continue;
    found.scale = conversion->scale;
    return found;
  }
  return std::nullopt;
}

std::optional<FluxUnits> parse_flux_units(const std::string& units) {
  if (auto plain = convert_flux_units(units)) return plain;
  // The amount's unit is a letter and then lower case; a species begins with a capital.
  const auto skip = [&](std::size_t at, auto&& test) {
    while (at < units.size() && test(static_cast<unsigned char>(units[at]))) ++at;
    return at;
  };
  const std::size_t amount_end = skip(1, [](int c) { return std::islower(c) != 0; });
  const std::size_t begin =
      skip(amount_end, [](int c) { return c == ' ' || c == '(' || c == '-' || c == '_'; });
  if (begin >= units.size()) return std::nullopt;
  const std::size_t end = std::isupper(static_cast<unsigned char>(units[begin])) != 0
                              ? skip(begin, [](int c) { return std::isalnum(c) != 0; })
                              : begin;
  std::string amount = units.substr(0, amount_end);
  if (matches(to_lower(amount), "molec* atom*")) amount = "(1.66053906717e-24 mol)";
  const std::size_t rest = skip(end, [](int c) { return c == ')' || c == ' '; });
  auto found = convert_flux_units(amount + (units[rest] == '/' ? "" : " ") + units.substr(rest));
  if (found) found->species = units.substr(begin, end - begin);
  return found;
}

FluxUnits flux_units(const LonLatSeries& flux, const Section& section, const Section& tracer,
                     const std::string& tracer_name) {
  auto units = flux.units.empty() ? std::nullopt : parse_flux_units(flux.units);
  if (!units) {
    throw InputError(
        "{}: its units '{}' are none of an emission, such as kg m-2 s-1, molecules/cm2/s or "
        "t/year; "
        "give the right `units` at {}",
        flux.where(), flux.units, section.where());
  }
  if (!units->species.empty() && to_lower(units->species) != to_lower(tracer_name) &&
      !section.has("scale")) {
    section.fail("",
                 formatted("{} is in '{}', and the tracer is {}; give as `scale` how much of it "
                           "goes with one of {}, or 1 to count it so",
                           flux.where(), flux.units, tracer_name, units->species));
  }
  if (units->moles && !tracer.has("molar_mass_grams")) {
    tracer.fail("", formatted("{} is in '{}'; give the tracer's molar_mass_grams", flux.where(),
                              flux.units));
  }
  if (units->moles) units->scale *= tracer.positive("molar_mass_grams") / 1000;
  if (section.has("scale")) units->scale *= section.positive("scale");
  return *units;
}

/// The month of the calendar around a time, as to_seconds counts.
double month_length(double seconds, Calendar calendar) {
  const DateTime date = to_date(seconds, calendar);
  return to_seconds({date.year + date.month / 12, date.month % 12 + 1}, calendar) -
         to_seconds({date.year, date.month}, calendar);
}

/// The time over which a record's amounts are emitted, in s.
double record_length(const LonLatSeries& flux, int record, const Section& section) {
  const SeriesRecord& own = flux.records[record];
  if (own.period) return own.period->length();
  if (flux.size() == 1) {
    section.fail("",
                 formatted("{} is in '{}', but over what time? Give `units` such as \"{} / year\"",
                           flux.where(), flux.units, flux.units));
  }
  const int later = std::min(record + 1, flux.size() - 1);
  const double spacing = flux.records[later].seconds - flux.records[later - 1].seconds;
  const bool monthly = spacing >= 28 * seconds_per_day && spacing <= 31 * seconds_per_day;
  return monthly ? month_length(own.seconds, flux.calendar.value_or(Calendar::standard)) : spacing;
}

/// From now on the records give kg/m²/s, and 0 where a value is missing.
void convert_fluxes(LonLatSeries& flux, const FluxUnits& units, const Section& section) {
  const auto areas = std::make_shared<const CellAreas>(flux.grid);
  for (int record = 0; record < flux.size(); ++record) {
    SeriesRecord& own = flux.records[record];
    double scale =
        units.per_time ? units.scale : units.scale / record_length(flux, record, section);
    if (flux.calendar && flux.size() > 1 &&
        to_lower(flux.units).find("month") != std::string::npos) {
      const double middle = own.period ? own.period->begin + own.period->length() / 2 : own.seconds;
      scale *= find_conversion("month", "s").value_or(UnitConversion{}).scale /
               month_length(middle, *flux.calendar);
    }
    own.read = [=, stored = own.read, per_area = units.per_area](IndexRange levels,
                                                                 IndexRange rows) {
      std::vector<double> values = stored(levels, rows);
      const std::size_t columns = areas->widths.size();
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double area = per_area ? 1
                                     : areas->bands[rows.begin + i / columns % rows.size()] *
                                           areas->widths[i % columns];
        values[i] = std::isnan(values[i]) || area == 0 ? 0 : values[i] * scale / area;
      }
      return values;
    };
  }
}

/// When each record of a flux holds: within its bounds, or else from its time to the next's.
std::vector<Period> periods_of(const LonLatSeries& flux, const Clock& clock) {
  std::vector<Period> periods;
  for (int record = 0; record < flux.size(); ++record) {
    const double time = flux.time(record, clock);
    // The last record holds as long as the one before it, or as a longer month would.
    const double next = record + 1 < flux.size()
                            ? flux.time(record + 1, clock)
                            : time + 1.11 * (time - flux.time(record - 1, clock));
    periods.push_back(flux.period(record, clock).value_or(Period{time, next}));
  }
  return periods;
}

/// When each record begins. Throws InputError unless they cover the emission's part of the run.
std::vector<double> record_starts(const LonLatSeries& flux, const Emission& emission,
                                  const Problem& problem) {
  if (flux.size() == 1) return {};
  const Clock& clock = problem.clock;
  const std::vector<Period> periods = periods_of(flux, clock);
  const double first = std::max(emission.start, 0.0);
  const double last = std::min(emission.end, problem.duration);
  if (first < last && (first < periods.front().begin || last > periods.back().end)) {
    throw InputError(
        "{}: its records begin at {} to {}, but are needed from {} to {}; add files, or "
        "give the emission a start and an end",
        flux.where(), clock.date(periods.front().begin), clock.date(periods.back().begin),
        clock.date(first), clock.date(last));
  }
  std::vector<double> times{periods.front().begin};
  for (int record = 1; record < flux.size(); ++record) {
    const Period before = periods[record - 1];
    const double begin = periods[record].begin;
    // Some files end a month on its last day.
    const bool gap = begin - before.end > 0.05 * (before.end - before.begin);
    if (begin <= before.begin || (gap && before.end < last && begin > first)) {
      throw InputError(
          "{}: by its time bounds a record begins at {}, but the one before ends at {}; add the "
          "missing file, or correct the bounds",
          flux.where(record), clock.date(begin), clock.date(before.end));
    }
    times.push_back(begin);
  }
  return times;
}

}  // namespace

std::vector<Emission> read_inventory(const Section& section, const Section& tracer,
                                     const Emission& common, const Problem& problem) {
  const FieldFiles files(section, "file");
  std::vector<Emission> emissions;
  for (const std::string& name : section.texts("variable")) {
    LonLatSeries flux = files.read(name, {});
    if (section.has("units")) flux.units = section.text("units");
    convert_fluxes(flux, flux_units(flux, section, tracer, problem.tracers[common.tracer].name),
                   section);
    GriddedField& field =
        emissions.emplace_back(common).flux.emplace(to_field(flux, problem.clock));
    field.times = record_starts(flux, common, problem);
  }
  return emissions;
}

}  // namespace seiche::transport
