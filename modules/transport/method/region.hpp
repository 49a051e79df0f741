// The part of the globe that winds cover.
#pragma once

#include <cmath>
#include <string>

#include "core/base/format.hpp"
#include "core/geometry/sphere.hpp"

namespace seiche::transport {

/// In degrees, with the edges inside.
struct Region {
  double west = 0;
  double east = 360;  ///< up to 360 more
  double south = -90;
  double north = 90;

  bool is_global() const { return east - west >= 360 && south <= -90 && north >= 90; }

  /// The nearest place inside, along a parallel and a meridian, with a longitude from `west` on.
  LonLat clamped(const LonLat& place) const {
    const double lon = place.longitude - 360 * std::floor((place.longitude - west) / 360);
    return {lon <= east ? lon : (lon - east < west + 360 - lon ? east : west),
            std::fmin(std::fmax(place.latitude, south), north)};
  }
  bool holds(const LonLat& place) const {
    if (is_global()) return true;
    constexpr double rounding = 1e-9;
    const LonLat inside = clamped(place);
    return std::abs(std::remainder(inside.longitude - place.longitude, 360)) < rounding &&
           std::abs(inside.latitude - place.latitude) < rounding;
  }
  bool holds(const Vec3& point) const {
    if (is_global()) return true;
    const Angles place = to_angles(point);
    return holds(LonLat{place.lon / degree, place.lat / degree});
  }

  /// In degrees of arc, across its middle.
  double least_width() const {
    return std::fmin(north - south, (east - west) * std::cos((south + north) / 2 * degree));
  }
  /// By so many degrees of arc on every side.
  Region grown(double margin) const {
    if (is_global()) return {};
    Region box{.south = std::fmax(south - margin, -90), .north = std::fmin(north + margin, 90)};
    const double sideways = margin / std::cos(std::fmax(-box.south, box.north) * degree);
    if (east - west + 2 * sideways >= 360) return box;
    box.west = west - sideways;
    box.east = east + sideways;
    return box;
  }

  std::string describe() const {
    return formatted("longitudes {:g} to {:g} and latitudes {:g} to {:g}", west, east, south,
                     north);
  }
};

}  // namespace seiche::transport
