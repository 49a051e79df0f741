// history.nc: the model's variables at intervals. All functions are collective.
#pragma once

#include <string>

#include "core/checkpoint/time_loop.hpp"
#include "modules/atmosphere/files/settings.hpp"
#include "modules/atmosphere/model.hpp"

namespace seiche::atmosphere {

inline const std::string history_name = "history.nc";

class History final : public HistoryOutput {
 public:
  History(Context& context, const Settings& settings, Model& model);

  /// If the step has become unstable, it keeps the records under another name and throws
  /// RunFailure.
  void after_step(double before, double now) override;

 private:
  bool is_due(double time) const override;
  void write_record(double time) override;

  Schedule schedule_;
  Model& model_;
};

/// A stable step to three digits, rounded down, so that the number shown is itself stable.
double shown_step(double longest);

}  // namespace seiche::atmosphere
