// The pressure fixer. Archived winds do not carry the air that their surface pressure says has
// moved; left alone, the columns would drift by tens of hPa a day. The smallest flux that closes
// the budget of every column is the gradient of a potential χ (Trenberth 1991, J. Climate 4):
//   ∇²χ = -∂p_s/∂t - ∇·Σ v Δp, summed over the layers.
//
// Most of the imbalance arises where a file does not describe the air near the ground: where
// mountains pierce its levels, or where those end aloft. Shared by the whole column, its correction
// would change the vertical motion at every height. So the lowest layers take that part first.
#pragma once

#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {

class FluxBalance {
 public:
  /// It balances two at once.
  static constexpr int flows = 2;
  static constexpr int sum_columns = 3;

  FluxBalance(ArrayList& list, const SubdomainSizes& n);

  /// Collective. Changes the flux near the ground so as to remove most of the columns' outflow,
  /// where the ground is far from the `lowest` level of the winds. `layers` are thicknesses.
  void turn_at_ground(const Mesh& mesh, const AirFlow& flow, const Hybrid& lowest,
                      const Array<Hybrid>& layers);

  /// Collective. Sets the corrections of two flows `seconds` apart, so that each of them, and any
  /// blend of the two, changes the surface pressure from the one's to the other's at an even
  /// rate. The global mean of that change is left out: no flow makes air. A region's rim takes or
  /// gives what the columns inside need, and is not balanced itself.
  void correct(const Mesh& mesh, const AirFlow& first, const AirFlow& second, double seconds);

 private:
  /// Solves ∇²χ - (absorption + screening) χ = -residual, until the residual has fallen to the
  /// `share` of what it was, or to nothing that matters.
  void solve(const Mesh& mesh, double screening, double share);

  Array<double> absorption_;                         // (touched node), 1/m²; only a rim has any
  Matrix<double> column_fluxes_;                     // (touched node, flow and axis)
  Matrix<double> potential_, residual_, direction_;  // (touched node, flow)
};

}  // namespace seiche::transport
