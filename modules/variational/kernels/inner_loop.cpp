#include "modules/variational/kernels/inner_loop.hpp"

#include "modules/variational/kernels/general_covariance.hpp"
#include "modules/variational/kernels/tiled_covariance.hpp"
#include "modules/variational/kernels/two_scales.hpp"

namespace seiche::variational {
namespace {

void multiply_entries(const Vector& factors, const Vector& from, const Vector& to) {
  for_each_index(
      "seiche::variational::multiply_entries", static_cast<std::int64_t>(to.size()),
      KOKKOS_LAMBDA(std::int64_t n) { to(n) = factors(n) * from(n); });
}

}  // namespace

std::unique_ptr<BackgroundCovariance> make_covariance(const Communicator& comm,
                                                      const Problem& problem,
                                                      const Partition& partition,
                                                      const Modes& modes,
                                                      std::span<const Row> rows) {
  ArrayList list;
  if (problem.second_scale.weight > 0)
    return make_two_scale_covariance(list, comm, problem, partition.regions);
  return partition.tiles ? make_tiled_covariance(list, comm, problem, *partition.tiles, modes, rows)
                         : make_general_covariance(list, comm, problem, partition.regions);
}

RowVectors::RowVectors(ArrayList& list, std::size_t rows)
    : errors(list.unset<double>("errors", rows)),
      inverse_errors(list.unset<double>("inverse errors", rows)),
      departures(list.unset<double>("departures", rows)),
      scaled(list.unset<double>("scaled weights", rows)),
      control(make_control(list, rows)) {}

InnerLoop::InnerLoop(const Communicator& comm, const BackgroundCovariance& covariance,
                     std::size_t rows, RowSharing sharing)
    : comm_(comm),
      sharing_(std::move(sharing)),
      covariance_(covariance),
      rows_(allocate<RowVectors>(rows)) {}

int InnerLoop::iterations_worth_preconditioner() const {
  // A row's share of the local inverses costs about as much as an iteration on so many values.
  constexpr double values_for_row = 1500;
  const double values = comm_.sum(covariance_.work());
  const std::size_t rows = sharing_.all(comm_, rows_.scaled.size());
  return static_cast<int>(std::min(1e6, values_for_row * static_cast<double>(rows) / (values + 1)));
}

std::int64_t InnerLoop::precondition(const Modes& modes, const LocalProblems& problems) {
  return schwarz_.emplace(allocate<Schwarz>(modes, problems)).local_problems();
}

Quadratic InnerLoop::quadratic(const std::vector<double>& departures,
                               const std::vector<double>& errors) {
  std::vector<double> inverses(errors.size());
  for (std::size_t row = 0; row < errors.size(); ++row) inverses[row] = 1 / errors[row];
  copy_to_device(rows_.errors, errors);
  copy_to_device(rows_.inverse_errors, inverses);
  copy_to_device(rows_.departures, departures);
  Quadratic quadratic{comm_, {}, {}, rows_.departures};
  if (sharing_.spread) quadratic.owned = sharing_.owned;
  multiply_entries(rows_.inverse_errors, quadratic.departures, quadratic.departures);
  quadratic.gram = [this](const Vector& from, const Vector& to) {
    multiply_entries(rows_.inverse_errors, from, rows_.scaled);
    covariance_.multiply(rows_.scaled, to);
    sum_over_ranks(to);
    multiply_entries(rows_.inverse_errors, to, to);
  };
  if (!schwarz_) return quadratic;
  quadratic.preconditioner = [this](const Vector& from, const Vector& to) {
    multiply_entries(rows_.errors, from, rows_.scaled);
    schwarz_->apply(rows_.scaled, to);
    sum_over_ranks(to);
    multiply_entries(rows_.errors, to, to);
  };
  return quadratic;
}

void InnerLoop::sum_over_ranks(const Vector& values) const {
  if (comm_.size() == 1) return;
  std::vector<double> on_host = to_host(values);
  sharing_.sum(comm_, on_host);
  copy_to_device(values, on_host);
}

}  // namespace seiche::variational
