// [observations] and [types.NAME], as both assimilation programs read them.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/run_file.hpp"
#include "core/grid/state_layout.hpp"
#include "modules/observations/pipeline_options.hpp"

namespace seiche::observations {

/// The files of `observations.files`. They are read before the state is described, since they say
/// what must be read of it.
class ObservationFiles {
 public:
  /// Collective. `operators` are a program's own.
  ObservationFiles(const Communicator& comm, const Section& root,
                   std::vector<ObservationOperator> operators = {});

  /// For StateRequest::helpful.
  std::vector<std::string> helpful() const;
  /// Collective. All of them as one set that is spread over the ranks, once the state's geometry is
  /// known. Throws InputError for their faults.
  ObservationSet take(Geometry geometry);

  /// Reads a number, a profile or a field, on the points of a variable and in its units. An error
  /// is a positive standard deviation, and anything else has any sign.
  using ParameterReader =
      std::function<Parameter(const Section&, const std::string& key, int variable, bool is_error)>;

  /// Every shared key of [observations] and [types.NAME]. The window is centred on the analysed
  /// record's date, or if the layout has none on `undated_time`, which is NaN for the reason given.
  PipelineOptions read_options(const StateLayout& layout, double undated_time,
                               const ParameterReader& read_parameter,
                               std::string_view why_no_time = "the state gives no time") const;

 private:
  Communicator comm_;
  Section root_;
  std::vector<ObservationOperator> operators_;
  std::vector<std::filesystem::path> paths_;
  std::optional<ObservationSet> set_;
  /// By type, whether any has a pressure; and then whether any has a height.
  std::vector<std::int64_t> verticals_;
};

}  // namespace seiche::observations
