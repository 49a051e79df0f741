// Observations as every reader delivers them and every assimilation method takes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/calendar.hpp"
#include "core/grid/grid.hpp"
#include "core/grid/quantity.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche::observations {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// Files with more observations than this are refused.
inline constexpr std::size_t max_observations = 100'000'000;

/// What z means.
enum class Vertical {
  none,          ///< no height, as for a column total
  surface,       ///< the level nearest the surface, whatever z is
  level,         ///< a model level, counted from 1 in the file's order
  pressure,      ///< Pa
  as_stored,     ///< along the model's own axis and in its direction; metres if that is a length
  scale_height,  ///< read and written, but never matched to a grid
  depth,         ///< metres, positive down
  height         ///< metres, positive up
};

struct Place {
  double x = 0;
  double y = 0;
  double z = 0;
  Vertical vertical = Vertical::none;
};

/// The type of observations that name a state value instead of a quantity.
inline constexpr std::string_view identity_type = "IDENTITY";

struct Observation {
  Place place;
  double value = missing;
  double error_variance = missing;
  double quality = 0;          ///< the provider's flag; larger is worse
  double time = missing;       ///< seconds since 1601-01-01 (Gregorian), or since an undated start
  int type = 0;                ///< index into ObservationSet::types
  std::int64_t identity = 0;   ///< if positive, the state value observed, counted from 1
  std::vector<double> priors;  ///< each member's estimate, if computed elsewhere
  std::string metadata;        ///< lines that an obs_seq file holds for this type alone
  double elevation = missing;  ///< of the station, in metres above sea level
};

/// A further number for each observation, such as the truth, carried from input to output.
struct Series {
  std::string name;
  std::vector<double> values;
};

/// What a file says of one type's values; each is empty if it does not.
struct TypeDescription {
  std::string units = {};
  std::string standard_name = {};  ///< CF's, which also tells in-situ from potential temperature
  std::string error_units = {};    ///< if the errors name theirs, but the values do not

  /// Throws if those are not the quantity's, in which the values are taken to be.
  void require_errors_in(const Quantity& quantity, const std::string& origin) const;
};

/// Finds names in constant time, whatever their letter case.
class TypeIndex {
 public:
  /// Gives it the next index. Of names that are the same, the first is found.
  void push_back(std::string_view name);
  int find(std::string_view name) const;  ///< -1 if absent
  std::size_t size() const { return size_; }

 private:
  std::unordered_map<std::string, int> indices_;
  std::size_t size_ = 0;
};

/// A run of a set's observations that one file gave.
struct Source {
  std::size_t end = 0;  ///< it begins at the end of the one before
  std::string origin;   ///< for messages
  std::vector<std::pair<int, TypeDescription>> types = {};
};

struct ObservationSet {
  Geometry geometry = Geometry::sphere;
  std::vector<std::string> types;
  std::vector<Observation> list;  ///< in the order of assimilation
  std::vector<Series> copies;     ///< beside the observed value
  std::vector<Series> flags;      ///< beside the quality

  /// What one file says of its values; append() moves it to `sources`.
  std::string value_units;                    ///< of the types that name none
  std::vector<TypeDescription> descriptions;  ///< beside `types`, or fewer
  TypeIndex type_index;                       ///< kept by add_type()
  std::vector<Source> sources;                ///< of the first observations; kept by append()

  /// If set, the lists hold only this rank's run of the observations, and the rest is the same on
  /// all those ranks (spread.hpp). What takes such a set is collective.
  std::optional<Communicator> spread_over;
  Communicator ranks() const { return spread_over ? *spread_over : Communicator::self(); }

  TypeDescription description(int type) const;
  Source source_of_all(const std::string& origin) const;
  /// `sources`, and then one for any further observations.
  std::vector<Source> all_sources(const std::string& origin = "the observations") const;

  /// The index of a type, which is added if new.
  int add_type(std::string_view name);
  int add_type(std::string_view name, TypeDescription description);

  /// Adds the observations of `other`, which must have the same geometry, after these.
  void append(ObservationSet other, const std::string& origin = "the observations");
};

/// Letter case does not matter.
bool same_type(std::string_view a, std::string_view b);

/// As Observation::time. A date of a model's calendar is taken for the Gregorian date of that name.
double time_of_date(const DateTime& date);

/// Likewise for a value on a time axis. Dates of other calendars keep their year, month and day.
double observation_time(const TimeUnits& units, double value);

}  // namespace seiche::observations
