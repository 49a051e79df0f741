// Solves -laplace(u) = f in the unit cube, with u = 0 on its faces, by multigrid V-cycles on the
// centres of cells. It is written in the stencil layer alone, so it runs on any ranks and back end.

#include <bit>
#include <cmath>
#include <numbers>

#include "core/parallel/run.hpp"
#include "modules/stencil/apply.hpp"
#include "modules/stencil/transfer.hpp"

using namespace seiche;
using namespace seiche::stencil;

/// f + laplace(u). Beyond each face, u is minus its mirror image.
constexpr Value residual_at(Point p, Quantity u, Quantity f, Value h) {
  Value sum = -6. * u(p);
  for (const Offset d : {I, -I, J, -J, K, -K}) sum += p.if_level(d, u(p + d), -u(p));
  return f(p) + (1. / (h * h)) * sum;
}

struct Relax {
  constexpr auto operator()(Quantity u, Quantity f, Value h, Value weight) const {
    return stage([&](Point p) { return u(p) + (weight * h * h / 6.) * residual_at(p, u, f, h); });
  }
};

struct Residual {
  constexpr auto operator()(Quantity u, Quantity f, Value h) const {
    const Quantity r = stage([&](Point p) { return residual_at(p, u, f, h); });
    return std::array{r, stage([&](Point p) { return square(r(p)); })};
  }
};

struct Zero {
  constexpr auto operator()(Quantity like) const {
    return stage([&](Point p) { return 0. * like(p); });
  }
};

struct Level {
  explicit Level(const Domain& grid) : domain(grid) { u.set_boundaries(mirrored(-1.)); }

  /// Jacobi steps with Chebyshev's weights for the waves that the next grid cannot hold.
  void smooth() {
    for (const double weight : {0.5296, 0.8571, 2.2473}) {
      apply(domain, spare, Relax{}, u, f, h, weight);
      std::swap(u, spare);
    }
  }

  /// Leaves the residual in `spare`, and returns its norm.
  double residual() {
    GlobalSum squares;
    apply(domain, std::tie(spare, squares), Residual{}, u, f, h);
    return std::sqrt(squares);
  }

  Domain domain;
  double h = 1. / domain.global_size().i;
  Field<> u = domain.field("u"), f = domain.field("f"), spare = domain.field("spare");
};

void v_cycle(std::span<Level> levels) {
  Level& fine = levels.front();
  fine.smooth();
  if (levels.size() > 1) {
    Level& coarse = levels[1];
    fine.residual();
    restrict_to(coarse.f, fine.spare);
    apply(coarse.domain, coarse.u, Zero{}, coarse.f);
    v_cycle(levels.subspan(1));
    prolong_to(fine.u, coarse.u, {.add = true, .below = -1, .above = -1});
  }
  fine.smooth();
}

void solve(Context& context) {
  using std::numbers::pi;
  const auto n = static_cast<int>(context.settings().integer("cells", {4, 1024}));
  if (!std::has_single_bit(static_cast<unsigned>(n)))
    context.settings().fail("cells", "must be a power of two");
  context.finish_settings();

  std::vector<Level> levels{Level({context.comm(), {.grid = {{n, n, n}}, .halo = 1}})};
  while (levels.back().domain.global_size().i > 2)
    levels.emplace_back(coarsened(levels.back().domain));

  // The answer is a sine, and the first guess holds waves of all lengths.
  Level& finest = levels.front();
  const auto wave = [n](int index) { return std::sin(pi * (index + .5) / n); };
  finest.f.fill_interior([&](Offset p) { return 3 * pi * pi * wave(p.i) * wave(p.j) * wave(p.k); });
  finest.u.fill_interior([](Offset p) { return std::sin(1.0 * p.i * p.j + 3.0 * p.k * p.k); });

  constexpr int most_cycles = 30;
  const double first = finest.residual();
  double slowest = 0;
  int cycles = 0;
  for (double norm = first; norm > 1e-11 * first && cycles < most_cycles; ++cycles) {
    v_cycle(levels);
    const double before = std::exchange(norm, finest.residual());
    slowest = std::max(slowest, norm / before);
  }
  context.report("cycles", formatted("{}", cycles));
  context.report("rate", formatted("{:.6f}", slowest));
  context.report("error", formatted("{:.6e}", maximum(finest.u) / std::pow(wave(n / 2), 3) - 1));
}

int main(int argc, char** argv) {
  return run(
      argc, argv,
      {"seiche-stencil-multigrid", "Poisson's equation in a cube.", {{"run", "Solve it", solve}}});
}
