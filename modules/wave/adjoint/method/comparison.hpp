// One event's seismograms beside its data: filtered, rotated, windowed and measured.
#pragma once

#include "modules/wave/adjoint/method/misfits.hpp"
#include "modules/wave/adjoint/method/signal.hpp"
#include "modules/wave/waveforms.hpp"

namespace seiche::wave::adjoint {

/// Three components at each receiver, or a number's derivatives for those.
struct Motions {
  double start = 0;
  double interval = 0;
  std::size_t count = 0;
  /// (receiver, axis, time).
  std::vector<double> values = {};

  std::span<double> trace(std::size_t receiver, int axis) {
    return std::span(values).subspan((3 * receiver + axis) * count, count);
  }
  std::span<const double> trace(std::size_t receiver, int axis) const {
    return std::span(values).subspan((3 * receiver + axis) * count, count);
  }
  Motions zeros() const { return {start, interval, count, std::vector<double>(values.size())}; }
};

/// A component for which there are data. `fit.receiver` counts among those of the run.
struct Pair {
  Fit fit;
  Vec3 direction;
  /// The sample of the Motions at which the fit begins.
  std::size_t first = 0;

  /// The samples from one time to another.
  IndexRange samples(double begin, double end) const;
};

/// Where an event's waves start and are recorded, along the axes of its Motions.
struct Geometry {
  Vec3 source;
  std::vector<Receiver> receivers;
  /// The directions of the user's x and y.
  Compass map = {};
};

class Comparer {
 public:
  /// Prepares the data for the times of `like`. The comparison must outlive this object.
  Comparer(const Comparison& comparison, Geometry geometry, const std::vector<Trace>& data,
           const Motions& like);

  /// The calls below speak of these.
  void predict(const Motions& motions);
  /// As Comparison::windows says.
  std::vector<Window> choose_windows() const;
  /// Refuses a window outside the time of its data. One whose component has no data is left out.
  void set_windows(const std::vector<Window>& windows);

  /// One for each window that is kept.
  std::vector<Measurement> measure();
  /// After that: the derivatives of the sum of the misfits.
  Motions misfit_slopes() const;
  /// A window's receiver, and the derivatives of its delay for that one alone.
  std::pair<std::size_t, Motions> delay_slopes(std::size_t window) const;
  std::vector<Fit> fits() const;
  /// The tapered samples of all windows, weighted so that half the sum of their squared differences
  /// is the waveform misfit.
  std::vector<double> windowed(std::vector<double> Fit::*series) const;

  std::size_t pairs() const { return pairs_.size(); }

 private:
  struct Kept {
    std::size_t pair;
    Window window;
    IndexRange samples;
    std::vector<double> taper;
    std::vector<double> misfit_slopes = {};
    std::vector<double> delay_slopes = {};
  };

  void add_pairs(std::size_t receiver, const std::vector<const Trace*>& traces);
  void balance_weights();
  std::vector<double> tapered(const Kept& kept, std::vector<double> Fit::*series) const;
  /// Adds the derivatives for a window's tapered samples to those for the Motions.
  void spread(const Kept& kept, std::span<const double> slopes, Motions& motions,
              std::size_t receiver) const;

  const Comparison& comparison_;
  Geometry geometry_;
  Motions shape_;  // of zeros
  BandPass filter_;
  std::vector<Pair> pairs_;
  std::vector<Kept> kept_;
};

/// Around the predicted arrivals of one component. `loudest` is its station's largest value. They
/// lack their station's name.
std::vector<Window> pick_windows(const Pair& pair, double loudest, const Comparison& comparison);

}  // namespace seiche::wave::adjoint
