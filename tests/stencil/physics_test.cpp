// What a model's physics is made of: searches, remaps, sub-cycles, and transfers between grids.

#include "modules/stencil/operators/kessler.hpp"
#include "modules/stencil/operators/vertical_interpolation.hpp"
#include "modules/stencil/transfer.hpp"
#include "tests/stencil/support.hpp"

namespace seiche::stencil {
namespace {

using seiche::testing::fails_with;

template <class Made>
Made filled_with(Made field, const std::function<double(Offset)>& value) {
  field.fill(value);
  return field;
}

TEST(ParallelPhysics, ARemapKeepsTheIntegralForAnyDisplacement) {
  for (const int levels : {1, 3, 10, 43}) {
    const Domain domain(Communicator::world(), {.grid = {{21, 6, levels}}});
    // Coordinates rise in some columns and fall in others.
    const auto bent = [=](Offset p, double power) {
      return (p.i % 3 == 0 ? -1 : 1) * std::pow(1. * p.k / levels, power);
    };
    const auto from = [=](Offset p) { return bent(p, 1.7 + noise({p.i, p.j, 0})); };
    const auto to = [=](Offset p) { return bent(p, 1); };
    Field<> q = filled_with(domain.field("q"), [](Offset p) { return noise(p); });
    apply(domain, q, ConservativeRemap{}, q, filled_with(domain.interfaces("from"), from),
          filled_with(domain.interfaces("to"), to));
    EXPECT_LT(largest_error(domain, q,
                            [&](Offset p) {
                              double content = 0;
                              for (Offset old{p.i, p.j, 0}; old.k < levels; ++old.k) {
                                const double low = std::max(std::abs(from(old)), std::abs(to(p)));
                                const double high =
                                    std::min(std::abs(from(old + K)), std::abs(to(p + K)));
                                content += noise(old) * std::max(high - low, 0.);
                              }
                              return content * levels;
                            }),
              1e-13)
        << levels << " levels";
  }
}

struct KesslerColumn {
  std::vector<double> theta, vapour, cloud, rain;
  double precipitation = 0;
  int substeps = 0;
};

constexpr int rain_levels = 20;
double density_at(int k) { return 1.15 * std::exp(-k / 18.); }
double exner_at(int k) { return 1 - 0.015 * k; }
double thickness_at(int k) { return 60. + 40 * k; }

KesslerColumn initial_column(int i, int j) {
  KesslerColumn c;
  for (int k = 0; k < rain_levels; ++k) {
    const double storm = j == 1 ? 0 : std::max(noise({i, j, k}, 1), 0.) * i / 10;
    c.theta.push_back(300 + k);
    c.vapour.push_back(0.02 * std::exp(-k / 4.) * (1 + .4 * noise({i, j, k})));
    c.cloud.push_back(2e-3 * std::max(noise({i, j, k}, 2), 0.));
    c.rain.push_back(3e-3 * storm);
  }
  return c;
}

/// In the form and the units of Klemp and Wilhelmson.
KesslerColumn after_kessler(KesslerColumn c, double dt) {
  for (double left = dt; left > 0; ++c.substeps) {
    std::vector<double> flux(rain_levels + 1);
    double step = left;
    for (int k = 0; k < rain_levels; ++k) {
      const double speed = 36.34 * std::pow(1e-3 * density_at(k) * c.rain[k], 0.1364) *
                           std::sqrt(1.2 / density_at(k));
      flux[k] = density_at(k) * c.rain[k] * speed;
      step = std::min(step, 0.8 * thickness_at(k) / speed);
    }
    for (int k = 0; k < rain_levels; ++k)
      c.rain[k] += step * (flux[k + 1] - flux[k]) / (density_at(k) * thickness_at(k));
    c.precipitation += step * flux[0];
    left -= step;
  }
  for (int k = 0; k < rain_levels; ++k) {
    double &qv = c.vapour[k], &qc = c.cloud[k], &qr = c.rain[k];
    const double made =
        qc - (qc - dt * std::max(1e-3 * (qc - 1e-3), 0.)) / (1 + 2.2 * dt * std::pow(qr, 0.875));
    qc -= made;
    qr += made;
    const double t = exner_at(k) * c.theta[k], r = 1e-3 * density_at(k),
                 p = 1000 * std::pow(exner_at(k), 1 / 0.2875);
    const double qs = 3.8 / p * std::exp(17.27 * (t - 273) / (t - 36));
    const double excess = (qv - qs) / (1 + qs * 237.3 * 17.27 * 2.5e6 / 1003 / std::pow(t - 36, 2));
    const double rate = std::max(1 - qv / qs, 0.) * (1.6 + 124.9 * std::pow(r * qr, 0.2046)) *
                        std::pow(r * qr, 0.525) / (r * (5.4e5 + 2.55e6 / (p * qs)));
    const double dried = std::min({dt * rate, std::max(-excess - qc, 0.), qr}),
                 condensed = std::max(excess, -qc);
    c.theta[k] += 2.5e6 / (1003 * exner_at(k)) * (condensed - dried);
    qv += dried - condensed;
    qc += condensed;
    qr -= dried;
  }
  return c;
}

TEST(ParallelPhysics, KesslersRainTakesTheSubstepsOfEachColumnAndKeepsItsWater) {
  constexpr double dt = 60;
  const Domain domain(Communicator::world(), {.grid = {{19, 4, rain_levels}}});
  const auto initial = [&](std::vector<double> KesslerColumn::*part) {
    Field<> field = domain.field("air");
    field.fill_interior([=](Offset p) { return (initial_column(p.i, p.j).*part)[p.k]; });
    return field;
  };
  const auto profile = [&](double (*value)(int)) {
    return filled_with(domain.field<double, Axes::k>("profile"),
                       [=](Offset p) { return value(p.k); });
  };
  MoistAir<Field<>> air{initial(&KesslerColumn::theta), initial(&KesslerColumn::vapour),
                        initial(&KesslerColumn::cloud), initial(&KesslerColumn::rain)};
  Surface<> ground =
      filled_with(domain.field<double, Axes::ij>("ground"), [](Offset) { return 1.; });
  const auto water = [&] {
    double total = 0;
    for (const Field<>& part : {air.vapour, air.cloud, air.rain}) {
      const std::vector<double> q = part.values();
      for (std::size_t n = 0; n < q.size(); ++n) {
        const auto k = static_cast<int>(n * rain_levels / q.size());
        total += q[n] * density_at(k) * thickness_at(k);
      }
    }
    return domain.comm().sum(total) + sum(ground);
  };
  const double before = water();
  apply(domain, std::tie(air, ground), Kessler{}, air, ground, profile(density_at),
        profile(exner_at), profile(thickness_at), dt);

  EXPECT_NEAR(water() / before, 1, 1e-14);
  EXPECT_GE(minimum(air.rain), 0);
  const auto expected = [&](Offset p) { return after_kessler(initial_column(p.i, p.j), dt); };
  EXPECT_GT(expected({18, 0, 0}).substeps, 5);
  EXPECT_EQ(expected({18, 1, 0}).substeps, 1);
  EXPECT_LT(largest_error(domain, ground, [&](Offset p) { return 1 + expected(p).precipitation; }),
            1e-13);
  EXPECT_LT(largest_error(domain, air.theta, [&](Offset p) { return expected(p).theta[p.k]; }),
            1e-12);
  EXPECT_LT(largest_error(domain, air.cloud, [&](Offset p) { return expected(p).cloud[p.k]; }),
            1e-15);
  EXPECT_LT(largest_error(domain, air.rain, [&](Offset p) { return expected(p).rain[p.k]; }),
            1e-15);
}

/// Both loops count up to x by steps of `by`.
struct CountUp {
  constexpr auto operator()(Quantity x, Quantity by) const {
    const Quantity zero = stage([&](Point p) { return 0. * x(p); });
    return std::array{
        stage([&](Point p) {
          return iterate(
              0., [&](Value n) { return n < x(p); }, [&](Value n) { return n + by(p); });
        }),
        repeat_while(
            zero, [&](Point p, Quantity n) { return n(p) < x(p); },
            [&](Quantity n) { return stage([&](Point p) { return n(p) + by(p); }); })};
  }
};

TEST(Physics, ALoopThatDoesNotEndGivesNaNThereAlone) {
  const Domain domain(Communicator::self(), {.grid = {{3, 1, 2}}});
  std::array out{domain.field("at a point"), domain.field("on columns")};
  apply(domain, out, CountUp{}, filled_with(domain.field("x"), [](Offset p) { return 2.5 * p.i; }),
        filled_with(domain.field("by"), [](Offset p) {
          return p == Offset{1, 0, 1} ? 0 : 1;
        }));
  for (const Field<>& field : out) {
    std::vector<double> got = field.values();
    EXPECT_TRUE(std::isnan(std::exchange(got[4], -1)));
    EXPECT_EQ(got, (std::vector<double>{0, 3, 5, 0, -1, 5}));
  }
}

TEST(ParallelTransfer, LinearFieldsPassUnchangedBetweenGrids) {
  // Blocks that do not line up, and a coarse grid that each rank holds whole.
  for (const Offset size : {Offset{34, 58, 4}, Offset{6, 6, 2}, Offset{57, 51, 6}}) {
    const int f = size.i % 2 == 0 ? 2 : 3;
    const Domain fine(Communicator::world(), {.grid = {size}, .halo = 1});
    const Domain coarse = coarsened(fine, {f, f, f});
    const auto plane = [](double scale) {
      return [=](Offset p) { return scale * (p.i + .5) - 3 * scale * (p.j + .5) + 7; };
    };
    Field<> many = fine.field("many"), few = coarse.field("few");
    many.fill_interior([&](Offset p) { return plane(1)(p) + p.k + .5; });
    restrict_to(few, many);
    EXPECT_LT(largest_error(coarse, few, [&](Offset p) { return plane(f)(p) + f * (p.k + .5); }),
              1e-13);
    EXPECT_TRUE(fails_with([&] { prolong_to(many, few); }, {"reads few beyond the west wall"}));
    EXPECT_TRUE(fails_with([&] { restrict_to(many, few); }, {"the target comes first"}));

    // This one is zero at the ground, and its last level continues upward.
    few.fill([&](Offset p) { return plane(f)(p) * f * (p.k + .5); });
    many.fill([](Offset) { return 1.; });
    prolong_to(many, few, {.add = true, .below = -1});
    EXPECT_LT(largest_error(
                  fine, many,
                  [&](Offset p) { return 1 + plane(1)(p) * std::min(p.k + .5, size.k - .5 * f); }),
              1e-12);
  }
}

}  // namespace
}  // namespace seiche::stencil
