#include "modules/atmosphere/method/cases.hpp"

#include <numbers>

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/shallow_water.hpp"

namespace seiche::atmosphere {
namespace {

using std::numbers::pi;

/// Distances on the plane, across its seams too. An axis of one point has none, which makes a case
/// 2-D.
struct Plane {
  StructuredGrid grid;
  Spacing<double> spacing;

  double distance(const Shape& shape, double x, double y, double z) const {
    const auto gap = [](double difference, int count, double length, bool periodic) {
      const double period = count * length;
      if (count == 1) return 0.0;
      return periodic ? difference - period * std::nearbyint(difference / period) : difference;
    };
    return shape.distance({gap(x - shape.centre[0], grid.size.i, spacing.x, grid.periodic_i),
                           gap(y - shape.centre[1], grid.size.j, spacing.y, grid.periodic_j),
                           z - shape.centre[2]});
  }
  double distance(const Shape& shape, Offset cell, double z) const {
    return distance(shape, (cell.i + .5) * spacing.x, (cell.j + .5) * spacing.y, z);
  }
  double bell(const Shape& shape, Offset cell, double z) const {
    if (std::abs(z - shape.centre[2]) >= shape.radius[2]) return 0;
    const double r = distance(shape, cell, z);
    return r < 1 ? shape.amplitude * .5 * (1 + std::cos(pi * r)) : 0;
  }
};

/// In K of potential temperature.
double theta_anomaly(const AirSetup& setup, const std::string& start, const Plane& plane,
                     Offset cell, double z) {
  const Shape& shape = setup.anomaly;
  if (start == "gravity_wave") {
    const double r = plane.distance(shape, cell, shape.centre[2]);
    return shape.amplitude * std::sin(pi * z / (plane.grid.size.k * plane.spacing.z)) / (1 + r * r);
  }
  const double bell = plane.bell(shape, cell, z);
  // Straka's cold bubble is one of temperature.
  return start == "density_current" ? bell / setup.dynamics.sounding.value().exner(z) : bell;
}

}  // namespace

Ground hill_of(const AirSetup& setup) {
  const DynamicsOptions& options = setup.dynamics;
  // In two dimensions the hill is a witch of Agnesi; in three, its usual bell-shaped relative.
  const bool ridge = options.points.i == 1 || options.points.j == 1 ||
                     std::isinf(setup.hill.radius[0] + setup.hill.radius[1]);
  return [plane = Plane{options.grid(), options.spacing}, hill = setup.hill, ridge](Offset cell) {
    const double r = plane.distance(hill, cell, 0);
    return hill.amplitude * std::pow(1 + r * r, ridge ? -1 : -1.5);
  };
}

std::unique_ptr<DynamicalCore> make_air(const Communicator& comm, const AirSetup& setup,
                                        const std::string& start, const Ground& ground) {
  const DynamicsOptions& options = setup.dynamics;
  const Plane plane{options.grid(), options.spacing};
  const Sounding& sounding = options.sounding.value();
  const WindProfile& wind = options.wind.value();
  auto core = std::make_unique<DynamicalCore>(comm, options, ground);
  core->initialise([&](Weather& weather) {
    const auto theta = [&](Offset cell) {
      const double z = core->height(cell);
      return sounding.theta(z) + theta_anomaly(setup, start, plane, cell, z);
    };
    weather.flow.theta.fill_interior(theta);
    weather.density.fill_interior([&](Offset cell) {  // the pressure is the sounding's
      const double z = core->height(cell);
      return sounding.density(z) * (sounding.theta(z) / theta(cell));
    });
    weather.flow.u.fill_interior(
        [&](Offset cell) { return wind.u(core->height(cell, Place::west_face)); });
    weather.flow.v.fill_interior(
        [&](Offset cell) { return wind.v(core->height(cell, Place::south_face)); });
    if (options.moist) {
      weather.water[0].fill_interior(
          [&](Offset cell) { return sounding.vapour(core->height(cell)); });
    }
    for (std::size_t n = 0; n < setup.tracers.size(); ++n) {
      const TracerSetup& tracer = setup.tracers[n];
      weather.tracers[n].fill_interior([&](Offset cell) {
        return tracer.background + plane.bell(tracer.cloud, cell, core->height(cell));
      });
    }
  });
  return core;
}

std::unique_ptr<Model> make_water(const Communicator& comm, const WaterSetup& setup,
                                  const std::string& start) {
  const ShallowWaterOptions& options = setup.options;
  const Plane plane{{{options.nx, options.ny, 1}, true, true}, {options.dx, options.dy, 1}};
  auto water = std::make_unique<ShallowWater>(comm, setup.options);
  water->set_depth(
      [&](double x, double y, int /*member*/) {
        const double r = plane.distance(setup.anomaly, x, y, 0);
        return setup.depth + setup.anomaly.amplitude * std::exp(-r * r);
      },
      start == "eddy");
  return water;
}

}  // namespace seiche::atmosphere
