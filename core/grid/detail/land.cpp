#include "core/grid/detail/land.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.hpp"
#include "core/grid/detail/vertical.hpp"

namespace seiche::detail {
namespace {

/// What the exact zeros of a variable look like, on its first, middle and last levels. It counts
/// runs of three points along either axis, in either direction, that begin with a zero.
struct ZeroCensus {
  std::size_t shores = 0;  ///< a zero and two other values
  std::size_t cliffs = 0;  ///< those of the shores whose step from zero is far the larger
  std::size_t bands = 0;   ///< two zeros and another value
  std::size_t plains = 0;  ///< three zeros
  bool missing = false;
  bool empty_bottom = false;  ///< whether one end of the columns is all zero, but not the other

  /// A field that merely falls to zero, as fresh water's salinity does, has few cliffs.
  bool shows_coasts() const { return 2 * cliffs > shores; }
  /// For a field that is near zero at sea too. Beside land that is marked as missing, currents may
  /// still have a fringe of zeros.
  bool shows_islands() const { return missing ? plains > 2 * shores && bands > 0 : bands > 0; }

  void count(double zero, double next, double after) {
    if (zero != 0 || std::isnan(next) || std::isnan(after)) return;
    if (next == 0) ++(after == 0 ? plains : bands);
    if (next == 0 || after == 0) return;
    ++shores;
    cliffs += std::abs(next) > 4 * std::abs(after - next) ? 1 : 0;
  }

  /// Returns whether the level has zeros and nothing else.
  bool add_level(const std::vector<double>& values, std::size_t width) {
    const auto zeros = std::ranges::count(values, 0.0);
    const auto absent = std::ranges::count_if(values, [](double at) { return std::isnan(at); });
    missing = missing || absent > 0;
    if (zeros == 0 || zeros + absent == std::ssize(values)) return zeros > 0;
    const auto both_ways = [&](std::size_t n, std::size_t step) {
      count(values[n], values[n + step], values[n + 2 * step]);
      count(values[n + 2 * step], values[n + step], values[n]);
    };
    for (std::size_t n = 0; n < values.size(); ++n) {
      if (n % width + 2 < width) both_ways(n, 1);
      if (n + 2 * width < values.size()) both_ways(n, width);
    }
    return false;
  }
};

ZeroCensus count_zeros(const GriddedVariable& variable) {
  ZeroCensus census;
  const auto last = static_cast<GlobalIndex>(variable.z().size) - 1;
  std::vector<bool> empty;
  for (const GlobalIndex k : std::set<GlobalIndex>{0, last / 2, last}) {
    const GridWindow level{.time = IndexRange{0, 1}, .z = IndexRange{k, k + 1}, .alone = true};
    empty.push_back(census.add_level(variable.read(level), variable.x().size));
  }
  census.empty_bottom = empty.front() != empty.back();
  return census;
}

/// Files of the air may have masks too, but air does not end at the coast.
bool is_of_air(const Site& site) {
  return site.meaning.medium == Medium::air || site.catalogue.family().medium == Medium::air;
}

/// For each of the site's levels, the one of a mask's axis that stands for it.
std::vector<std::size_t> matching_levels(const Site& site, const GridAxis& axis) {
  const GridAxis& own = site.variable.z();
  if (Levels::along(own).flat)
    return {static_cast<std::size_t>(std::max(find_surface_level(axis.values, axis.units), 0))};
  std::vector<std::size_t> levels(own.size);
  for (std::size_t k = 0; k < own.size; ++k) {
    levels[k] = std::min(k, axis.size - 1);
    if (own.size == axis.size || own.values.empty()) continue;
    const auto same = std::ranges::find_if(axis.values, [&](double value) {  // in a subset
      return std::abs(value - own.values[k]) <= 1e-4 * std::abs(value);
    });
    if (same != axis.values.end()) levels[k] = same - axis.values.begin();
  }
  return levels;
}

Field read_mask(const Site& site, const GriddedVariable& stored, MaskName::Kind kind) {
  Field field = site.term(stored.variable().path());
  if (kind == MaskName::Kind::one_on_land) {
    return combine("not " + field->name, 1, {field},
                   [](Inputs in, Output out) { out[0] = 1 - in[0][0]; });
  }
  if (kind == MaskName::Kind::wet_levels) {
    return combine(field->name, site.shape.levels, {field}, [](Inputs in, Output out) {
      for (std::size_t k = 0; k < out.levels; ++k)
        out[k] = static_cast<double>(k) < in[0][0] ? 1 : 0;
    });
  }
  if (stored.z().size == 1 || stored.z().size == site.shape.levels) return field;
  const std::vector<std::size_t> levels = matching_levels(site, stored.z());
  return combine(formatted("{} from level {}", field->name, levels[0] + 1), levels.size(), {field},
                 [levels](Inputs in, Output out) {
                   for (std::size_t k = 0; k < out.levels; ++k) out[k] = in[0][levels[k]];
                 });
}

Field both(const Field& one, const Field& other) {
  if (!one || !other) return one ? one : other;
  return combine(formatted("{} and {}", one->name, other->name),
                 std::max(one->shape.levels, other->shape.levels), {one, other},
                 [](Inputs in, Output out) {
                   for (std::size_t k = 0; k < out.levels; ++k) out[k] = in[0][k] * in[1][k];
                 });
}

/// Of each kind, fixed and moving, the mask of the variable's own points, or else of the centres.
Field stored_mask(const Site& site, bool moving) {
  for (const bool own_points : {true, false}) {
    for (const MaskName& mask : mask_names()) {
      const std::vector<std::string>& labelled = site.catalogue.names_of(std::string(mask.name));
      const std::string name = labelled.empty() ? std::string(mask.name) : labelled[0];
      const auto stored = mask.moves == moving ? site.open(name) : std::nullopt;
      if (!stored || !stored->x().present()) continue;
      const FieldShape shape = FieldShape::of(*stored, site.catalogue.family().name);
      const bool fits = own_points
                            ? shape.stagger == site.shape.stagger &&
                                  shape.rows == site.shape.rows && shape.width == site.shape.width
                            : shape.stagger == Stagger{} && site.reaches(shape);
      if (fits) return site.placed(read_mask(site, *stored, mask.kind), true);
    }
  }
  return nullptr;
}

Field salinity_mask(const Site& site) {
  Field best;
  for (const char* kind : {"sea_water_practical_salinity", "sea_water_absolute_salinity"}) {
    for (const std::string& name : site.catalogue.names_of(kind)) {
      const auto salinity = site.open(name);
      if (!salinity || !salinity->y().present() || !site.reaches(FieldShape::of(*salinity)))
        continue;
      if (best && best->shape.levels >= std::min(salinity->z().size, site.shape.levels)) continue;
      const ZeroCensus census = count_zeros(*salinity);
      if (census.shows_coasts() || (census.empty_bottom && census.shores == 0))
        best = site.placed(read_mask(site, *salinity, MaskName::Kind::zero_on_land), true);
    }
  }
  return best;
}

/// For a field without levels, the columns in which any layer is left.
Field remaining_layers(const Site& site) {
  const bool flat = Levels::along(site.variable.z()).flat;
  for (const std::string& name : split_list(site.catalogue.family().thicknesses)) {
    const auto stored = site.open(name);
    if (!stored || !site.reaches(FieldShape::of(*stored))) continue;
    if (!flat &&
        (stored->z().name != site.variable.z().name || stored->z().size != site.shape.levels))
      continue;
    const auto mark = [flat](Inputs in, Output out) {
      out[0] = 0;
      for (std::size_t k = 0; k < in[0].levels; ++k) {
        const bool left = in[0][k] > vanished_thickness;
        if (left || !flat) out[flat ? 0 : k] = left ? 1 : 0;
      }
    };
    return site.placed(combine(formatted("{} > {} m", name, vanished_thickness), site.shape.levels,
                               {sum_in(site, {name}, "m")}, mark),
                       true);
  }
  return nullptr;
}

}  // namespace

Land named_land(const Site& site, const std::string& name) {
  const GriddedVariable mask = site.catalogue.file().find(name);
  const FieldShape shape = FieldShape::of(mask);
  if (shape.width != site.shape.width || shape.rows != site.shape.rows ||
      (shape.levels > 1 && shape.levels < site.shape.levels)) {
    throw InputError("{}: it is {} x {} x {}, which does not cover a variable of {} x {} x {}",
                     mask.variable().where(), shape.levels, shape.rows, shape.width,
                     site.shape.levels, site.shape.rows, site.shape.width);
  }
  const auto known = std::ranges::find(mask_names(), name, &MaskName::name);
  const MaskName row = known != mask_names().end() ? *known : MaskName{};
  const Field layers = site.catalogue.family().layers_vanish ? remaining_layers(site) : nullptr;
  return {both(read_mask(site, mask, row.kind), layers), row.moves || layers != nullptr, true};
}

Land with_own_zeros(const Site& site, Land land) {
  return {both(land.wet, site.term(site.variable.variable().path())), land.moves, true};
}

Land find_land(const Site& site, LandSearch search) {
  if (is_of_air(site) || site.meaning.medium != Medium::sea) return {};
  Field wet = search.by_masks ? stored_mask(site, false) : nullptr;
  const Field tidal = search.by_masks ? stored_mask(site, true) : nullptr;
  const bool lacking = wet ? search.fixed_levels && wet->shape.levels < site.shape.levels : !tidal;
  if (lacking && search.by_masks && search.by_salinity) wet = both(wet, salinity_mask(site));
  const Field layers = site.catalogue.family().layers_vanish ? remaining_layers(site) : nullptr;
  return {both(both(wet, tidal), layers), tidal || layers, wet || tidal};
}

Land judge_zeros(const Site& site, const Land& land) {
  const Meaning& meaning = site.meaning;
  if (is_of_air(site) || meaning.non_negative) return land;
  const ZeroCensus census = count_zeros(site.variable);
  using Kind = Quantity::Kind;
  const Kind kind = meaning.quantity.kind;
  const bool of_sea = meaning.medium == Medium::sea && kind != Kind::other;
  // Where layers vanish, they tell the walls at which currents are zero.
  const bool small = of_sea && kind != Kind::temperature && kind != Kind::salinity && !land.wet;
  if (!census.shows_coasts() && !(small && census.shows_islands())) {
    // Without coasts, whole levels of zeros are below a flat floor, as NEMO's last always is.
    if (!census.empty_bottom || !(small || (of_sea && kind == Kind::temperature))) return land;
    return {with_own_zeros(site, land).wet, true, true};
  }
  throw InputError(
      "{}: it has exact zeros that look like land, and no mask says whether they are. "
      "Give a grid file that has the mask, or set zeros = \"land\" or zeros = \"values\" "
      "in "
      "[variables.{}]",
      site.variable.variable().where(), site.variable.variable().name());
}

}  // namespace seiche::detail
