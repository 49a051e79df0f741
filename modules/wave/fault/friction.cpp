// One step of a fault (de la Puente, Ampuero and Käser 2009, J. Geophys. Res. 114). From the walls'
// published traces w and w', a locked fault would feel the traction
//   Theta = eta (w' / Z' - w / Z),   with 1 / eta = 1 / Z + 1 / Z',
// and one that slips at the rate V feels prestress + Theta - eta V. The flux is the welded one if
// the footwall adds Z' V to its kept trace, and the hanging wall -Z V.
#include "core/layout/records.hpp"
#include "modules/wave/fault/laws.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/kernels/dense.hpp"

namespace seiche::wave::fault {

using FaceTeam = Team<double, 16>;

/// The first scratch row of each array.
struct Scratch {
  SEICHE_INLINE Scratch(int degree, int points)
      : series(3 * cell_size(degree)),
        slips(series + 3 * (points + 1) * (degree + 1)),
        loads(slips + 3 * points) {}

  int coefficients = 0;  // (degree, coefficient, direction) of Theta, and later those of the slip
  int series;            // (point, degree, direction) of Theta
  int slips;             // (point, 3): the step's slip, and the state's increment
  int loads;             // (nucleation, time): how far it has set in
};

/// One team's block of faces during one step.
template <class T>
class FaceBlock {
 public:
  SEICHE_INLINE FaceBlock(const FaceTeam& team, const FrictionData<T>& data, LocalIndex index)
      : team_(team),
        data_(data),
        index_(index),
        block_(data.blocks[index]),
        law_(data.laws[block_.fault]),
        at_(data.degree, data.points),
        rows_(team.rows(team.scratch())),
        constants_(team.rows(data.constants + index_ * face_rows * lanes)),
        links_(data.links + 2 * lanes * index_),
        begin_(time_at(data.tick)),
        end_(time_at(data.tick + (1 << block_.cluster))),
        seconds_(data.tick_seconds * (1 << block_.cluster)) {}

  SEICHE_INLINE void step() const {
    if (end_ <= 0) return;  // point sources may begin before the fault's time does
    gather_locked_traction();
    evaluate_at_points();
    switch (law_.friction) {
      case Friction::slip_weakening:
        slip<SlipWeakening<false>>();
        break;
      case Friction::delayed_weakening:
        slip<SlipWeakening<true>>();
        break;
      case Friction::ageing:
        slip<RateAndState<Friction::ageing>>();
        break;
      case Friction::slip_law:
        slip<RateAndState<Friction::slip_law>>();
        break;
      case Friction::strong_weakening:
        slip<RateAndState<Friction::strong_weakening>>();
        break;
      case Friction::imposed_slip:
        slip<void>();
    }
    project_increments();
    add_slip_to_walls();
    if (block_.end_probe > block_.first_probe) record();
  }

 private:
  static constexpr int lanes = FaceTeam::lanes;

  SEICHE_INLINE double time_at(std::int64_t tick) const {
    return data_.first_time + static_cast<double>(tick) * data_.tick_seconds;
  }

  SEICHE_INLINE Rows<double> state_at(int point) const {
    return team_.rows(data_.state + (index_ * data_.points + point) * state_rows * lanes);
  }

  SEICHE_INLINE void gather_locked_traction() const {
    const int size = record_size<T>(3 * cell_size(data_.degree));
    const T* traces[2][pack_width<double>];
    for (int i = 0; i < 2 * pack_width<double>; ++i)
      traces[i % 2][i / 2] = data_.traces + std::int64_t{links_[2 * team_.lane() + i].slot} * size;
    team_.each(cell_size(data_.degree), [&](int i) SEICHE_INLINE_LAMBDA {
      V theta[3] = {};
      SEICHE_UNROLL
      for (int c = 0; c < 3; ++c) {
        V w[2];
        SEICHE_UNROLL
        for (int wall = 0; wall < 2; ++wall) {
          w[wall] = make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA {
            return static_cast<double>(traces[wall][lane][3 * i + c]);
          });
        }
        const auto weighted = [&](int row) SEICHE_INLINE_LAMBDA {
          return constants_[row + hanging_wall] * w[hanging_wall] - constants_[row] * w[footwall];
        };
        const V shear = weighted(shear_part_row);
        theta[along_strike] += shear * constants_[frame_row + 3 * along_strike + c];
        theta[along_dip] += shear * constants_[frame_row + 3 * along_dip + c];
        theta[along_normal] +=
            weighted(normal_part_row) * constants_[frame_row + 3 * along_normal + c];
      }
      SEICHE_UNROLL
      for (int d = 0; d < 3; ++d) rows_[at_.coefficients + 3 * i + d] = theta[d];
    });
  }

  SEICHE_INLINE void evaluate_at_points() const {
    const int terms = data_.degree + 1;
    for (int n = 0; n < terms; ++n) {
      const int first = cell_size(n - 1);
      const DenseMatrix<double> matrix{data_.to_points + first, data_.points + 1, face_size(n),
                                       cell_size(data_.degree)};
      multiply<3>(team_, matrix, rows_ + (at_.coefficients + 3 * first), 3,
                  [&](int p, const V* theta) SEICHE_INLINE_LAMBDA {
                    SEICHE_UNROLL
                    for (int d = 0; d < 3; ++d)
                      rows_[at_.series + 3 * (terms * p + n) + d] = theta[d];
                  });
    }
  }

  /// Theta at a time of the rule. A mesh that is not mirrored across the fault leaks slip into the
  /// normal stress within a face, and through friction that grows into spikes. So the difference
  /// from the face's mean counts only where it can be real, and only while it changes.
  SEICHE_INLINE void locked_traction(const Point& point, int p, int time, V* theta) const {
    const auto series = rows_ + (at_.series + 3 * (data_.degree + 1) * p);
    const auto means = rows_ + (at_.series + 3 * (data_.degree + 1) * data_.points + along_normal);
    V mean = means[0];
    SEICHE_UNROLL
    for (int d = 0; d < 3; ++d) theta[d] = series[d];
    SEICHE_NO_UNROLL
    for (int n = 1; n <= data_.degree; ++n) {
      SEICHE_UNROLL
      for (int d = 0; d < 3; ++d) theta[d] = theta[d] * data_.time_nodes[time] + series[3 * n + d];
      mean = mean * data_.time_nodes[time] + means[3 * n];
    }
    const V detail = theta[along_normal] - mean - point.state[drift_row];
    point.state[drift_row] += data_.time_weights[time] * seconds_ * constants_[fading_row] * detail;
    theta[along_normal] = mean + constants_[detail_row] * detail;
  }

  /// The prestress with the nucleations.
  SEICHE_INLINE void load_at(const Point& point, int time, V* load) const {
    SEICHE_UNROLL
    for (int d = 0; d < 3; ++d) load[d] = point.parameters[load_row + d];
    const auto added = point.parameters + first_nucleation_row(law_.friction);
    SEICHE_NO_UNROLL
    for (int k = 0; k < law_.nucleations; ++k) {
      SEICHE_UNROLL
      for (int d = 0; d < 3; ++d)
        load[d] += rows_[at_.loads + max_times * k + time] * added[3 * k + d];
    }
  }

  /// The mean over the step, as a part of the whole slip in a second.
  SEICHE_INLINE V imposed_rate(const Point& point) const {
    const auto given = point.parameters;
    const V done = make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA {
      return imposed_part(end_ - lane_of(given[onset_row], lane), lane_of(given[rise_row], lane),
                          lane_of(given[smoothing_row], lane));
    });
    const V rate = (done - point.state[state_row]) / seconds_;
    point.state[state_row] = done;
    return rate;
  }

  /// Without a law, slip is imposed.
  template <class FrictionLaw>
  SEICHE_INLINE void slip_at(const Point& point, int p) const {
    V* const state = point.state;
    const V state_before = state[state_row];
    V imposed{};
    if constexpr (std::is_void_v<FrictionLaw>) imposed = imposed_rate(point);
    V means[compression_row + 1 - rate_row] = {};
    SEICHE_NO_UNROLL
    for (int time = 0; time < data_.times; ++time) {
      const double weight = data_.time_weights[time];
      const Interval now{begin_ + data_.time_nodes[time] * seconds_, weight * seconds_};
      V load[3];
      V traction[3];
      load_at(point, time, load);
      locked_traction(point, p, time, traction);
      SEICHE_UNROLL
      for (int d = 0; d < 3; ++d) traction[d] += load[d];
      V rates[2];
      V rate;
      if constexpr (std::is_void_v<FrictionLaw>) {
        for (int d = 0; d < 2; ++d) rates[d] = imposed * point.parameters[imposed_row + d];
        rate = square_root(rates[0] * rates[0] + rates[1] * rates[1]);
      } else {
        const V shear = square_root(traction[0] * traction[0] + traction[1] * traction[1]);
        rate = FrictionLaw::rate(law_, point, shear, max(-traction[along_normal], V{}), now);
        const V share = rate / max(shear, splat(1e-9));
        for (int d = 0; d < 2; ++d) rates[d] = share * traction[d];
      }
      SEICHE_UNROLL
      for (int d = 0; d < 2; ++d) {
        traction[d] -= point.eta * rates[d];
        means[d] += weight * rates[d];
        means[traction_row - rate_row + d] += weight * traction[d];
      }
      means[compression_row - rate_row] -= weight * traction[along_normal];
      state[friction_work_row] += now.seconds * (traction[0] * rates[0] + traction[1] * rates[1]);
      state[load_work_row] += now.seconds * (load[0] * rates[0] + load[1] * rates[1]);
      state[last_rate_row] = rate;
      state[peak_rate_row] = max(state[peak_rate_row], rate);
      state[rupture_time_row] =
          min(state[rupture_time_row], rate > rupture_rate ? splat(now.time) : splat(not_yet));
    }
    SEICHE_UNROLL
    for (int row = rate_row; row <= compression_row; ++row) state[row] = means[row - rate_row];
    SEICHE_UNROLL
    for (int d = 0; d < 2; ++d)
      state[slip_row + d] += rows_[at_.slips + 3 * p + d] = seconds_ * means[d];
    rows_[at_.slips + 3 * p + 2] = state[state_row] - state_before;
  }

  template <class FrictionLaw>
  SEICHE_INLINE void slip() const {
    team_.each(law_.nucleations * data_.times, [&](int i) SEICHE_INLINE_LAMBDA {
      const int k = i / data_.times;
      const double time = begin_ + data_.time_nodes[i % data_.times] * seconds_;
      rows_[at_.loads + max_times * k + i % data_.times] =
          splat(smooth_step(time - law_.starts[k], law_.durations[k]));
    });
    const V eta = constants_[eta_row];
    const V inverse_eta = 1.0 / eta;
    team_.each(data_.points, [&](int p) SEICHE_INLINE_LAMBDA {
      const std::int64_t number = (index_ * data_.points + p) * lanes;
      const auto stored = state_at(p);
      V state[state_rows];
      SEICHE_UNROLL
      for (int row = 0; row < state_rows; ++row) state[row] = stored[row];
      slip_at<FrictionLaw>(
          {team_.rows(data_.parameters + number * data_.parameter_rows), state, eta, inverse_eta},
          p);
      SEICHE_UNROLL
      for (int row = 0; row < state_rows; ++row) stored[row] = state[row];
    });
  }

  /// A face has more points than polynomials, so a point that sticks while the others slip is not
  /// loaded by them. Sharing the state's increment weakens it all the same.
  SEICHE_INLINE void project_increments() const {
    const int size = face_size(data_.degree);
    const auto coefficients = rows_ + at_.coefficients;
    multiply<3>(team_, DenseMatrix<double>{data_.from_points, size, data_.points, data_.points},
                rows_ + at_.slips, 3, [&](int k, const V* projected) SEICHE_INLINE_LAMBDA {
                  SEICHE_UNROLL
                  for (int d = 0; d < 3; ++d) coefficients[3 * k + d] = projected[d];
                });
    const DenseMatrix<double> to_points{data_.to_points + cell_size(data_.degree - 1), data_.points,
                                        size, cell_size(data_.degree)};
    multiply<1>(team_, to_points, coefficients + 2, 3,
                [&](int p, const V* shared) SEICHE_INLINE_LAMBDA {
                  const V change = shared[0] - rows_[at_.slips + 3 * p + 2];
                  state_at(p)[state_row] += constants_[sharing_row] > 0 ? change : V{};
                });
  }

  SEICHE_INLINE void add_slip_to_walls() const {
    constexpr int element_lanes = team_lanes<T>;
    const int size = face_size(data_.degree);
    T* kept[2][pack_width<double>];
    for (int i = 0; i < 2 * pack_width<double>; ++i) {
      const LocalIndex side = links_[2 * team_.lane() + i].side;
      const std::int64_t first_row =
          (std::int64_t{side / 4 / element_lanes} * 4 + side % 4) * 3 * size;
      kept[i % 2][i / 2] =
          side < 0 ? nullptr : data_.kept + first_row * element_lanes + side / 4 % element_lanes;
    }
    team_.each(3 * size, [&](int row) SEICHE_INLINE_LAMBDA {
      const auto slip = rows_ + (at_.coefficients + row / 3 * 3);
      const auto frame = constants_ + (frame_row + row % 3);
      const V along =
          slip[along_strike] * frame[3 * along_strike] + slip[along_dip] * frame[3 * along_dip];
      if (!any_lane(along != 0)) return;
      const V added[2] = {strict::multiply(constants_[impedance_row + int{hanging_wall}], along),
                          strict::multiply(constants_[impedance_row + int{footwall}], -along)};
      SEICHE_UNROLL
      for (int i = 0; i < 2 * pack_width<double>; ++i) {
        if (T* const trace = kept[i % 2][i / 2])
          trace[row * element_lanes] += static_cast<T>(lane_of(added[i % 2], i / 2));
      }
    });
  }

  SEICHE_INLINE void record() const {
    const auto sample_at = [&](double time) SEICHE_INLINE_LAMBDA {
      return static_cast<std::int64_t>(std::ceil(max(time, 0.0) / data_.sample_interval));
    };
    const std::int64_t end = min(sample_at(end_), data_.sample_count);
    if (sample_at(begin_) >= end) return;
    const int count = (block_.end_probe - block_.first_probe) * recorded_rows;
    team_.each_scalar(count, [&](int i) SEICHE_INLINE_LAMBDA {
      const BlockProbe probe = data_.probes[block_.first_probe + i / recorded_rows];
      const double* const state =
          data_.state + index_ * data_.points * state_rows * lanes + probe.lane;
      const auto value_of = [&](int row) SEICHE_INLINE_LAMBDA {
        const double* const nearest = state + probe.nearest_point * state_rows * lanes;
        if (!is_projected(row, nearest[rupture_time_row * lanes])) return nearest[row * lanes];
        double sum = 0;
        for (int p = 0; p < data_.points; ++p)
          sum += data_.probe_weights[probe.number * data_.points + p] *
                 state[(p * state_rows + row) * lanes];
        return sum;
      };
      const int row = i % recorded_rows;
      const double value = value_of(row);
      const double slope = row < rate_row ? value_of(rate_row + row) : 0;
      for (std::int64_t sample = sample_at(begin_); sample < end; ++sample) {
        data_.samples[(probe.number * data_.sample_count + sample) * recorded_rows + row] =
            value - slope * (end_ - static_cast<double>(sample) * data_.sample_interval);
      }
    });
  }

  const FaceTeam& team_;
  const FrictionData<T>& data_;
  std::int64_t index_;
  Block block_;
  const Law& law_;
  Scratch at_;
  Rows<double> rows_;
  Rows<const double> constants_;
  const Link* links_;
  double begin_;
  double end_;
  double seconds_;
};

template <class T>
struct FrictionKernel {
  FrictionData<T> data;

  SEICHE_INLINE void operator()(const FaceTeam& team, LocalIndex index) const {
    FaceBlock<T>(team, data, index).step();
  }
};

template <class T>
void slip_blocks(const FrictionData<T>& data, IndexRange blocks) {
  for_each_block<FaceTeam>(
      "seiche::wave::friction", blocks,
      Scratch(data.degree, data.points).loads + max_times * data.most_nucleations,
      FrictionKernel<T>{data});
}

template void slip_blocks(const FrictionData<float>&, IndexRange);
template void slip_blocks(const FrictionData<double>&, IndexRange);

}  // namespace seiche::wave::fault
