// A source spread over the elements around it, by the kernel of moving least squares (Lancaster and
// Salkauskas 1981, Math. Comp. 37). With a window W centred on the source at x0, the density
//   w(x) = W(x) c(x),   such that the integral of w p is p(x0) for every polynomial p of c's
//   degree,
// radiates as the point does, but holds none of the detail that an element cannot carry.
#include "modules/wave/method/source_spread.hpp"

#include <numeric>

#include "core/geometry/box_tree.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave {
namespace {

/// The window's radius, in mean edges. It shrinks as the order rises and the waves get shorter.
double window_radius(int order) { return std::min(1.2, 6.0 / (order + 1)); }

/// A cell that a source reaches.
struct Reached {
  std::size_t source;
  GlobalIndex id;
  Tetrahedron shape;
};

/// Strain jumps where the moduli do, so a source stays on its side of an interface.
bool is_alike(const SourceHome& home, const Cell& cell) {
  const Moduli moduli = cell.material.moduli();
  const auto near = [](double a, double b) { return std::abs(a - b) <= 0.1 * std::max(a, b); };
  return cell.volume == home.volume && near(moduli.mu, home.moduli.mu) &&
         near(moduli.bulk(), home.moduli.bulk()) && near(moduli.density, home.moduli.density);
}

/// The products of powers of the coordinates, by rising degree.
void monomials(Vec3 x, int degree, std::vector<double>& values) {
  values.assign(1, 1);
  for (int n = 1; n <= degree; ++n) {
    const int end = cell_size(n - 1);
    for (int i = end - face_size(n - 1); i < end; ++i) values.push_back(x.x * values[i]);
    for (int i = end - n; i < end; ++i) values.push_back(x.y * values[i]);
    values.push_back(x.z * values[end - 1]);
  }
}

class Spreader {
 public:
  explicit Spreader(int order)
      : order_(order), degree_(order + 1), rule_(tetrahedron_rule(order + 2)) {
    for (const QuadraturePoint& point : rule_) bases_.push_back(basis_values(order - 1, point.at));
  }

  /// For each cell, the integrals of the density times the basis; none if the window misses it.
  std::vector<std::vector<double>> weights(Vec3 centre, double radius,
                                           std::span<const Reached> cells) const {
    const std::vector<double> polynomial = fit(centre, radius, cells);
    std::vector<std::vector<double>> all(cells.size());
    std::vector<double> powers;
    for (std::size_t c = 0; c < cells.size(); ++c) {
      sample(centre, radius, cells[c].shape, [&](std::size_t q, Vec3 x, double weight) {
        monomials(x, degree_, powers);
        const double density =
            weight * std::inner_product(powers.begin(), powers.end(), polynomial.begin(), 0.0);
        all[c].resize(bases_[q].size());
        for (std::size_t i = 0; i < all[c].size(); ++i) all[c][i] += density * bases_[q][i];
      });
    }
    return all;
  }

 private:
  /// Calls visit(point's number, place in radii from the centre, weight times window).
  template <class Visit>
  void sample(Vec3 centre, double radius, const Tetrahedron& shape, const Visit& visit) const {
    const double volume = shape.volume() / std::pow(radius, 3);
    for (std::size_t q = 0; q < rule_.size(); ++q) {
      const Vec3 x = (1 / radius) * (shape.point(rule_[q].at) - centre);
      const double inside = 1 - dot(x, x);
      if (inside > 0) visit(q, x, volume * rule_[q].weight * std::pow(inside, 6));
    }
  }

  /// The coefficients of c. The normal equations need only the window's moments.
  std::vector<double> fit(Vec3 centre, double radius, std::span<const Reached> cells) const {
    std::vector<double> moments(cell_size(2 * degree_));
    std::vector<double> powers;
    for (const Reached& cell : cells) {
      sample(centre, radius, cell.shape, [&](std::size_t /*q*/, Vec3 x, double weight) {
        monomials(x, 2 * degree_, powers);
        for (std::size_t i = 0; i < moments.size(); ++i) moments[i] += weight * powers[i];
      });
    }
    const int size = cell_size(degree_);
    std::vector<MultiIndex> exponents(size);
    for (int i = 0; i < size; ++i) exponents[i] = cell_index(degree_, i);
    const Cholesky normal(size, [&](int i, int j) {
      const MultiIndex a = exponents[i];
      const MultiIndex b = exponents[j];
      // Where the cells are few or flat, the moments beyond the elements' own degree give way.
      const double ridge = i != j ? 0 : i < cell_size(order_ - 1) ? 1e-13 : 1e-8;
      return (1 + ridge) * moments[cell_number({{0, a[1] + b[1], a[2] + b[2], a[3] + b[3]}})];
    });
    std::vector<double> at_centre(size);
    at_centre[0] = 1;
    return normal.solve(at_centre);
  }

  int order_;
  int degree_;
  std::vector<QuadraturePoint> rule_;
  std::vector<std::vector<double>> bases_;
};

}  // namespace

std::vector<SourceShare> spread_sources(const Domain& domain,
                                        const std::vector<SourceHome>& homes) {
  const double edges_in_radius = window_radius(domain.scheme.order);
  std::vector<Bounds> reaches;
  for (const SourceHome& home : homes) {
    const double radius = edges_in_radius * home.edge;
    reaches.push_back(Bounds{home.position, home.position}.widened({radius, radius, radius}));
  }
  const BoxTree tree(reaches);
  std::vector<Reached> reached;
  std::vector<bool> is_here(homes.size());
  for (const Cell& cell : domain.inner_cells()) {
    const Bounds bounds = cell.shape.bounds();
    tree.for_each_overlap(bounds, [&](std::size_t s) {
      const double distance = std::sqrt(bounds.squared_distance(homes[s].position));
      if (distance >= edges_in_radius * homes[s].edge || !is_alike(homes[s], cell)) return;
      reached.push_back({s, cell.id, cell.shape});
      is_here[s] = true;
    });
  }
  // Each rank that a source reaches makes the whole fit, in the same order.
  reached = domain.comm.concatenate(reached);
  std::ranges::sort(reached, {}, [](const Reached& r) { return std::pair(r.source, r.id); });

  const Spreader spreader(domain.scheme.order);
  std::vector<std::vector<SourceShare>> by_source(homes.size());
  for_each_on_host(std::ssize(homes), [&](std::size_t s) {
    if (!is_here[s]) return;
    const std::span<const Reached> cells(
        std::ranges::lower_bound(reached, s, {}, &Reached::source),
        std::ranges::upper_bound(reached, s, {}, &Reached::source));
    auto weights = spreader.weights(homes[s].position, edges_in_radius * homes[s].edge, cells);
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const auto own = std::ranges::lower_bound(domain.cells, cells[c].id, {}, &Cell::id);
      if (weights[c].empty() || own == domain.cells.end() || own->id != cells[c].id) continue;
      by_source[s].push_back(
          {s, static_cast<std::size_t>(own - domain.cells.begin()), std::move(weights[c])});
    }
  });
  std::vector<SourceShare> shares;
  for (std::vector<SourceShare>& some : by_source)
    std::ranges::move(some, std::back_inserter(shares));
  return shares;
}

}  // namespace seiche::wave
