#include "modules/wave/adjoint/method/simulator.hpp"

#include <utility>

#include "core/base/host_threads.hpp"
#include "modules/wave/method/datum.hpp"
#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave::adjoint {
namespace {

/// Over the upper corner: where the filter has fallen to 5%.
constexpr double filter_reach = 1.45;

/// Each group's items, which its first rank gives, in the order of their events.
template <class Item>
void concatenate_by_event(const Communicator& comm, bool leads, std::vector<Item>& items) {
  if (!leads) items.clear();
  items = comm.concatenate(items);
  std::ranges::stable_sort(items, {}, &Item::event);
}

/// The same for fits, which travel as numbers.
void concatenate_fits(const Communicator& comm, bool leads, std::vector<Fit>& fits) {
  std::vector<double> numbers;
  for (const Fit& fit : leads ? fits : std::vector<Fit>()) {
    numbers.insert(numbers.end(), {1.0 * fit.event, 1.0 * fit.receiver, 1.0 * fit.component,
                                   fit.start, fit.interval, 1.0 * fit.observed.size()});
    numbers.insert(numbers.end(), fit.observed.begin(), fit.observed.end());
    numbers.insert(numbers.end(), fit.predicted.begin(), fit.predicted.end());
  }
  numbers = comm.concatenate(numbers);
  fits.clear();
  for (const double* next = numbers.data(); next != numbers.data() + numbers.size();) {
    const auto count = static_cast<std::size_t>(next[5]);
    const double* const values = next + 6;
    fits.push_back({static_cast<std::size_t>(next[0]),
                    static_cast<std::size_t>(next[1]),
                    static_cast<char>(next[2]),
                    next[3],
                    next[4],
                    {values, values + count},
                    {values + count, values + 2 * count}});
    next = values + 2 * count;
  }
  std::ranges::stable_sort(fits, {}, &Fit::event);
}

Motions until(double end_time, const Motions& all) {
  const auto count = 1 + static_cast<std::size_t>((end_time - all.start) / all.interval + 1e-6);
  Motions part{all.start, all.interval, std::min(count, all.count)};
  for (std::size_t first = 0; first < all.values.size(); first += all.count)
    std::copy_n(&all.values[first], part.count, back_inserter(part.values));
  return part;
}

}  // namespace

Simulator::Simulator(const Communicator& comm, const Study& study, Monitor& monitor, bool one_group)
    : comm_(comm),
      study_(study),
      monitor_(monitor),
      group_(comm, one_group ? 1 : groups_for(comm, study)),
      turn_(study.problem),
      comparison_(study.comparison) {
  validate(study);
  validate_data(comm, study);
  if (study.grid) model_.emplace(*study.grid);
  if (study.events.size() > 1) {
    monitor.report(
        "events",
        formatted("{}, of which {} withheld; {} at a time", study.events.size(),
                  std::ranges::count(study.events, true, &Event::withheld), group_.count()));
  }
}

Sources Simulator::sources_to_mesh_for() const {
  if (study_.events.size() == 1) return study_.events[0].sources;
  Sources all;
  for (const Event& event : study_.events) {
    const Pulse pulse = earth::unit_gaussian(0.39 / highest_frequency(event.sources), 0);
    for (PointSource point : event.sources.points) {
      all.origins.push_back(event.sources.name(point));
      point.pulse = pulse;
      point.point = 0;
      all.add(point);
    }
  }
  return all;
}

void Simulator::begin_band(const std::array<double, 2>& band) {
  monitor_.enter_phase("set-up");
  medium_.reset();
  comparers_.clear();
  comparers_.resize(study_.events.size());
  comparison_.band = band;
  unreported_ = true;
  problem_ = study_.problem;
  problem_.output = {};
  problem_.sources = sources_to_mesh_for();
  if (model_) model_->serve(problem_.materials[study_.gridded_material]);
  const double highest = highest_frequency(problem_.sources);
  frequency_ = band[1] > 0 ? std::min(highest, filter_reach * band[1]) : highest;
  // What the filter removes need not be resolved.
  for (PointSource& point : problem_.sources.points) {
    if (frequency_ < highest) point.pulse.top_frequency = frequency_;
  }
  Box* const box = std::get_if<Box>(&problem_.mesh);
  if (box != nullptr && box->spacing == 0 && box->frequency == 0) box->frequency = frequency_;
  turn_.inverse().apply(problem_);
  collectively(comm_, [&] { box_ = settle(group(), problem_, monitor_); });
  // A Gaussian's spectrum is 0.05% at the first, and the warp of time ends near the second.
  forward_frequency_ = std::min(1.6 * highest, box_ ? 3 * box_->frequency : Bounds::far);
  frequency_ = std::min(frequency_, forward_frequency_);

  Receivers& receivers = problem_.receivers;
  constexpr double samples_a_period = 6;
  receivers.interval /=
      std::ceil(receivers.interval * samples_a_period * forward_frequency_ / 1.6 - 1e-9);
  receivers.quantities.assign(comparison_.displacement ? 1 : 0, "displacement");
  receivers.east_and_north = false;
}

void Simulator::set_nodes(std::vector<Material> nodes) {
  model_->set_nodes(std::move(nodes));
  medium_.reset();
}

Medium& Simulator::medium() {
  if (medium_) return *medium_;
  const Monitor& listener = unreported_ ? monitor_ : Monitor::silent();
  medium_ = problem_.method == Method::spectral
                ? spectral_medium(group(), problem_, *box_, reach_, listener)
                : ader_dg_medium(group(), problem_, box_, reach_);
  return *medium_;
}

void Simulator::for_each_event(const std::function<void(std::size_t)>& work) {
  collectively(comm_, [&] {
    for (std::size_t e = group_.number(); e < study_.events.size(); e += group_.count()) work(e);
  });
}

std::unique_ptr<Shot> Simulator::shoot(const Sources& sources, double overtime) {
  monitor_.enter_phase("set-up");
  Problem moved = study_.problem;
  moved.sources = sources;
  moved.materials = problem_.materials;
  turn_.inverse().apply(moved);
  wave::validate(moved);
  moved.materials.clear();
  apply_datum(group(), moved);
  Problem event = problem_;
  event.sources = std::move(moved.sources);
  event.end_time += overtime;
  Medium& shared = medium();
  return shared.shoot(std::move(event),
                      std::exchange(unreported_, false) ? monitor_ : Monitor::silent());
}

Geometry Simulator::geometry_of(const Shot& shot) const {
  const Problem& placed = shot.run().problem();
  const Turn back = turn_.inverse();
  return {placed.sources.earliest().position,
          placed.receivers.list,
          {back.vector({1, 0, 0}), back.vector({0, 1, 0})}};
}

// By central differences, as no wave has to be simulated.
Vec3 Simulator::slopes_by_rotation(std::size_t event, const Shot& shot,
                                   const Motions& motions) const {
  const Event& given = study_.events[event];
  const std::vector<Window> windows =
      given.windows ? *given.windows : comparers_[event]->choose_windows();
  const Geometry geometry = geometry_of(shot);
  double step = 0;
  for (const Receiver& receiver : geometry.receivers)
    step = std::max(step, 1e-6 * norm(receiver.position - geometry.source));
  Vec3 slopes;
  for (int n = 0; n < 4 && comparison_.components.find_first_of("RT") != std::string::npos; ++n) {
    const double shift = n % 2 == 0 ? step : -step;
    Geometry moved = geometry;
    moved.source[n / 2] += shift;
    // A station right above the source has no direction that could turn.
    for (Receiver& r : moved.receivers) {
      if (std::hypot(r.position.x - geometry.source.x, r.position.y - geometry.source.y) <
          10 * step)
        r.position[n / 2] += shift;
    }
    Comparer turned(comparison_, moved, given.data, motions);
    turned.predict(motions);
    turned.set_windows(windows);
    for (const Measurement& m : turned.measure()) slopes[n / 2] += m.misfit / (2 * shift);
  }
  return slopes;
}

Comparer& Simulator::compare(std::size_t event, const Shot& shot, const Motions& motions) {
  monitor_.enter_phase("measuring");
  std::optional<Comparer>& comparer = comparers_[event];
  if (comparer) {
    comparer->predict(motions);
    return *comparer;
  }
  const Event& given = study_.events[event];
  comparer.emplace(comparison_, geometry_of(shot), given.data, motions);
  if (comparer->pairs() == 0) {
    throw InputError(
        "{}: event '{}' has no data for the components {} of any receiver, from {:g} to {:g} s; "
        "check the stations' names, the channels and the origin time",
        problem_.where("data"), given.name, comparison_.components, motions.start,
        problem_.end_time);
  }
  comparer->predict(motions);
  comparer->set_windows(given.windows ? *given.windows : comparer->choose_windows());
  return *comparer;
}

void Simulator::assess(std::size_t event, const Shot& shot, Assessment& assessment) {
  // The run may have left some out.
  std::vector<std::size_t> numbers;
  for (const Receiver& receiver : shot.run().problem().receivers.list) {
    std::size_t next = numbers.empty() ? 0 : numbers.back() + 1;
    while (problem_.receivers.list[next].name() != receiver.name()) ++next;
    numbers.push_back(next);
  }
  for (Measurement measurement : comparers_[event]->measure()) {
    measurement.event = event;
    measurement.receiver = numbers[measurement.receiver];
    assessment.measurements.push_back(measurement);
  }
  std::vector<Fit> fits = comparers_[event]->fits();
  std::size_t samples = 0;
  for (const Fit& fit : fits) samples += fit.observed.size();
  if ((event + 1) * samples > most_fitted_samples) return;
  for (Fit& fit : fits) {
    fit.event = event;
    fit.receiver = numbers[fit.receiver];
    assessment.fits.push_back(std::move(fit));
  }
}

void Simulator::combine(Assessment& assessment) const {
  concatenate_by_event(comm_, leads(), assessment.measurements);
  concatenate_fits(comm_, leads(), assessment.fits);
  bool any = false;
  for (const Measurement& m : assessment.measurements) {
    const bool withheld = study_.events[m.event].withheld;
    (withheld ? assessment.withheld_misfit : assessment.misfit) += m.misfit;
    any = any || !withheld;
  }
  if (any) return;
  problem_.refuse("data",
                  "there is no window to measure in: the table names no component that has data, "
                  "or none that was picked passed its tests. Check the data's quantity and scale, "
                  "take a lower band, or loosen [data.picking]");
}

Transfer Simulator::transfer_for(const Pieces& pieces) {
  return {group(), *model_, problem_.materials[study_.gridded_material],
          static_cast<int>(study_.gridded_material), pieces};
}

Gradient Simulator::evaluate(Wanted wanted) {
  Gradient gradient;
  for_each_event([&](std::size_t e) {
    const Event& event = study_.events[e];
    const bool is_first = unreported_;
    // Two fields are multiplied, and their frequencies add.
    const double rate = forward_frequency_ + 1.4 * frequency_;
    std::optional<ForwardRun::Keeping> keeping;
    if (wanted != Wanted::misfit && !event.withheld)
      keeping.emplace(ForwardRun::Keeping{store_, rate, study_.memory});
    // The adjoint forces are cut to the snapshots' band, and so ring on for a few of those.
    const double ringing =
        problem_.method == Method::spectral ? 4 : 10;  // the first overruns anyway
    const std::unique_ptr<Shot> shot = shoot(event.sources, keeping ? ringing / rate : 0);
    monitor_.enter_phase("forward");
    ForwardRun forward(*shot, comparison_.displacement, keeping);
    const Motions motions = until(problem_.end_time, forward.motions());
    const Comparer& comparer = compare(e, *shot, motions);
    assess(e, *shot, gradient);
    if (!keeping) return;
    if (is_first) monitor_.report("forward field", forward.keeping());
    const Motions slopes = comparer.misfit_slopes();
    monitor_.enter_phase("adjoint");
    const bool sources = wanted == Wanted::all_derivatives &&
                         event.sources.points.size() <= most_differentiated_points;
    std::vector<SourceDerivatives> points = forward.run_adjoint(slopes, sources);
    if (sources) {
      Vec3& first = points[&event.sources.earliest() - event.sources.points.data()].position;
      first = first + slopes_by_rotation(e, *shot, motions);
    }
    for (SourceDerivatives& found : points) {
      for (int c = 3; c < 6; ++c) found.tensor[c] /= 2;
      found.tensor = turn_.tensor(found.tensor);
      for (int c = 3; c < 6; ++c) found.tensor[c] *= 2;
      gradient.sources.push_back(
          {e, found.tensor, turn_.vector(found.force), turn_.vector(found.position)});
    }
  });
  combine(gradient);
  concatenate_by_event(comm_, leads(), gradient.sources);
  if (wanted != Wanted::misfit) collect_kernels(gradient);
  return gradient;
}

void Simulator::collect_kernels(Gradient& gradient) {
  monitor_.enter_phase("kernels");
  const std::vector<double> kernels = medium().take_kernels();
  const Pieces pieces = medium().pieces();
  Derivatives& rules = gradient.by_material;
  const std::array by_rule = {&rules.dlnvp, &rules.dlnvs, &rules.dlnrho};
  for (std::size_t k = 0; k < by_rule.size(); ++k) {
    by_rule[k]->resize(problem_.materials.size());
    for (std::size_t p = 0; p < pieces.rules.size(); ++p)
      (*by_rule[k])[pieces.rules[p]] += kernels[p * kernel_values + k];
    comm_.reduce(*by_rule[k], Communicator::Reduction::sum);
    if (!std::ranges::all_of(*by_rule[k], [](double sum) { return std::isfinite(sum); }))
      throw RunFailure("the adjoint run blew up; shorten end_time, or lower step_factor");
  }
  if (!model_) return;
  const Transfer transfer = transfer_for(pieces);
  Derivatives& nodes = gradient.by_node;
  const std::array by_node = {&nodes.dlnvp, &nodes.dlnvs, &nodes.dlnrho, &gradient.illumination};
  for_each_on_host(kernel_values, [&](std::int64_t k) {
    *by_node[k] = transfer.to_nodes(static_cast<KernelValue>(k),
                                    kernels.empty() ? nullptr : &kernels[k], kernel_values);
  });
  for (std::vector<double>* values : by_node) comm_.reduce(*values, Communicator::Reduction::sum);
}

}  // namespace seiche::wave::adjoint
