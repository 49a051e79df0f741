#include "modules/transport/kernels/mass_fixer.hpp"

#include <cmath>
#include <limits>

#include "modules/transport/method/chebyshev.hpp"

namespace seiche::transport {
namespace {

/// Of Chebyshev's iteration for χ, an even number, and the ratio of the eigenvalues
/// that it damps. Longer waves are left, in which trajectories and air agree closely.
constexpr int flux_iterations = 32;
constexpr double eigenvalue_ratio = 100;
/// Each takes missing mass one edge further, and evens out more of the quadrature's noise.
constexpr int sharing_rounds(bool limited) { return limited ? 2 : 24; }
/// After those, a smooth field lacks less than this share of its room at nearly every vertex.
constexpr double trace_of_room = 2e-3;
/// A fresh spike may gain most of its mass again, and fill the room around it. Further rounds place
/// that while they help, until what is left is this share of the layer's room.
constexpr double negligible_leftover = 1e-4;
constexpr int most_overflow_rounds = 16;

/// d; d without the part that b explains; χ and its iterate before; b along each axis of the cube.
enum AirPlane : int {
  missing,
  unexplained,
  potential,
  older_potential,
  bulge,
  air_planes = bulge + 3
};

int whole_packs(int levels) { return ceil_div(levels, lanes) * lanes; }

/// Over the corners that meet in a vertex, of term(corner).
template <class Term>
SEICHE_INLINE Lanes sum_corners(const Vertex& vertex, const Term& term) {
  Lanes sum{};
  for (const Corner& corner : vertex.corners) {
    if (corner.element >= 0) sum += term(corner);
  }
  return sum;
}

/// Over a vertex and its neighbours, of term(vertex).
template <class Term>
SEICHE_INLINE Lanes sum_around(int v, const Vertex& vertex, const Term& term) {
  Lanes sum = term(v);
  for (const int other : vertex.neighbours) sum += term(other);
  return sum;
}

void gather_air(const LoopRange& span, const Array<Vertex>& vertices, const Planes& corners,
                const Planes& air) {
  for_each_column<lanes>(
      "seiche::transport::missing_air", span, KOKKOS_LAMBDA(int v, int /*pack*/, int level) {
        const auto tally = [&](const Corner& corner, int plane) SEICHE_INLINE_LAMBDA {
          return load(corners.at(corner.element, plane, level));
        };
        store(air.at(v, missing, level),
              sum_corners(vertices(v), [&](const Corner& corner) SEICHE_INLINE_LAMBDA {
                return tally(corner, corner.index);
              }));
        for (int axis = 0; axis < 3; ++axis) {
          store(air.at(v, bulge + axis, level),
                sum_corners(vertices(v), [&](const Corner& corner) SEICHE_INLINE_LAMBDA {
                  const int along = corner.axis[0] == axis ? 0 : 1;
                  const double share = corner.axis[along] == axis ? corner.share[along] : 0;
                  return share / 8 * tally(corner, element_corners + along);
                }));
        }
        store(air.at(v, potential, level), Lanes{});
        store(air.at(v, older_potential, level), Lanes{});
      });
}

void explain_air(const LoopRange& span, const Array<Vertex>& vertices, const Planes& air) {
  for_each_column<lanes>(
      "seiche::transport::explain_air", span, KOKKOS_LAMBDA(int v, int /*pack*/, int level) {
        Lanes rest = load(air.at(v, missing, level));
        for (int i = 0; i < element_corners; ++i) {
          const int plane = bulge + vertices(v).axes[i];
          rest -=
              load(air.at(vertices(v).neighbours[i], plane, level)) - load(air.at(v, plane, level));
        }
        store(air.at(v, unexplained, level), rest);
      });
}

/// Overwrites the iterate before the one in the plane `from`.
void relax(const LoopRange& span, const Array<Vertex>& vertices, const Planes& air, int from,
           int to, double momentum, double gain) {
  for_each_column<lanes>(
      "seiche::transport::air_potential", span, KOKKOS_LAMBDA(int v, int /*pack*/, int level) {
        if (vertices(v).open) return;
        const Lanes own = load(air.at(v, from, level));
        Lanes residual = load(air.at(v, unexplained, level));
        for (const int other : vertices(v).neighbours)
          residual += load(air.at(other, from, level)) - own;
        store(air.at(v, to, level),
              own + momentum * (own - load(air.at(v, to, level))) + gain * residual);
      });
}

void gather_tallies(const LoopRange& span, const Array<Vertex>& vertices, const Planes& tallies,
                    const Planes& air, int first_level, const Matrix<double>& tracers,
                    const Planes& out) {
  for_each_column<lanes>(
      "seiche::transport::missing_mass", span, KOKKOS_LAMBDA(int v, int level, int column) {
        const Vertex& vertex = vertices(v);
        const auto quarter = [&](ElementTally tally) SEICHE_INLINE_LAMBDA {
          return 0.25 * sum_corners(vertex, [&](const Corner& corner) SEICHE_INLINE_LAMBDA {
                   return load(tallies.at(corner.element, tally, column));
                 });
        };
        const Lanes q = load(&tracers(vertex.node, column));
        const auto of_air = [&](int plane) { return *air.at(v, plane, first_level + level); };
        Lanes due = quarter(missing_detail);
        const Lanes lost = due + of_air(missing) * q;
        for (int i = 0; i < element_corners; ++i) {
          due += (of_air(bulge + vertex.axes[i]) - of_air(potential)) *
                 (load(&tracers(vertices(vertex.neighbours[i]).node, column)) - q);
        }
        const Lanes either = quarter(room_either);
        store(out.at(v, Fillings::lost, column), lost);
        store(out.at(v, Fillings::due, column), due);
        store(out.at(v, Fillings::either, column), either);
        store(out.at(v, Fillings::above, column), max(quarter(room_above), either));
        store(out.at(v, Fillings::below, column), max(quarter(room_below), either));
      });
}

/// In the first rounds a vertex offers all its mass, and gains and losses go the same ways, so that
/// they cancel.
struct Spreading {
  SEICHE_INLINE Lanes kept(const Lanes& /*mass*/, const Room& /*room*/, int /*column*/) const {
    return Lanes{};
  }
  SEICHE_INLINE static Lanes weight(const Lanes& /*mass*/, const Room& room,
                                    const Lanes& /*sign*/) {
    return room.either + (room.above + room.below) * (1.0 / 32);
  }
};

/// In the later ones it offers what it has no room for, mostly to those that have room left.
struct Overflowing {
  SEICHE_INLINE Lanes kept(const Lanes& mass, const Room& room, int column) const {
    return load(&chosen(column)) > Lanes{} ? clamp(mass, -room.below, room.above) : mass;
  }
  SEICHE_INLINE static Lanes weight(const Lanes& mass, const Room& room, const Lanes& sign) {
    const Lanes placed = clamp(mass, -room.below, room.above);
    return (sign > Lanes{} ? room.above - placed : room.below + placed) +
           (room.above + room.below) * 0x1p-12;
  }

  Array<double> chosen;  // (column), positive if it takes part
};

/// Collective. Each vertex offers mass to itself and its neighbours, who take it by their weights.
template <class Rule>
void share_round(const LoopRange& span, const Array<Vertex>& vertices, const Fillings& fillings,
                 Exchange<double>& ghosts, const Rule& rule) {
  const Planes at = fillings.vertices;
  for_each_column<lanes>(
      "seiche::transport::offer_mass", span, KOKKOS_LAMBDA(int v, int /*level*/, int column) {
        const auto due = [&](int other) SEICHE_INLINE_LAMBDA {
          return load(at.at(other, Fillings::due, column));
        };
        const Lanes offered = due(v) - rule.kept(due(v), fillings.room_at(v, column), column);
        const Lanes weights = sum_around(v, vertices(v), [&](int other) SEICHE_INLINE_LAMBDA {
          return Rule::weight(due(other), fillings.room_at(other, column), offered);
        });
        // The share must stay finite where there is next to no room.
        const Lanes least = 0x1p-40 * magnitude(offered) + 0x1p-1000;
        store(at.at(v, Fillings::offer, column), offered / max(weights, least));
      });
  ghosts.start(at.entries(Fillings::offer, 1)).finish();
  for_each_column<lanes>(
      "seiche::transport::take_mass", span, KOKKOS_LAMBDA(int v, int /*level*/, int column) {
        const Room room = fillings.room_at(v, column);
        const Lanes due = load(at.at(v, Fillings::due, column));
        const Lanes taken = sum_around(v, vertices(v), [&](int other) SEICHE_INLINE_LAMBDA {
          const Lanes share = load(at.at(other, Fillings::offer, column));
          return share * Rule::weight(due, room, share);
        });
        store(at.at(v, Fillings::due, column), rule.kept(due, room, column) + taken);
      });
}

/// Leaves to the whole layer what is due at a vertex, if that is a trace of its room.
void pass_on_traces(const LoopRange& span, const Fillings& fillings) {
  for_each_column<lanes>(
      "seiche::transport::pass_on_traces", span, KOKKOS_LAMBDA(int v, int /*level*/, int column) {
        double* const place = fillings.vertices.at(v, Fillings::due, column);
        const Lanes due = load(place);
        const Lanes least = trace_of_room * fillings.room_at(v, column).either + 0x1p-1000;
        store(place, due * (clamp(magnitude(due), least, 2 * least) / least - 1));
      });
}

/// Sums over a layer: the mass still missing, the room left, and roughly the mass that it holds.
enum Leftover : int { still_missing, left_above, left_below, held, leftovers };

/// The first `count` of them, as (Leftover, column).
std::vector<double> sum_leftovers(const Mesh& mesh, const LoopRange& span,
                                  const Array<Vertex>& vertices, const Air& air, int first_level,
                                  const Matrix<double>& tracers, const Planes& at, int count) {
  const int columns = span.level_packs * span.packs * lanes;
  const double cell_area = std::pow(3 * mean_spacing(mesh.sphere.ne()), 2);
  return mesh.sums(
      "seiche::transport::leftovers", span.end, count * columns,
      KOKKOS_LAMBDA(std::int64_t v, int index) {
        const int which = index / columns;
        const int column = index - which * columns;
        if (which == held) {
          const int node = vertices(v).node;
          return cell_area * std::fabs(tracers(node, column)) *
                 air.thickness(first_level + column / (span.packs * lanes), node);
        }
        const double above = *at.at(v, Fillings::above, column);
        const double below = *at.at(v, Fillings::below, column);
        const double placed = clamp(*at.at(v, Fillings::due, column), -below, above);
        if (which == still_missing) return *at.at(v, Fillings::lost, column) - placed;
        return which == left_above ? above - placed : below + placed;
      });
}

}  // namespace

double take_room(double& missing, double above, double below) {
  const double room = std::max(missing > 0 ? above : below, 0.0);
  const double restored = std::clamp(missing, -room, room);
  missing -= restored;
  return room > 0 ? restored / room : 0;
}

MassFixer::MassFixer(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape,
                     const Method& method)
    : shape_(shape),
      reach_(method.reach()),
      limited_(method.limited),
      vertices_(list.unset<Vertex>("vertices", VertexGraph::most_vertices(n))),
      missing_air_(list, "missing air", n.local_elements, air_tallies, whole_packs(shape.levels)),
      air_(list, "air at vertices", VertexGraph::most_vertices(n), air_planes,
           whole_packs(shape.levels)),
      tallies_(list, "element tallies", n.local_elements, element_tallies, shape.width()),
      fillings_{list.unset<AtCorners<int>>("vertices of elements", n.elements_in_reach),
                {list, "mass at vertices", VertexGraph::most_vertices(n), Fillings::planes,
                 shape.width()},
                list.zeros<double>("layers' shares", shape.width())} {
  count_exchange(list, n.ghost_elements(),
                 std::max(missing_air_.values.width, tallies_.values.width));
  count_exchange(list, n.ghost_elements(), std::max(5 * air_.width, 3 * shape.width()));
}

double MassFixer::values_sent(const PredictedSubdomain& n) const {
  // An element has one vertex for its nine nodes, and a line of nodes has one in three.
  const double elements = n.ghost_elements();
  const double vertices = elements + (n.sent_nodes - 9 * elements) / 3;
  const double of_air = air_tallies * elements + (5 + flux_iterations) * vertices;
  const double of_tracer =
      static_cast<int>(element_tallies) * elements + (sharing_rounds(limited_) + 6) * vertices;
  return of_air * air_.width +
         of_tracer * shape_.components * shape_.level_groups() * shape_.chunk_levels;
}

void MassFixer::connect(const Mesh& mesh) {
  const VertexGraph graph(mesh.sphere, mesh.subdomain, reach_);
  owned_ = graph.owned;
  copy_to_device(vertices_, graph.vertices);
  copy_to_device(fillings_.vertices_of, graph.of_element);
  std::vector<GlobalIndex> names;
  names.reserve(graph.vertices.size());
  for (const Vertex& vertex : graph.vertices)
    names.push_back(mesh.sphere.node_name(mesh.subdomain.nodes[vertex.node]));
  const auto ghosts = names.begin() + owned_;
  ghosts_.emplace(IndexMap::from_lists(mesh.comm, {names.begin(), ghosts}, {ghosts, names.end()}));
}

void MassFixer::balance_air(const Mesh& mesh) {
  if (!ghosts_) connect(mesh);
  Exchange<double>& ghosts = ghosts_.value();
  const LoopRange span{0, owned_, air_.width / lanes};
  mesh.element_ghosts.start(missing_air_.values.rows()).finish();
  gather_air(span, vertices_, missing_air_, air_);
  ghosts.start(air_.entries(potential, air_planes - potential)).finish();
  explain_air(span, vertices_, air_);

  constexpr double most = 8;  // of the graph's Laplacian
  const double least = std::max(most / eigenvalue_ratio, 4.0 / std::pow(mesh.sphere.ne() + 1, 2));
  ChebyshevSteps steps(least, most);
  for (int i = 0; i < flux_iterations; ++i, steps.advance()) {
    const int from = i % 2 == 0 ? potential : older_potential;
    const int to = i % 2 == 0 ? older_potential : potential;
    relax(span, vertices_, air_, from, to, steps.momentum(), steps.gain());
    ghosts.start(air_.entries(to, 1)).finish();
  }
}

std::vector<double> MassFixer::share_out(const Mesh& mesh, const Air& air,
                                         const Matrix<double>& tracers, int group) {
  const LoopRange span = tracer_loop(shape_, group, owned_);
  const Planes& at = fillings_.vertices;
  Exchange<double>& ghosts = ghosts_.value();
  mesh.element_ghosts.start(tallies_.values.rows()).finish();
  gather_tallies(span, vertices_, tallies_, air_, shape_.first_level(group), tracers, at);
  ghosts.start(at.entries(Fillings::either, 3)).finish();
  for (int round = 0; round < sharing_rounds(limited_); ++round)
    share_round(span, vertices_, fillings_, ghosts, Spreading{});
  if (!limited_) pass_on_traces(span, fillings_);
  ghosts.start(at.entries(Fillings::due, 1)).finish();

  // Each column decides for itself, so that its bits do not depend on the others in its chunk.
  const std::size_t columns = std::size_t{1} * span.level_packs * shape_.chunk_components;
  std::vector<double> chosen(columns, 1);
  std::vector<double> left(leftovers * columns);
  for (int round = 0; round < most_overflow_rounds && std::ranges::max(chosen) > 0; ++round) {
    copy_to_device(fillings_.layer_share, chosen);
    share_round(span, vertices_, fillings_, ghosts, Overflowing{fillings_.layer_share});
    ghosts.start(at.entries(Fillings::due, 1)).finish();
    const std::vector<double> before = left;
    // What the layer holds does not change.
    std::ranges::copy(sum_leftovers(mesh, span, vertices_, air, shape_.first_level(group), tracers,
                                    at, round == 0 ? leftovers : held),
                      left.begin());
    for (std::size_t c = 0; c < columns; ++c) {
      const auto sum = [&](Leftover which) { return left[which * columns + c]; };
      const double negligible = std::max(
          negligible_leftover * std::min(sum(left_above), sum(left_below)), 1e-12 * sum(held));
      const bool helped = round == 0 || std::abs(left[c]) < 0.98 * std::abs(before[c]);
      if (!helped || std::abs(left[c]) <= negligible) chosen[c] = 0;
    }
  }

  std::vector<double> shares(columns);
  for (std::size_t c = 0; c < columns; ++c) {
    const auto sum = [&](Leftover which) { return left[which * columns + c]; };
    shares[c] = take_room(left[c], sum(left_above), sum(left_below));
    if (std::abs(left[c]) <= std::numeric_limits<double>::epsilon() * sum(held)) left[c] = 0;
  }
  copy_to_device(fillings_.layer_share, shares);
  left.resize(columns);
  return left;
}

}  // namespace seiche::transport
