#include "modules/transport/kernels/flux_balance.hpp"

#include <cmath>

#include "modules/transport/method/chebyshev.hpp"

namespace seiche::transport {
namespace {

constexpr int flows = FluxBalance::flows;
/// A CPU solves for both at once.
using Flows = Pack<double, (lanes < flows ? 1 : flows)>;

/// The root-mean-square tendency that may be left, in Pa/s: about 0.1 Pa a day.
constexpr double tolerance = 1e-6;

struct StoreSum {
  Matrix<double> result;
  SEICHE_INLINE void operator()(int node, int /*level_pack*/, int column, double sum) const {
    result(node, column) = sum;
  }
};

/// The air that leaves each node's whole column, for both flows.
void column_outflow(const Mesh& mesh, const AirFlow& first, const AirFlow& second,
                    const Matrix<double>& fluxes, const Matrix<double>& outflow) {
  const std::array<Field, flows> layered{first.flux, second.flux};
  const int levels = first.flux.shape().levels;
  const int stride = first.flux.shape().packed_levels;
  for_each_column(
      "seiche::transport::column_fluxes", {0, mesh.subdomain.touched_nodes, flows},
      KOKKOS_LAMBDA(int node, int flow, int /*column*/) {
        const Column column = layered[flow].column(node);
        Vec3 total;
        for (int level = 0; level < levels; ++level)
          total = total + load_vector(column[level], stride);
        store_vector(&fluxes(node, 3 * flow), total);
      });
  const auto metric = mesh.metric;
  const auto points = mesh.points;
  direct_stiffness_sum<double>(
      mesh, "seiche::transport::column_outflow", flows, 1,
      KOKKOS_LAMBDA(int e, int flow, int /*column*/) {
        return element_outflow(metric(e), points(e), fluxes, flow, Flux<double>{}, 0.0);
      },
      StoreSum{outflow});
}

/// Adds the air that each node's column must gain.
void add_gain(const Mesh& mesh, const AirFlow& first, const AirFlow& second, double seconds,
              const Matrix<double>& outflow) {
  const auto area = mesh.area;
  const auto before = first.surface_pressure;
  const auto after = second.surface_pressure;
  const std::vector<double> totals = mesh.sums(
      "seiche::transport::mean_gain", mesh.subdomain.owned_nodes, 2,
      KOKKOS_LAMBDA(std::int64_t node, int which) {
        return area(node) * (which == 0 ? after(node) - before(node) : 1.0);
      });
  const double mean = mesh.subdomain.regional ? 0 : totals[0] / totals[1];
  for_each_column(
      "seiche::transport::column_gain", {0, mesh.subdomain.touched_nodes, flows},
      KOKKOS_LAMBDA(int node, int flow, int /*column*/) {
        outflow(node, flow) += area(node) * (after(node) - before(node) - mean) / seconds;
      });
}

/// Keeps the outflow where the ground's pressure differs from the lowest level's by more than the
/// weather explains.
void keep_ground_outflow(const Array<double>& pressure, const Hybrid& lowest,
                         const Matrix<double>& outflow) {
  constexpr double weather = 3e3;  // Pa
  constexpr double ramp = 5e3;
  const Hybrid level = lowest;
  for_each_column(
      "seiche::transport::ground_outflow", {0, pressure.extent_int(0), flows},
      KOKKOS_LAMBDA(int node, int flow, int /*column*/) {
        const double apart = std::fabs(pressure(node) - level.at(pressure(node)));
        outflow(node, flow) *= clamp((apart - weather) / ramp, 0.0, 1.0);
      });
}

/// The gradient of the first potential at the nodes, as Cartesian vectors.
void take_nodal_gradient(const Mesh& mesh, const Matrix<double>& potential,
                         const Matrix<double>& vectors) {
  const auto metric = mesh.metric;
  const auto points = mesh.points;
  direct_stiffness_sum<double>(
      mesh, "seiche::transport::ground_gradient", 3, 1,
      KOKKOS_LAMBDA(int e, int axis, int /*column*/) {
        const Points<double> values = gather<double>(potential, points(e), 0);
        const auto value = [&](int p) SEICHE_INLINE_LAMBDA { return values[p]; };
        const auto along = [&](const Vec3& normal) SEICHE_INLINE_LAMBDA {
          return axis == 0 ? normal.x : (axis == 1 ? normal.y : normal.z);
        };
        Points<double> sum;
        sweep<Form::strong, 1>(value, [&](int p, double slope) SEICHE_INLINE_LAMBDA {
          sum[p] = slope * along(metric(e).xi_normal[p]);
        });
        sweep<Form::strong, side_points>(value, [&](int p, double slope) SEICHE_INLINE_LAMBDA {
          sum[p] += slope * along(metric(e).eta_normal[p]);
        });
        return sum;
      },
      PerArea{mesh.area, Matrix<double>(vectors.values, 3)});
}

/// Shares each node's vector evenly among the lowest air. None of it gets faster than the fastest
/// in its column, for which the time step allows.
void add_near_ground(const Array<double>& vectors, const Array<Hybrid>& layers,
                     const AirFlow& flow) {
  constexpr double lowest_share = 0.2;  // of the column
  const Field flux = flow.flux;
  const auto pressure = flow.surface_pressure;
  for_each_item(
      "seiche::transport::ground_flux", pressure.extent_int(0), KOKKOS_LAMBDA(int node) {
        const int stride = flux.shape().packed_levels;
        const Vec3 vector = load_vector(&vectors(3 * node));
        const auto flux_at = [&](int level) { return load_vector(&flux(level, node), stride); };
        const auto thickness = [&](int level) { return layers(level).at(pressure(node)); };
        double fastest = 0;
        for (int level = 0; level < layers.extent_int(0); ++level)
          fastest = max(fastest, norm(flux_at(level)) / thickness(level));
        double left = 1;
        for (int level = layers.extent_int(0) - 1; left > 0; --level) {
          const double share = min(thickness(level) / (lowest_share * pressure(node)), left);
          const Vec3 sum = flux_at(level) + share * vector;
          const double most = fastest * thickness(level);
          store_vector(&flux(level, node), norm(sum) > most ? most * normalized(sum) : sum, stride);
          left -= share;
        }
      });
}

/// The rim has no imbalance of its own, and absorbs what reaches it.
void open_rim(const Array<int>& rim, double strength, const Array<double>& absorption,
              const Matrix<double>& residual) {
  for_each_item(
      "seiche::transport::open_rim", rim.extent_int(0), KOKKOS_LAMBDA(int i) {
        absorption(rim(i)) = strength;
        for (int flow = 0; flow < flows; ++flow) residual(rim(i), flow) = 0;
      });
}

/// About the least magnitude of the Laplacian's eigenvalues, but for the constant's on the globe.
/// A region's is no less than that of a cap of its area.
double least_eigenvalue(const CubedSphere& sphere) {
  const double share = 1.0 * sphere.elements() / sphere.cells();
  return (sphere.region().is_global() ? 2 : 0.1 + 1.4 * (1 - share) / share) /
         (earth_radius * earth_radius);
}

/// The larger of the two flows' sums of squares.
double squared_norm(const Mesh& mesh, const Matrix<double>& field) {
  return std::ranges::max(mesh.sums(
      "seiche::transport::imbalance", mesh.subdomain.owned_nodes, flows,
      KOKKOS_LAMBDA(std::int64_t node, int flow) {
        return field(node, flow) * field(node, flow);
      }));
}

/// Takes the step along `direction`, given its weak Laplacian, and chooses the next.
struct ChebyshevUpdate {
  Array<double> area;
  Array<double> absorption;
  Matrix<double> potential;
  Matrix<double> residual;
  Matrix<double> direction;
  double screening;  // 1/m²
  double momentum;
  double gain;  // m²

  struct Read {
    Flows step;
    Flows residual;
    Flows potential;
    double area;
    double absorption;
  };

  SEICHE_INLINE Read read(int node, int /*level_pack*/, int column) const {
    return {load_as<Flows>(&direction(node, column)), load_as<Flows>(&residual(node, column)),
            load_as<Flows>(&potential(node, column)), area(node), absorption(node)};
  }

  SEICHE_INLINE void operator()(int node, int column, const Read& at,
                                const Flows& laplacian) const {
    const Flows left = at.residual + laplacian - (at.absorption + screening) * at.area * at.step;
    store(&potential(node, column), at.potential + at.step);
    store(&residual(node, column), left);
    store(&direction(node, column), momentum * at.step + gain / at.area * left);
  }
};

void iterate(const Mesh& mesh, const ChebyshevUpdate& update) {
  const auto stiffness = mesh.stiffness;
  const auto points = mesh.points;
  const Matrix<double> direction = update.direction;
  direct_stiffness_sum<Flows>(
      mesh, "seiche::transport::potential_step", 1, flows / lanes_in<Flows, double>,
      KOKKOS_LAMBDA(int e, int /*level_pack*/, int column) {
        return weak_laplacian(stiffness(e), gather<Flows>(direction, points(e), column));
      },
      update);
}

void take_gradients(const Mesh& mesh, const Matrix<double>& potential, const AirFlow& first,
                    const AirFlow& second) {
  const auto stiffness = mesh.stiffness;
  const auto points = mesh.points;
  const std::array<Array<Flux<double>>, flows> corrections{first.correction, second.correction};
  for_each_column(
      "seiche::transport::flux_correction", {0, mesh.subdomain.own_elements, flows},
      KOKKOS_LAMBDA(int e, int flow, int column) {
        corrections[flow](e) = gradient(stiffness(e), gather<double>(potential, points(e), column));
      });
}

}  // namespace

FluxBalance::FluxBalance(ArrayList& list, const SubdomainSizes& n)
    : absorption_(list.zeros<double>("absorption", n.touched_nodes)),
      column_fluxes_(list, "column fluxes", n.touched_nodes, 3 * flows),
      potential_(list, "flux potential", n.touched_nodes, flows),
      residual_(list, "flux imbalance", n.touched_nodes, flows),
      direction_(list, "step of the potential", n.touched_nodes, flows) {}

void FluxBalance::turn_at_ground(const Mesh& mesh, const AirFlow& flow, const Hybrid& lowest,
                                 const Array<Hybrid>& layers) {
  // A rough answer that fades with distance will do, since `correct` sees to the rest.
  constexpr double range = 1.5e6;  // m
  column_outflow(mesh, flow, flow, column_fluxes_, residual_);
  keep_ground_outflow(flow.surface_pressure, lowest, residual_);
  solve(mesh, 1 / (range * range), 0.05);
  take_nodal_gradient(mesh, potential_, column_fluxes_);
  add_near_ground(column_fluxes_.values, layers, flow);
}

void FluxBalance::correct(const Mesh& mesh, const AirFlow& first, const AirFlow& second,
                          double seconds) {
  column_outflow(mesh, first, second, column_fluxes_, residual_);
  add_gain(mesh, first, second, seconds, residual_);
  solve(mesh, 0, 0);
  take_gradients(mesh, potential_, first, second);
}

// Chebyshev's iteration, since the Laplacian's spectrum on the sphere is known. Unlike conjugate
// gradients it needs no inner products, which cost a GPU or many ranks more than the rest of an
// iteration. Starting from zero makes the answer independent of the intervals before, and so of
// restarts.
void FluxBalance::solve(const Mesh& mesh, double screening, double share) {
  constexpr int between_tests = 32;
  const int ne = mesh.sphere.ne();
  const double absorption = mesh.subdomain.regional ? std::pow(2 * mean_spacing(ne), -2) : 0;
  open_rim(mesh.rim, absorption, absorption_, residual_);
  const double node_area = 4 * pi * earth_radius * earth_radius / (9.0 * mesh.sphere.cells());
  const double first = squared_norm(mesh, residual_);
  const double enough =
      std::max(std::pow(tolerance * node_area, 2) * static_cast<double>(mesh.sphere.nodes()),
               share * share * first);

  clear(potential_.values);
  clear(direction_.values);
  const double least =
      screening > 0 && !mesh.subdomain.regional ? 0 : least_eigenvalue(mesh.sphere);
  ChebyshevSteps steps(least + screening, largest_eigenvalue(ne) + absorption + screening);
  for (int done = 0; !((done == 0 ? first : squared_norm(mesh, residual_)) <= enough);
       done += between_tests) {
    if (done > 1000 * (ne + 1)) {
      throw RunFailure(
          "no flux balances the winds with the surface pressure; check both for noise");
    }
    for (int i = 0; i < between_tests; ++i, steps.advance()) {
      iterate(mesh, {mesh.area, absorption_, potential_, residual_, direction_, screening,
                     steps.momentum(), steps.gain()});
    }
  }
}

}  // namespace seiche::transport
