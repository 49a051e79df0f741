// The Jacobian as it would be if each observation's columns were one. With the vertical modes it
// gives H B Hᵀ in closed form, but for the horizontal correlation.
#pragma once

#include <vector>

#include "modules/variational/method/modes.hpp"
#include "modules/variational/method/sampling.hpp"

namespace seiche::variational {

/// Each row has a plane of the VerticalModes once at most.
using ColumnRows = RaggedRows<PlaneTerm>;

ColumnRows collapse_columns(const State& state, const VerticalModes& modes,
                            const Jacobian& jacobian);

/// The rows that every rank is given, unless they are spread: all, or those of which several ranks
/// have a part.
enum class Joined { all, split };

/// Collective. From rows of the columns that each rank owns.
ColumnRows join_ranks(const Communicator& comm, ColumnRows own, Joined joined,
                      const RowSharing& sharing);

/// Collective. The variance of the background's error in each estimate, without the little that is
/// lost between columns.
std::vector<double> background_variances(const Communicator& comm, const State& state,
                                         std::span<const Sample> samples,
                                         const RaggedRows<Derivative>& gradients,
                                         const RowSharing& sharing = {});

}  // namespace seiche::variational
