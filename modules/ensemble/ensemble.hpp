// Ensemble Kalman filters: one analysis, from a prior ensemble and observations to the posterior.
//
//     MemoryStore store(layout);
//     std::ranges::copy(priors, store.members().begin());
//     const AnalysisResult result = analyse(comm, layout, store, observation_set, options);
//
// method/layout.hpp describes the state, and method/options.hpp the filter. twin.hpp cycles it.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/monitor.hpp"
#include "core/base/rank_load.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/ensemble/kernels/local_ensemble.hpp"
#include "modules/observations/quality.hpp"

namespace seiche {
class Context;
}  // namespace seiche

namespace seiche::ensemble {

/// How a rank will go through its part of the state.
struct Schedule {
  std::vector<Subdomain> subdomains;  ///< this rank's
  std::size_t rounds;        ///< the most slabs, each of which fits in memory, that any rank has
  std::size_t memory_bytes;  ///< that a rank may give to a slab
};

/// Where an ensemble comes from and goes to. A state larger than memory is loaded twice, a slab at
/// a time: once for the observations' priors, and once to be updated. Adaptive posterior
/// inflation loads it a third time.
class EnsembleStore {
 public:
  EnsembleStore() = default;
  EnsembleStore(const EnsembleStore&) = delete;
  EnsembleStore& operator=(const EnsembleStore&) = delete;
  virtual ~EnsembleStore() = default;

  /// Collective; comes first.
  virtual void begin(const Schedule& /*schedule*/) {}
  /// Sets the members and, for each adaptive inflation, its two fields, with NaN to start afresh.
  /// It must not communicate, unless the store `loads_together`.
  virtual void load(std::span<LocalEnsemble> locals) = 0;
  /// Likewise sets the members as they are in another of the layout's records.
  virtual void load_record(int /*record*/, std::span<LocalEnsemble> /*locals*/) {
    throw std::logic_error("this store holds one record");
  }
  /// Collective; a rank may have nothing to save. Comes only after the whole prior is checked.
  virtual void save(std::span<const LocalEnsemble> locals) = 0;
  /// Whether `load` and `load_record` are collective, and throw on all ranks or none. They then
  /// come to ranks that have nothing to load too.
  virtual bool loads_together() const { return false; }
  /// For messages.
  virtual std::string name_of(int member) const { return "member " + std::to_string(member + 1); }
};

/// An ensemble in host memory. A state is its variables one after another, NaN where masked. On
/// several ranks each holds a copy, of which only its own subdomains change.
class MemoryStore final : public EnsembleStore {
 public:
  explicit MemoryStore(const Layout& layout);

  std::size_t state_size() const { return offsets_.back(); }
  std::span<double> member(int index) {
    return std::span(values_).subspan(index * state_size(), state_size());
  }
  /// All of them, one after another.
  std::span<double> members() { return std::span(values_).first(members_ * state_size()); }
  /// As the latest analysis left it. Adaptive inflation carries over to the next.
  std::span<double> statistic(Statistic which) {
    return copy_of(members_ + static_cast<int>(which));
  }

  void load(std::span<LocalEnsemble> locals) override;
  void save(std::span<const LocalEnsemble> locals) override;

 private:
  /// A member or a statistic.
  std::span<double> copy_of(int copy);

  int members_;
  std::vector<std::size_t> offsets_;  // of the variables in a state
  std::vector<double> values_;
  std::vector<double> posterior_inflation_;  // empty until it is asked for
};

struct AnalysisResult {
  observations::Diagnostics diagnostics;
  /// Each observation as it was used, in the units of its estimates.
  std::vector<double> values;
  std::vector<double> error_variances;
  std::vector<observations::TypeDescription> descriptions;  ///< of those, by type
  std::vector<double> priors;  ///< (observation, member), NaN where there is no estimate
  std::vector<double> posteriors;
  std::int64_t priors_confined = 0;  ///< values of members that were moved onto a bound
  std::int64_t posteriors_confined = 0;
};

/// Collective. Places and screens the observations, shares
/// out the state, and inflates and updates it. All arguments but the store, and the result, are the
/// same on every rank; but if the set is spread over `comm`, which saves memory, the result is that
/// of this rank's run. Throws InputError if no observation can be used.
AnalysisResult analyse(const Communicator& comm, const Layout& layout, EnsembleStore& store,
                       const observations::ObservationSet& set, const FilterOptions& options,
                       Monitor& monitor = Monitor::silent());

/// Collective. The command `run` of seiche-enkf, with a program's own observation operators.
void run_with_operators(Context& context,
                        const std::vector<observations::ObservationOperator>& operators);

/// Throws InputError for a combination that no method serves.
void require_supported(const Layout& layout, const FilterOptions& options);

/// Collective. The memory that one rank may give to its part of the state.
std::size_t memory_for_state(const Communicator& comm, const FilterOptions& options);

/// Collective. A quick lower bound on what a rank with so many observations needs, where kernels
/// run.
double least_memory(const Communicator& comm, const Layout& layout, std::size_t observations,
                    const FilterOptions& options);

struct AnalysisPlan {
  std::vector<observations::Outcome> outcomes;  ///< before masks and outliers are known
  std::vector<RankLoad> loads;                  ///< messages are those of a whole analysis
  std::size_t rounds = 0;                       ///< as in Schedule
};

/// What `analyse` would do on so many ranks, found without the ensemble's values. `store_bytes` is
/// what a rank's store holds while it loads or saves. Not collective: the set must be whole.
AnalysisPlan plan_analysis(const Layout& layout, const observations::ObservationSet& set,
                           const FilterOptions& options, int ranks, double store_bytes = 0,
                           const Monitor& monitor = Monitor::silent());

}  // namespace seiche::ensemble
