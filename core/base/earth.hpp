// The real Earth. Models whose test cases prescribe other values keep their own.
#pragma once

namespace seiche {

inline constexpr double earth_radius = 6371e3;         ///< m, the mean
inline constexpr double earth_rotation = 7.292115e-5;  ///< rad/s
inline constexpr double standard_gravity = 9.80665;    ///< m/s²

}  // namespace seiche
