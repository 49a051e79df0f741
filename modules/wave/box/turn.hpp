// A box with an azimuth is solved along its own axes: the problem is turned into them, and the
// results are turned back.
#pragma once

#include "modules/wave/wave.hpp"

namespace seiche::wave {

class Turn {
 public:
  /// From the axes of the problem's box to the user's; none if it has no azimuth.
  explicit Turn(const Problem& problem);
  Turn inverse() const;
  bool is_none() const { return cosine_ == 1 && sine_ == 0; }

  Vec3 point(const Vec3& point) const { return centre_ + vector(point - centre_); }
  Vec3 vector(const Vec3& v) const {
    return {cosine_ * v.x + sine_ * v.y, cosine_ * v.y - sine_ * v.x, v.z};
  }
  earth::Tensor tensor(const earth::Tensor& t) const;

  /// Its sources, receivers, models and surfaces.
  void apply(Problem& problem) const;
  void apply(Seismograms& seismograms) const;
  void apply(SnapshotMesh& mesh) const;
  /// Records of a vector, after a tensor if `with_tensor`.
  void apply(std::vector<float>& records, bool with_tensor) const;

 private:
  Vec3 centre_ = {};
  double cosine_ = 1;
  double sine_ = 0;
};

}  // namespace seiche::wave
