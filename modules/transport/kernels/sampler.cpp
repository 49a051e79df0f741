#include "modules/transport/kernels/sampler.hpp"

#include <numeric>

#include "core/base/host_threads.hpp"
#include "core/parallel/routing.hpp"
#include "modules/transport/method/overlaps.hpp"

namespace seiche::transport {
namespace {

/// On coarser meshes the quadrature misses an element's area by more than 1e-7. Its mass is then
/// kept as far as the bounds allow; on finer ones its mean is, which also keeps linear relations.
constexpr int least_ne_for_means = 7;

/// Moves the values the same share of the way to their targets, if that way lessens the `missing`
/// mass, until none is missing or they have arrived.
template <class Value, class Target>
SEICHE_INLINE void restore_towards(const Target& target, const Points<Value>& weights,
                                   Points<Value>& q, Value& missing) {
  const Value zero{};
  Points<Value> way;
  for (int p = 0; p < element_points; ++p)
    way[p] = missing > zero ? max(target(p) - q[p], zero) : min(target(p) - q[p], zero);
  const Value room = sum_points([&](int p) SEICHE_INLINE_LAMBDA { return weights[p] * way[p]; });
  const Value share = magnitude(missing) < magnitude(room) ? missing / room : zero + 1;
  for (int p = 0; p < element_points; ++p) q[p] += share * way[p];
  missing -= share * room;
}

/// Gives `q` the mass under the `bilinear` weights that it has under the `quadrature`.
template <class Value>
SEICHE_INLINE void restore_mass(const Points<Value>& quadrature, const Points<Value>& bilinear,
                                bool keep_mean, Points<Value>& q) {
  Value mass{};
  Value held{};
  Value old_weight{};
  Value new_weight{};
  Value low = q[0];
  Value high = q[0];
  for (int p = 0; p < element_points; ++p) {
    mass += quadrature[p] * q[p];
    held += bilinear[p] * q[p];
    old_weight += quadrature[p];
    new_weight += bilinear[p];
    low = min(low, q[p]);
    high = max(high, q[p]);
  }
  Value missing = (keep_mean ? mass * (new_weight / old_weight) : mass) - held;
  const auto inner_neighbour = [&](int p) SEICHE_INLINE_LAMBDA {
    return q[side_points * clamp(p / side_points, 1, 2) + clamp(p % side_points, 1, 2)];
  };
  restore_towards(inner_neighbour, bilinear, q, missing);
  // That falls short only where the edges are nearly level, and then by little.
  const Value bound = missing > Value{} ? high : low;
  restore_towards([&](int /*p*/) SEICHE_INLINE_LAMBDA { return bound; }, bilinear, q, missing);
}

struct MixingRatios {
  Field tracers;
  int tracer;
  Air air;

  SEICHE_INLINE double value(int level, int node) const { return tracers(level, node, tracer); }
  SEICHE_INLINE Hybrid thickness(int level) const { return air.layer(level); }
  SEICHE_INLINE double pressure(int node) const { return air.surface_pressure(node); }
};

struct AreaDensities {
  Matrix<double> values;

  SEICHE_INLINE double value(int column, int node) const { return values(node, column); }
  SEICHE_INLINE static Hybrid thickness(int /*level*/) { return {1, 0}; }
  SEICHE_INLINE static double pressure(int /*node*/) { return 0; }
};

/// The lanes are levels.
template <class Values>
void average_pieces(const Mesh& mesh, const SamplerArrays& arrays, const Values& values, int first,
                    int count) {
  const auto metric = mesh.metric;
  const auto points = mesh.points;
  const bool keep_mean = mesh.sphere.ne() >= least_ne_for_means;
  const int packs = ceil_div(count, lanes);
  for_each_item(
      "seiche::transport::average_pieces", std::int64_t{mesh.subdomain.own_elements} * packs,
      KOKKOS_LAMBDA(int item) {
        const int e = item / packs;
        const int offset = item % packs * lanes;
        if (arrays.first_piece(e) == arrays.first_piece(e + 1)) return;
        const auto by_level = [&](const auto& of) SEICHE_INLINE_LAMBDA {
          return make_pack<double>([&](int lane) SEICHE_INLINE_LAMBDA {
            return of(first + min(offset + lane, count - 1));
          });
        };
        const Lanes a = by_level([&](int k) SEICHE_INLINE_LAMBDA { return values.thickness(k).a; });
        const Lanes b = by_level([&](int k) SEICHE_INLINE_LAMBDA { return values.thickness(k).b; });
        Points<double> pressure;
        Points<Lanes> q;
        Points<Lanes> quadrature;
        Points<Lanes> bilinear;
        for (int p = 0; p < element_points; ++p) {
          const int node = points(e)[p];
          pressure[p] = values.pressure(node);
          q[p] = by_level([&](int k) SEICHE_INLINE_LAMBDA { return values.value(k, node); });
          quadrature[p] = metric(e).area[p] * (a + b * pressure[p]);
        }
        // As in its own map, so that the layers of that map hold the tracer's mass.
        restore_mass(metric(e).area, arrays.totals(e), keep_mean, pressure);
        for (int p = 0; p < element_points; ++p)
          bilinear[p] = arrays.totals(e)[p] * (a + b * pressure[p]);
        restore_mass(quadrature, bilinear, keep_mean, q);

        for (int piece = arrays.first_piece(e); piece < arrays.first_piece(e + 1); ++piece) {
          // Summing differences keeps a uniform field exactly so.
          const Lanes base = q[arrays.points(arrays.first_term(piece))];
          Lanes rise{};
          Lanes air{};
          for (int term = arrays.first_term(piece); term < arrays.first_term(piece + 1); ++term) {
            const int p = arrays.points(term);
            const Lanes weight = arrays.weights(term) * (a + b * pressure[p]);
            rise += weight * (q[p] - base);
            air += weight;
          }
          const Lanes mean = base + rise / air;
          for (int lane = 0; lane < lanes && offset + lane < count; ++lane) {
            arrays.pieces(piece, 2 * (offset + lane)) = lane_of(mean, lane);
            arrays.pieces(piece, 2 * (offset + lane) + 1) = lane_of(air, lane);
          }
        }
      });
}

void average_cells(const SamplerArrays& arrays, int count, double least) {
  const int cells = arrays.first_in_cell.extent_int(0) - 1;
  for_each_column(
      "seiche::transport::average_cells", {0, cells, count},
      KOKKOS_LAMBDA(int cell, int level, int /*column*/) {
        double base = 0;
        double rise = 0;
        double air = 0;
        for (int i = arrays.first_in_cell(cell); i < arrays.first_in_cell(cell + 1); ++i) {
          const double* const piece = &arrays.pieces(arrays.pieces_in_cells(i), 2 * level);
          if (air == 0) base = piece[0];
          rise += piece[1] * (piece[0] - base);
          air += piece[1];
        }
        arrays.results(level * cells + cell) = max(air > 0 ? base + rise / air : 0.0, least);
      });
}

int levels_in_a_batch(const OutputGrid& grid, double elements, int levels) {
  constexpr double most_values = 1 << 20;  // on all ranks together
  const double each = std::max(static_cast<double>(grid.cells()), elements);
  return std::clamp(static_cast<int>(std::ceil(most_values / each)), 1, levels);
}

/// About how many cells these elements cover, which is more near a pole, and how many of those are
/// among `wanted`.
std::pair<double, double> cells_under(const CubedSphere& sphere, IndexRange elements,
                                      const OutputGrid& grid, IndexRange wanted) {
  constexpr int samples = element_points - edge_points;
  const double step = pi / grid.latitudes;
  const double area = 4 * pi / (6.0 * sphere.ne() * sphere.ne() * samples);
  std::pair<double, double> cells;
  for (auto e = static_cast<int>(elements.begin); e < elements.end; ++e) {
    for (int i = 0; i < samples; ++i) {
      const Angles place = to_angles(sphere.position({e, inner_point(i)}));
      const GlobalIndex cell =
          grid.index(static_cast<GlobalIndex>((place.lat + pi / 2) / step),
                     static_cast<GlobalIndex>(std::fmod(place.lon + 2 * pi, 2 * pi) / step));
      const double count = cell < 0 ? 0 : area / (step * step * std::cos(place.lat));
      cells.first += count;
      if (cell >= wanted.begin && cell < wanted.end) cells.second += count;
    }
  }
  return cells;
}

/// A piece, as the rank of its cell hears of it.
struct PieceOfCell {
  GlobalIndex cell;
  int rank;
  int piece;
};

}  // namespace

SamplerArrays::SamplerArrays(ArrayList& list, const Sizes& n)
    : totals(list.unset<Points<double>>("bilinear weights", n.elements)),
      first_piece(list.zeros<int>("first pieces", n.elements + 1)),
      first_term(list.zeros<int>("first terms", n.own_pieces + 1)),
      weights(list.unset<double>("weights of overlaps", n.terms)),
      points(list.unset<std::uint8_t>("points of overlaps", n.terms)),
      pieces(list, "means of overlaps", static_cast<std::int64_t>(n.own_pieces + n.ghost_pieces),
             2 * n.levels_at_once),
      first_in_cell(list.zeros<int>("first pieces of cells", n.cells + 1)),
      pieces_in_cells(list.unset<int>("pieces of cells", n.pieces_in_cells)),
      results(list.unset<double>("sampled values", n.cells * n.levels_at_once)) {}

Sampler::Prediction Sampler::predict(ArrayList& list, const CubedSphere& sphere, int ranks,
                                     int rank, const OutputGrid& grid, int levels) {
  const IndexRange elements = even_share(sphere.elements(), ranks, rank);
  const IndexRange own_cells = even_share(grid.cells(), ranks, rank);
  const auto cells = static_cast<double>(own_cells.size());
  const auto [covered, kept] =
      ranks == 1 ? std::pair(cells, cells) : cells_under(sphere, elements, grid, own_cells);
  // The side of a cell in those of an element, and the pieces and terms of a cell that follow.
  const double side = 1.7 * sphere.ne() / grid.latitudes;
  const auto pieces = [&](double count) {
    return static_cast<std::size_t>(std::max(count, 0.0) * std::pow(1 + side, 2));
  };
  const SamplerArrays arrays(
      list, {.elements = static_cast<std::size_t>(elements.size()),
             .terms = static_cast<std::size_t>(covered * std::pow(2 + 4 * side, 2)),
             .own_pieces = pieces(covered),
             .ghost_pieces = pieces(cells - kept),
             .cells = static_cast<std::size_t>(cells),
             .pieces_in_cells = pieces(cells),
             .levels_at_once = levels_in_a_batch(grid, sphere.elements(), levels)});
  return {.sampled = static_cast<std::size_t>(cells) * arrays.pieces.width / 2,
          .buffered = (pieces(cells - kept) + pieces(covered - kept)) * arrays.pieces.width};
}

Sampler::Sampler(const Mesh& mesh, const OutputGrid& grid, int levels, Weighting weighting)
    : mesh_(mesh), points_{even_share(grid.cells(), mesh.comm.size(), mesh.comm.rank())} {
  const Communicator& comm = mesh.comm;
  std::vector<Overlaps> overlaps(mesh.subdomain.own_elements);
  for_each_on_host(std::ssize(overlaps), [&](std::int64_t e) {
    overlaps[e] = find_overlaps(mesh.sphere, mesh.subdomain.elements[e], grid, weighting);
  });
  Overlaps all;
  std::vector<Points<double>> totals;
  std::vector<int> first_piece{0};
  std::vector<int> first_term{0};
  std::vector<PieceOfCell> pieces;
  collectively(comm, [&] {
    for (Overlaps& element : overlaps) {
      all.weights.insert(all.weights.end(), element.weights.begin(), element.weights.end());
      all.points.insert(all.points.end(), element.points.begin(), element.points.end());
      to_local(std::ssize(all.weights), "overlaps of elements with the output's cells");
      for (std::size_t i = 0; i < element.cells.size(); ++i) {
        pieces.push_back({element.cells[i], comm.rank(), static_cast<int>(pieces.size())});
        first_term.push_back(first_term.back() + element.counts[i]);
      }
      first_piece.push_back(static_cast<int>(pieces.size()));
      totals.push_back(element.totals);
      element = {};
    }
  });

  // They arrive by rank, and so by element.
  const int own_pieces = first_piece.back();
  pieces = route(comm, std::move(pieces), [&](const PieceOfCell& piece) {
    return even_share_owner(grid.cells(), comm.size(), piece.cell);
  });
  const IndexRange cells = points_[0];
  std::vector<int> first_in_cell(cells.size() + 1);
  for (const PieceOfCell& piece : pieces) ++first_in_cell[piece.cell - cells.begin + 1];
  std::partial_sum(first_in_cell.begin(), first_in_cell.end(), first_in_cell.begin());
  std::vector<int> next = first_in_cell;
  std::vector<int> pieces_in_cells(pieces.size());
  std::vector<Ghost> ghosts;
  for (const auto& [cell, rank, piece] : pieces) {
    const int row = rank == comm.rank() ? piece : own_pieces + static_cast<int>(ghosts.size());
    if (rank != comm.rank()) ghosts.push_back({piece, row, rank});
    pieces_in_cells[next[cell - cells.begin]++] = row;
  }
  piece_ghosts_.emplace(
      IndexMap(comm, ghosts, [](GlobalIndex piece) { return static_cast<LocalIndex>(piece); }));

  arrays_ = allocate<SamplerArrays>(SamplerArrays::Sizes{
      totals.size(), all.weights.size(), first_term.size() - 1, ghosts.size(), next.size() - 1,
      pieces.size(), levels_in_a_batch(grid, mesh.sphere.elements(), levels)});
  copy_to_device(arrays_.totals, totals);
  copy_to_device(arrays_.first_piece, first_piece);
  copy_to_device(arrays_.first_term, first_term);
  copy_to_device(arrays_.weights, all.weights);
  copy_to_device(arrays_.points, all.points);
  copy_to_device(arrays_.first_in_cell, first_in_cell);
  copy_to_device(arrays_.pieces_in_cells, pieces_in_cells);
}

template <class Values>
std::vector<double> Sampler::sample_batches(const Values& values, IndexRange levels, double least) {
  const int most = arrays_.pieces.width / 2;
  std::vector<double> results;
  for (auto first = static_cast<int>(levels.begin); first < levels.end; first += most) {
    const int count = std::min(most, static_cast<int>(levels.end) - first);
    average_pieces(mesh_, arrays_, values, first, count);
    Entries<double> filled = arrays_.pieces.rows();
    filled.width = 2 * count;
    piece_ghosts_.value().start(filled).finish();
    average_cells(arrays_, count, least);
    std::vector<double> batch = to_host(arrays_.results, 0, count * points_[0].size());
    if (count == levels.size()) return batch;
    results.insert(results.end(), batch.begin(), batch.end());
  }
  return results;
}

std::vector<double> Sampler::sample(const Field& tracers, int tracer, const Air& air,
                                    IndexRange levels, double least) {
  return sample_batches(MixingRatios{tracers, tracer, air}, levels, least);
}

std::vector<double> Sampler::sample(const Matrix<double>& values, IndexRange columns,
                                    double least) {
  return sample_batches(AreaDensities{values}, columns, least);
}

}  // namespace seiche::transport
