#include "modules/earth/files/region.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace seiche::earth {
namespace {

bool within_a_turn(const Vec3& place) {
  return std::abs(place.x) <= 360 && std::abs(place.y) <= 360;
}

bool all_multiples(std::span<const Vec3> places, double of) {
  return std::ranges::all_of(places, [of](const Vec3& place) {
    return std::abs(std::remainder(place.x, of)) + std::abs(std::remainder(place.y, of)) < 1e-9;
  });
}

}  // namespace

Coordinates read_coordinates(const Section& section) {
  const std::string word = section.choice("coordinates", {"auto", "degrees", "metres"}, "auto");
  if (word == "auto") return Coordinates::automatic;
  return word == "degrees" ? Coordinates::degrees : Coordinates::metres;
}

bool Region::holds(LonLat place) const {
  const std::optional<Vec3> point = projection.try_to_map(place);
  return point && std::hypot(point->x - centre.x, point->y - centre.y) <= radius;
}

bool Region::named_degrees_are_metres(std::span<const Vec3> places, Coordinates given,
                                      const std::string& where) {
  if (given != Coordinates::automatic) return given == Coordinates::metres;
  // On a map, one wrong number is a slip of the pen, and must not turn the others into metres.
  if (projection.present()) return std::ranges::none_of(places, within_a_turn);
  if (std::ranges::all_of(places, within_a_turn) && !all_multiples(places, 10)) {
    doubts.push_back({2e3, formatted("{}: longitudes and latitudes need a map projection; add "
                                     "[geography] with an origin or a projection, or if they are "
                                     "x and y, set coordinates = \"metres\"",
                                     where)});
  }
  return true;
}

Region::Reading Region::judge_bare(std::span<const Vec3> places, bool headed, Coordinates given,
                                   const std::string& where) {
  const bool insisted = given == Coordinates::degrees;
  if (insisted && headed) return Reading::longitude_first;
  if (!insisted && (given == Coordinates::metres || as_release_0_1 ||
                    !std::ranges::all_of(places, within_a_turn) || all_multiples(places, 1))) {
    return Reading::metres;
  }
  Bounds span;
  std::size_t as_given = 0;
  std::size_t swapped = 0;
  for (const Vec3& place : places) {
    span.include(Vec3{place.x, place.y, 0});
    as_given += holds({place.x, place.y}) ? 1 : 0;
    swapped += holds({place.y, place.x}) ? 1 : 0;
  }
  // A network is small beside its distance from 0 E, 0 N. An array in metres seldom is.
  const bool clustered = span.diagonal() < norm(span.centre());
  if (insisted || clustered) {
    if (as_given > 0 && swapped == 0) return Reading::longitude_first;
    if (swapped > 0 && as_given == 0 && !headed) return Reading::latitude_first;
  }
  const bool fit_the_region =
      as_given + swapped > 0 && (clustered || as_given + swapped >= places.size());
  if (insisted || fit_the_region || (clustered && !all_multiples(places, 0.01))) {
    doubts.push_back(
        {insisted ? 0 : 1e4,
         formatted(
             "{}: {:g} and {:g} look like degrees; head the columns longitude and latitude{}, "
             "or if they are x and y, set coordinates = \"metres\"",
             where, places[0].x, places[0].y, projection.present() ? "" : " and add [geography]")});
  }
  return Reading::metres;
}

bool Region::looks_like_degrees(Vec3 point) const {
  constexpr double near_zero = 3;  // where both readings are about one place
  return !as_release_0_1 && within_a_turn(point) && std::hypot(point.x, point.y) > near_zero &&
         !all_multiples({&point, 1}, 1) && (holds({point.x, point.y}) || holds({point.y, point.x}));
}

void Region::refuse_doubts(double width) const {
  for (const Doubt& doubt : doubts) {
    if (width > doubt.widest_mesh) throw InputError(doubt.message);
  }
}

void Region::confirm(const Bounds& mesh, const std::string& where) const {
  if (as_release_0_1) return;
  projection.require_true_scale(mesh, where);
  refuse_doubts(std::max(mesh.high.x - mesh.low.x, mesh.high.y - mesh.low.y));
}

}  // namespace seiche::earth
