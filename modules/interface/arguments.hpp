// The arguments that both analyses take, checked and in the modules' own types.
#pragma once

#include <string_view>
#include <vector>

#include "modules/interface/pieces.hpp"
#include "modules/interface/seiche.h"
#include "modules/observations/horizontal_grid.hpp"
#include "modules/observations/vertical_axis.hpp"

namespace seiche::interface {

struct Arguments {
  observations::HorizontalGrid grid;
  observations::VerticalAxis vertical;
  int variables = 0;
  int members = 0;
  Piece state{};          ///< k runs through levels, variables and members
  bool has_land = false;  ///< on any rank
  /// Type n observes variable n, counted from 0.
  observations::ObservationSet observed;
};

/// All of these throw InputError; those with a communicator are collective, and throw on all ranks.
Arguments read_arguments(const Communicator& comm, const SeicheGrid* grid, const SeicheState* state,
                         const SeicheObservation* list, int count);
void require_same(const Communicator& comm, std::string_view what,
                  const std::vector<double>& values);
void require_at_least(std::string_view what, double value, double least);

}  // namespace seiche::interface
