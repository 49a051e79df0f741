// Point sources, by the Galerkin projection of a delta function. With the basis B and the mass
// matrix M of the element that holds x, the step from t adds
//   q += rates M^-1 B(x) times the integral of the pulse from t - dt / 2 to t + dt / 2.
// For a source that is spread out, the integral of its density times B stands for B(x).
#pragma once

#include <numeric>

#include "modules/wave/kernels/relaxation.hpp"
#include "modules/wave/kernels/stepper.hpp"
#include "modules/wave/kernels/wavefield.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave {

/// The coefficients of each forcing's delta function in its cell, in this order of the forcings.
inline std::vector<double> project_deltas(const Domain& domain,
                                          const std::vector<Forcing>& forcings,
                                          const std::vector<std::size_t>& order) {
  const int degree = domain.scheme.order - 1;
  const MassMatrix mass(degree);
  auto shapes = large_vector<double>("the sources", order.size() * cell_size(degree));
  for_each_item_on_host(order.size(), [&](std::size_t i) {
    const Forcing& forcing = forcings[order[i]];
    const double volume = domain.cells[forcing.cell].shape.volume();
    double* shape = &shapes[i * cell_size(degree)];
    std::vector<double> integrals(forcing.spread.begin(), forcing.spread.end());
    if (integrals.empty()) integrals = basis_values(degree, forcing.at);
    for (const double weight : mass.solve(std::move(integrals))) *shape++ = weight / volume;
  });
  return shapes;
}

/// The sources on the device. Before each of its steps, an element gets what its sources release
/// from half a step earlier to half a step later, which centres them in time.
struct Injector {
  struct Share {
    std::array<double, field_count> rates;
    Pulse pulse;
    double end;
    int cluster;
  };
  struct Target {
    LocalIndex element;
    LocalIndex first;  // shares
    LocalIndex end;
  };
  struct Ends {
    std::int64_t shares = 0;
    std::int64_t targets = 0;
  };

  Array<Share> shares;
  Array<Target> targets;
  Array<double> shapes;  // (share, coefficient): the projection of a delta function
  Array<double> amounts;
  Array<Knot> knots;
  Ends ends[max_clusters] = {};  // of each cluster and the finer ones
  double tick_seconds = 0;
  double last_time = -1;

  Injector(ArrayList& list, const Scheme& scheme, const ArraySizes& n)
      : shares(list.zeros<Share>("seiche::wave::source_shares", n.forcings)),
        targets(list.zeros<Target>("seiche::wave::source_elements", std::min(n.forcings, n.cells))),
        shapes(list.zeros<double>("seiche::wave::source_shapes",
                                  n.forcings * cell_size(scheme.order - 1))),
        amounts(list.zeros<double>("seiche::wave::source_amounts", n.forcings)),
        knots(list.zeros<Knot>("seiche::wave::knots", n.knots)) {}

  void load(const Domain& domain, const Numbering& numbering, const Acquisition& acquisition) {
    tick_seconds = domain.clock.tick;
    const std::vector<Forcing>& forcings = acquisition.forcings;
    const auto key = [&](std::size_t i) {
      return std::pair(domain.cells[forcings[i].cell].cluster, forcings[i].cell);
    };
    std::vector<std::size_t> order(forcings.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return key(a) < key(b); });

    std::vector<Share> host_shares;
    std::vector<Target> host_targets;
    for (const std::size_t i : order) {
      const Forcing& forcing = forcings[i];
      const Cell& cell = domain.cells[forcing.cell];
      const auto number = static_cast<LocalIndex>(host_shares.size());
      const LocalIndex element = numbering.element_of[forcing.cell];
      if (host_targets.empty() || host_targets.back().element != element)
        host_targets.push_back({element, number, 0});
      host_targets.back().end = number + 1;
      host_shares.push_back({forcing.rates, forcing.pulse, forcing.end, cell.cluster});
      std::fill(ends + cell.cluster, std::end(ends),
                Ends{std::ssize(host_shares), std::ssize(host_targets)});
      last_time = std::max(last_time, forcing.end + std::ldexp(tick_seconds, cell.cluster));
    }
    copy_to_device(shares, host_shares);
    copy_to_device(targets, host_targets);
    copy_to_device(shapes, project_deltas(domain, forcings, order));
    detail::copy_to_device(knots.data(), acquisition.knots.data(), acquisition.knots.size_bytes());
  }
};

/// Adds the sources of the clusters up to `cluster`, which begin a step at this tick.
template <class T>
void inject(const Injector& in, const Wavefield<T>& waves, std::int64_t tick, int cluster) {
  if (tick * in.tick_seconds > in.last_time) return;
  for_each_index(
      "seiche::wave::weigh_sources", in.ends[cluster].shares, KOKKOS_LAMBDA(std::int64_t i) {
        const Injector::Share& share = in.shares(i);
        const Knot* const knots = in.knots.data();
        const double half = 0.5 * (1 << share.cluster);
        const double from = max((tick - half) * in.tick_seconds, 0.0);
        const double to = min((tick + half) * in.tick_seconds, share.end);
        in.amounts(i) =
            to > from ? share.pulse.integral(to, knots) - share.pulse.integral(from, knots) : 0;
      });
  const int size = waves.coefficients;
  for_each_index(
      "seiche::wave::add_sources", in.ends[cluster].targets * size,
      KOKKOS_LAMBDA(std::int64_t item) {
        const Injector::Target target = in.targets(item / size);
        const int i = static_cast<int>(item % size);
        double change[field_count] = {};
        for (std::int64_t s = target.first; s < target.end; ++s) {
          if (in.amounts(s) == 0) continue;
          const double weight = in.amounts(s) * in.shapes(s * size + i);
          for (int c = 0; c < field_count; ++c) change[c] += weight * in.shares(s).rates[c];
        }
        for (int c = 0; c < field_count; ++c) waves.field(target.element, i, c) += change[c];
        // The mechanisms follow the strain, so they must not feel this change of stress.
        for (int l = 0; l < waves.mechanisms; ++l) {
          double felt[stress_count] = {};
          add_share<double>(felt, waves.share(target.element, l, shear_share_row),
                            waves.share(target.element, l, bulk_excess_row), change);
          for (int c = 0; c < stress_count; ++c)
            waves.remembered(target.element, l, i, c) -= felt[c];
        }
      });
}

}  // namespace seiche::wave
