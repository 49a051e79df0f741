#include "core/geometry/projection.hpp"

#include <proj.h>

#include <algorithm>
#include <span>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "core/base/index.hpp"

namespace seiche {
namespace {

/// Calls body(part, its share of the points) on as many host threads as are worth starting.
template <class Body>
void share_points(std::vector<Vec3>& points, const Body& body) {
  constexpr std::int64_t points_worth_a_thread = 20'000;
  const auto parts = static_cast<int>(
      std::clamp<std::int64_t>(std::ssize(points) / points_worth_a_thread, 1, host_threads()));
  for_each_on_host(parts, [&](std::int64_t part) {
    const IndexRange share = even_share(std::ssize(points), parts, static_cast<int>(part));
    body(part, std::span(points).subspan(share.begin, share.size()));
  });
}

}  // namespace

/// From degrees to easting and northing.
struct Projection::Transform {
  using Object = std::unique_ptr<PJ, decltype(&proj_destroy)>;

  Transform(const std::string& definition, Datum datum) {
    PJ_CONTEXT* const c = context.get();
    proj_log_level(c, PJ_LOG_NONE);
    proj_context_set_enable_network(c, 0);
    const auto own = [](PJ* object) { return Object(object, proj_destroy); };
    const bool bare = definition.find("proj=") != std::string::npos &&
                      definition.find("type=crs") == std::string::npos &&
                      definition.find('[') == std::string::npos;
    const Object map = own(proj_create(c, (definition + (bare ? " +type=crs" : "")).c_str()));
    Object globe = own(map ? proj_crs_get_geodetic_crs(c, map.get()) : nullptr);
    if (!globe) return;
    const Object ellipsoid = own(proj_get_ellipsoid(c, globe.get()));
    proj_ellipsoid_get_parameters(c, ellipsoid.get(), &major, &minor, nullptr, nullptr);
    // Other planets keep their own degrees.
    constexpr double wgs84_major = 6378137;
    if (datum == Datum::wgs84 && std::abs(major / wgs84_major - 1) < 0.005) {
      globe = own(proj_create(c, "EPSG:4326"));
      major = wgs84_major;
      minor = 6356752.314245;
    }
    if (!globe) return;
    const Object raw =
        own(proj_create_crs_to_crs_from_pj(c, globe.get(), map.get(), nullptr, nullptr));
    if (raw) operation = own(proj_normalize_for_visualization(c, raw.get()));
  }

  /// Where a point of the map lies on the ellipsoid, in metres from its centre.
  Vec3 on_ground(double x, double y) const {
    const Vec3 angles = degree * apply(PJ_INV, x, y);
    const double across = major * std::cos(angles.y);
    const double along = minor * std::sin(angles.y);
    return (1 / std::hypot(across, along)) * Vec3{major * across * std::cos(angles.x),
                                                  major * across * std::sin(angles.x),
                                                  minor * along};
  }

  Vec3 apply(PJ_DIRECTION direction, double x, double y) const {
    const PJ_COORD result = proj_trans(operation.get(), direction, proj_coord(x, y, 0, 0));
    return {result.xy.x, result.xy.y, 0};
  }

  std::unique_ptr<PJ_CONTEXT, decltype(&proj_context_destroy)> context{proj_context_create(),
                                                                       proj_context_destroy};
  Object operation{nullptr, proj_destroy};
  double major = 0;  // the ellipsoid's semi-axes
  double minor = 0;
};

std::optional<Projection> Projection::from_definition(const std::string& definition, Datum datum) {
  Projection projection;
  projection.definition_ = definition;
  projection.datum_ = datum;
  projection.transform_ = std::make_shared<Transform>(definition, datum);
  if (!projection.transform_->operation) return std::nullopt;
  return projection;
}

const Projection::Transform& Projection::transform(const std::string& what) const {
  if (present()) return *transform_;
  throw InputError(
      "{}: longitudes and latitudes need a map projection; add [geography] with an origin "
      "or a projection",
      what);
}

Vec3 Projection::to_map(LonLat place, double z, const std::string& what) const {
  const Vec3 point = transform(what).apply(PJ_FWD, place.longitude, place.latitude);
  if (!std::isfinite(point.x + point.y)) {
    throw InputError(
        "{}: longitude {:g}, latitude {:g} lies outside the projection; are they swapped?", what,
        place.longitude, place.latitude);
  }
  return {point.x, point.y, z};
}

std::optional<Vec3> Projection::try_to_map(LonLat place) const {
  if (!present() || std::abs(place.latitude) > 90) return std::nullopt;
  const Vec3 point = transform_->apply(PJ_FWD, place.longitude, place.latitude);
  if (!std::isfinite(point.x + point.y)) return std::nullopt;
  return point;
}

LonLat Projection::to_lon_lat(Vec3 point, const std::string& what) const {
  const Vec3 place = transform(what).apply(PJ_INV, point.x, point.y);
  if (!std::isfinite(place.x + place.y)) {
    throw InputError("{}: {} lies outside the projection", what, to_string(point));
  }
  return {place.x, place.y};
}

Projection Projection::detached() const {
  Projection copy = *this;
  if (present()) copy.transform_ = std::make_shared<Transform>(definition_, datum_);
  return copy;
}

void Projection::to_degrees(std::vector<Vec3>& points, const std::string& what) const {
  share_points(points, [&](std::int64_t part, std::span<Vec3> share) {
    const Projection own = part > 0 ? detached() : *this;
    for (Vec3& point : share) {
      const LonLat place = own.to_lon_lat(point, what);
      point = {place.longitude, place.latitude, point.z};
    }
  });
}

void Projection::to_other_map(std::vector<Vec3>& points, const Projection& other,
                              const std::string& what) const {
  share_points(points, [&](std::int64_t part, std::span<Vec3> share) {
    const Projection from = part > 0 ? detached() : *this;
    const Projection to = part > 0 ? other.detached() : other;
    for (Vec3& point : share) {
      const Vec3 moved = to.to_map(from.to_lon_lat(point, what), point.z, what);
      // If the maps are one, rounding must not take a point off the edge of a grid.
      if (norm(moved - point) > 0.01) point = moved;
    }
  });
}

void Projection::require_true_scale(const Bounds& region, const std::string& what) const {
  if (!present()) return;
  constexpr double step = 10;  // metres
  constexpr int divisions = 4;
  double worst = 1;
  for (int i = 0; i <= divisions; ++i) {
    for (int j = 0; j <= divisions; ++j) {
      const double x = std::lerp(region.low.x, region.high.x, 1.0 * i / divisions);
      const double y = std::lerp(region.low.y, region.high.y, 1.0 * j / divisions);
      const Vec3 here = transform_->on_ground(x, y);
      const Vec3 u = (1 / step) * (transform_->on_ground(x + step, y) - here);
      const Vec3 v = (1 / step) * (transform_->on_ground(x, y + step) - here);
      if (!(dot(cross(u, v), here) > 0)) {
        throw InputError(
            "{}: the projection '{}' must give metres, with x, y and up right-handed, and cover "
            "the mesh from {} to {}",
            what, definition_, to_string(region.low), to_string(region.high));
      }
      // The axes of Tissot's ellipse, from the eigenvalues of the metric.
      const double mean = (dot(u, u) + dot(v, v)) / 2;
      const double spread = std::hypot((dot(u, u) - dot(v, v)) / 2, dot(u, v));
      for (const double square : {mean - spread, mean + spread}) {
        const double scale = 1 / std::sqrt(square);
        if (std::abs(scale - 1) > std::abs(worst - 1)) worst = scale;
      }
    }
  }
  if (std::abs(worst - 1) <= 0.02) return;
  throw InputError(
      "{}: the projection '{}' has a scale of {:.4g} within the mesh, so distances and travel "
      "times would be {:.3g}% too {}; it must give metres within 2%: use the region's UTM zone, "
      "or an origin at its centre",
      what, definition_, worst, 100 * std::abs(worst - 1), worst > 1 ? "long" : "short");
}

Compass Projection::compass_at(Vec3 point, const std::string& what) const {
  if (!present()) return {};
  constexpr double step = 1e-4;  // degrees
  const LonLat at = to_lon_lat(point, what);
  const auto shifted = [&](double north) {
    return to_map({at.longitude, std::clamp(at.latitude + north, -90.0, 90.0)}, 0, what);
  };
  const Vec3 north = shifted(step) - shifted(-step);
  const Vec3 unit = (1 / norm(north)) * north;
  return {{unit.y, -unit.x, 0}, unit};
}

}  // namespace seiche
