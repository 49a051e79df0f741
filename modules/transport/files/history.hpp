// Writes the model's samples and budgets to tracers.nc, and its series to stations.nc.
#pragma once

#include <string>

#include "core/checkpoint/time_loop.hpp"
#include "core/grid/grid_writer.hpp"
#include "modules/transport/files/results.hpp"

namespace seiche::transport {

inline const std::string history_name = "tracers.nc";
inline const std::string stations_name = "stations.nc";

/// The newest that all CF checkers know.
inline const std::string cf_version = "CF-1.8";

/// As CF spells it.
std::string calendar_name(Calendar calendar);

/// Collective.
void write_stations(Context& context, Model& model, const std::string& file_name = stations_name);

class History final : public HistoryOutput {
 public:
  /// Collective.
  History(Context& context, const Settings& settings, Model& model);

  /// Collective. Keeps the results up to the present under names of their own, and throws the error
  /// again with those.
  [[noreturn]] void give_up(const InputError& error);

 private:
  bool is_due(double time) const override { return settings_.plan.schedule.is_output(time); }
  void write_record(double time) override;
  /// The bounds of the record's time.
  void write_period(double time);

  const Settings& settings_;
  Model& model_;
  std::vector<Result> results_;
  GridWriter writer_;
};

}  // namespace seiche::transport
