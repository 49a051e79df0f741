#include "modules/transport/kernels/column_processes.hpp"

#include "core/layout/pack_math.hpp"

namespace seiche::transport {
namespace {

constexpr double longest_column_step = 1200;  // s; about the time that eddies take to turn over
/// Fast particles shorten the step to keep their fall in one below this, in m, but only so far.
constexpr double longest_fall = 250;
constexpr double shortest_column_step = 60;

/// What all columns share in one step.
struct ColumnStep {
  ColumnArrays arrays;
  Interfaces interfaces;
  Blend precipitation;
  Air air;
  Field tracers;
  double cloud_top;
  double dt;
  bool backward;
};

/// The air, in Pa, that takes its tracer across an interface during the step.
struct Crossing {
  Lanes down{};
  Lanes up{};
};

struct LaneColumns {
  std::array<Column, lanes> of{};

  SEICHE_INLINE Lanes get(int level) const {
    return make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA { return *of[lane][level]; });
  }
  SEICHE_INLINE void set(int level, const Lanes& q) const {
    SEICHE_UNROLL
    for (int lane = 0; lane < lanes; ++lane) *of[lane][level] = lane_of(q, lane);
  }
};

/// One tracer's columns at a pack of nodes, which are the lanes.
class PackOfColumns {
 public:
  SEICHE_INLINE PackOfColumns(const ColumnStep& step, int pack, int which, int worker)
      : step_(step),
        tracer_(step.arrays.tracers(which)),
        pack_(pack),
        which_(which),
        worker_(worker),
        last_(step.interfaces.levels - 1) {
    for (int lane = 0; lane < lanes; ++lane) {
      tracer_columns_.of[lane] = step.tracers.column(node(lane), tracer_.tracer);
      if (tracer_.is_emitted)
        fresh_.of[lane] = step.arrays.fresh.column(node(lane), tracer_.tracer);
    }
    ground_ = make_pack<double>(
        [&](int lane) SEICHE_INLINE_LAMBDA { return step.air.surface_pressure(node(lane)); });
  }

  SEICHE_INLINE void advance() const {
    const int first = tracer_.settles ? 0 : step_.interfaces.highest_mixed(pack_);
    if (tracer_.scavenging > 0) add_deposit(Deposit::wet, wash_out());
    eliminate(first);
    add_deposit(Deposit::dry, substitute(first));
  }

 private:
  SEICHE_INLINE int node(int lane) const {
    return min(pack_ * lanes + lane, step_.air.surface_pressure.extent_int(0) - 1);
  }
  SEICHE_INLINE Lanes thickness(int level) const {
    return step_.air.layer(level).a + step_.air.layer(level).b * ground_;
  }
  SEICHE_INLINE EliminatedRow& row(int level) const {
    return step_.arrays.rows(on_gpu ? std::int64_t{level} * step_.arrays.workers + worker_
                                    : std::int64_t{last_ + 1} * worker_ + level);
  }

  /// At the bottom of a layer.
  SEICHE_INLINE Crossing crossing(int level) const {
    const Lanes zero{};
    const Interface& here = step_.interfaces(level, pack_);
    Lanes up = here.exchange;
    Lanes speed = zero + (level == last_ ? tracer_.deposition_velocity : 0.0);
    if (tracer_.settles) {
      const Hybrid& pressure = step_.interfaces.pressures(level + 1);
      const FallSpeed& fall = step_.arrays.fall_speeds(which_, level);
      speed += max(fall.at(pressure.a + pressure.b * ground_, here.weight), zero);
      if (any_lane(up > 0)) {
        const Lanes base = up > 0 ? max(1 - 0.1 * speed * here.weight / up, zero) : zero;
        up *= base * (base * base) * (base * base);
      }
    }
    return {step_.dt * (up + speed * here.weight), step_.dt * up};
  }

  /// How much a layer's mean over the step rises for each Pa of tracer that it gains, if it loses
  /// `lost` Pa of air. This approximates what is exact for a lone layer, 1/(1 - exp(-x)) - 1/x over
  /// the thickness with x = lost / thickness, and is never below it by enough to turn q negative.
  SEICHE_INLINE Lanes response(int level, const Lanes& lost) const {
    const Lanes air = thickness(level);
    return (air * (3 * air + 2 * lost) + lost * lost) /
           (air * (air * (6 * air + 3 * lost) + lost * lost));
  }

  /// A layer's mean over the step, if nothing crossed its top or bottom.
  SEICHE_INLINE Lanes undisturbed(int level, const Lanes& its_response) const {
    const Lanes q = tracer_columns_.get(level);
    return tracer_.is_emitted ? q - fresh_.get(level) * (1 - its_response * thickness(level)) : q;
  }

  SEICHE_INLINE void eliminate(int first) const {
    Crossing here = crossing(first);
    Lanes own_response = response(first, here.down);
    Lanes q = undisturbed(first, own_response);
    Lanes from_below{};  // the coefficient of this flux in the row above
    Lanes per_pivot{};
    Lanes solved{};
    for (int level = first; level <= last_; ++level) {
      Crossing below;
      Lanes next_response{};
      Lanes next_q{};
      if (level < last_) {
        below = crossing(level + 1);
        next_response = response(level + 1, below.down + here.up);
        next_q = undisturbed(level + 1, next_response);
      }
      const Lanes lower = here.down * own_response;
      const Lanes upper = here.up * next_response;
      per_pivot = 1 / (1 + lower + upper - lower * from_below * per_pivot);
      if (step_.backward) {
        solved = (next_q - q + from_below * solved) * per_pivot;
        row(level).per_next = below.down * next_response * per_pivot;
      } else {
        solved = (here.up * (q - next_q) + (here.down - here.up) * q + lower * solved) * per_pivot;
        row(level).per_next = upper * per_pivot;
      }
      row(level).constant = solved;
      from_below = upper;
      here = below;
      own_response = next_response;
      q = next_q;
    }
  }

  SEICHE_INLINE void gain(int level, const Lanes& pascals) const {
    tracer_columns_.set(level, tracer_columns_.get(level) + pascals / thickness(level));
  }

  /// Updates the columns from the ground up, and returns what they have lost, in Pa.
  SEICHE_INLINE Lanes substitute(int first) const {
    Lanes unknown{};
    Lanes lost{};
    Lanes left_below{};  // through the bottom of the layer below
    for (int level = last_; level >= first; --level) {
      unknown = row(level).constant + row(level).per_next * unknown;
      Lanes leaves = unknown;
      Lanes arrives = level < last_ ? unknown : Lanes{};
      if (step_.backward) {
        const Crossing here = crossing(level);
        leaves = -here.down * unknown;
        arrives = -here.up * unknown;
      }
      lost += leaves - arrives;
      if (level < last_) gain(level + 1, arrives - left_below);
      left_below = leaves;
    }
    gain(first, -left_below);
    return lost;
  }

  /// Returns what the columns have lost, in Pa.
  SEICHE_INLINE Lanes wash_out() const {
    constexpr double millimetres_an_hour = 3600;  // in 1 kg/m²/s
    const Lanes rain = step_.precipitation.at<Lanes>(0, pack_ * lanes);
    Lanes lost{};
    if (!any_lane(rain > 0)) return lost;
    const Lanes exponent = map_lanes(rain, [&](double rate) SEICHE_INLINE_LAMBDA {
      if (rate <= 0) return 0.0;
      return step_.dt * tracer_.scavenging *
             std::pow(millimetres_an_hour * rate, tracer_.scavenging_exponent);
    });
    const Lanes washed =
        map_lanes(exponent, [](double x) SEICHE_INLINE_LAMBDA { return -std::expm1(-x); });
    const Lanes washed_fresh = exponent > 0 ? 1 - washed / exponent : Lanes{};
    for (int level = last_; level >= 0; --level) {
      constexpr double top_layer_depth = 8000;  // m; its mass, at the density of its bottom
      const Lanes bottom = step_.interfaces(level, pack_).height;
      if (!any_lane(bottom < step_.cloud_top)) break;
      const Lanes top =
          level > 0 ? step_.interfaces(level - 1, pack_).height : bottom + top_layer_depth;
      const Lanes share = clamp((step_.cloud_top - bottom) / (top - bottom), Lanes{}, Lanes{} + 1);
      const Lanes before = tracer_columns_.get(level);
      const Lanes fresh = tracer_.is_emitted ? fresh_.get(level) : Lanes{};
      const Lanes after = before - share * ((before - fresh) * washed + fresh * washed_fresh);
      lost += (before - after) * thickness(level);
      tracer_columns_.set(level, after);
      if (tracer_.is_emitted) fresh_.set(level, fresh - share * fresh * washed_fresh);
    }
    return lost;
  }

  SEICHE_INLINE void add_deposit(Deposit kind, const Lanes& pascals) const {
    const int column = deposit_column(tracer_.tracer, kind);
    for (int lane = 0; lane < lanes && node(lane) == pack_ * lanes + lane; ++lane)
      step_.arrays.deposits(node(lane), column) += lane_of(pascals, lane) / gravity;
  }

  const ColumnStep& step_;
  ColumnTracer tracer_;
  int pack_;
  int which_;
  int worker_;
  int last_;
  LaneColumns tracer_columns_;
  LaneColumns fresh_;
  Lanes ground_{};
};

/// Neighbouring GPU threads take neighbouring tracers; a CPU thread takes a run of packs.
void advance_columns(const ColumnStep& step) {
  const int tracers = step.arrays.tracers.extent_int(0);
  const int workers = step.arrays.workers;
  const std::int64_t items = std::int64_t{step.interfaces.packs} * tracers;
  for_each_item(
      "seiche::transport::columns", workers, KOKKOS_LAMBDA(int worker) {
        const IndexRange share =
            on_gpu ? IndexRange{worker, items} : even_share(items, workers, worker);
        for (std::int64_t item = share.begin; item < share.end; item += on_gpu ? workers : 1) {
          PackOfColumns(step, static_cast<int>(item / tracers), static_cast<int>(item % tracers),
                        worker)
              .advance();
        }
      });
}

std::vector<double> sum_deposits(const Mesh& mesh, const Matrix<double>& deposits) {
  const auto area = mesh.area;
  return mesh.sums(
      "seiche::transport::deposits", mesh.subdomain.owned_nodes, deposits.width,
      KOKKOS_LAMBDA(std::int64_t node, int column) { return area(node) * deposits(node, column); });
}

}  // namespace

ColumnProcesses::ColumnProcesses(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                                 const Problem& problem, const Layers& layers)
    : problem_(problem), longest_step_(longest_column_step) {
  std::vector<bool> emitted(problem.tracers.size(), problem.is_backward());
  for (const Emission& emission : problem.emissions) emitted[emission.tracer] = true;
  std::vector<ColumnTracer> tracers;
  std::vector<FallSpeed> speeds;
  for (int t = 0; t < std::ssize(problem.tracers); ++t) {
    const Tracer& tracer = problem.tracers[t];
    if (!problem.mixing.is_on() && !tracer.is_deposited()) continue;
    tracers.push_back({t, tracer.settles(), emitted[t], tracer.deposition_velocity,
                       tracer.scavenging, tracer.scavenging_exponent});
    for (const Hybrid& bottom : std::span(layers.interfaces).subspan(1))
      speeds.push_back(fall_speed_near(tracer, bottom.at(standard_pressure)));
    if (!tracer.settles()) continue;
    constexpr double usual_weight = 12;  // Pa/m
    const double fall_time = longest_fall / speeds.back().at(standard_pressure, usual_weight);
    longest_step_ = std::clamp(fall_time, shortest_column_step, longest_step_);
  }
  const std::int64_t items = ceil_div(n.touched_nodes, lanes) * std::ssize(tracers);
  const auto workers =
      static_cast<int>(std::min<std::int64_t>(items, on_gpu ? 1 << 17 : Device().concurrency()));
  arrays_.tracers = list.copy_of("tracers of the columns", tracers);
  arrays_.fall_speeds = {list.copy_of("fall speeds", speeds), layers.count()};
  arrays_.deposits = {list, "deposits", n.nodes_in_reach,
                      2 * static_cast<int>(problem.tracers.size())};
  arrays_.rows =
      list.unset<EliminatedRow>("eliminated rows", std::size_t{1} * layers.count() * workers);
  arrays_.workers = workers;
  if (problem.is_backward() || !problem.emissions.empty())
    arrays_.fresh = Field(list, "fresh emissions", shape, n.touched_nodes);
}

void ColumnProcesses::step(const Solver& solver, ColumnAir& air, double time, double dt) const {
  advance_columns({arrays_, air.interfaces(), air.precipitation(solver.mesh(), time), solver.air(),
                   solver.tracers(), problem_.cloud_top, dt, problem_.is_backward()});
  if (fresh().values().size() > 0) clear(fresh().values());
}

void ColumnProcesses::add_up(const Mesh& mesh, Budget& budget) const {
  if (std::ranges::none_of(problem_.tracers, &Tracer::is_deposited)) return;
  const std::vector<double> sums = sum_deposits(mesh, arrays_.deposits);
  for (int t = 0; t < std::ssize(problem_.tracers); ++t) {
    budget.dry_deposited[t] = sums[deposit_column(t, Deposit::dry)];
    budget.wet_deposited[t] = sums[deposit_column(t, Deposit::wet)];
  }
}

}  // namespace seiche::transport
