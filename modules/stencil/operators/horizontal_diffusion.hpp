// COSMO's fourth-order horizontal diffusion, with the flux limiter of Xue (2000).
#pragma once

#include "modules/stencil/repeated.hpp"

namespace seiche::stencil {

/// One step of phi - coeff * del^4 phi on each level. Reaches 2 points.
struct HorizontalDiffusion {
  constexpr auto operator()(auto phi, auto coeff) const {
    auto lap = stage(
        [&](auto p) { return 4. * phi(p) - (phi(p + I) + phi(p + J) + phi(p - I) + phi(p - J)); });
    auto flux = [&](auto d) {
      return stage([&](auto p) {
        auto f = lap(p + d) - lap(p);
        return where(f * (phi(p + d) - phi(p)) > 0., 0., f);  // no flux may steepen a gradient
      });
    };
    auto fx = flux(I);
    auto fy = flux(J);
    return stage(
        [&](auto p) { return phi(p) - coeff(p) * (fx(p) - fx(p - I) + fy(p) - fy(p - J)); });
  }
};

}  // namespace seiche::stencil
