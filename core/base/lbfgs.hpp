// The two loops of limited-memory BFGS (Nocedal 1980, Math. Comp. 35).
#pragma once

#include <cstddef>
#include <vector>

namespace seiche {

/// Multiplies `vector` by the inverse Hessian that the secants imply, oldest first. A secant has a
/// `step`, the `change` that it made to the gradient, and their inner product, the `curvature`.
/// add(y, a, x) adds a x to y, and first_guess(vector) applies the inverse before any secant.
template <class Secants, class Inner, class Add, class FirstGuess, class Vector>
void apply_inverse_hessian(const Secants& secants, const Inner& inner, const Add& add,
                           const FirstGuess& first_guess, Vector& vector) {
  std::vector<double> shares(secants.size());
  for (std::size_t i = secants.size(); i-- > 0;) {
    shares[i] = inner(secants[i].step, vector) / secants[i].curvature;
    add(vector, -shares[i], secants[i].change);
  }
  first_guess(vector);
  for (std::size_t i = 0; i < secants.size(); ++i) {
    const double back = inner(secants[i].change, vector) / secants[i].curvature;
    add(vector, shares[i] - back, secants[i].step);
  }
}

}  // namespace seiche
