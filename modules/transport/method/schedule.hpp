// When steps end.
#pragma once

#include <optional>
#include <set>
#include <vector>

namespace seiche::transport {

/// Cuts the run into steps that end on every output, every record of the inputs, and the end.
/// Only the last step depends on when the end is, so a longer run takes the same steps until then.
/// Between two events the steps are equal, and no longer than `longest`.
class Schedule {
 public:
  Schedule() = default;
  /// All in seconds. `events` are the times of the inputs' records.
  Schedule(double end, double output_interval, std::set<double> events);

  /// The end of the step that begins at `time`. It depends on nothing else, so a restart keeps it.
  double step_end(double time, double longest) const;
  /// When the last step begins, if the end cuts it short.
  std::optional<double> short_step_from(double longest) const;
  double steps(double longest) const;
  /// The first after that time, or else the end.
  double next_event(double time) const;
  /// The last that is not after the end, or else the start.
  double last_event() const;
  /// A multiple of the output's interval.
  bool is_output(double time) const;

 private:
  double full_step_end(double time, double longest) const;

  double end_ = 0;
  std::vector<double> outputs_;
  std::vector<double> events_;  // the start, the outputs and the records
};

}  // namespace seiche::transport
