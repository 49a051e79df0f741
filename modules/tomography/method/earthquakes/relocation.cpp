#include "modules/tomography/method/earthquakes/relocation.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/host_loops.hpp"

namespace seiche::tomography {
namespace {

/// The lower triangle of a matrix by rows, a right side, and the count of data.
constexpr int sums_per_event = 10 + 4 + 1;

void add_outer_product(double weight, const Four& v, double* triangle) {
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j <= i; ++j) *triangle++ += weight * v[i] * v[j];
  }
}

Vec3 allowed_place(const Survey& survey, Vec3 place) {
  place.z = std::max(place.z, survey.highest_station);
  return clamped(survey.grid, place);
}

EventEquations factorised(const double* sums, const EventPrior& prior) {
  EventEquations equations;
  auto& factor = equations.factor;
  for (int i = 0; i < 4; ++i) {
    const double precision = 1 / (prior.deviation[i] * prior.deviation[i]);
    equations.right[i] = sums[10 + i] + precision * prior.pull[i];
    for (int j = 0; j <= i; ++j) {
      double rest = sums[i * (i + 1) / 2 + j];
      for (int k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
      factor[i][j] = j < i ? rest / factor[j][j] : std::sqrt(std::max(rest, 0.0) + precision);
    }
    equations.time_row[i] = sums[6 + i] + (i == 3 ? precision : 0);
  }
  return equations;
}

}  // namespace

EventPrior::EventPrior(const Survey& survey, const InversionOptions& options,
                       const Estimate& estimate, std::size_t event) {
  constexpr double usual_speed = 3000;  // m/s, which turns errors of place into errors of time
  const Hypocentre& given = survey.events[event];
  const Vec3 back = given.place - estimate.events[event].place;
  const double earlier = given.time - estimate.events[event].time;
  const double expected = given.located
                              ? options.location_error.value_or(0.04 * survey.median_distance)
                              : survey.median_distance;
  // Student's distribution, so that an event whose picks insist can go far.
  const double length = std::sqrt(expected * expected + dot(back, back) / 8);
  deviation = {length, length, length, std::hypot(length / usual_speed, earlier / 2)};
  pull = {back.x, back.y, back.z, earlier};
}

Four EventEquations::forward(Four v) const {
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < i; ++k) v[i] -= factor[i][k] * v[k];
    v[i] /= factor[i][i];
  }
  return v;
}

Four EventEquations::backward(Four v) const {
  for (int i = 3; i >= 0; --i) {
    for (int k = i + 1; k < 4; ++k) v[i] -= factor[k][i] * v[k];
    v[i] /= factor[i][i];
  }
  return v;
}

std::vector<EventEquations> event_equations(const Communicator& comm, const Survey& survey,
                                            const InversionOptions& options,
                                            const Estimate& estimate, const Misfit& misfit,
                                            double difference_factor) {
  constexpr std::int64_t events_per_task = 64;
  const std::int64_t events = std::ssize(survey.events);
  std::vector<double> sums(events * sums_per_event);
  for_each_on_host(ceil_div(events, events_per_task), [&](std::int64_t task) {
    for (auto e = task * events_per_task; e < std::min(events, (task + 1) * events_per_task); ++e) {
      double* const own = &sums[e * sums_per_event];
      for (const std::int32_t k : survey.data_of(e)) {
        const Datum& datum = survey.data[k];
        const bool first = survey.paths[datum.path].event == e;
        const Four slope = derivatives(misfit.arrivals[first ? datum.path : datum.second_path]);
        const double weight = std::pow(misfit.factor(survey, k), 2);
        add_outer_product(weight * (datum.kind == TimeKind::pick ? 1 : difference_factor), slope,
                          own);
        for (int i = 0; i < 4; ++i) {
          own[10 + i] += (first ? weight : -weight) * misfit.residuals[k] * slope[i];
        }
        ++own[14];
      }
    }
  });
  comm.reduce(sums, Communicator::Reduction::sum);
  std::vector<EventEquations> all(events);
  for_each_item_on_host(events, [&](std::size_t e) {
    const double* const own = &sums[e * sums_per_event];
    all[e] = factorised(own, EventPrior(survey, options, estimate, e));
    all[e].moves = own[14] > 0 && !survey.events[e].fixed;
  });
  return all;
}

void move(const Survey& survey, const Four& step, Hypocentre& event) {
  event.place = allowed_place(survey, event.place + Vec3{step[0], step[1], step[2]});
  event.time += step[3];
}

void relocate(const Communicator& comm, const Survey& survey, const InversionOptions& options,
              const PathTimes& times, Moved which, int steps, Estimate& estimate, Misfit& misfit) {
  // A step's greatest length, which halves when an event turns back.
  std::vector<double> trust(survey.events.size(), 0.3 * survey.median_distance);
  std::vector<Vec3> last(survey.events.size());
  for (int step = 0; step < steps; ++step) {
    // Huber's weights come first, since they have one minimum however far off an event is.
    const double threshold = options.outlier_threshold;
    for_each_item_on_host(survey.data.size(), [&](std::size_t k) {
      const double z = std::abs(misfit.residuals[k]) / misfit.noise[k];
      misfit.weights[k] =
          2 * step < steps ? std::min(1.0, 0.3 * threshold / z) : outlier_weight(z, threshold);
    });
    // Both events of a pair move at once, so each goes half the way.
    const std::vector<EventEquations> all =
        event_equations(comm, survey, options, estimate, misfit, 2);
    for_each_item_on_host(all.size(), [&](std::size_t e) {
      if (!all[e].moves || (which == Moved::unlocated && survey.events[e].located)) return;
      const Four whole = all[e].backward(all[e].forward(all[e].right));
      Vec3 shift{whole[0], whole[1], whole[2]};
      if (dot(shift, last[e]) < 0) trust[e] = std::min(trust[e], norm(last[e])) / 2;
      if (norm(shift) > trust[e]) shift = trust[e] * normalized(shift);
      Hypocentre& event = estimate.events[e];
      last[e] = shift = allowed_place(survey, event.place + shift) - event.place;
      // The origin time that is best for the step as it is taken.
      const Four& coupling = all[e].time_row;
      const double delay =
          (all[e].right[3] - dot({coupling[0], coupling[1], coupling[2]}, shift)) / coupling[3];
      move(survey, {shift.x, shift.y, shift.z, delay}, event);
    });
    update_residuals(survey, times, estimate, misfit);
  }
}

}  // namespace seiche::tomography
