#include "modules/atmosphere/method/base_state.hpp"

#include <numbers>

#include "modules/atmosphere/method/column_sample.hpp"
#include "tests/support/testing.hpp"

namespace seiche::atmosphere {
namespace {

TEST(Sounding, IntegratesALinearTheta) {
  const Sounding sounding({{0, 2e3, 12e3}, {290, 298, 338}}, HeightProfile::uniform(0.01), 1e3,
                          9e4);
  const double virtual_factor = (1 + 0.01 * 461.5 / 287) / 1.01;
  for (const double z : {0., 1500., 7e3, 12e3}) {
    const double exner = std::pow(0.9, 287. / 1004) -
                         9.81 / (1004 * 0.004 * virtual_factor) * std::log((290 + .004 * z) / 294);
    EXPECT_NEAR(sounding.exner(z), exner, 1e-9) << z;
  }
}

const Sounding stable({290, 1e5, 0.012});

/// 60 columns of 40 levels over a round hill, with the value at (i, z).
Columns over_a_hill(double hill, const std::function<double(int, double)>& value) {
  Columns columns(60);
  for (int i = 0; i < 60; ++i) {
    const double ground = hill / (1 + std::pow((i - 29.5) / 5, 2));
    for (int k = 0; k < 40; ++k) {
      const double z = ground + (k + .5) * 500 * (1 - ground / 2e4);
      columns[i].add(z, value(i, z));
    }
  }
  return columns;
}

/// The largest departure of the fitted theta from the stable air's, at the cells.
double error_of_fit(double hill, const std::function<double(int, double)>& theta,
                    const std::function<double(int, double)>& pressure) {
  const Columns cells = over_a_hill(hill, theta);
  const Sounding fit = fit_sounding(cells, over_a_hill(hill, [](int, double) { return 0.0; }),
                                    over_a_hill(hill, pressure));
  double error = 0;
  for (const HeightProfile& column : cells) {
    for (const double z : column.heights)
      error = std::max(error, std::abs(fit.theta(z) - stable.theta(z)));
  }
  return error;
}

TEST(BaseState, DoesNotSwallowABubbleOverAHill) {
  for (const double hill : {0., 200., 1500.}) {
    for (const double centre : {29.5, 22.}) {
      const auto theta = [&](int i, double z) {
        const double r = std::min(std::hypot((i - centre) / 5, (z - 3000) / 1200), 1.0);
        return stable.theta(z) + std::pow(std::cos(std::numbers::pi / 2 * r), 2);
      };
      EXPECT_LT(error_of_fit(hill, theta, [](int, double z) { return stable.pressure(z); }), 0.03)
          << hill << " " << centre;
    }
  }
}

TEST(BaseState, LeavesOutAColumnOfOtherWarmth) {
  const Sounding warmer({291, 1e5, 0.012});
  const auto air = [&](int i) -> const Sounding& { return i == 29 || i == 30 ? warmer : stable; };
  EXPECT_LT(error_of_fit(
                200, [&](int i, double z) { return air(i).theta(z); },
                [&](int i, double z) { return air(i).pressure(z); }),
            0.03);
}

TEST(BaseState, TheWindIsTheMeanAtEachHeight) {
  const HeightProfile wind = fit_wind(over_a_hill(200, [](int i, double z) {
    return 0.002 * z + 8 * std::pow(std::cos(std::numbers::pi * i / 20), 4);
  }));
  for (const double z : {900., 4321., 19e3}) EXPECT_NEAR(wind(z), 0.002 * z + 3, 1e-9);
}

TEST(ParallelColumnSample, HasTheExtremeGroundOnAnyRanks) {
  const auto height = [](Offset p) {
    const double peak = p.i == 71 && p.j == 5 ? 900 : p.i == 3 && p.j == 88 ? -400 : 0;
    return peak + (p.i + 2 * p.j) % 7 + 100. * p.k;
  };
  const auto sample = [&](const Communicator& comm) {
    const stencil::Domain domain(comm, {.grid = {{97, 90, 64}, true, true}, .halo = 0});
    stencil::Field<> field = domain.field("q");
    field.fill_interior([&](Offset p) { return 2 * height(p); });
    std::vector<double> grounds;
    for (const HeightProfile& column : ColumnSample(domain, height).of(field)) {
      EXPECT_EQ(column.values.back(), 2 * column.heights.back());
      grounds.push_back(column.heights.front());
    }
    return grounds;
  };
  const std::vector<double> grounds = sample(Communicator::world());
  EXPECT_EQ(grounds, sample(Communicator::self()));
  EXPECT_LT(grounds.size(), 97 * 90 / 2);
  EXPECT_LT(std::ranges::min(grounds), -390);
  EXPECT_GE(std::ranges::max(grounds), 900);
}

}  // namespace
}  // namespace seiche::atmosphere
