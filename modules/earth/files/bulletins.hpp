// Picks of named events, differential times and catalogues; docs/earth.md describes the formats.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/parallel/communicator.hpp"
#include "modules/earth/bulletin.hpp"
#include "modules/earth/station.hpp"

namespace seiche::earth {

struct BulletinFiles {
  /// hypoDD's phases, QuakeML, NonLinLoc's observations and locations, or tables.
  std::vector<std::filesystem::path> picks = {};
  /// A table or hypoDD's event.dat, whose hypocentres replace those beside the picks; or empty.
  std::filesystem::path events = {};
  /// hypoDD's dt.ct and dt.cc.
  std::vector<std::filesystem::path> differential_times = {};
};

/// Collective. Every rank gets all events and stations, and a part of the times.
Bulletin read_bulletin(const Communicator& comm, const BulletinFiles& files);

/// Finds stations by the names that picks give them, such as PMM, NCPMM, NC.PMM and NC_PMM_--.
class StationIndex {
 public:
  explicit StationIndex(const std::vector<Station>& stations);

  /// All that bear the name, in the order of their file.
  std::vector<std::int32_t> find(const std::string& label) const;

 private:
  std::unordered_map<std::string, std::vector<std::int32_t>> by_name_;
  std::vector<bool> has_network_;
};

}  // namespace seiche::earth
