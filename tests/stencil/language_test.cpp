#include "modules/stencil/operators/horizontal_diffusion.hpp"
#include "modules/stencil/operators/vertical_advection.hpp"
#include "modules/stencil/reduce.hpp"
#include "tests/stencil/support.hpp"

namespace seiche::stencil {
namespace {

using seiche::testing::fails_with;
using F = Field<>;

static_assert(reach_of<HorizontalDiffusion, F, F>(0) == halo_of(2));
static_assert(reach_of<HorizontalDiffusion, F, F>(1) == Reach{});
static_assert(reach_of<Repeated<HorizontalDiffusion, 3>, F, F>(0) == halo_of(6));
static_assert(reach_of<Repeated<HorizontalDiffusion, 3>, F, F>(1) == halo_of(4));
static_assert(reach_of<VerticalAdvection, F, F, F, F, F, double, double>(1) ==
              Reach{{0, 0, 0}, {1, 0, 1}});

template <int steps>
constexpr int work_of_diffusion() {
  int work = 0;
  for (const auto& group :
       detail::Compiled<Repeated<HorizontalDiffusion, steps>, F, F, F>::plan.groups) {
    work += group.work;
  }
  return work;
}
static_assert(work_of_diffusion<12>() == 12 * work_of_diffusion<1>(), "linear in the depth");

Domain make_domain(Offset size, int halo = 3) {
  return {Communicator::world(), {.grid = {size, true, true}, .halo = halo}};
}

F noisy(const Domain& domain, const std::string& name, int seed, double scale = 1) {
  F field = domain.field(name);
  field.fill_interior([=](Offset p) { return scale * noise(p, seed); });
  return field;
}

TEST(ParallelLanguage, FusedStepsGiveTheBitsOfSeparateOnes) {
  const Domain domain = make_domain({301, 70, 2}, 6);
  const F coeff = noisy(domain, "coeff", 1, 0.02);
  F phi = noisy(domain, "phi", 0);
  F other = domain.field("other");
  F fused = domain.field("fused");
  apply(domain, fused, Repeated<HorizontalDiffusion, 3>{}, phi, coeff);
  for (int step = 0; step < 3; ++step) {
    apply(domain, other, HorizontalDiffusion{}, phi, coeff);
    std::swap(phi, other);
  }
  EXPECT_EQ(fused.values(), phi.values());
}

struct Functions {
  constexpr auto operator()(Quantity a, Quantity along_i, Quantity along_j, Value scale) const {
    const Quantity cached = filled(a);
    return std::array{
        stage([&](Point p) {
          Value last = pow(2. + a(p), scale);
          last /= sqrt(max(0., scale, a(p), -1.));
          return exp(a(p)) + log(2. + a(p)) * sqrt(max({a(p), 0., -a(p)})) + last;
        }),
        stage([&](Point p) {
          const Value x = cached(p + I);
          return where((x > 0. && x <= .5) || !(x >= -.5), along_i(p + I), along_j(p - J));
        }),
        stage([&](Point p) {
          return p.on({1, 2}, 10. * p.level() + scale, p.on({-2, -2}, p.levels(), -1.)) +
                 100. * (p.level() == 4.);
        })};
  }
};

TEST(ParallelLanguage, FunctionsConditionsAndLevels) {
  const Domain domain = make_domain({19, 6, 7});
  const F a = noisy(domain, "a", 0);
  auto along_i = domain.field<double, Axes::i>("along_i");
  auto along_j = domain.field<double, Axes::j>("along_j");
  along_i.fill([](Offset p) { return p.i; });
  along_j.fill([](Offset p) { return 100 + p.j; });
  std::array out{domain.field("functions"), domain.field("conditions"), domain.field("levels")};
  apply(domain, out, Functions{}, a, along_i, along_j, 1.5);

  EXPECT_LT(largest_error(domain, out[0],
                          [](Offset p) {
                            const double x = noise(p);
                            return std::exp(x) + std::log(2 + x) * std::sqrt(std::abs(x)) +
                                   std::pow(2 + x, 1.5) / std::sqrt(1.5);
                          }),
            1e-14);
  EXPECT_EQ(0, largest_error(domain, out[1], [](Offset p) {
              const double x = noise({(p.i + 1) % 19, p.j, p.k});
              return (x > 0 && x <= .5) || x < -.5 ? (p.i + 1) % 19 : 100 + (p.j + 5) % 6;
            }));
  EXPECT_EQ(0, largest_error(domain, out[2], [](Offset p) {
              return std::array{-1., 11.5, 21.5, -1., 99., 7., -1.}.at(p.k);
            }));
}

struct Transcendental {
  constexpr auto operator()(Quantity x) const {
    return stage([&](Point p) {
      return std::array{exp(x(p)),   log(x(p)),  tanh(x(p)),     sin(x(p)),       cos(x(p)),
                        floor(x(p)), ceil(x(p)), pow(x(p), -5.), pow(x(p), .875), pow(1.5, x(p))};
    });
  }
};

TEST(Language, TranscendentalsFollowTheCLibraryOverTheirWholeRange) {
  std::vector<double> x{0,    -2,  1,        1e-310,    1e300, 709,  -705,
                        -800, 710, INFINITY, -INFINITY, NAN,   1e-9, 3.141592653589793,
                        99999};
  x.resize(48, 0);
  for (int n = 0; n < 2000; ++n) x.push_back(noise({n, 0, 0}) * std::pow(1.004, n - 400));
  const Domain domain = make_domain({static_cast<int>(x.size()), 1, 1});
  F in = domain.field("in");
  in.assign(x);
  std::array<F, 10> out;
  for (F& field : out) field = domain.field("out");
  apply(domain, out, Transcendental{}, in);
  std::vector<std::vector<double>> got(out.size());
  std::ranges::transform(out, got.begin(), &F::values);
  for (std::size_t n = 0; n < x.size(); ++n) {
    const std::array want{std::exp(x[n]),     std::log(x[n]),      std::tanh(x[n]),
                          std::sin(x[n]),     std::cos(x[n]),      std::floor(x[n]),
                          std::ceil(x[n]),    std::pow(x[n], -5.), std::pow(x[n], .875),
                          std::pow(1.5, x[n])};
    for (std::size_t f = 0; f < want.size(); ++f) {
      if (got[f][n] == want[f] || (std::isnan(got[f][n]) && std::isnan(want[f]))) continue;
      EXPECT_NEAR(got[f][n] / want[f], 1,
                  f < 7 ? 1e-15 : 1e-15 + 3e-16 * std::abs(std::log(std::abs(want[f]))))
          << "function " << f << " of " << x[n];
    }
  }
}

template <int rise>
struct SolveAndLookUp {
  constexpr auto operator()(Quantity side, Quantity right) const {
    const Quantity x = tridiagonal([&](Point p) { return Row{side(p), 4., -side(p), right(p)}; });
    return stage([&](Point p) { return x(p) + p.if_has(rise * K, x(p + rise * K)); });
  }
};

template <int rise>
void check_solve_in_place(int levels) {
  constexpr auto kernel = detail::Compiled<SolveAndLookUp<rise>, F, F, F>::plan.kernels[0];
  static_assert(on_gpu || kernel.overlapping != detail::none);
  const Domain domain = make_domain({301, 5, levels});
  const auto x = [&](Offset p) { return p.k >= 0 && p.k < levels ? noise(p) : 0; };
  F field = domain.field("right, then the result");
  field.fill_interior([&](Offset p) { return 4 * x(p) + noise(p, 1) * (x(p - K) - x(p + K)); });
  apply(domain, field, SolveAndLookUp<rise>{}, noisy(domain, "side", 1), field);
  EXPECT_LT(largest_error(domain, field, [&](Offset p) { return x(p) + x(p + rise * K); }), 1e-14)
      << levels << " levels, rise " << rise;
}

TEST(ParallelLanguage, OverlappedTilesKeepTheLevelsThatAreStillRead) {
  for (const int levels : {1, 2, 4, 7, 20, 1900}) {  // the last needs over 48 kB on a GPU
    check_solve_in_place<0>(levels);                 // only the sweeps read other levels
    check_solve_in_place<3>(levels);
  }
}

struct ColumnSum {
  constexpr auto operator()(Quantity a) const {
    const Quantity up =
        forward([&](Point p, Quantity below) { return a(p) + p.if_has(-K, below(p - K)); });
    return std::array{
        backward([&](Point p, Quantity above) { return a(p) + p.if_has(K, above(p + K)); }),
        stage([&](Point p) { return 2. * up(p); })};
  }
};

TEST(ParallelLanguage, Reductions) {
  const Domain domain = make_domain({21, 5, 4});
  F a = domain.field("a");
  a.fill([](Offset p) { return p.i - 10 * p.j + 100 * p.k; });
  auto columns = domain.field<double, Axes::ij>("columns");
  auto twice = domain.field<double, Axes::ij>("twice");
  apply(domain, std::tie(columns, twice), ColumnSum{}, a);
  EXPECT_EQ(0, largest_error(domain, twice, [](Offset p) { return 8 * (p.i - 10 * p.j) + 1200; }));
  EXPECT_EQ(0, largest_error(domain, columns, [](Offset p) { return 4 * (p.i - 10 * p.j) + 600; }));
  EXPECT_EQ(sum(a), 21 * 5 * 4 * (10 - 20 + 150));
  EXPECT_EQ(sum(columns), sum(a));
  EXPECT_EQ(minimum(a), -40);
  EXPECT_EQ(maximum(a), 320);

  a.fill([](Offset p) { return p == Offset{7, 2, 1} ? NAN : 1.0; });
  EXPECT_EQ(maximum(a), INFINITY);
  EXPECT_EQ(minimum(a), -INFINITY);
}

struct Thrice {
  constexpr auto operator()(Quantity a) const { return std::array{a, a, a}; }
};

TEST(ParallelLanguage, FusedReductionsGiveTheBitsOfSeparateOnes) {
  // A GPU's threads take whole columns only on the larger grid.
  for (const Offset size : {Offset{21, 5, 4}, Offset{401, 259, 3}}) {
    const Domain domain = make_domain(size);
    F a = noisy(domain, "a", 0);
    GlobalSum total;
    GlobalMax most;
    GlobalMin least;
    apply(domain, std::tie(total, most, least), Thrice{}, a);
    EXPECT_EQ(total.value, sum(a));
    EXPECT_EQ(most.value, maximum(a));
    EXPECT_EQ(least.value, minimum(a));
    a.fill([](Offset p) { return p == Offset{7, 2, 1} ? NAN : 1.0; });
    apply(domain, std::tie(total, most, least), Thrice{}, a);
    EXPECT_TRUE(std::isnan(total) && most == INFINITY && least == -INFINITY);
  }
}

TEST(ParallelLanguage, AFieldThatIsReadAtItsOwnPointCanBeUpdatedInPlace) {
  const Domain domain = make_domain({77, 37, 9});
  const F u = noisy(domain, "u", 0);
  const F w = noisy(domain, "w", 1, 0.1);
  F tendency = noisy(domain, "tendency", 2);
  F apart = domain.field("apart");
  apply(domain, apart, VerticalAdvection{}, u, w, u, u, tendency, 0.15, 0.2);
  apply(domain, tendency, VerticalAdvection{}, u, w, u, u, tendency, 0.15, 0.2);
  EXPECT_EQ(tendency.values(), apart.values());
}

struct OneSided {
  constexpr auto operator()(Quantity a) const {
    return stage([&](Point p) { return p.if_has(K, a(p + K) - a(p), a(p) - a(p - K)); });
  }
};

TEST(Language, MistakesInACallAreRefused) {
  const Domain domain = make_domain({8, 8, 1});
  F phi = domain.field("phi");
  F out = domain.field("out");
  const F thin = domain.field("thin", halo_of(1));
  const F foreign = make_domain({8, 8, 1}).field("foreign");
  EXPECT_TRUE(fails_with([&] { apply(domain, out, HorizontalDiffusion{}, thin, phi); },
                         {"halo of thin is too narrow", "reads 2 to the west", "has 1"}));
  EXPECT_TRUE(fails_with([&] { apply(domain, phi, HorizontalDiffusion{}, phi, thin); },
                         {"phi cannot be an output too"}));
  EXPECT_TRUE(fails_with([&] { apply(domain, out, HorizontalDiffusion{}, foreign, phi); },
                         {"foreign belongs to another domain"}));
  EXPECT_TRUE(fails_with([&] { apply(domain, out, OneSided{}, phi); }, {"needs 2 levels"}));
  EXPECT_TRUE(fails_with([] { make_domain({50000, 50000, 1}).field("vast"); }, {"use more ranks"}));
}

}  // namespace
}  // namespace seiche::stencil
