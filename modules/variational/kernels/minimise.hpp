// Minimises J(v) = ½ |v|² + ½ |K v - d|², where K = R^(-1/2) H V and d is scaled likewise: by
// preconditioned conjugate gradients in the space of the observations (PSAS; Cohn et al. 1998, Mon.
// Wea. Rev. 126), or by L-BFGS (Liu and Nocedal 1989, Math. Program. 45).
//
// Every iterate of a gradient method has the form v = Kᵀ w. So control vectors are held as w, with
// one entry an observation, beside G w, where G = K Kᵀ gives their inner products.
#pragma once

#include <functional>
#include <optional>

#include "core/parallel/communicator.hpp"
#include "modules/variational/kernels/background_covariance.hpp"
#include "modules/variational/method/outer_loop.hpp"

namespace seiche::variational {

using LinearMap = std::function<void(const Vector& from, const Vector& to)>;

struct Quadratic {
  Communicator comm;  ///< the ranks that share the vectors
  LinearMap gram;     ///< G
  /// An approximation of (I + G)⁻¹ for conjugate gradients; may be empty.
  LinearMap preconditioner;
  Vector departures;
  /// If the rows are spread, the first so many are this rank's, and the rest copies.
  std::optional<std::size_t> owned = {};
};

/// The control vector Kᵀ w.
struct Control {
  Vector weights;  ///< w
  Vector fitted;   ///< G w
};

/// Zeros.
Control make_control(ArrayList& list, std::size_t rows);

/// Lists the most vectors that `minimise` holds at once.
void list_search_vectors(ArrayList& list, Method method, std::size_t rows);

/// Improves `control` until its distance from the minimum is certain to be below tolerance × |d|,
/// and below 100 × tolerance × max(|v|, 1), and says whether that was reached. `observe` sees the
/// start and each iteration.
bool minimise(const Quadratic& quadratic, const SolverOptions& options, const Control& control,
              const std::function<void(const Iterate&)>& observe);

}  // namespace seiche::variational
