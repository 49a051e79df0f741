#pragma once

#include "core/checkpoint/checkpoints.hpp"
#include "modules/earth/files/region.hpp"
#include "modules/wave/files/parameters/reader.hpp"
#include "modules/wave/problem.hpp"

namespace seiche::wave {

/// A run file, with its sources and receivers read. The problem's callbacks read the mesh and the
/// models.
struct Settings {
  Problem problem;
  Projection geography;
  bool sac = false;
  CheckpointOptions checkpoint;
  /// Of a set-up of SeisSol's: its files, which no result may replace, and lines for the plan.
  std::vector<std::filesystem::path> inputs = {};
  std::vector<std::pair<std::string, std::string>> remarks = {};
  std::vector<std::string> warnings = {};
};

Settings read_settings(const Communicator& comm, const Section& root, bool as_release_0_1 = false);

/// None if the key is absent.
std::vector<std::string> read_groups(const Section& section, const std::string& key);

/// From one [[material]]. Collective.
MaterialRule read_material(const Communicator& comm, const Section& section,
                           const Projection& geography);

/// None if the [[material]] is isotropic.
std::optional<Anisotropy> read_anisotropy(const ParameterReader& read, const Section& section);

Fault read_fault(const ParameterReader& read, const Section& section);
/// From the `plane` of a [[fault]], which becomes the box's.
void read_plane(const Section& section, Fault& fault, Problem& problem);
Plasticity read_plasticity(const ParameterReader& read, const Section& section);

/// After the mesh. Refuses a projection that stretches it, and degrees that would pass for metres;
/// for a file's mesh, when that is read.
void read_sources_and_receivers(const Communicator& readers, const Section& root,
                                const Projection& geography, Problem& problem);

/// From [receivers]; none if the run file lacks it. No x or y in the mesh exceeds `reach` metres.
/// Stations stand where they did at `time`.
Receivers read_receivers(const Section& root, earth::Region& region, double reach,
                         std::optional<DateTime> time = {});
/// Likewise from [fault_receivers].
Receivers read_fault_receivers(const Section& root, earth::Region& region, double reach);

}  // namespace seiche::wave
