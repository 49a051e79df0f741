// L-BFGS on the logarithms of the nodes' properties, over those of the starting model. Its first
// guess of the inverse Hessian is W S S' W, where S smooths, and W^2 is one over the illumination.
// Steps are cut back to the bounds, and shortened until Armijo's condition holds.
#include <deque>
#include <numeric>

#include "core/base/host_loops.hpp"
#include "core/base/lbfgs.hpp"
#include "modules/wave/adjoint/method/simulator.hpp"

namespace seiche::wave::adjoint {
namespace {

/// (unknown property, node).
using Unknowns = std::vector<double>;

constexpr std::size_t most_secants = 8;
constexpr int most_trials = 4;
/// Of the mean illumination: what darker nodes are taken to have.
constexpr double water_level = 0.2;

void add_multiple(Unknowns& sum, double factor, const Unknowns& term) {
  for_each_item_on_host(sum.size(), [&](std::size_t i) { sum[i] += factor * term[i]; });
}

double largest_magnitude(const Unknowns& values) {
  return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

}  // namespace

class Inverter::Search {
 public:
  Search(const Communicator& comm, const Study& study, Inversion options, Monitor& monitor)
      : simulator_(comm, study, monitor), options_(std::move(options)), monitor_(monitor) {
    const Problem& problem = study.problem;
    if (!study.grid)
      problem.refuse("grid", "an inversion needs a [[material]] with a grid, or this section");
    grid_ = &*study.grid;
    for (const auto& band : options_.bands) validate_band(problem, band, "inversion.bands");
    if (options_.bands.empty()) options_.bands = {study.comparison.band};
    for (int k = 0; k < 3; ++k) {
      if (options_.unknowns[k]) unknowns_.push_back(k);
      if (!(options_.bounds[k][0] >= 0 && options_.bounds[k][1] > options_.bounds[k][0]))
        problem.refuse("inversion.bounds", "expected [least, greatest]");
    }
    if (unknowns_.empty()) problem.refuse("inversion.unknowns", "name vp, vs or density");
    if (!(options_.first_step > 0 && options_.first_step <= 0.2))
      problem.refuse("inversion.first_step", "expected a share above 0, and at most 0.2");
    at_.resize(unknowns_.size() * grid_->nodes.size());
  }

  bool band_is_over() const {
    return history_.empty() || stalled_ || history_.back().iteration >= options_.iterations;
  }
  bool done() const {
    return !history_.empty() && band_is_over() &&
           history_.back().band + 1 >= std::ssize(options_.bands);
  }
  const std::vector<Iterate>& history() const { return history_; }
  std::vector<Material> model() const { return model_at(at_); }

  void step() {
    if (!band_is_over()) {
      wake();
      stalled_ = !search_line();
      if (stalled_) monitor_.report("band", "ends early: no step lowers the misfit");
      return;
    }
    const int band = history_.empty() ? 0 : history_.back().band + 1;
    band_start_ = at_;
    secants_.clear();
    stalled_ = false;
    enter_band(band);
    record({band, 0}, 0, 1);
  }

  void save(const StateWriter& state) const {
    std::vector<double> numbers = {stalled_ ? 1.0 : 0.0, static_cast<double>(secants_.size())};
    for (const Iterate& i : history_) {
      numbers.insert(numbers.end(), {1.0 * i.band, 1.0 * i.iteration, i.misfit, i.withheld_misfit,
                                     1.0 * i.windows, i.step, 1.0 * i.gradients});
    }
    state.list("history", numbers);
    state.list("model", at_);
    state.list("model_at_band_start", band_start_);
    for (std::size_t s = 0; s < secants_.size(); ++s) {
      state.list(formatted("step_{}", s), secants_[s].step);
      state.list(formatted("change_{}", s), secants_[s].change);
    }
  }

  void restore(const StateReader& state) {
    const std::vector<double> n = state.list("history");
    const auto whole = [&](std::size_t i) { return static_cast<int>(n.at(i)); };
    stalled_ = whole(0) != 0;
    history_.clear();
    for (std::size_t i = 2; i + 6 < n.size(); i += 7)
      history_.push_back(
          {whole(i), whole(i + 1), n[i + 2], n[i + 3], whole(i + 4), n[i + 5], whole(i + 6)});
    at_ = state.list("model");
    band_start_ = state.list("model_at_band_start");
    secants_.clear();
    for (int s = 0; s < whole(1); ++s)
      add_secant(state.list(formatted("step_{}", s)), state.list(formatted("change_{}", s)));
    awake_ = false;
  }

  const Gradient& gradient() {
    wake();
    return gradient_;
  }
  Assessment assess_start() {
    wake();
    simulator_.set_nodes(grid_->nodes);
    Gradient found = simulator_.evaluate(Simulator::Wanted::misfit);
    return std::move(static_cast<Assessment&>(found));
  }

 private:
  struct SecantPair {
    Unknowns step;
    Unknowns change;
    double curvature;
  };

  std::vector<Material> model_at(const Unknowns& x) const {
    std::vector<Material> nodes = grid_->nodes;
    for_each_item_on_host(nodes.size(), [&](std::size_t n) {
      for (std::size_t u = 0; u < unknowns_.size(); ++u)
        nodes[n].*properties[unknowns_[u]] *= std::exp(x[u * nodes.size() + n]);
    });
    return nodes;
  }

  Gradient evaluate(const Unknowns& x) {
    simulator_.set_nodes(model_at(x));
    return simulator_.evaluate(Simulator::Wanted::model_gradient);
  }

  Unknowns slopes_of(const Gradient& gradient) const {
    const std::array all = {&Derivatives::dlnvp, &Derivatives::dlnvs, &Derivatives::dlnrho};
    Unknowns slopes;
    for (const int k : unknowns_)
      std::ranges::copy(gradient.by_node.*all[k], back_inserter(slopes));
    return slopes;
  }

  /// The mesh, the windows and the weights follow from the model with which the band began.
  void enter_band(int band) {
    const std::vector<Material> nodes = model_at(band_start_);
    simulator_.set_nodes(nodes);
    simulator_.begin_band(options_.bands.at(band));
    gradient_ = simulator_.evaluate(Simulator::Wanted::model_gradient);
    weights_ = gradient_.illumination;
    double slowness = 0;
    double light = 0;
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      if (weights_[n] > 0) slowness += weights_[n] / nodes[n].slowest_speed();
      light += weights_[n];
    }
    const double wavelength = light > 0 ? light / slowness / simulator_.frequency() : 0;
    std::array<double, 2> widths = options_.smoothing;
    for (double& width : widths) width = width > 0 ? width : 0.3 * wavelength;
    monitor_.report("smoothing",
                    formatted("{:.4g} m sideways and {:.4g} m up and down", widths[0], widths[1]));
    smoother_.emplace(*grid_, std::sqrt(0.5) * Vec3{widths[0], widths[0], widths[1]});
    const auto lit = std::ranges::count_if(weights_, [](double w) { return w > 0; });
    smoother_->apply(weights_, false);
    for (double& weight : weights_)
      weight =
          light > 0 ? 1 / std::sqrt(weight * static_cast<double>(lit) / light + water_level) : 0;
    awake_ = true;
  }

  /// After a restore.
  void wake() {
    if (awake_) return;
    enter_band(history_.back().band);
    if (at_ != band_start_) gradient_ = evaluate(at_);
  }

  void precondition(Unknowns& values) const {
    for (std::size_t first = 0; first < values.size(); first += weights_.size()) {
      const auto part = std::span(values).subspan(first, weights_.size());
      for (std::size_t n = 0; n < part.size(); ++n) part[n] *= weights_[n];
      smoother_->apply(part, true);
      smoother_->apply(part, false);
      for (std::size_t n = 0; n < part.size(); ++n) part[n] *= weights_[n];
    }
  }

  /// A node that starts outside its bounds goes no farther out. None leaves vp below 1.2 vs.
  Unknowns bounded(Unknowns x) const {
    const std::size_t count = grid_->nodes.size();
    for_each_item_on_host(count, [&](std::size_t n) {
      Material m = grid_->nodes[n];
      for (std::size_t u = 0; u < unknowns_.size(); ++u) {
        double& value = m.*properties[unknowns_[u]];
        double& change = x[u * count + n];
        const auto [least, most] = options_.bounds[unknowns_[u]];
        change = value > 0 ? std::clamp(change, std::min(std::log(least / value), 0.0),
                                        std::max(std::log(most / value), 0.0))
                           : 0;
        value *= std::exp(change);
      }
      for (std::size_t i = n; i < x.size() && m.vp < 1.2 * m.vs; i += count) x[i] = at_[i];
    });
    return x;
  }

  Unknowns direction(Unknowns slopes) const {
    // Slopes that press on a bound would only tilt the rest.
    Unknowns nudged = at_;
    for (std::size_t i = 0; i < at_.size(); ++i) nudged[i] -= std::copysign(1e-9, slopes[i]);
    nudged = bounded(nudged);
    for (std::size_t i = 0; i < at_.size(); ++i) slopes[i] = nudged[i] == at_[i] ? 0 : -slopes[i];
    const auto first_guess = [&](Unknowns& values) {
      precondition(values);
      if (secants_.empty()) return;
      Unknowns bent = secants_.back().change;
      precondition(bent);
      const double scale = secants_.back().curvature / inner_product(bent, secants_.back().change);
      for (double& value : values) value *= scale;
    };
    apply_inverse_hessian(secants_, inner_product, add_multiple, first_guess, slopes);
    return slopes;
  }

  bool search_line() {
    monitor_.enter_phase("descent");
    const Unknowns slopes = slopes_of(gradient_);
    const Unknowns way = direction(slopes);
    const double longest = largest_magnitude(way);
    double length = secants_.empty() ? options_.first_step / longest
                                     : std::min(1.0, 3 * options_.first_step / longest);
    for (int trial = 1; trial <= most_trials && longest > 0; ++trial) {
      Unknowns next = at_;
      add_multiple(next, length, way);
      next = bounded(next);
      Unknowns step = next;
      add_multiple(step, -1, at_);
      const double expected = inner_product(slopes, step);
      if (!(expected < 0)) break;
      Gradient found = evaluate(next);
      monitor_.enter_phase("descent");
      const double rise = found.misfit - gradient_.misfit;
      if (!(rise <= 1e-4 * expected)) {
        length *= std::clamp(expected / (2 * (expected - rise)), 0.1, 0.5);
        continue;
      }
      Unknowns change = slopes_of(found);
      add_multiple(change, -1, slopes);
      gradient_ = std::move(found);
      at_ = std::move(next);
      record({history_.back().band, history_.back().iteration + 1}, largest_magnitude(step), trial);
      add_secant(std::move(step), std::move(change));
      return true;
    }
    if (secants_.empty()) return false;
    secants_.clear();
    return search_line();
  }

  void add_secant(Unknowns step, Unknowns change) {
    const double curvature = inner_product(step, change);
    if (curvature > 0) secants_.push_back({std::move(step), std::move(change), curvature});
    if (secants_.size() > most_secants) secants_.pop_front();
  }

  void record(Iterate where, double step, int gradients) {
    history_.push_back({where.band, where.iteration, gradient_.misfit, gradient_.withheld_misfit,
                        static_cast<int>(gradient_.measurements.size()), step, gradients});
  }

  Simulator simulator_;
  Inversion options_;
  Monitor& monitor_;
  const GriddedModel* grid_ = nullptr;
  std::vector<int> unknowns_;

  Unknowns at_;
  Unknowns band_start_;
  std::deque<SecantPair> secants_;
  std::vector<Iterate> history_;
  bool stalled_ = false;

  /// Whether what follows fits the state above.
  bool awake_ = false;
  Gradient gradient_;
  std::optional<Smoother> smoother_;
  std::vector<double> weights_;
};

Inverter::Inverter(const Communicator& comm, const Study& study, Inversion inversion,
                   Monitor& monitor)
    : search_(std::make_unique<Search>(comm, study, std::move(inversion), monitor)) {}
Inverter::~Inverter() = default;

bool Inverter::done() const { return search_->done(); }
const std::vector<Iterate>& Inverter::history() const { return search_->history(); }
std::vector<Material> Inverter::model() const { return search_->model(); }
void Inverter::step() { search_->step(); }
void Inverter::save(const StateWriter& state) const { search_->save(state); }
void Inverter::restore(const StateReader& state) { search_->restore(state); }
const Gradient& Inverter::gradient() { return search_->gradient(); }
Assessment Inverter::assess_start() { return search_->assess_start(); }

}  // namespace seiche::wave::adjoint
