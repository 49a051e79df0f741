#include "modules/transport/files/lon_lat_series.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include "core/base/error.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

/// The same date, counted in another calendar.
double recounted(double seconds, Calendar from, Calendar to) {
  return to_seconds(to_date(seconds, from), to);
}

Period recounted(const Period& period, Calendar from, Calendar to) {
  return {recounted(period.begin, from, to), recounted(period.end, from, to)};
}

}  // namespace

void LonLatSeries::add(LonLatSeries part) {
  if (part.units != units) {
    throw InputError("{}: it is in '{}', but in '{}' in {}; leave one of them out", part.where(),
                     part.units, units, records[0].file);
  }
  if (!same_grid(part.grid, grid))
    throw InputError("{}: its grid or levels differ from those in {}", part.where(),
                     records[0].file);
  if (part.calendar.has_value() != calendar.has_value())
    throw InputError("{}: either it or {} has no dates", part.where(), records[0].file);
  if (1.0 * size() + part.size() > max_records) {
    throw InputError(
        "{}: at most {:.0f} records are allowed; name only the files that the run needs",
        part.where(), max_records);
  }
  shares_chunks = shares_chunks || part.shares_chunks;
  for (SeriesRecord& record : part.records) {
    if (calendar && part.calendar) {
      record.seconds = recounted(record.seconds, *part.calendar, *calendar);
      if (record.period) record.period = recounted(*record.period, *part.calendar, *calendar);
    }
    records.push_back(std::move(record));
  }
}

void LonLatSeries::sort() {
  std::ranges::stable_sort(records, {}, &SeriesRecord::seconds);
  if (size() > 1 && !calendar) {
    throw InputError(
        "{}: its records have no dates; give the time units such as 'hours since 2010-01-01', or "
        "take one of them with `select.time.index = 1`",
        where());
  }
  for (int record = 1; record < size(); ++record) {
    if (records[record].seconds > records[record - 1].seconds) continue;
    throw InputError("{}: the time {} is in {} too; leave one of them out", where(record),
                     Clock{0, calendar.value_or(Calendar::standard)}.date(records[record].seconds),
                     records[record - 1].file);
  }
}

void LonLatSeries::convert(UnitConversion conversion, const std::string& new_units) {
  units = new_units;
  if (conversion.scale == 1 && conversion.offset == 0) return;
  for (SeriesRecord& record : records) {
    record.read = [stored = std::move(record.read), conversion](IndexRange levels,
                                                                IndexRange rows) {
      std::vector<double> values = stored(levels, rows);
      for (double& value : values) value = conversion(value);
      return values;
    };
  }
}

void LonLatSeries::convert_to(const std::string& new_units) {
  if (units.empty()) {
    throw InputError("{}: it has no units; add an attribute such as units = \"{}\"", where(),
                     new_units);
  }
  const auto conversion = find_conversion(units, new_units);
  if (!conversion) {
    throw InputError("{}: its units '{}' do not convert to {}; correct them, or name another",
                     where(), units, new_units);
  }
  convert(*conversion, new_units);
}

void LonLatSeries::keep_levels(const std::vector<Hybrid>& kept) {
  if (kept == grid.levels) return;
  std::vector<GlobalIndex> places(kept.size());
  std::ranges::transform(kept, places.begin(), [&](const Hybrid& level) {
    return std::ranges::find(grid.levels, level) - grid.levels.begin();
  });
  grid.levels = kept;
  for (SeriesRecord& record : records) {
    record.read = [stored = std::move(record.read), places](IndexRange levels, IndexRange rows) {
      std::vector<double> values;
      for (const GlobalIndex place : std::span(places).subspan(levels.begin, levels.size()))
        std::ranges::copy(stored({place, place + 1}, rows), std::back_inserter(values));
      return values;
    };
  }
}

double LonLatSeries::time(int record, const Clock& clock) const {
  return recounted(records[record].seconds, calendar.value_or(clock.calendar), clock.calendar) -
         clock.start;
}

std::optional<Period> LonLatSeries::period(int record, const Clock& clock) const {
  const std::optional<Period>& stored = records[record].period;
  if (!stored) return std::nullopt;
  const Period found = recounted(*stored, calendar.value_or(clock.calendar), clock.calendar);
  return Period{found.begin - clock.start, found.end - clock.start};
}

std::string LonLatSeries::where(int record) const {
  return formatted("{}: variable '{}'", records[record].file, name);
}

GriddedField to_field(LonLatSeries series, const Clock& clock) {
  const auto shared = std::make_shared<const LonLatSeries>(std::move(series));
  GriddedField field{
      .grid = shared->grid,
      .read = [shared](int record, IndexRange levels,
                       IndexRange rows) { return shared->records[record].read(levels, rows); },
      .where = [shared](int record) { return shared->where(record); },
      .records_at_once = shared->shares_chunks ? 1 : shared->size()};
  for (int record = 0; shared->calendar && record < shared->size(); ++record)
    field.times.push_back(shared->time(record, clock));
  return field;
}

}  // namespace seiche::transport
