// Members read from a model's files and written to copies of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/parallel/context.hpp"
#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/files/patch_exchange.hpp"
#include "modules/ensemble/files/settings.hpp"
#include "modules/ensemble/files/statistics_files.hpp"
#include "modules/ensemble/files/whole_members.hpp"

namespace seiche::ensemble {

/// One rank reads and writes each member's files, and exchanges their patches with the others.
///
/// A compressed member is unpacked once and packed once. Unless one rank holds the whole state, it
/// waits in between in a scratch file, where any patch is quick to reach.
///
/// With a static ensemble, the background is the only member that is written.
class FileStore final : public EnsembleStore {
 public:
  /// The arguments must outlive the store.
  FileStore(Context& context, const EnsembleSettings& settings, const Model& model,
            InflationFiles inflation_files);

  /// The members' files, then the statistics.
  const std::vector<std::string>& output_names() const { return names_; }

  void begin(const Schedule& schedule) override;
  void load(std::span<LocalEnsemble> locals) override;
  void load_record(int record, std::span<LocalEnsemble> locals) override;
  void save(std::span<const LocalEnsemble> locals) override;
  bool loads_together() const override { return true; }
  std::string name_of(int member) const override { return settings_.name_of(member); }

  /// Once all is saved, completes and publishes the files that this rank created. Not collective.
  void publish();

 private:
  enum class Route { subdomains, whole, scratch };
  class Scratch;

  /// An output is a member, with all its files, or a file of statistics.
  std::span<const std::string> names_of(std::size_t output) const;
  void load_subdomains(std::size_t record, std::span<LocalEnsemble> locals) const;
  void create_outputs();
  void save_patches(std::span<const LocalEnsemble> locals) const;
  std::filesystem::path scratch_path(int member) const;

  Context& context_;
  const EnsembleSettings& settings_;
  const Model& model_;
  InflationFiles inflation_files_;
  std::vector<StatisticsFile> statistics_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::filesystem::path>> staged_;  // by output
  FileOwners owners_;                                       // of the outputs
  std::vector<int> own_members_;                            // whose copies this rank creates
  std::vector<int> own_outputs_;                            // those, and its files of statistics

  Route route_ = Route::subdomains;
  std::optional<WholeMembers> whole_;
  bool created_ = false;
};

}  // namespace seiche::ensemble
