// The halo beyond the edges of a grid that is not periodic: who sets it, and whether anyone has.
#pragma once

#include "modules/stencil/domain.hpp"

namespace seiche::stencil::detail {

/// A bit for each Side that is a wall.
constexpr unsigned walls_of(const StructuredGrid& grid) {
  return (grid.periodic_i ? 0U : 0b0011U) | (grid.periodic_j ? 0U : 0b1100U);
}

/// Fills the halo beyond the walls that have rules.
template <class T>
void apply_rules(const FieldState<T>& field, Reach reach);

/// Collective. Throws an InputError if one of these sides is a wall whose halo nothing has set.
template <class T>
void require_walls(FieldState<T>& field, unsigned sides);

/// The user has given the values in `box`.
template <class T>
void note_assignment(FieldState<T>& field, Box box);

/// Gives a field the boundaries of another of its shape.
template <class T>
void copy_walls(FieldState<T>& target, const FieldState<T>& source);

/// After two variables have swapped their fields: on each side where one had the better boundary,
/// it keeps that, and lends a rule to the other.
template <class T>
void keep_walls_in_place(FieldState<T>& a, FieldState<T>& b);

}  // namespace seiche::stencil::detail
