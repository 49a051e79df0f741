// The elementary functions of packs, over their whole range and to a few units in the last place.
// Their rounding is fixed, so a value gives the same bits in any lane of any kernel.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/layout/strict_arithmetic.hpp"

namespace seiche {

/// A bit for each lane in which a < b, or a <= b.
template <bool or_equal, class P>
SEICHE_INLINE unsigned lanes_below(P a, P b) {
#if defined(SEICHE_X86_PACKS) && defined(__AVX512F__)
  constexpr int test = or_equal ? _CMP_LE_OQ : _CMP_LT_OQ;
  if constexpr (std::is_same_v<P, Pack<double>>) return _mm512_cmp_pd_mask(a, b, test);
  if constexpr (std::is_same_v<P, Pack<float>>) return _mm512_cmp_ps_mask(a, b, test);
#elif defined(SEICHE_X86_PACKS) && defined(__AVX__)
  constexpr int test = or_equal ? _CMP_LE_OQ : _CMP_LT_OQ;
  if constexpr (std::is_same_v<P, Pack<double>>)
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, test));
  if constexpr (std::is_same_v<P, Pack<float>>)
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, test));
#endif
  const auto holds = or_equal ? a <= b : a < b;
  unsigned bits = 0;
  for (int lane = 0; lane < lanes_in<P, decltype(lane_of(a, 0))>; ++lane) {
    bits |= lane_of(holds, lane) ? 1U << lane : 0U;
  }
  return bits;
}

/// What `lanes_below` gives if all are.
template <class T>
inline constexpr unsigned all_lanes = (1U << pack_width<T>)-1;

/// a < b ? a : b and a > b ? a : b, each of which is one instruction that compilers do not find.
template <bool larger, class P>
SEICHE_INLINE P extreme_of(P a, P b) {
#if defined(SEICHE_X86_PACKS) && defined(__AVX512F__)
  if constexpr (std::is_same_v<P, Pack<double>>)
    return larger ? _mm512_maskz_max_pd(0xff, a, b) : _mm512_maskz_min_pd(0xff, a, b);
  if constexpr (std::is_same_v<P, Pack<float>>)
    return larger ? _mm512_maskz_max_ps(0xffff, a, b) : _mm512_maskz_min_ps(0xffff, a, b);
#elif defined(SEICHE_X86_PACKS) && defined(__AVX__)
  if constexpr (std::is_same_v<P, Pack<double>>)
    return larger ? _mm256_max_pd(a, b) : _mm256_min_pd(a, b);
  if constexpr (std::is_same_v<P, Pack<float>>)
    return larger ? _mm256_max_ps(a, b) : _mm256_min_ps(a, b);
#endif
  return (larger ? b < a : a < b) ? a : b;
}

template <class P>
SEICHE_INLINE P abs_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::abs(x);
  } else {
    using Bits = decltype(x < x);  // NOLINT(misc-redundant-expression)
    return reinterpret_cast<P>(reinterpret_cast<Bits>(x) & ~reinterpret_cast<Bits>(-P{}));
  }
}

template <class P>
SEICHE_INLINE P floor_of(P x) {
#if defined(SEICHE_X86_PACKS) && defined(__AVX512F__)
  if constexpr (std::is_same_v<P, Pack<double>>) return _mm512_mask_floor_pd(x, 0xff, x);
  if constexpr (std::is_same_v<P, Pack<float>>) return _mm512_mask_floor_ps(x, 0xffff, x);
#elif defined(SEICHE_X86_PACKS) && defined(__AVX__)
  if constexpr (std::is_same_v<P, Pack<double>>) return _mm256_floor_pd(x);
  if constexpr (std::is_same_v<P, Pack<float>>) return _mm256_floor_ps(x);
#endif
  return map_lanes(x, [](auto lane) SEICHE_INLINE_LAMBDA { return std::floor(lane); });
}

namespace detail {

inline constexpr double rounder =
    0x1.8p52;  // a sum with it holds the nearest integer in its low bits

template <class P>
using BitsOf = Pack<std::uint64_t, lanes_in<P, double>>;

/// a b + c, where each is a pack or a number.
template <class P>
SEICHE_INLINE P fused(P a, const auto& b, const auto& c) {
  return strict::multiply_add<P>(a, b - P{}, c - P{});
}

/// c0 + c1 x + c2 x^2 + ..., in pairs of terms, which halves the chain of dependent operations.
template <class P>
SEICHE_INLINE P polynomial(P x, [[maybe_unused]] P square, double c0, double c1, auto... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return fused(x, c1, c0);
  } else {
    return fused(polynomial(x, square, higher...), square, fused(x, c1, c0));
  }
}

/// The C library's answers in the lanes whose bits are clear in `usual`.
template <class P, class Slow>
[[gnu::noinline]] P patched(P fast, unsigned usual, P x, P y, Slow slow) {
  for (int lane = 0; lane < lanes_in<P, double>; ++lane) {
    if ((usual >> lane & 1U) == 0) fast[lane] = slow(x[lane], y[lane]);
  }
  return fast;
}

inline constexpr double largest_exponent = 700;
inline constexpr double vanishing_exponent = -746;

/// For |x| below largest_exponent, with x = n ln 2 + r: sets `scale` to 2^n, and returns exp(r) - 1
/// from a polynomial that is exact at Chebyshev's points.
template <class P>
SEICHE_INLINE P reduced_exp(P x, P& scale) {
  const P shifted = fused(x, 1.4426950408889634, rounder + 1023);
  const P n = shifted - (rounder + 1023);
  scale = reinterpret_cast<P>(reinterpret_cast<BitsOf<P>>(shifted) << 52);
  const P r = fused(n, -0x1.a39ef35793c76p-33, fused(n, -0x1.62e42fee00000p-1, x));
  const P square = strict::multiply(r, r);
  return fused(polynomial(r, square, 0.5000000000000001, 0.16666666666666669, 0.04166666666662413,
                          0.008333333333330062, 0.0013888888917213717, 0.00019841269863053618,
                          2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07,
                          2.510038549551032e-08),
               square, r);
}

template <class P>
SEICHE_INLINE P exp_in_range(P x) {
  P scale;
  const P small = reduced_exp(x, scale);
  return fused(scale, small, scale);
}

template <class P, class Slow>
[[gnu::noinline]] P exp_anywhere(P exponent, P x, P y, Slow slow) {
  const auto vanishes = exponent < vanishing_exponent;
  const P rest = vanishes ? P{} : exponent;
  const P fast = vanishes ? P{} : exp_in_range(rest);
  const unsigned usual = lanes_below<false>(abs_of(rest), splat(largest_exponent));
  return usual == all_lanes<double> ? fast : patched(fast, usual, x, y, slow);
}

/// `slow(x, y)` gives the lanes in which the exponent is huge or NaN.
template <class P, class Slow>
SEICHE_INLINE P exp_of_doubles(P exponent, P x, P y, Slow slow) {
  if (lanes_below<false>(abs_of(exponent), splat(largest_exponent)) == all_lanes<double>)
      [[likely]] {
    return exp_in_range(exponent);
  }
  if (lanes_below<false>(exponent, splat(vanishing_exponent)) == all_lanes<double>) return P{};
  return exp_anywhere(exponent, x, y, slow);
}

/// For positive normal x = 2^exponent m, with m near 1: ln m = 2 artanh((m - 1) / (m + 1)), whose
/// series is fitted likewise.
template <class P>
SEICHE_INLINE P log_in_range(P x) {
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t fraction = 0x000fffffffffffff;
  const auto bits = reinterpret_cast<BitsOf<P>>(x) + (0x3ff0000000000000 - root_half);
  const P exponent = reinterpret_cast<P>(bits >> 52 | 0x4330000000000000) - (0x1p52 + 1023);
  const P m = reinterpret_cast<P>((bits & fraction) + root_half);
  const P s = (m - 1.) / (m + 1.);
  const P s2 = strict::multiply(s, s);
  const P series = polynomial(s2, strict::multiply(s2, s2), 2., 0.666666666666667,
                              0.39999999999899444, 0.2857142862600327, 0.22222211130259878,
                              0.18182889455674947, 0.15331710618210773, 0.14616585424888623);
  return fused(s, series, strict::multiply(exponent, splat(0.6931471805599453)));
}

template <class P>
SEICHE_INLINE unsigned positive_normal_lanes(P x) {
  return lanes_below<true>(splat(std::numeric_limits<double>::min()), x) &
         lanes_below<true>(x, splat(std::numeric_limits<double>::max()));
}

template <class P>
[[gnu::noinline]] P log_anywhere(P x) {
  const P rest = x == 0. ? splat(1.) : x;
  const P fast = x == 0. ? splat(-HUGE_VAL) : log_in_range(rest);
  const unsigned usual = positive_normal_lanes(rest);
  if (usual == all_lanes<double>) return fast;
  return patched(fast, usual, x, x, [](double a, double) { return std::log(a); });
}

template <class P>
SEICHE_INLINE P log_of_doubles(P x) {
  if (positive_normal_lanes(x) == all_lanes<double>) [[likely]] {
    return log_in_range(x);
  }
  return lanes_below<true>(abs_of(x), P{}) == all_lanes<double> ? splat(-HUGE_VAL)
                                                                : log_anywhere(x);
}

template <class P>
SEICHE_INLINE P tanh_of_doubles(P x) {
  P scale;
  const P small = reduced_exp(seiche::min(2. * abs_of(x), splat(80.)), scale);
  const P less_one = fused(scale, small, scale - 1.);
  const P size = less_one / (less_one + 2.);
  return x < 0. ? -size : size;
}

/// sin(x + quarters pi / 2), from Taylor series around the nearest multiple of pi / 2.
template <int quarters, class P>
SEICHE_INLINE P sin_of_doubles(P x) {
  const P shifted = fused(x, 0.6366197723675814, rounder);
  const P n = shifted - rounder;
  const P r =
      fused(n, -0x1.3198a2e037073p-69, fused(n, -0x1.0b4611a6p-34, fused(n, -0x1.921fb544p0, x)));
  const P r2 = strict::multiply(r, r);
  const P r4 = strict::multiply(r2, r2);
  const P odd = polynomial(r2, r4, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800,
                           1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000);
  const P even = polynomial(r2, r4, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800,
                            1. / 479001600, -1. / 87178291200, 1. / 20922789888000);
  const auto quadrant = reinterpret_cast<BitsOf<P>>(shifted) + quarters;
  const P size = (quadrant & 1) != 0 ? fused(even, r2, 1.) : fused(odd, strict::multiply(r2, r), r);
  const P fast = (quadrant & 2) != 0 ? -size : size;
  const unsigned usual = lanes_below<false>(abs_of(x), splat(1e5));
  if (usual == all_lanes<double>) return fast;
  return patched(fast, usual, x, x,
                 [](double a, double) { return quarters == 0 ? std::sin(a) : std::cos(a); });
}

template <class P>
SEICHE_INLINE P pow_of_doubles(P x, P y, P log_x) {
  return exp_of_doubles(strict::multiply(y, log_x), x, y,
                        [](double a, double b) { return std::pow(a, b); });
}

/// Applies a function of two packs of doubles to packs of either precision.
template <class P, class Function>
SEICHE_INLINE P in_double(P x, P y, const Function& function) {
  if constexpr (std::is_same_v<P, Pack<double>>) {
    return function(x, y);
  } else {
    using Half = Pack<float, lanes_in<P, double>>;
    Half xs[2], ys[2];
    std::memcpy(xs, &x, sizeof x);
    std::memcpy(ys, &y, sizeof y);
    for (int n = 0; n < 2; ++n) {
      xs[n] = convert_lanes<float>(
          function(convert_lanes<double>(xs[n]), convert_lanes<double>(ys[n])));
    }
    std::memcpy(&x, xs, sizeof x);
    return x;
  }
}

}  // namespace detail

template <class P>
SEICHE_INLINE P exp_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::exp(x);
  } else {
    return detail::in_double(x, x, [](auto a, auto) SEICHE_INLINE_LAMBDA {
      return detail::exp_of_doubles(a, a, a, [](double b, double) { return std::exp(b); });
    });
  }
}

template <class P>
SEICHE_INLINE P log_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::log(x);
  } else {
    return detail::in_double(
        x, x, [](auto a, auto) SEICHE_INLINE_LAMBDA { return detail::log_of_doubles(a); });
  }
}

template <class P>
SEICHE_INLINE P tanh_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::tanh(x);
  } else {
    return detail::in_double(
        x, x, [](auto a, auto) SEICHE_INLINE_LAMBDA { return detail::tanh_of_doubles(a); });
  }
}

template <class P>
SEICHE_INLINE P sin_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::sin(x);
  } else {
    return detail::in_double(
        x, x, [](auto a, auto) SEICHE_INLINE_LAMBDA { return detail::sin_of_doubles<0>(a); });
  }
}

template <class P>
SEICHE_INLINE P cos_of(P x) {
  if constexpr (std::is_arithmetic_v<P>) {
    return std::cos(x);
  } else {
    return detail::in_double(
        x, x, [](auto a, auto) SEICHE_INLINE_LAMBDA { return detail::sin_of_doubles<1>(a); });
  }
}

/// x to the y, given log_of(x). In double, the error grows with |y log x|, in units of the last
/// place. A base of zero costs no more than any other.
template <class P>
SEICHE_INLINE P pow_of(P x, P y, [[maybe_unused]] P log_x) {
  if constexpr (std::is_arithmetic_v<P>) {
#ifdef __CUDA_ARCH__
    if (const P exponent = y * log_x; sizeof(P) == 8 && exponent == exponent)
      return std::exp(exponent);
#endif
    return std::pow(x, y);
  } else if constexpr (std::is_same_v<P, Pack<double>>) {
    return detail::pow_of_doubles(x, y, log_x);
  } else {
    return detail::in_double(x, y, [](auto a, auto b) SEICHE_INLINE_LAMBDA {
      return detail::pow_of_doubles(a, b, detail::log_of_doubles(a));
    });
  }
}

}  // namespace seiche
