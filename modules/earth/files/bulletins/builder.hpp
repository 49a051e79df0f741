// What the readers of picks share.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/base/table_headings.hpp"
#include "modules/earth/files/bulletins.hpp"

namespace seiche::earth::detail {

inline constexpr std::uint64_t max_bulletin_bytes = std::uint64_t{4} << 30;

/// Collects a Bulletin, and finds its events and stations by their names.
class BulletinBuilder {
 public:
  explicit BulletinBuilder(const Communicator& comm) : comm_(comm) {}

  const Communicator& comm() const { return comm_; }
  Bulletin& bulletin() { return bulletin_; }
  /// Whether the item at this place in a file is this rank's.
  bool owns(std::size_t place, std::size_t count) const;

  /// -1 if there is none.
  std::int32_t find_event(std::string_view id) const;
  /// Refuses an id that is taken; `where` begins the message. An empty id becomes the event's
  /// number.
  std::int32_t add_event(BulletinEvent event, const std::string& where);
  /// Adds it if it is new.
  std::int32_t station(std::string_view name, const std::optional<Position>& place = {});
  /// Refuses a file whose places are not of the kind that the earlier ones had.
  void note_coordinates(bool in_degrees, const std::filesystem::path& path);
  /// Keeps a first P or S, whose wave it sets, and counts any other phase.
  void add_time(PhaseTime time, std::string_view phase);

 private:
  Communicator comm_;
  Bulletin bulletin_;
  bool has_coordinates_ = false;
  std::unordered_map<std::string, std::int32_t> events_;
  std::unordered_map<std::string, std::int32_t> stations_;
};

/// A line of a file whose words are set apart by blanks or commas.
class WordLine {
 public:
  /// Calls visit(line) for each line of a file, even an empty one.
  static void for_each(const std::filesystem::path& path,
                       const std::function<void(const WordLine&)>& visit);
  /// Likewise for text that has been read.
  static void for_each(const std::filesystem::path& path, std::string_view text,
                       const std::function<void(const WordLine&)>& visit);

  std::size_t size() const { return words_.size(); }
  /// Empty beyond the last. A # at the start of the line is a word of its own.
  std::string_view operator[](std::size_t k) const { return k < size() ? words_[k] : ""; }
  /// Whether `count` words from `first` on are all numbers.
  bool has_numbers(std::size_t first, std::size_t count) const;
  double number(std::size_t k, const char* meaning, Interval bounds = {-1e10, 1e10}) const;
  /// Seconds since 1970. A year of two digits lies between 1950 and 2049.
  double date(double year, double month, double day, double seconds) const;
  bool is_own(const BulletinBuilder& builder) const { return builder.owns(offset_, bytes_); }

  std::string where() const;
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  const std::filesystem::path* path_ = nullptr;
  std::string_view text_;
  std::vector<std::string_view> words_;
  std::size_t number_ = 0;
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
};

/// P for P, Pg, Pb, P*, Pn and Pdiff in any letter case, and likewise S; else nothing.
std::optional<Wave> first_arrival_named(std::string_view phase);

/// A weight multiplies a residual. Its sign is hypoDD's mark for a pick to keep.
double uncertainty_of_weight(double weight);

bool begins_hypodd_event(const WordLine& line);
bool is_hypodd_catalogue_row(const WordLine& line);
bool is_nonlinloc_line(const WordLine& line);

/// None of these communicates.
void read_hypodd_phases(const std::filesystem::path& path, BulletinBuilder& builder);
void read_hypodd_differences(const std::filesystem::path& path, BulletinBuilder& builder);
void read_nonlinloc(const std::filesystem::path& path, BulletinBuilder& builder);
void read_quakeml_picks(const std::filesystem::path& path, BulletinBuilder& builder);
std::vector<BulletinEvent> read_hypodd_events(const std::filesystem::path& path,
                                              BulletinBuilder& builder);
std::vector<BulletinEvent> read_event_table(const std::filesystem::path& path,
                                            BulletinBuilder& builder);

/// Collective.
void read_pick_table(const std::filesystem::path& path, BulletinBuilder& builder);

}  // namespace seiche::earth::detail
