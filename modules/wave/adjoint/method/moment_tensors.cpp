// Seismograms are linear in the moment tensor, so the runs of six elementary tensors give its
// least-squares fit.
#include "modules/wave/adjoint/method/simulator.hpp"

namespace seiche::wave::adjoint {
namespace {

/// The last is the explosion, and the others have no trace.
constexpr std::array<earth::Tensor, 6> elementary = {{{1, -1, 0, 0, 0, 0},
                                                      {1, 1, -2, 0, 0, 0},
                                                      {0, 0, 0, 1, 0, 0},
                                                      {0, 0, 0, 0, 1, 0},
                                                      {0, 0, 0, 0, 0, 1},
                                                      {1, 1, 1, 0, 0, 0}}};

/// By Gram and Schmidt. Nothing if the columns are nearly dependent.
std::optional<std::vector<double>> least_squares(std::vector<std::vector<double>> columns,
                                                 const std::vector<double>& data) {
  const std::size_t count = columns.size();
  double largest = 0;
  for (const auto& column : columns) largest = std::max(largest, inner_product(column, column));
  columns.push_back(data);
  std::vector shares(count, std::vector<double>(count + 1));
  for (std::size_t i = 0; i < count; ++i) {
    const double square = inner_product(columns[i], columns[i]);
    if (!(square > 1e-8 * largest)) return {};
    for (std::size_t j = i + 1; j <= count; ++j) {
      shares[i][j] = inner_product(columns[i], columns[j]) / square;
      for (std::size_t k = 0; k < data.size(); ++k) columns[j][k] -= shares[i][j] * columns[i][k];
    }
  }
  std::vector<double> solution(count);
  for (std::size_t i = count; i-- > 0;)
    solution[i] = shares[i][count] - inner_product(solution, shares[i]);
  return solution;
}

Motions superposed(const std::vector<Motions>& motions, const std::vector<double>& amounts) {
  Motions sum = motions[0].zeros();
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    for (std::size_t k = 0; k < sum.values.size(); ++k)
      sum.values[k] += amounts[i] * motions[i].values[k];
  }
  return sum;
}

double variance_reduction(const Comparer& comparer) {
  const std::vector<double> d = comparer.windowed(&Fit::observed);
  const std::vector<double> s = comparer.windowed(&Fit::predicted);
  return (2 * inner_product(s, d) - inner_product(s, s)) / inner_product(d, d);
}

}  // namespace

TensorInversion invert_tensors(const Communicator& comm, const Study& study, bool deviatoric,
                               Monitor& monitor) {
  Simulator simulator(comm, study, monitor);
  if (study.comparison.misfit != Misfit::waveform)
    study.problem.refuse("data.misfit", "a moment tensor needs amplitudes; use \"waveform\"");
  for (const Event& event : study.events) {
    const std::vector<PointSource>& points = event.sources.points;
    if (points.size() > 1 || points[0].is_potency || points[0].tensor == earth::Tensor{})
      throw InputError("event '{}': give one point with a moment tensor to start from", event.name);
  }
  simulator.begin_band(study.comparison.band);
  TensorInversion result{std::vector<TensorFit>(study.events.size())};
  simulator.for_each_event([&](std::size_t e) {
    Sources sources = study.events[e].sources;
    const earth::Tensor start = sources.points[0].tensor;
    const double moment = earth::scalar_moment(start);
    std::vector<Motions> motions;
    std::vector<double> amounts;
    std::unique_ptr<Shot> shot;
    for (const earth::Tensor& unit : elementary) {
      amounts.push_back(inner_product(start, unit) / inner_product(unit, unit) / moment);
      for (int c = 0; c < 6; ++c) sources.points[0].tensor[c] = moment * unit[c];
      shot.reset();
      shot = simulator.shoot(sources);
      monitor.enter_phase("forward");
      motions.push_back(ForwardRun(*shot, study.comparison.displacement, {}).motions());
    }
    Comparer& comparer = simulator.compare(e, *shot, superposed(motions, amounts));
    simulator.assess(e, *shot, result.before);
    TensorFit fit{{}, {variance_reduction(comparer), 0}};
    std::vector<std::vector<double>> columns;
    for (std::size_t i = 0; i < (deviatoric ? 5 : 6); ++i) {
      comparer.predict(motions[i]);
      columns.push_back(comparer.windowed(&Fit::predicted));
    }
    const auto solution = least_squares(columns, comparer.windowed(&Fit::observed));
    if (!solution) {
      throw InputError(
          "event '{}': its windows do not determine a tensor; add stations or components",
          study.events[e].name);
    }
    comparer.predict(superposed(motions, *solution));
    simulator.assess(e, *shot, result.after);
    fit.variance_reduction[1] = variance_reduction(comparer);
    for (std::size_t n = 0; n < 6 * solution->size(); ++n)
      fit.tensor[n % 6] += moment * (*solution)[n / 6] * elementary[n / 6][n % 6];
    result.events[e] = fit;
  });
  simulator.combine(result.before);
  simulator.combine(result.after);
  for (TensorFit& fit : result.events) {
    if (!simulator.leads()) fit = {};
    comm.reduce(fit.tensor, Communicator::Reduction::sum);
    comm.reduce(fit.variance_reduction, Communicator::Reduction::sum);
  }
  return result;
}

}  // namespace seiche::wave::adjoint
