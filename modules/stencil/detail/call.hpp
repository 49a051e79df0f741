// The part of `apply` that is the same for all stencils, and so is compiled once: checks, halos,
// temporaries, and the regions in which the kernels run.
#pragma once

#include <functional>
#include <span>

#include "modules/stencil/detail/plan.hpp"
#include "modules/stencil/domain.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::stencil::detail {

/// What a launch of all of a stencil's kernels is told.
template <class T>
struct Launch {
  std::vector<StructuredField<T>>
      views;  ///< The inputs, the outputs and the temporaries, in this order
  Box region{};
  bool streaming = false;  ///< Stores bypass the CPU's caches
  bool running = false;    ///< Reductions gather each column into a plane
};

/// The part of the grid that a call computes.
struct Part {
  int near_walls = 0;          ///< If not zero, only so many points inside each wall
  bool ignores_walls = false;  ///< The caller will replace what depends on values beyond them
};

template <class T>
struct Call {
  std::span<const InputPlan> plans{};
  std::span<const QuantityRecord> results{};  ///< For each output
  std::span<const Reach> temporaries{};
  int min_levels = 1;
  int extra = 0;
  bool can_run_up_columns = false;
  unsigned walls_between_steps = 0;
  Part part{};
  std::vector<double> scalars{};  ///< Those after the grid's
  std::vector<FieldState<T>*> inputs{};
  std::vector<FieldState<T>*> outputs{};  ///< Null for a reduction
  std::vector<double*> reductions{};

  /// Collective.
  void run(DomainState& domain, const std::function<void(const Launch<T>&)>& kernels) const;

  /// Collective. For the calls of one stencil on each of several tracers: updates all their halos
  /// in one message a neighbour.
  static void prepare_series(DomainState& domain, const std::vector<Call>& calls);
};

/// The first `grid_scalars` of a call.
std::vector<double> scalars_of(const StructuredGrid& grid);

/// The length that all of a call's vectors have.
std::size_t common_length(const std::vector<std::size_t>& lengths);

extern template struct Call<float>;
extern template struct Call<double>;

}  // namespace seiche::stencil::detail
