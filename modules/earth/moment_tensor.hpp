// Moment tensors in a map's axes: x east, y north, z up.
#pragma once

#include <array>

#include "core/geometry/projection.hpp"
#include "modules/earth/material.hpp"

namespace seiche::earth {

/// The order in which a symmetric tensor is stored.
inline constexpr std::array tensor_components = {"xx", "yy", "zz", "xy", "yz", "xz"};

/// Symmetric, in the order of tensor_components.
using Tensor = std::array<double, 6>;

/// scale * (a b + b a).
Tensor symmetric_product(Vec3 a, Vec3 b, double scale);
/// The moment tensor of a potency tensor, which is slip times area.
Tensor moment_of_potency(const Tensor& potency, const Moduli& moduli);
/// From the components rr, tt, pp, rt, rp, tp of (up, south, east).
Tensor from_spherical(const std::array<double, 6>& components, const Compass& compass);
double scalar_moment(const Tensor& moment);
/// Hanks and Kanamori's, for a moment in N m.
inline double moment_magnitude(double moment) { return (std::log10(moment) - 9.1) / 1.5; }

/// The directions of a fault, with Aki and Richards' angles in degrees.
struct FaultAxes {
  FaultAxes(double strike, double dip, double rake, const Compass& compass);
  Vec3 slip;    // of the hanging wall
  Vec3 across;  // within the fault, at a rake of 90 degrees more
  Vec3 normal;  // into the hanging wall
};

}  // namespace seiche::earth
