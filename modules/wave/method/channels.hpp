#pragma once

#include <string>
#include <vector>

#include "modules/wave/method/discretization.hpp"

namespace seiche::wave {

/// The receivers' channels, as sums of the series that a scheme records. A receiver on a face, edge
/// or vertex takes the mean over the elements there.
class Channels {
 public:
  /// Collective.
  explicit Channels(const Discretization& run);

  const Recording& recording() const { return recording_; }
  /// "vx, vy, vz", and so on.
  std::string names() const;

  /// Collective. Each of the first ranks, the `holders`, gets an even share of the receivers.
  Seismograms gather(Waves& waves, int holders) const;
  /// About what that takes of a holder's memory.
  double bytes_to_gather(int holders) const;

 private:
  struct Term {
    int series;  // among those of one share
    double weight;
  };
  struct Recipe {
    Channel channel;
    std::vector<Term> terms;
    /// For east and north: the terms are x and y, and each receiver's compass weights them.
    Vec3 Compass::*direction = nullptr;
    /// In time.
    bool differentiated = false;
  };

  Term term(Field field, double weight, int derivative, bool integrated);
  void add_motion(const std::string& letter, const std::string& meaning, const std::string& units,
                  bool integrated);
  void add_rotation(const std::string& name, const std::string& meaning, const std::string& units,
                    bool integrated);
  void choose_channels(bool in_water);
  /// (receiver, sample), from the records of all their shares in the order of their numbers.
  std::vector<double> traces_of(const Recipe& recipe, IndexRange own,
                                const std::vector<const double*>& records) const;

  const Discretization& run_;
  Recording recording_;
  std::vector<Recipe> recipes_;
  std::vector<std::int64_t> shares_;  // of each receiver, over all ranks
};

}  // namespace seiche::wave
