#include "modules/stencil/detail/walls.hpp"

#include <algorithm>

namespace seiche::stencil::detail {
namespace {

constexpr std::array<Offset, 4> outward_steps{Offset{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}};

template <class T>
bool has_wall(const FieldState<T>& field, int side) {
  return (walls_of(field.domain->blocks.grid()) >> side & 1U) != 0 &&
         has(field.axes, side < 2 ? Axes::i : Axes::j);
}

/// The points of `all` beyond a wall. The corners of the grid belong to south and north.
template <class T>
Edge edge_of(const FieldState<T>& field, int side, Box all) {
  const Offset origin = along(field.axes, field.domain->block.low);
  const Box whole{-origin, field.domain->blocks.grid().size - origin};
  Box points = all;
  if (side < 2 && has_wall(field, 2)) {
    points.low.j = std::max(all.low.j, whole.low.j);
    points.high.j = std::min(all.high.j, whole.high.j);
  }
  const auto axis = side < 2 ? &Offset::i : &Offset::j;
  if (side % 2 == 0) {
    points.high.*axis = std::min(all.high.*axis, whole.low.*axis);
  } else {
    points.low.*axis = std::max(all.low.*axis, whole.high.*axis);
  }
  return {points, outward_steps.at(side), side % 2 == 0 ? whole.low : whole.high - Offset{1, 1, 1},
          origin};
}

/// The user's own kernels may have written there, through `view`.
template <class T>
bool was_written(const FieldState<T>& field, int side) {
  const Box points = edge_of(field, side, field.stored).points;
  if (points.empty()) return false;
  return field.walls.at(side).assigned || std::ranges::any_of(download(field.memory.view, points),
                                                              [](T value) { return value != 0; });
}

template <class T>
void copy_wall(FieldState<T>& target, const FieldState<T>& source, int side) {
  const Wall<T>& wall = source.walls.at(side);
  target.walls.at(side) = wall;
  if (wall.rule || (wall.source == WallSource::unknown && !wall.assigned)) return;
  const Box points = edge_of(source, side, overlap(source.stored, target.stored)).points;
  if (!points.empty()) copy_points(target.memory.view, source.memory.view, points);
}

}  // namespace

// West and east come first, so that the rules for south and north can read them at the corners.
template <class T>
void apply_rules(const FieldState<T>& field, Reach reach) {
  for (int side = 0; side < 4; ++side) {
    const Boundary<T>& rule = field.walls.at(side).rule;
    if (!rule || !has_wall(field, side)) continue;
    const Edge edge = edge_of(field, side, grown(field.interior, reach));
    if (!edge.points.empty()) rule(field.memory.view, edge);
  }
}

template <class T>
void require_walls(FieldState<T>& field, unsigned sides) {
  for (int side = 0; side < 4; ++side) {
    Wall<T>& wall = field.walls.at(side);
    if ((sides >> side & 1U) == 0 || !has_wall(field, side) || wall.source != WallSource::unknown)
      continue;
    if (!field.domain->comm.any(was_written(field, side))) {
      throw InputError(
          "the stencil reads {} beyond the {} wall, where it has no values; give it a rule with "
          "set_boundaries, set its halo with fill, or guard the read with p.if_has",
          field.name, std::array{"west", "east", "south", "north"}.at(side));
    }
    wall.source = WallSource::values;
  }
}

template <class T>
void note_assignment(FieldState<T>& field, Box box) {
  for (int side = 0; side < 4; ++side) {
    if (has_wall(field, side) && !edge_of(field, side, box).points.empty())
      field.walls.at(side).assigned = true;
  }
  field.own_halo = box == field.stored;
  field.fresh = {};
}

template <class T>
void copy_walls(FieldState<T>& target, const FieldState<T>& source) {
  for (int side = 0; side < 4; ++side) {
    if (has_wall(source, side)) copy_wall(target, source, side);
  }
  target.fresh = {};
}

template <class T>
void keep_walls_in_place(FieldState<T>& a, FieldState<T>& b) {
  if (a.domain != b.domain || a.interior != b.interior) return;
  for (int side = 0; side < 4; ++side) {
    const WallSource first = a.walls.at(side).source, second = b.walls.at(side).source;
    if (first == second || !has_wall(a, side)) continue;
    FieldState<T>& had = first > second ? a : b;
    FieldState<T>& gets = first > second ? b : a;
    Wall<T> weaker = gets.walls.at(side);
    const Wall<T>& stronger = had.walls.at(side);
    if (!stronger.rule && !covers(had.halo, gets.halo)) continue;
    copy_wall(gets, had, side);
    if (stronger.source == WallSource::rule) weaker = {WallSource::borrowed_rule, stronger.rule};
    had.walls.at(side) = weaker;
    a.fresh = b.fresh = {};
  }
}

template void apply_rules(const FieldState<float>&, Reach);
template void apply_rules(const FieldState<double>&, Reach);
template void require_walls(FieldState<float>&, unsigned);
template void require_walls(FieldState<double>&, unsigned);
template void note_assignment(FieldState<float>&, Box);
template void note_assignment(FieldState<double>&, Box);
template void copy_walls(FieldState<float>&, const FieldState<float>&);
template void copy_walls(FieldState<double>&, const FieldState<double>&);
template void keep_walls_in_place(FieldState<float>&, FieldState<float>&);
template void keep_walls_in_place(FieldState<double>&, FieldState<double>&);

}  // namespace seiche::stencil::detail
