// Map projections, through PROJ. Their library is seiche::projection.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry/bounds.hpp"
#include "core/geometry/sphere.hpp"

namespace seiche {

/// The directions of true east and north on a map, at one place.
struct Compass {
  Vec3 east{1, 0, 0};
  Vec3 north{0, 1, 0};

  /// From components east, north and up.
  Vec3 to_map(Vec3 v) const { return v.x * east + v.y * north + Vec3{0, 0, v.z}; }
};

/// Turns longitude and latitude into a map's x and y in metres. One that is default-constructed
/// stands for a run without a projection, and refuses degrees. A projection and its copies serve
/// one thread at a time. `what` names the user of a position, to begin an InputError.
class Projection {
 public:
  /// What degrees refer to. Release 0.1 took them on the projection's own datum.
  enum class Datum { wgs84, own };

  /// From anything that PROJ knows, such as "EPSG:32611"; nothing if it does not.
  static std::optional<Projection> from_definition(const std::string& definition,
                                                   Datum datum = Datum::wgs84);

  bool present() const { return transform_ != nullptr; }
  const std::string& definition() const { return definition_; }

  Vec3 to_map(LonLat place, double z, const std::string& what) const;
  /// Nothing for a place that the map cannot show, or if there is no projection.
  std::optional<Vec3> try_to_map(LonLat place) const;
  LonLat to_lon_lat(Vec3 point, const std::string& what) const;
  /// Replaces x and y by longitude and latitude, on the host's threads.
  void to_degrees(std::vector<Vec3>& points, const std::string& what) const;
  /// Replaces x and y by those of another map, likewise.
  void to_other_map(std::vector<Vec3>& points, const Projection& other,
                    const std::string& what) const;
  /// Refuses a projection that is left-handed, or that makes any distance within the region over 2%
  /// longer or shorter than it is on the ground.
  void require_true_scale(const Bounds& region, const std::string& what) const;
  /// Without a projection, x is east and y north.
  Compass compass_at(Vec3 point, const std::string& what) const;

 private:
  struct Transform;
  const Transform& transform(const std::string& what) const;
  /// A copy that another thread may use.
  Projection detached() const;

  std::string definition_;
  Datum datum_ = Datum::wgs84;
  std::shared_ptr<const Transform> transform_;
};

}  // namespace seiche
