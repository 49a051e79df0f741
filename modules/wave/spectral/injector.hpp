// Point sources. A moment tensor is a glut, which the stress at the nodes lacks; a force acts on
// the nodes directly. Both stay in the blocks' loads, and each step adds what they have changed by.
#pragma once

#include "modules/wave/spectral/wavefield.hpp"

namespace seiche::wave::spectral {

/// The changes are found for so many steps at once.
inline constexpr int source_batch = 16;

/// A source's tensor or its force, with its time function: the pulse's integral, or the pulse.
struct Emitter {
  Pulse pulse;  // on the warp's clock
  double end;
  bool is_force;

  /// What has been released between half a step and so many steps.
  SEICHE_INLINE double released(double steps, double step, const earth::Knot* knots) const {
    return pulse.integral(min(max(steps, 0.5) * step, end), knots);
  }
  SEICHE_INLINE double value(double steps, double step, const earth::Knot* knots) const {
    if (!is_force) return released(steps, step, knots) - released(0, step, knots);
    const double near = released(steps + 0.5, step, knots) - released(steps - 0.5, step, knots);
    const double far = released(steps + 1.5, step, knots) - released(steps - 1.5, step, knots);
    return (27 * near - far) / (24 * step);
  }
};

template <class T>
struct EmitterShare {
  LocalIndex emitter;
  T weights[3][edge_nodes];
  T components[field_count];
};

/// An element with shares.
struct LoadTarget {
  LocalIndex element;  // among the loads
  LocalIndex first;
  LocalIndex end;
};

/// `changes` gets (step, emitter). The weights are (sample, step), for `count` samples of the time
/// functions from `first` on; each step's add up to zero, unless the run begins with it.
template <class T>
void find_changes(Array<Emitter> emitters, Array<earth::Knot> knots, Array<double> weights,
                  std::int64_t first, int count, double step, Array<T> changes) {
  const std::int64_t size = std::ssize(emitters);
  for_each_index(
      "seiche::wave::weigh_sources", size * (on_gpu ? source_batch : 1),
      KOKKOS_LAMBDA(std::int64_t item) {
        // A GPU has a thread for each step, lest one source keep it waiting.
        constexpr int steps = on_gpu ? 1 : source_batch;
        const Emitter& emitter = emitters(item % size);
        const std::int64_t own = item / size;
        const auto from = static_cast<double>(first);
        const bool idle = (from - 2) * step > emitter.end ||
                          emitter.released(from + count + 2, step, knots.data()) == 0;
        double sums[steps] = {};
        for (int m = 0; m < count && !idle; ++m) {
          const double value = emitter.value(from + m, step, knots.data());
          for (int b = 0; b < steps; ++b) sums[b] += weights(m * source_batch + own + b) * value;
        }
        for (int b = 0; b < steps; ++b)
          changes((own + b) * size + item % size) = static_cast<T>(sums[b]);
      });
}

template <class T>
void add_changes(Array<LoadTarget> targets, Array<EmitterShare<T>> shares, const T* changes,
                 Array<T> loads) {
  for_each_index(
      "seiche::wave::add_sources", std::ssize(targets) * face_nodes,
      KOKKOS_LAMBDA(std::int64_t item) {
        const LoadTarget target = targets(item / face_nodes);
        const int line = static_cast<int>(item % face_nodes);
        T sums[edge_nodes * field_count] = {};
        bool changed = false;
        for (LocalIndex s = target.first; s < target.end; ++s) {
          const EmitterShare<T>& share = shares(s);
          if (changes[share.emitter] == 0) continue;
          changed = true;
          const T weight = changes[share.emitter] * share.weights[0][line % edge_nodes] *
                           share.weights[1][line / edge_nodes];
          SEICHE_UNROLL
          for (int k = 0; k < edge_nodes; ++k) {
            SEICHE_UNROLL
            for (int c = 0; c < field_count; ++c)
              sums[k * field_count + c] += weight * share.weights[2][k] * share.components[c];
          }
        }
        if (!changed) return;
        T* const load =
            &loads(place_of<T>(target.element, load_rows, line * edge_nodes * field_count));
        for (int row = 0; row < edge_nodes * field_count; ++row)
          load[row * team_lanes<T>] += sums[row];
      });
}

template <class T>
class Injector {
 public:
  /// For `check`, when the shares are not those of the rank in question.
  static double bytes(const Run& run, const Block& owned) {
    const auto count = std::ranges::count_if(
        run.source_places, [&](const Place& p) { return owned.contains(p.brick); });
    return 1.0 * count * (sizeof(Emitter) + sizeof(EmitterShare<T>) + source_batch * sizeof(T)) +
           run.problem.sources.pulses.knots_for_share(1.0 * count / run.source_places.size()) *
               sizeof(earth::Knot);
  }

  /// Collective.
  Injector(const Run& run, Blocks<T>& blocks) : step_(run.step()), warp_(run.warp()) {
    const Sources& sources = run.problem.sources;
    std::vector<Emitter> emitters;
    std::vector<EmitterShare<T>> shares;
    std::vector<LoadTarget> targets;
    emitters.reserve(run.sources.size());
    shares.reserve(run.sources.size());
    std::vector<LocalIndex> emitter_of(2 * sources.points.size(), -1);
    for (const SourceShare& given : run.sources) {
      const PointSource& source = sources.points[given.source];
      const LocalIndex element = blocks.within(blocks.extras_of(given.brick).load, given.brick);
      const LocalIndex first = to_local(std::ssize(shares) + 2, "shares of sources") - 2;
      if (targets.empty() || targets.back().element != element)
        targets.push_back({element, first, first});
      for (const bool force : {false, true}) {
        if (force ? norm(source.force) == 0 : source.tensor == earth::Tensor{}) continue;
        LocalIndex& emitter = emitter_of[2 * given.source + (force ? 1 : 0)];
        if (emitter < 0) {
          emitter = static_cast<LocalIndex>(emitters.size());
          Pulse pulse = source.pulse;
          pulse.t0 -= run.warp_origin();
          emitters.push_back({pulse, sources.pulses.end(pulse), force});
          end_ = std::max(end_, emitters.back().end);
        }
        shares.push_back(share_of(given, source, emitter, force));
        ++targets.back().end;
      }
    }
    // A large rupture's knots need the room.
    emitter_of = std::vector<LocalIndex>();
    shares_ = to_device("seiche::wave::source_shares", std::exchange(shares, {}));
    std::vector<Pulse*> pulses;
    pulses.reserve(emitters.size());
    for (Emitter& emitter : emitters) pulses.push_back(&emitter.pulse);
    std::vector<earth::Knot> room;
    const std::span<const earth::Knot> knots = sources.pulses.knots_for(pulses, room);
    emitters_ = to_device("seiche::wave::emitters", std::exchange(emitters, {}));
    targets_ = to_device("seiche::wave::source_elements", targets);
    if (on_gpu || room.empty()) {
      knots_ = make_unset_array<earth::Knot>("seiche::wave::knots", knots.size());
      seiche::detail::copy_to_device(knots_.data(), knots.data(), knots.size_bytes());
    } else {
      own_knots_ = std::move(room);
      knots_ = Array<earth::Knot>(own_knots_.data(), own_knots_.size());
    }
    changes_ = make_array<T>("seiche::wave::source_changes", source_batch * emitters_.size());
  }

  /// Brings the loads from the step before to this one.
  void advance(std::int64_t step, const Array<T>& loads) {
    const std::int64_t first = step - step % source_batch;
    const auto time = static_cast<double>(first);
    if (emitters_.size() == 0 || (time - TimeWarp::overrun(time) - 4) * step_ > end_) return;
    if (first != batch_) prepare(first);
    add_changes(targets_, shares_, changes_.data() + (step - first) * emitters_.size(), loads);
  }

 private:
  static EmitterShare<T> share_of(const SourceShare& given, const PointSource& source,
                                  LocalIndex emitter, bool force) {
    EmitterShare<T> share{emitter, {}, {}};
    for (int axis = 0; axis < 3; ++axis)
      std::ranges::copy(given.weights[axis], share.weights[axis]);
    for (int c = 0; c < 3 && force; ++c) share.components[vx + c] = static_cast<T>(source.force[c]);
    if (!force) std::ranges::copy(source.tensor, share.components);
    return share;
  }

  void prepare(std::int64_t first) {
    std::vector<StepWeights> rows;
    for (int b = 0; b <= source_batch; ++b)
      rows.push_back(first + b == 0 ? StepWeights() : warp_.warp(first + b));
    const std::int64_t from = rows.front().first;
    const auto count = static_cast<int>(std::ranges::max(rows, {}, &StepWeights::end).end() - from);
    std::vector<double> weights;
    for (int m = 0; m < count; ++m) {
      for (int b = 0; b < source_batch; ++b)
        weights.push_back(rows[b + 1].at(from + m) - rows[b].at(from + m));
    }
    if (weights_.size() < weights.size())
      weights_ = make_array<double>("seiche::wave::warp", 2 * weights.size());
    copy_to_device(weights_, weights);
    find_changes(emitters_, knots_, weights_, from, count, step_, changes_);
    batch_ = first;
  }

  double step_;
  double end_ = 0;
  TimeWarp warp_;
  std::int64_t batch_ = -1;  // the first step whose changes are known
  Array<Emitter> emitters_;
  Array<EmitterShare<T>> shares_;
  Array<LoadTarget> targets_;
  std::vector<earth::Knot> own_knots_;  // of a large rupture, which a CPU uses in place
  Array<earth::Knot> knots_;
  Array<double> weights_;
  Array<T> changes_;
};

}  // namespace seiche::wave::spectral
