// The parts of a run's plan that do not depend on its scheme.
#include <algorithm>

#include "modules/wave/method/discretization.hpp"

namespace seiche::wave {

void report_attenuation(const Monitor& monitor, const Communicator& comm,
                        const Attenuation& attenuation, const ElementMaterials& elements) {
  if (attenuation.mechanisms() == 0) return;
  double least = Material::lossless;
  double most = 0;
  std::int64_t unphysical = 0;
  for (std::size_t i = 0; i < elements.count; ++i) {
    const Material m = elements.material(i);
    for (const double q : {m.qp, m.is_fluid() ? m.qp : m.qs}) {
      least = std::min(least, q);
      if (q != Material::lossless) most = std::max(most, q);
    }
    unphysical += !m.is_fluid() && m.vp * m.vp / m.qp < 0.99 * 4 / 3 * m.vs * m.vs / m.qs ? 1 : 0;
  }
  least = comm.min(least);
  most = comm.max(most);
  monitor.report(
      "attenuation",
      formatted("Q from {:.4g} to {:.4g}, fitted within {:.1f}% over {:g} to {:g} Hz by {} "
                "mechanisms; speeds hold at {:g} Hz",
                least, most,
                100 * std::max(attenuation.fit_error(least), attenuation.fit_error(most)),
                attenuation.band()[0], attenuation.band()[1], attenuation.mechanisms(),
                attenuation.reference_frequency()));
  if (const std::int64_t count = comm.sum(unphysical); count > 0) {
    monitor.warn(formatted(
        "in {} elements qp is so high against qs that the bulk Q is negative; check them", count));
  }
}

void report_sources(const Monitor& monitor, const Sources& sources) {
  if (sources.points.empty()) return;
  // The components of slip at one point make one tensor.
  double moment = 0;
  earth::Tensor at_point{};
  earth::Tensor total{};
  for (std::size_t i = 0; i < sources.points.size(); ++i) {
    const PointSource& source = sources.points[i];
    const double area =
        source.pulse.kind == Pulse::Kind::ricker ? 0 : sources.pulses.area(source.pulse);
    for (int c = 0; c < 6; ++c) {
      at_point[c] += area * source.tensor[c];
      total[c] += area * source.tensor[c];
    }
    if (i + 1 < sources.points.size() && sources.points[i + 1].origin == source.origin &&
        sources.points[i + 1].point == source.point) {
      continue;
    }
    moment += earth::scalar_moment(at_point);
    at_point = {};
  }
  monitor.report("sources",
                 formatted("{}, from {:.4g} s on; the first at {}", sources.points.size(),
                           sources.pulses.onset(sources.earliest().pulse),
                           to_string(sources.earliest().position)));
  if (const PointSource& first = sources.earliest();
      first.pulse.kind == Pulse::Kind::brune && earth::scalar_moment(first.tensor) > 0) {
    monitor.warn(formatted(
        "{}: a Brune pulse makes the velocity jump, which no mesh resolves; give the source a "
        "low_pass, or filter the seismograms below the resolved frequency",
        sources.name(first)));
  }
  if (const auto depth = sources.earliest().burial)
    monitor.report("source depth", formatted("{:.1f} m below the surface", *depth));
  if (const Vec3 force = sources.earliest().force; norm(force) > 0) {
    monitor.report("force", formatted("x {:.4g}, y {:.4g}, z {:.4g} N, times its time function",
                                      force.x, force.y, force.z));
  }
  for (const std::string& warning : sources.warnings) monitor.warn(warning);
  if (moment > 0) {
    for (double& component : total)
      component = std::abs(component) < 1e-12 * moment ? 0 : component;
    monitor.report("moment",
                   formatted("{:.5g} N m, Mw {:.2f}", moment, earth::moment_magnitude(moment)));
    monitor.report(
        "moment tensor",
        formatted("xx {:.4g}, yy {:.4g}, zz {:.4g}, xy {:.4g}, xz {:.4g}, yz {:.4g}", total[sxx],
                  total[syy], total[szz], total[sxy], total[sxz], total[syz]));
  }
  if (sources.event && sources.event->time) monitor.report("time zero", sources.event->time_text());
}

void report_receivers(const Monitor& monitor, const Receivers& receivers,
                      const Timeline& timeline) {
  if (receivers.list.empty()) return;
  monitor.report("receivers", formatted("{}, with {} samples {:g} s apart", receivers.list.size(),
                                        timeline.returned_samples(), receivers.interval));
  if (const auto& names = receivers.left_out; !names.empty())
    monitor.report("left out",
                   formatted("{} outside the mesh: {}", names.size(), join(names, " ")));
  const auto distance = [](const Receiver& receiver) { return std::abs(receiver.moved); };
  if (const Receiver& farthest = *std::ranges::max_element(receivers.list, {}, distance);
      distance(farthest) > 1e-6) {
    monitor.report("snapping", formatted("'{}' moved farthest: {:.4g} m {}", farthest.name(),
                                         distance(farthest), farthest.moved > 0 ? "up" : "down"));
  }
}

}  // namespace seiche::wave
