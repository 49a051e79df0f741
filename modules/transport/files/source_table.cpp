// A text table of point sources, which may vary in time.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/base/error.hpp"
#include "core/base/table.hpp"
#include "modules/transport/files/emission_settings.hpp"
#include "modules/transport/files/lon_lat_series.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

class SourceTable {
 public:
  SourceTable(const std::filesystem::path& path, const Emission& common, const Problem& problem)
      : path_(path), table_(path, columns()), common_(common), problem_(problem) {
    constexpr std::size_t most_rows = 2'000'000;
    if (table_.rows() > most_rows)
      throw InputError("{}: at most {} rows are allowed; put them on a grid", path, most_rows);
    if (table_.has(rate) && table_.has(mass))
      throw InputError("{}: it has both rates and masses; rename one of the columns", path);
    if (table_.has(height) && (table_.has(bottom) || table_.has(top)))
      throw InputError("{}: give it either a height, or a bottom and a top", path);
    for (const int column : {height, bottom, top}) {
      if (table_.has(column)) read_height_heading(column);
    }
    for (const int column : {start, end, duration}) {
      if (const auto unit = find_conversion(table_.heading_unit(column), "s"))
        scales_.at(column) = unit->scale;
    }
    if (table_.has(bottom) != table_.has(top) || above_ground_[bottom] != above_ground_[top])
      throw InputError("{}: give it both a bottom and a top, above the same surface", path);
    for (std::size_t row = 0; row < rows(); ++row) {
      if (const auto time = moment(row, start)) starts_[source_of(row)].insert(*time);
    }
  }

  std::size_t rows() const { return table_.rows(); }

  Emission emission(std::size_t row) const {
    Emission source = common_;
    source.where = table_.where(row);
    source.tracer = tracer_of(row);
    source.place = place_of(row);
    if (const int upper = table_.has(height) ? height : top; !table_.is_missing(row, upper)) {
      const double one = metres(row, upper);
      const double other = metres(row, table_.has(height) ? height : bottom);
      set_heights(source, {std::min(one, other), std::max(one, other)}, above_ground_.at(upper));
    }
    const Period own = period_of(row);
    if (table_.has(mass) && !std::isfinite(own.length()))
      throw InputError("{}: a mass needs a start, and an end or a duration", source.where);
    source.rate = table_.has(mass) ? table_.number(row, mass, {.low = 0}) / own.length()
                                   : table_.number(row, rate, {.low = 0});
    source.start = std::max(own.begin, common_.start);
    source.end = std::min(own.end, common_.end);
    return source;
  }

 private:
  enum Item : int {
    longitude,
    latitude,
    rate,
    mass,
    date,
    start,
    end,
    duration,
    height,
    bottom,
    top,
    tracer,
    name
  };
  using Source = std::tuple<std::string, int, double, double>;

  static std::vector<Column> columns() {
    const auto heights = [](const std::string& word, std::vector<std::string> aliases) {
      for (const char* suffix : {"_above_ground", "_agl", "_asl", "_height"})
        aliases.push_back(word + suffix);
      return Column{
          .name = word, .aliases = aliases, .unit = any_unit, .required = false, .group = "height"};
    };
    const auto times = [](const std::string& word, const std::vector<std::string>& aliases) {
      return Column{.name = word, .aliases = aliases, .unit = any_unit, .required = false};
    };
    return {{"longitude", {"lon", "long", "lng"}, "degrees"},
            {"latitude", {"lat"}, "degrees"},
            {.name = "rate",
             .aliases = {"emission_rate", "release_rate"},
             .unit = "kg/s",
             .group = "amount"},
            {.name = "mass", .aliases = {"total_mass"}, .unit = "kg", .group = "amount"},
            {.name = "date", .required = false},
            times("start", {"time", "begin", "from", "start_time", "start_date", "datetime"}),
            times("end", {"stop", "to", "until", "end_time", "end_date"}),
            times("duration", {}),
            heights("height", {"altitude", "stack_height"}),
            heights("bottom", {"base"}),
            heights("top", {}),
            {.name = "tracer", .aliases = {"species"}, .required = false},
            {.name = "name", .aliases = {"id", "source"}, .required = false}};
  }

  /// The unit of a height may be followed by a remark, as in "km agl".
  void read_height_heading(int column) {
    std::string_view written = table_.heading_unit(column);
    std::string unit(take_word(written));
    if (unit.empty() || matches(to_lower(unit), "a* magl")) unit = "m";
    const auto conversion = find_conversion(unit.substr(0, unit.find('_')), "m");
    if (!conversion) {
      throw InputError("{}: '{}' is no unit of height; head the column as `{} (m)`", path_, unit,
                       table_.heading(column));
    }
    scales_.at(column) = conversion->scale;
    above_ground_.at(column) =
        matches(to_lower(table_.written_heading(column)), "*ground* *agl* *a.g.l* stack*");
  }
  double metres(std::size_t row, int column) const {
    const double scale = scales_.at(column);
    const double lowest = above_ground_.at(column) ? 0 : lowest_source;
    return scale * table_.number(row, column, {lowest / scale, highest_source / scale});
  }
  LonLat place_of(std::size_t row) const {
    return {table_.number(row, longitude, {-360, 360}), table_.number(row, latitude, {-90, 90})};
  }
  Source source_of(std::size_t row) const {
    const LonLat place = place_of(row);
    return {table_.text(row, name), tracer_of(row), place.longitude, place.latitude};
  }

  int tracer_of(std::size_t row) const {
    if (!table_.has(tracer) && common_.tracer >= 0) return common_.tracer;
    const std::string wanted = table_.text(row, tracer);
    if (wanted.empty() && common_.tracer >= 0) return common_.tracer;
    const std::vector<Tracer>& all = problem_.tracers;
    auto found = std::ranges::find(all, wanted, &Tracer::name);
    if (found == all.end()) {
      found = std::ranges::find(all, to_lower(wanted),
                                [](const Tracer& one) { return to_lower(one.name); });
    }
    if (found != all.end()) return static_cast<int>(found - all.begin());
    throw InputError(
        "{}: the run has no tracer '{}'; name one in a column `tracer`, or beside the table",
        table_.where(row), wanted);
  }

  double seconds(std::size_t row, int column) const {
    if (scales_.at(column) > 0)
      return scales_.at(column) * table_.number(row, column, {-longest_time, longest_time});
    throw InputError(
        "{}: cannot read '{}' as a time; write dates as 2010-04-14T06:00, or head a column of "
        "numbers with its unit, as in `{} (h)`",
        table_.where(row), table_.text(row, column), table_.heading(column));
  }

  /// A date, perhaps in two columns, or a time from the start of the run.
  std::optional<double> moment(std::size_t row, int column) const {
    const Clock& clock = problem_.clock;
    const std::string day =
        column == start || !table_.is_missing(row, column) ? table_.text(row, date) : "";
    if (day.empty() && table_.is_missing(row, column)) return std::nullopt;
    const std::string own = table_.text(row, column);
    if (day.empty() && parse_number(own) && scales_.at(column) > 0) return seconds(row, column);
    for (const std::string& text : {own, formatted("{} {}", day, own)}) {
      if (const auto found = parse_date(trim(text), clock.calendar))
        return to_seconds(*found, clock.calendar) - clock.start;
    }
    if (day.empty()) return seconds(row, column);
    throw InputError("{}: '{} {}' is no date; write it as 2010-04-14 06:00", table_.where(row), day,
                     own);
  }

  /// Without an end, a row holds until the next start of the same source.
  Period period_of(std::size_t row) const {
    Period own{moment(row, start).value_or(common_.start), common_.end};
    if (const auto given = moment(row, end)) {
      own.end = *given;
    } else if (!table_.is_missing(row, duration)) {
      if (!std::isfinite(own.begin)) own.begin = 0;
      own.end = own.begin + seconds(row, duration);
    } else {
      const auto source = starts_.find(source_of(row));
      if (source == starts_.end()) return own;
      const auto next = source->second.upper_bound(own.begin);
      return {own.begin, next == source->second.end() ? own.end : *next};
    }
    if (!(own.begin < own.end))
      throw InputError("{}: it must start before it ends", table_.where(row));
    return own;
  }

  std::filesystem::path path_;
  Table table_;
  std::array<double, name> scales_{};  // to metres or seconds; 0 for a time without a unit
  std::array<bool, name> above_ground_{};
  const Emission& common_;
  const Problem& problem_;
  std::map<Source, std::set<double>> starts_;
};

}  // namespace

std::vector<Emission> read_source_table(const std::filesystem::path& path, const Emission& common,
                                        const Problem& problem, const Monitor& monitor) {
  const SourceTable table(path, common, problem);
  const Region region = region_of(problem.winds);
  std::vector<Emission> emissions;
  std::size_t outside = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Emission emission = table.emission(row);
    // Those after the end stay, so that a run that is prolonged has the same sources.
    if (emission.end <= std::max(emission.start, 0.0) || emission.rate == 0) continue;
    if (region.holds(emission.place)) {
      emissions.push_back(std::move(emission));
    } else {
      ++outside;
    }
  }
  if (outside > 0) {
    monitor.warn(formatted("{}: {} of its rows lie outside the winds' {}, and are left out", path,
                           outside, region.describe()));
  }
  return emissions;
}

}  // namespace seiche::transport
