#include "modules/variational/kernels/tiled_covariance.hpp"

#include <optional>

#include "core/parallel/random.hpp"
#include "modules/variational/kernels/covariance.hpp"
#include "modules/variational/kernels/tangent_linear.hpp"

namespace seiche::variational {
namespace {

class TiledCovariance final : public BackgroundCovariance {
 public:
  TiledCovariance(ArrayList& list, const Communicator& comm, const Problem& problem,
                  const DomainDecomposition& domain, const Modes& modes, std::span<const Row> rows)
      : comm_(comm),
        problem_(problem),
        domain_(domain),
        modes_(modes.count),
        rows_(rows),
        root_(list, problem, domain, modes) {}

  void observe(ArrayList& list, const Jacobian& jacobian) override {
    tangent_linear_.reset();
    take_rows(list, in_tiles(jacobian));
  }

  void observe_and_free(ArrayList& list, Jacobian&& jacobian) override {
    tangent_linear_.reset();
    const RaggedRows<TileTerm> rows = in_tiles(jacobian);
    jacobian = {};
    take_rows(list, rows);
  }

  void multiply(const Vector& weights, const Vector& share) const override {
    smooth(weights);
    variational::multiply(tangent_linear_.value().forward, root_.field(), share);
  }

  Increments spread(const Vector& weights) const override {
    smooth(weights);
    return root_.increments(comm_);
  }

  Increments draw(std::uint64_t seed) const override {
    const FieldIndexing indexing(domain_, modes_);
    std::vector<double> noise(indexing.size());
    for (std::size_t t = 0; t < domain_.tiles.size(); ++t) {
      for_each_on_host(modes_, [&](std::int64_t mode) {
        for_each_column(domain_.tiles[t].controlled, [&](Offset point) {
          const Offset place = domain_.blocks.wrapped(point);
          noise[indexing.at(domain_.column(t, point), static_cast<int>(mode))] = random_normal(
              seed, {static_cast<std::uint64_t>(place.i), static_cast<std::uint64_t>(place.j),
                     static_cast<std::uint64_t>(mode)});
        });
      });
    }
    copy_to_device(root_.control(), noise);
    root_.apply();
    return root_.increments(comm_);
  }

  double work() const override { return 1.0 * root_.indexing().columns * root_.indexing().planes; }

 private:
  RaggedRows<TileTerm> in_tiles(const Jacobian& jacobian) const {
    std::vector<int> first_planes(problem_.variables.size());
    for (std::size_t v = 0; v < first_planes.size(); ++v) first_planes[v] = problem_.first_plane(v);
    const auto add_row = [&](std::size_t number, std::vector<TileTerm>& terms) {
      const Row& row = rows_[number];
      const Box window = problem_.decomposition.independent
                             ? Box{row.anchor - Offset{1, 1, 0}, row.anchor + Offset{2, 2, 1}}
                             : domain_.tiles[0].observed;
      for (const PointTerm& term : jacobian.row(number)) {
        for_each_image(problem_, window, domain_.region.point(term.column), [&](Offset image) {
          terms.push_back({static_cast<int>(domain_.column(row.tile, image)),
                           first_planes[term.variable] + term.level, term.weight});
        });
      }
    };
    return RaggedRows<TileTerm>::build(jacobian.size(), add_row);
  }

  void take_rows(ArrayList& list, const RaggedRows<TileTerm>& rows) {
    tangent_linear_.emplace(list, root_.indexing(), rows);
    if (list.allocates()) return;
    list.with_scratch(
        [&] { const CovarianceRoot::Download arrays(list, problem_, domain_.region); });
  }

  /// Leaves this rank's share of C Σ Hᵀ × weights in the root's field.
  void smooth(const Vector& weights) const {
    variational::multiply(tangent_linear_.value().adjoint, weights, root_.field());
    root_.apply_adjoint();
    root_.apply();
  }

  Communicator comm_;
  const Problem& problem_;
  const DomainDecomposition& domain_;
  int modes_;
  std::span<const Row> rows_;
  CovarianceRoot root_;
  std::optional<TangentLinear> tangent_linear_;
};

}  // namespace

std::unique_ptr<BackgroundCovariance> make_tiled_covariance(
    ArrayList& list, const Communicator& comm, const Problem& problem,
    const DomainDecomposition& domain, const Modes& modes, std::span<const Row> rows) {
  return std::make_unique<TiledCovariance>(list, comm, problem, domain, modes, rows);
}

}  // namespace seiche::variational
