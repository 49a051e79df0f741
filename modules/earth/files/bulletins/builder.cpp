#include "modules/earth/files/bulletins/builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/calendar.hpp"
#include "core/base/index.hpp"
#include "core/base/text.hpp"

namespace seiche::earth::detail {

bool BulletinBuilder::owns(std::size_t place, std::size_t count) const {
  return even_share(count, comm_.size(), comm_.rank()).contains(place);
}

std::int32_t BulletinBuilder::find_event(std::string_view id) const {
  const auto found = events_.find(std::string(id));
  return found == events_.end() ? -1 : found->second;
}

std::int32_t BulletinBuilder::add_event(BulletinEvent event, const std::string& where) {
  const LocalIndex index = to_local(std::ssize(bulletin_.events), "events");
  if (event.id.empty()) event.id = std::to_string(index + 1);
  if (!events_.emplace(event.id, index).second) {
    throw InputError("{}: an earlier event has the id {} too; remove or rename one", where,
                     event.id.substr(0, 80));
  }
  bulletin_.events.push_back(std::move(event));
  return index;
}

std::int32_t BulletinBuilder::station(std::string_view name, const std::optional<Position>& place) {
  const auto [entry, fresh] = stations_.try_emplace(std::string(name), stations_.size());
  if (fresh) bulletin_.stations.push_back({entry->first, place});
  return entry->second;
}

void BulletinBuilder::note_coordinates(bool in_degrees, const std::filesystem::path& path) {
  if (std::exchange(has_coordinates_, true) && in_degrees != bulletin_.in_degrees) {
    throw InputError("{}: its places are in {}, unlike the others'; give all in the same way", path,
                     in_degrees ? "degrees" : "metres");
  }
  bulletin_.in_degrees = in_degrees;
}

void BulletinBuilder::add_time(PhaseTime time, std::string_view phase) {
  if (const auto wave = first_arrival_named(phase)) {
    time.wave = *wave;
    bulletin_.times.push_back(time);
  } else {
    ++bulletin_.other_phases;
  }
}

void WordLine::for_each(const std::filesystem::path& path,
                        const std::function<void(const WordLine&)>& visit) {
  for_each(path, TextFile(path, max_bulletin_bytes).text(), visit);
}

void WordLine::for_each(const std::filesystem::path& path, std::string_view text,
                        const std::function<void(const WordLine&)>& visit) {
  const auto separates = [](char c) { return c == ' ' || c == '\t' || c == ','; };
  WordLine line;
  line.path_ = &path;
  line.bytes_ = text.size();
  while (!text.empty()) {
    line.offset_ = line.bytes_ - text.size();
    std::string_view rest = line.text_ = trim(take_line(text));
    ++line.number_;
    line.words_.clear();
    if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);  // where files were joined
    if (rest.starts_with('#')) {
      line.words_.push_back(rest.substr(0, 1));
      rest.remove_prefix(1);
    }
    for (auto at = rest.begin();
         (at = std::find_if_not(at, rest.end(), separates)) != rest.end();) {
      const auto end = std::find_if(at, rest.end(), separates);
      line.words_.emplace_back(std::exchange(at, end), end);
    }
    visit(line);
  }
}

bool WordLine::has_numbers(std::size_t first, std::size_t count) const {
  return first + count <= size() &&
         std::ranges::all_of(std::span(words_).subspan(first, count),
                             [](std::string_view word) { return parse_number(word).has_value(); });
}

double WordLine::number(std::size_t k, const char* meaning, Interval bounds) const {
  const std::optional<double> value = parse_number((*this)[k]);
  if (value && bounds.holds(*value)) return *value;
  throw InputError("{}: the {} should be a number from {:g} to {:g}, but is '{}'", where(), meaning,
                   bounds.low, bounds.high, (*this)[k].substr(0, 40));
}

double WordLine::date(double year, double month, double day, double seconds) const {
  if (!(year >= 0 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= 31)) {
    fail("a date as year, month and day");
  }
  if (year < 100) year += year < 50 ? 2000 : 1900;
  return to_seconds(
      {static_cast<int>(year), static_cast<int>(month), static_cast<int>(day), seconds});
}

std::string WordLine::where() const { return formatted("{}:{}", *path_, number_); }

void WordLine::fail(std::string_view expected) const {
  throw InputError("{}: expected {}, but found '{}'", where(), expected, text_.substr(0, 100));
}

std::optional<Wave> first_arrival_named(std::string_view phase) {
  const std::string name = to_lower(phase);
  if (name.find_first_of("ps") != 0 ||
      !is_one_of(name.substr(1), {"", "g", "b", "*", "n", "dif", "diff", "1"})) {
    return std::nullopt;
  }
  return name[0] == 'p' ? Wave::p : Wave::s;
}

double uncertainty_of_weight(double weight) {
  return weight == 0 ? INFINITY : usual_uncertainty / std::abs(weight);
}

}  // namespace seiche::earth::detail
