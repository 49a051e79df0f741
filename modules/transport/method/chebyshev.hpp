// The coefficients of Chebyshev's iteration for A x = b, with the eigenvalues of A between two
// bounds. It needs no inner products. Each step is
//   Δx = momentum Δx + gain (b - A x).
#pragma once

namespace seiche::transport {

class ChebyshevSteps {
 public:
  ChebyshevSteps(double least, double most)
      : centre_((most + least) / 2),
        spread_((most - least) / 2),
        ratio_(spread_ / centre_),
        gain_(1 / centre_) {}

  double momentum() const { return momentum_; }
  double gain() const { return gain_; }

  void advance() {
    const double next = 1 / (2 * centre_ / spread_ - ratio_);
    momentum_ = next * ratio_;
    gain_ = 2 * next / spread_;
    ratio_ = next;
  }

 private:
  double centre_;
  double spread_;
  double ratio_;
  double momentum_ = 0;
  double gain_;
};

}  // namespace seiche::transport
