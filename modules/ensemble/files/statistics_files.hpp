// mean.nc, sd.nc and the inflation files: fields with the dimensions of the model's variables.
#pragma once

#include <string>
#include <vector>

#include "modules/ensemble/files/settings.hpp"
#include "modules/ensemble/kernels/local_ensemble.hpp"

namespace seiche::ensemble {

struct StatisticField {
  std::string suffix;  ///< to the variable's name
  std::string meaning;
  Statistic statistic;
  bool less_prior_mean = false;
};

struct StatisticsFile {
  std::string name;
  std::string title;
  bool has_units;
  std::vector<StatisticField> fields;
};

std::vector<StatisticsFile> statistics_files(const InflationFiles& inflation);

/// Gives a new file the coordinates of `member`, and a field of missing values for each variable.
void define_statistics(const NcFile& file, const StatisticsFile& contents, const Model& model,
                       const StateFile& member);

/// `fields` holds the file's fields of one variable on a subdomain, one after another.
void take_statistics(const StatisticsFile& contents, const LocalEnsemble& local, int variable,
                     std::span<double> fields);
void write_statistics(const NcFile& file, const StatisticsFile& contents,
                      const std::string& variable, const Subdomain& subdomain,
                      std::span<double> fields);

/// Throws unless the file fits the updated variables of a member.
void check_inflation_file(const std::filesystem::path& path, const Layout& layout,
                          const StateFile& member);

/// Reads a statistic of the updated variables; without a file, sets it to NaN.
void read_inflation(const std::filesystem::path& path, Statistic statistic, LocalEnsemble& local);

}  // namespace seiche::ensemble
