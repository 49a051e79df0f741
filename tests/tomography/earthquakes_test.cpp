// The non-linear inversion as a program calls it, on times from the closed form in a gradient.
#include "modules/tomography/earthquakes.hpp"

#include <random>

#include "tests/support/testing.hpp"

namespace seiche::tomography {
namespace {

constexpr double surface_vp = 4000;
constexpr double vp_gradient = 0.12;
constexpr double true_ratio = 1.85;

double time_in_gradient(const Vec3& a, const Vec3& b) {
  const double speeds = (surface_vp + vp_gradient * a.z) * (surface_vp + vp_gradient * b.z);
  return std::acosh(1 + vp_gradient * vp_gradient * dot(a - b, a - b) / (2 * speeds)) / vp_gradient;
}

/// The events are given up to 1 km and 0.3 s off, and the clock of station 3 is 0.4 s late. The
/// picks are dealt out to the ranks in turn.
struct GradientNetwork {
  explicit GradientNetwork(const Communicator& comm) {
    std::mt19937 engine(7);
    const auto draw = [&](double most) {
      return std::uniform_real_distribution(-most, most)(engine);
    };
    for (int s = 0; s < 14; ++s) network.stations.push_back({draw(12e3), draw(12e3), draw(200)});
    int count = 0;
    for (int e = 0; e < 40; ++e) {
      const Vec3 place = truth.emplace_back(Vec3{draw(8e3), draw(8e3), 6e3 + draw(4e3)});
      network.events.push_back({place + Vec3{draw(1e3), draw(1e3), draw(1e3)}, draw(0.3)});
      for (int s = 0; s < 14; ++s) {
        for (const Wave wave : {Wave::p, Wave::s}) {
          const double time =
              time_in_gradient(place, network.stations[s]) * (wave == Wave::p ? 1 : true_ratio) +
              (s == 3 ? 0.4 : 0) + draw(0.005);
          if (count++ % comm.size() == comm.rank()) network.times.push_back({e, s, wave, time});
        }
      }
    }
    network.velocity_model = earth::DepthModel{{0}, {{5200, 3000}}};
  }

  Network network;
  std::vector<Vec3> truth;
};

const InversionOptions coarse_grid{
    .rounds = 5, .grid = {.spacing = Vec3{6e3, 6e3, 2e3}}, .resolution_probes = 0};

TEST(Earthquakes, FindAGradientTheEventsAndALateClockFromAUniformStart) {
  const GradientNetwork given(Communicator::self());
  const Tomogram found = invert(Communicator::self(), given.network, coarse_grid);
  EXPECT_LT(found.rms, 0.006);
  EXPECT_GT(found.rms_before, 0.3);
  for (std::size_t e = 0; e < given.truth.size(); ++e) {
    EXPECT_LT(norm(found.events[e].hypocentre.place - given.truth[e]), 200) << e;
  }
  EXPECT_NEAR(found.station_terms[3][0], 0.4, 0.03);
  const NodeGrid& grid = found.grid;
  for (const double depth : {2e3, 4e3, 6e3, 8e3}) {
    const auto index = [&](int a, double at) {
      return std::lround((at - grid.origin[a]) / grid.spacing[a]);
    };
    const std::int64_t n = grid.number(index(0, 0), index(1, 0), index(2, depth));
    EXPECT_NEAR(found.velocity[0][n] / (surface_vp + vp_gradient * depth), 1, 0.02) << depth;
    EXPECT_NEAR(found.velocity[0][n] / found.velocity[1][n], true_ratio, 0.03) << depth;
  }
}

TEST(ParallelEarthquakes, GiveTheAnswerOfOneRank) {
  const Communicator comm = Communicator::world();
  InversionOptions options = coarse_grid;
  options.rounds = 1;
  options.smoothing = 20;
  options.lsqr = {.tolerance = 1e-10};
  options.grid.spacing = {12e3, 12e3, 4e3};
  const Tomogram alone =
      invert(Communicator::self(), GradientNetwork(Communicator::self()).network, options);
  const Tomogram shared = invert(comm, GradientNetwork(comm).network, options);
  for (std::size_t n = 0; n < alone.velocity[1].size(); ++n) {
    ASSERT_NEAR(shared.velocity[1][n], alone.velocity[1][n], 0.01);
  }
  for (std::size_t k = 0; k < shared.fits.size(); ++k) {
    ASSERT_NEAR(shared.fits[k].residual, alone.fits[k * comm.size() + comm.rank()].residual, 1e-5);
  }
}

TEST(ParallelEarthquakes, RefuseBadValuesOnAllRanks) {
  const Communicator comm = Communicator::world();
  std::vector<Network> bad(5, GradientNetwork(comm).network);
  if (comm.is_root()) bad[0].times[0].station = 14;
  if (comm.is_root()) bad[1].times[0].time = NAN;
  bad[2].times.clear();
  bad[3].velocity_model = earth::DepthModel{{0}, {{5.2, 3}}};
  bad[4].velocity_model = earth::DepthModel{{0}, {{1000, 500}}};
  for (const Network& network : bad) EXPECT_THROW(invert(comm, network, coarse_grid), InputError);
}

}  // namespace
}  // namespace seiche::tomography
