// What each rank holds and opens, when the observations and the members' files are shared out.
#include <cmath>

#include "core/parallel/random.hpp"
#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/files/patch_exchange.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"

namespace seiche::ensemble {
namespace {

/// A periodic plane, on which the observations far outweigh the state.
Layout plane_layout() {
  std::vector<double> axis(90);
  for (std::size_t i = 0; i < axis.size(); ++i) axis[i] = static_cast<double>(i);
  Layout layout;
  layout.members = 6;
  layout.grids = {Grid::from_axes(Geometry::plane, axis, axis)};
  layout.variables = {{.name = "a", .levels = {1, false}}};
  layout.periods = {90, 90};
  return layout;
}

struct Analysed {
  AnalysisResult result;
  std::vector<double> members;  ///< as changes, which are 0 in other ranks' subdomains
  double peak_bytes;
};

Analysed analysed_on(const Communicator& comm, const Layout& layout,
                     const observations::ObservationSet& set, const FilterOptions& options) {
  MemoryStore store(layout);
  for (std::uint64_t i = 0; i < store.members().size(); ++i)
    store.members()[i] = random_normal(3, {i});
  // Drawing them again would not do: a fused multiply-add leaves the product's rounding as a
  // change.
  const std::vector<double> priors(store.members().begin(), store.members().end());
  const testing::ArrayMeter meter;
  Analysed found{analyse(comm, layout, store, set, options), {}, meter.peak_bytes()};
  for (std::uint64_t i = 0; i < store.members().size(); ++i)
    found.members.push_back(store.members()[i] - priors[i]);
  comm.reduce(found.members, Communicator::Reduction::sum);
  return found;
}

TEST(ParallelRanks, EachHoldsTheObservationsNearItAndNoBitChanges) {
  const Communicator comm = Communicator::world();
  observations::ObservationSet set{.geometry = Geometry::plane, .types = {"a"}};
  for (std::uint64_t k = 0; k < 20'000; ++k) {
    // At random, and then along a track that crosses the ranks again and again.
    const double x = k < 15'000 ? 89 * random_uniform(1, {k}) : std::fmod(0.3 * k, 89);
    const double y = k < 15'000 ? 89 * random_uniform(2, {k}) : std::fmod(0.7 * k, 89);
    set.list.push_back({{x, y, 1, observations::Vertical::level}, random_normal(4, {k}), 4});
  }
  struct Case {
    std::string name;
    FilterOptions options = {};
    bool histograms = false;
  };
  const InflationOptions adaptive{.kind = InflationKind::adaptive};
  for (Case one : std::vector<Case>{{"EAKF"},
                                    {.name = "rank histograms", .histograms = true},
                                    {"inflation", {.inflation = adaptive}},
                                    {"LETKF", {.method = Method::letkf}},
                                    {"stride", {.method = Method::letkf}},
                                    {"thinned"}}) {
    Layout layout = plane_layout();
    layout.options[0].distribution.rank_histogram = one.histograms;
    FilterOptions& options = one.options;
    options.localization.half_width = 1.2;
    if (one.name == "inflation") options.posterior_inflation = adaptive;
    if (one.name == "stride") options.stride = 2;
    if (one.name == "thinned") options.pipeline.thinning_cells = 1;
    const Analysed alone = analysed_on(Communicator::self(), layout, set, options);
    const Analysed shared = analysed_on(comm, layout, set, options);
    EXPECT_TRUE(shared.members == alone.members) << one.name;
    EXPECT_TRUE(shared.result.diagnostics.outcomes == alone.result.diagnostics.outcomes);
    EXPECT_LT(shared.peak_bytes, 1.7 * alone.peak_bytes / comm.size()) << one.name;
  }
}

TEST(ParallelRanks, EachFileIsOpenedOnceAndItsPatchesFindTheirRanks) {
  const Communicator comm = Communicator::world();
  const Layout layout = plane_layout();
  std::vector<LocalEnsemble> locals;
  for (std::size_t row = comm.rank(); row < 90 && comm.rank() != 1; row += 10 * comm.size())
    locals.emplace_back(layout, Subdomain{0, row, 1, 0, 90}, Statistic::sd);
  const PatchExchange patches(comm, layout, locals, [](int) { return true; });
  for (const int files : {2, 7}) {
    int openings = 0;
    int open = -1;
    int received = 0;
    const auto mark = [](int file, const Subdomain& part) { return 100.0 * file + part.first_row; };
    PatchExchange::Owner owner{[&](int file) {
                                 open = file;
                                 ++openings;
                               },
                               [&](const Subdomain& part, int, std::span<double> values) {
                                 std::ranges::fill(values, mark(open, part));
                               },
                               [] {}};
    patches.scatter({files, comm.size()}, files, owner,
                    [&](int file, int local, int, std::span<double> values) {
                      received += std::ranges::count(values, mark(file, locals[local].subdomain()));
                    });
    EXPECT_EQ(received, 90 * files * std::ssize(locals));
    EXPECT_EQ(comm.sum(openings), files);

    received = 0;
    owner.use = [&](const Subdomain& part, int, std::span<double> values) {
      received += std::ranges::count(values, mark(open, part));
    };
    const auto give = [&](int file, int local, int, std::span<double> values) {
      std::ranges::fill(values, mark(file, locals[local].subdomain()));
    };
    patches.gather({files, comm.size()}, std::vector(files, 2), give, owner);
    EXPECT_EQ(comm.sum(received), 2 * 90 * files * comm.sum(std::ssize(locals)));
    EXPECT_EQ(comm.sum(openings), 2 * files);
  }
}

}  // namespace
}  // namespace seiche::ensemble
