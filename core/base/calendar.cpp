#include "core/base/calendar.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/units.hpp"

namespace seiche {
namespace {

std::int64_t floor_divide(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// Days from the calendar's own fixed origin. A day past the month's end runs into the next month.
std::int64_t day_number(const DateTime& date, Calendar calendar) {
  // Years that begin in March have their leap day last.
  const std::int64_t year = date.year - (date.month < 3 ? 1 : 0);
  const std::int64_t common = 365 * year + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day;
  const std::int64_t julian = common + floor_divide(year, 4) - 2;
  const std::int64_t gregorian = julian + 2 - floor_divide(year, 100) + floor_divide(year, 400);
  switch (calendar) {
    case Calendar::standard:
      return std::array{date.year, date.month, date.day} < std::array{1582, 10, 15} ? julian
                                                                                    : gregorian;
    case Calendar::proleptic_gregorian:
      return gregorian;
    case Calendar::julian:
      return julian;
    case Calendar::no_leap:
      return common;
    case Calendar::all_leap:
      return common + year;
    case Calendar::days_360:
      break;
  }
  return 30 * (12 * std::int64_t{date.year} + date.month) + date.day;
}

/// Takes a date apart from left to right.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::size_t digits() const {
    return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
  }
  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }
  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }
  /// Up to `most` digits, or -1 if there are none.
  int number(std::size_t most) {
    const std::size_t count = std::min(digits(), most);
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return count > 0 ? value : -1;
  }
  /// A month's English name, in full or in three letters, as 1 to 12; or -1.
  int month_name() {
    static constexpr std::array<std::string_view, 12> names{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    int month = 1;
    for (const auto name : names) {
      if (take(name) || take(name.substr(0, 3))) return month;
      ++month;
    }
    return -1;
  }

 private:
  std::string_view rest_;
};

DateTime scan_day(Scanner& in) {
  constexpr std::string_view separators = "-/., ";
  DateTime date{.year = -1, .month = in.month_name(), .day = -1};
  in.skip(separators);
  const std::size_t leading_digits = in.digits();
  const int leading = in.number(leading_digits >= 8 ? 4 : 6);
  in.skip(separators);
  if (date.month < 0) date.month = in.month_name();
  in.skip(separators);
  if (date.month > 0 && leading_digits <= 2) {
    date.day = leading;
    if (in.digits() == 4) date.year = in.number(4);
    return date;
  }
  date.year = leading;
  if (date.month < 0) date.month = in.number(2);
  in.skip(separators);
  // 01/02/03 could be any order; "1-1-1", the origin of many old files, is the same in all.
  const bool year_is_plain = leading_digits > 2 || (leading <= 1 && date.month == 1);
  if (year_is_plain && (leading_digits >= 8 || in.digits() <= 2)) date.day = in.number(2);
  return date;
}

/// Seconds after midnight UTC, or nothing if the rest of the text is not a time of day.
std::optional<double> scan_time(Scanner& in) {
  in.skip(" t_,");
  int hour = std::max(in.number(2), 0);
  in.take(":");
  const int minute = std::max(in.number(2), 0);
  in.take(":");
  double second = std::max(in.number(2), 0);
  if (in.take(".")) {
    for (int place = 1; in.digits() > 0; ++place) second += in.number(1) * std::pow(10.0, -place);
  }
  in.skip(" ");
  if (in.take("am")) hour %= 12;
  if (in.take("pm")) hour = hour % 12 + 12;
  in.skip(" ");
  if (hour > 24 || minute > 59 || second >= 61) return std::nullopt;
  if (in.take("z") || in.take("utc") || in.take("gmt")) in.skip(" ");
  const int east = in.take("-") ? -1 : 1;
  in.take("+");
  int zone = 60 * std::max(in.number(2), 0);
  in.take(":");
  zone += std::max(in.number(2), 0);
  if (!in.done()) return std::nullopt;
  return 60.0 * (60 * hour + minute - east * zone) + second;
}

}  // namespace

std::optional<Calendar> find_calendar(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Calendar>, 12> names{{
      {"", Calendar::standard},
      {"standard", Calendar::standard},
      {"gregorian", Calendar::standard},
      {"proleptic_gregorian", Calendar::proleptic_gregorian},
      {"julian", Calendar::julian},
      {"noleap", Calendar::no_leap},
      {"no_leap", Calendar::no_leap},
      {"365_day", Calendar::no_leap},
      {"all_leap", Calendar::all_leap},
      {"366_day", Calendar::all_leap},
      {"360_day", Calendar::days_360},
      {"thirty_day_months", Calendar::days_360},
  }};
  const std::string wanted = to_lower(trim(name));
  for (const auto& [known, calendar] : names) {
    if (wanted == known) return calendar;
  }
  return std::nullopt;
}

std::optional<DateTime> parse_date(std::string_view text, Calendar calendar) {
  const std::string lowered = to_lower(trim(text));
  Scanner in(lowered);
  DateTime date = scan_day(in);
  if (date.year < 0 || date.month < 1 || date.month > 12 || date.day < 1) return std::nullopt;
  if (to_date(to_seconds(date, calendar), calendar) != date) return std::nullopt;
  const auto second = scan_time(in);
  if (!second) return std::nullopt;
  date.second = *second;
  return date;
}

std::string to_string(const DateTime& date) {
  const auto second = static_cast<int>(date.second);
  return formatted("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", date.year, date.month, date.day,
                   second / 3600, second / 60 % 60, second % 60);
}

double to_seconds(const DateTime& date, Calendar calendar) {
  const std::int64_t days = day_number(date, calendar) - day_number(DateTime{}, calendar);
  return static_cast<double>(days) * seconds_per_day + date.second;
}

DateTime to_date(double seconds, Calendar calendar) {
  if (!(std::abs(seconds) < 1e14)) {
    throw InputError("a time of {} s from 1970 is not a date", seconds);
  }
  const double days = std::floor(seconds / seconds_per_day);
  const std::int64_t wanted = static_cast<std::int64_t>(days) + day_number(DateTime{}, calendar);
  DateTime date{.second = seconds - days * seconds_per_day};
  while (true) {  // each guess undershoots, as no year is longer than 366 days
    const std::int64_t ahead = wanted - day_number(date, calendar);
    if (ahead >= 0 && ahead < 366) break;
    date.year += static_cast<int>(floor_divide(ahead, 366));
  }
  if (day_number({.year = date.year + 1}, calendar) <= wanted) ++date.year;
  while (date.month < 12 &&
         day_number({.year = date.year, .month = date.month + 1}, calendar) <= wanted) {
    ++date.month;
  }
  date.day += static_cast<int>(wanted - day_number(date, calendar));
  const bool reformed = calendar == Calendar::standard && date.year == 1582 && date.month == 10;
  if (reformed && date.day > 4) date.day += 10;
  return date;
}

std::optional<TimeUnits> parse_time_units(std::string_view units, std::string_view calendar) {
  constexpr std::string_view since = " since ";
  const std::string lowered = to_lower(units);
  const std::size_t split = lowered.find(since);
  const auto duration = find_conversion(lowered.substr(0, split), "s");
  if (!duration) return std::nullopt;
  TimeUnits result{.unit = duration->scale};
  const std::string calendar_name = to_lower(trim(calendar));
  if (split == std::string::npos || calendar_name == "none" || calendar_name == "no_calendar") {
    return result;
  }
  const auto known = find_calendar(calendar_name);
  if (!known) {
    throw InputError(
        "the calendar \"{}\" is none of standard, proleptic_gregorian, julian, "
        "noleap, all_leap and 360_day",
        calendar);
  }
  const auto origin = parse_date(lowered.substr(split + since.size()), *known);
  if (!origin) {
    throw InputError("cannot read the date in \"{}\"; write it as 1990-01-31 00:00:00", units);
  }
  // UDUNITS' month and year are astronomical; a model's are those of its calendar.
  if (*known == Calendar::days_360 && lowered.starts_with("month")) {
    result.unit = 30 * seconds_per_day;
  } else if (*known != Calendar::standard && lowered.starts_with("year")) {
    result.unit = to_seconds({.year = 2370}, *known) / 400;
  }
  result.origin = to_seconds(*origin, *known);
  result.dated = true;
  result.calendar = *known;
  return result;
}

}  // namespace seiche
