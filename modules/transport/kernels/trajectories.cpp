#include "modules/transport/kernels/trajectories.hpp"

namespace seiche::transport {
namespace {

/// Each shrinks the error by half the step times the winds' shear.
constexpr int iterations = 2;

template <class T>
using PerLane = std::array<T, lanes>;

/// Finds the cells of point(lane). The arc tangents are taken for all lanes at once.
template <class Point>
SEICHE_INLINE PerLane<CubePoint> find_cells(const Point& point, int ne) {
  const auto component = [&](double Vec3::*axis) SEICHE_INLINE_LAMBDA {
    return make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA { return point(lane).*axis; });
  };
  const FacePoint<Lanes> places =
      project_on_cube(component(&Vec3::x), component(&Vec3::y), component(&Vec3::z));
  PerLane<CubePoint> cells;
  for (int lane = 0; lane < lanes; ++lane) {
    cells[lane] = find_cell(
        {lane_of(places.face, lane), lane_of(places.along, lane), lane_of(places.across, lane)},
        ne);
  }
  return cells;
}

}  // namespace

Trajectories::Trajectories(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                           double speed_cap)
    : speed_cap_(speed_cap),
      homes_(list.unset<Home>("homes of nodes", n.nodes_in_reach)),
      half_steps_(list, "half steps", n.nodes_in_reach, 3 * shape.chunk_levels),
      departures_(list, "departures", n.nodes_in_reach, shape.levels),
      last_(list, "last departures", n.elements_in_reach, shape.levels),
      previous_(list, "previous departures", n.nodes_in_reach, shape.levels),
      listed_(list.zeros<int>("listed arrivals", shape.levels)),
      arrivals_{{list, "runs of arrivals", n.elements_in_reach, shape.levels},
                {list, "arrivals", shape.levels, n.nodes_in_reach}} {
  list.count<int>(n.sphere_elements);
  // The tracers share that buffer.
  count_exchange(list, n.ghost_nodes(),
                 std::max(lanes_in<Departure, double> * shape.levels - shape.width(), 0));
}

void Trajectories::describe(const Mesh& mesh) {
  std::vector<int> elements(std::size_t{6} * mesh.sphere.ne() * mesh.sphere.ne(), -1);
  for (int e = 0; e < mesh.subdomain.elements_in_reach; ++e)
    elements[mesh.sphere.cell(mesh.subdomain.elements[e])] = e;
  element_of_cell_ = to_device("elements of cells", elements);
  std::vector<Home> homes;
  homes.reserve(mesh.subdomain.nodes.size());
  for (const auto [element, point] : mesh.subdomain.nodes)
    homes.push_back({mesh.sphere.cell(element), element * element_points + point});
  copy_to_device(homes_, homes);
}

const Arrivals& Trajectories::trace(const Mesh& mesh, const AirFlow& flow, const Air& air,
                                    double dt) {
  if (!std::exchange(described_, true)) describe(mesh);
  for (int group = 0; group < flow.flux.shape().level_groups(); ++group)
    find_departures(mesh, flow, air, group, dt);
  const int width = lanes_in<Departure, double> * departures_.width;
  auto* const values = reinterpret_cast<double*>(departures_.values.data());
  mesh.node_ghosts.start(Entries<double>{values, width, width, 1}).finish();
  sort_by_element(mesh);
  return arrivals_;
}

void Trajectories::find_departures(const Mesh& mesh, const AirFlow& flow, const Air& air, int group,
                                   double dt) {
  const int first = flow.flux.shape().first_level(group);
  const LoopRange owned{0, mesh.subdomain.owned_nodes, flow.flux.shape().levels_in(group)};
  const double scale = dt / (2 * earth_radius);
  const Matrix<double> fluxes = flow.flux.chunk(group);
  const Matrix<double> half_steps = half_steps_;
  const auto pressure = flow.surface_pressure;
  const auto layer = air.layer;
  for_each_column(
      "seiche::transport::half_steps", owned, KOKKOS_LAMBDA(int node, int level, int /*column*/) {
        const double per_flux = scale / layer(first + level).at(pressure(node));
        store_vector(&half_steps(node, 3 * level),
                     per_flux * load_vector(&fluxes(node, 3 * level)));
      });
  mesh.node_ghosts.start(half_steps.rows()).finish();

  const int ne = mesh.sphere.ne();
  const double longest = scale * speed_cap_;
  const auto element_of_cell = element_of_cell_;
  const auto points = mesh.points;
  const auto position = mesh.position;
  const auto area = mesh.area;
  const auto homes = homes_;
  const auto departures = departures_;
  // Here the lanes are nodes; those beyond the last repeat it.
  const LoopRange packs{0, ceil_div(owned.end, lanes), owned.level_packs};
  for_each_column(
      "seiche::transport::departures", packs, KOKKOS_LAMBDA(int pack, int level, int /*column*/) {
        const auto node_of = [&](int lane) { return min(pack * lanes + lane, owned.end - 1); };
        PerLane<Vec3> half;
        for (int lane = 0; lane < lanes; ++lane)
          half[lane] = load_vector(&half_steps(node_of(lane), 3 * level));
        for (int iteration = 0; iteration < iterations; ++iteration) {
          const auto middles =
              find_cells([&](int lane) { return position(node_of(lane)) - half[lane]; }, ne);
          for (int lane = 0; lane < lanes; ++lane) {
            const CubePoint& middle = middles[lane];
            const int element = element_of_cell(middle.cell);
            if (element < 0) continue;
            const Points<int>& nodes = points(element);
            const Vec3 found = interpolate(cubic_weights(middle.xi), cubic_weights(middle.eta),
                                           [&](int p) SEICHE_INLINE_LAMBDA {
                                             return load_vector(&half_steps(nodes[p], 3 * level));
                                           });
            half[lane] =
                dot(found, found) > longest * longest ? longest * normalized(found) : found;
          }
        }
        const auto starts =
            find_cells([&](int lane) { return position(node_of(lane)) - 2 * half[lane]; }, ne);
        for (int lane = 0; lane < lanes; ++lane) {
          const int node = node_of(lane);
          CubePoint start = starts[lane];
          if (element_of_cell(start.cell) < 0) {
            const int point = homes(node).order % element_points;
            start = {homes(node).cell, abscissa(point % side_points),
                     abscissa(point / side_points)};
          }
          departures(node, first + level) = {1.0 * start.cell, start.xi, start.eta,
                                             area(node) * air.thickness(first + level, node, dt)};
        }
      });
}

void Trajectories::sort_by_element(const Mesh& mesh) {
  const auto element_of_cell = element_of_cell_;
  const auto homes = homes_;
  const auto departures = departures_;
  const auto last = last_;
  const auto previous = previous_;
  const auto listed = listed_;
  const Arrivals arrivals = arrivals_;
  // The lists count nodes from 1, and are left empty.
  for_each_column(
      "seiche::transport::link_departures", {0, mesh.subdomain.nodes_in_reach, departures.width},
      KOKKOS_LAMBDA(int node, int level, int /*column*/) {
        if (node == 0) listed(level) = 0;
        const int e = element_of_cell(static_cast<int>(departures(node, level).cell));
        if (e >= 0) previous(node, level) = Kokkos::atomic_exchange(&last(e, level), node + 1);
      });
  for_each_column(
      "seiche::transport::sort_arrivals", {0, mesh.subdomain.elements_in_reach, departures.width},
      KOKKOS_LAMBDA(int e, int level, int /*column*/) {
        int count = 0;
        for (int link = last(e, level); link > 0; link = previous(link - 1, level)) ++count;
        const int first = Kokkos::atomic_fetch_add(&listed(level), count);
        Arrival* const list = &arrivals.sorted(level, 0) + first;
        int unfilled = count;
        for (int link = last(e, level); link > 0; link = previous(link - 1, level)) {
          const int node = link - 1;
          const int order = homes(node).order;
          int place = --unfilled;
          for (; place + 1 < count && list[place + 1].order < order; ++place)
            list[place] = list[place + 1];
          const Departure& from = departures(node, level);
          list[place] = {from.xi, from.eta, from.air, node, order};
        }
        arrivals.runs(e, level) = {first, count};
        last(e, level) = 0;
      });
}

}  // namespace seiche::transport
