// One variable of global longitude-latitude files, through time.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/gridded.hpp"
#include "modules/transport/clock.hpp"
#include "modules/transport/layers.hpp"

namespace seiche::transport {

struct LonLatGrid {
  GridAxis lon;                ///< degrees, ascending
  GridAxis lat;                ///< likewise
  std::vector<Hybrid> levels;  ///< from the top down; none for a surface field

  bool matches(const LonLatGrid& other) const;
  /// The rows that are needed between two latitudes in degrees, with one to spare on each side.
  IndexRange rows_between(double south, double north) const;
};

class LonLatSeries {
 public:
  /// Reads the axes of the variable in those files that have it; one must. Values will come in
  /// `units`, which the files must state unless it is empty. Throws InputError if grids differ
  /// or a time repeats.
  LonLatSeries(const std::vector<std::filesystem::path>& files, std::string name,
               std::string units);

  const LonLatGrid& grid() const { return grid_; }
  /// Throws InputError unless the grid goes round the globe and comes within a row of both poles.
  void require_global() const;
  /// What the first file states.
  const std::string& stored_units() const { return stored_units_; }
  int records() const { return static_cast<int>(records_.size()); }
  /// Nothing if the files give no dates, which is allowed for a single record.
  const std::optional<Calendar>& calendar() const { return calendar_; }
  /// In seconds of the run, with the date read in the clock's calendar.
  double time(int record, const Clock& clock) const;
  /// "file: variable 'name'", to begin a message.
  std::string where(int record = 0) const;

  /// Runs of levels that together are all, each small enough to read at once.
  std::vector<IndexRange> batches(IndexRange rows) const;

 private:
  friend class SeriesReader;
  struct Record {
    double seconds;
    std::filesystem::path file;
    GlobalIndex index;
    bool upside_down;
  };
  void add_file(const NcFile& file);

  std::string name_;
  std::string units_;
  std::string stored_units_;
  LonLatGrid grid_;
  std::optional<Calendar> calendar_;
  std::vector<Record> records_;
};

/// Keeps the latest file of each series open, and with it the chunks that it has unpacked.
class SeriesReader {
 public:
  /// (level, row, longitude). Throws InputError, naming the place, if a value is missing.
  std::vector<double> read(const LonLatSeries& series, int record, IndexRange levels,
                           IndexRange rows);

 private:
  const NcFile& open(const LonLatSeries& series, const std::filesystem::path& path);

  // Series in one file share its handle: HDF5 ignores the cache settings of a second.
  std::map<const LonLatSeries*, std::shared_ptr<NcFile>> files_;
};

}  // namespace seiche::transport
