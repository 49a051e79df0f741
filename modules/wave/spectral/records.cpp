// From the displacements that receivers record at each step to their samples.
#include "core/base/host_loops.hpp"
#include "modules/wave/spectral/run.hpp"

namespace seiche::wave::spectral {
namespace {

/// One receiver's series at each of the warp's steps, from the medium at rest at step 0.
class Record {
 public:
  Record(const Run& run, const Place& place, const double* values, std::size_t stride,
         std::size_t steps)
      : run_(run), values_(values), stride_(stride), steps_(steps) {
    const Shape shape = run.mesh.shape(place.brick);
    const std::array weights = {lagrange_values(place.at[0]), lagrange_values(place.at[1]),
                                lagrange_values(place.at[2])};
    double half_height = 0;
    int nearest = 0;
    double most = 0;
    for (int node = 0; node < element_nodes; ++node) {
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) weight *= weights[axis][node_index(node, axis)];
      half_height += weight / shape.z_scale[node / edge_nodes];
      for (const int axis : {0, 1}) slope_[axis] += weight * shape.slope(axis, node);
      if (weight > most) std::tie(most, nearest) = std::pair(weight, node);
    }
    scale_ = {shape.scale[0], shape.scale[1], 1 / half_height};
    medium_ = run.mesh.attenuation().medium(run.mesh.material(place.brick, nearest));
  }

  /// A rate is that half a step later.
  std::vector<double> of(const Series& series) const {
    if (series.field < vx) return stress(series.field);
    std::vector<double> values(steps_ + 1);
    for (std::size_t n = 0; n < steps_; ++n) {
      const int c = series.field - vx;
      values[n + 1] =
          series.derivative < 0 ? values_[n * stride_ + c] : gradient(n, c, series.derivative);
      if (!series.integrated) values[n] = (values[n + 1] - values[n]) / run_.step();
    }
    return values;
  }

 private:
  double gradient(std::size_t step, int component, int axis) const {
    const auto along = [&](int a) {
      return scale_[a] * values_[step * stride_ + 3 * (1 + a) + component];
    };
    return axis == 2 ? along(2) : along(axis) - slope_[axis] * along(2);
  }

  std::vector<double> stress(Field field) const {
    constexpr int axes[stress_count][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {0, 2}};
    const auto [a, b] = axes[field];
    const std::vector<double>& rates = run_.mesh.attenuation().rates();
    std::vector<double> kept(rates.size());
    std::vector<double> values(steps_ + 1);
    for (std::size_t n = 0; n < steps_; ++n) {
      const double swelling =
          a == b ? gradient(n, 0, 0) + gradient(n, 1, 1) + gradient(n, 2, 2) : 0;
      const double bulk = medium_.moduli.bulk() * swelling;
      const double shear =
          medium_.moduli.mu * (gradient(n, a, b) + gradient(n, b, a) - 2 * swelling / 3);
      values[n + 1] = bulk + shear;
      for (std::size_t l = 0; l < rates.size(); ++l) {
        const Relaxation rule(rates[l], run_.step());
        const double felt = rule.gain * (medium_.bulk[l] * bulk + medium_.shear[l] * shear);
        values[n + 1] -= kept[l] + felt;
        kept[l] = rule.decay * (kept[l] + felt) + felt;
      }
    }
    return values;
  }

  const Run& run_;
  const double* values_;
  std::size_t stride_;
  std::size_t steps_;
  std::array<double, 3> scale_;
  std::array<double, 2> slope_{};
  Attenuation::Medium medium_;
};

bool is_rate(const Series& series) { return series.field >= vx && !series.integrated; }

}  // namespace

int recorded_values(const std::vector<Series>& series) {
  const auto is_motion = [](const Series& s) { return s.field >= vx && s.derivative < 0; };
  return std::ranges::all_of(series, is_motion) ? 3 : 12;
}

std::vector<double> samples_from(const Run& run, const std::vector<Series>& series,
                                 const std::vector<double>& records, std::int64_t count) {
  const std::size_t receivers = run.receivers.size();
  if (receivers == 0) return {};
  const std::size_t width = recorded_values(series);
  const auto steps = static_cast<std::int64_t>(records.size() / (receivers * width));
  std::vector<std::vector<double>> traces(receivers * series.size());
  for_each_on_host(static_cast<std::int64_t>(receivers), [&](std::size_t r) {
    const Record record(run, run.receiver_places[run.receivers[r]], records.data() + r * width,
                        receivers * width, steps);
    for (std::size_t s = 0; s < series.size(); ++s)
      traces[r * series.size() + s] = record.of(series[s]);
  });

  const TimeWarp warp = run.warp();
  std::vector<double> samples(traces.size() * count);
  constexpr std::int64_t batch = 32;  // samples, whose weights stay in the cache for all traces
  for_each_on_host(ceil_div(count, batch), [&](std::int64_t part) {
    std::array<std::vector<StepWeights>, 2> kernels;
    for (std::int64_t k = part * batch; k < std::min(count, (part + 1) * batch); ++k) {
      const double time = static_cast<double>(k) * run.timeline.sample_interval / run.step() + 0.5;
      for (const bool rate : {false, true}) {
        if (std::ranges::count(series, rate, is_rate) > 0)
          kernels[rate ? 1 : 0].push_back(warp.unwarp(time, rate));
      }
    }
    for (std::size_t t = 0; t < traces.size(); ++t) {
      double* sample = &samples[t * count + part * batch];
      for (const StepWeights& kernel : kernels[is_rate(series[t % series.size()]) ? 1 : 0]) {
        if (kernel.end() > steps) break;
        *sample++ = std::transform_reduce(kernel.weights.begin(), kernel.weights.end(),
                                          traces[t].begin() + kernel.first, 0.0);
      }
    }
  });
  return samples;
}

}  // namespace seiche::wave::spectral
