#pragma once

#include <memory>
#include <vector>

#include "modules/wave/problem.hpp"

namespace seiche::wave {

/// The largest horizontal acceleration at points of the ground, and the largest response of damped
/// oscillators that stand there, from the ground's velocity at even intervals. It lives on the
/// device.
class Shaking {
 public:
  Shaking(std::size_t points, const Outputs& wanted, double interval);
  ~Shaking();

  /// `velocity` is (point, axis), on the device.
  void observe(const float* velocity);

  /// In m/s2: (point, the ground and then each period).
  std::vector<float> peaks() const;

  /// The values that make one point's state, and those of all points.
  static std::size_t record_size(const Outputs& wanted);
  std::vector<double> records() const;
  void write_records(const std::vector<double>& records);

 private:
  struct Arrays;
  std::unique_ptr<Arrays> arrays_;
};

}  // namespace seiche::wave
