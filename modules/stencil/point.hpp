// The point at which a formula is evaluated: its neighbours, its indices, and guards at the grid's
// ends.
#pragma once

#include "modules/stencil/value.hpp"
#include "modules/stencil/vertical.hpp"

namespace seiche::stencil {

inline constexpr Offset I{1, 0, 0};
inline constexpr Offset J{0, 1, 0};
inline constexpr Offset K{0, 0, 1};

/// The levels from `first` to `last`, both included. Negative numbers count from the end: -1 is the
/// last level.
struct Levels {
  int first = 0, last = -1;
};

/// The grid point at which a stage is evaluated, or a neighbour of it. Its levels are those of the
/// stage: layers or interfaces.
class Point {
 public:
  constexpr explicit Point(detail::Graph* graph, On on = On::layers, Offset offset = {})
      : graph_(graph), on_(on), offset_(offset) {}

  friend constexpr Point operator+(Point p, Offset d) {
    return Point(p.graph_, p.on_, p.offset_ + d);
  }
  friend constexpr Point operator-(Point p, Offset d) { return p + -d; }
  constexpr Offset offset() const { return offset_; }

  template <Operand T>
  constexpr Point operator+(const T& /*number*/) const {
    static_assert(detail::never<T>,
                  "A step needs a direction: write p + I or p - 2 * K, or phi.at(p, level) for a "
                  "computed level.");
    return *this;
  }
  template <Operand T>
  constexpr Point operator-(const T& number) const {
    return *this + number;
  }

  /// This point's indices in the whole grid, from 0.
  constexpr Value index_i() const { return wrapped_position(0); }
  constexpr Value index_j() const { return wrapped_position(1); }
  constexpr Value level() const {
    return leaf(
        {.op = detail::Op::level, .offset = {0, 0, offset_.k}, .traits = detail::varies_in_k});
  }

  /// The number of levels.
  constexpr Value levels() const {
    const Value layers = scalar(detail::levels_scalar);
    return on_ == On::layers ? layers : layers + 1.;
  }

  /// `then` where the grid has a point at `step` from here, and `otherwise` where that step crosses
  /// a wall or leaves the column. Every vertical read needs a guard, since columns have no halo.
  constexpr Value if_has(Offset step, const Value& then, const Value& otherwise = 0.) const {
    const Point there(graph_among(then, otherwise), on_, offset_ + step);
    const Value along_i = there.unless_beyond_wall(0, step.i, then, otherwise);
    return if_level(step, there.unless_beyond_wall(1, step.j, along_i, otherwise), otherwise);
  }

  /// Like `if_has`, but guards the column's ends alone: a step across a wall reads the halo.
  constexpr Value if_level(Offset step, const Value& then, const Value& otherwise = 0.) const {
    const int rise = offset_.k + step.k;
    if (step.k == 0 || rise * step.k <= 0) {
      return then;
    }
    detail::Graph* graph = graph_among(then, otherwise);
    const Point there(graph, on_, {0, 0, rise});
    const Value result =
        where(rise > 0 ? there.level() < there.levels() : there.level() >= 0., then, otherwise);
    if (!result.is_pending()) {
      narrow_undefined(*graph, result.node_in(*graph), rise);
    }
    return result;
  }

  /// `inside` on an interval of levels and `outside` on the others.
  constexpr Value on(Levels interval, const Value& inside, const Value& outside = 0.) const {
    const Value up_to_last = interval.last < 0 ? if_has((-interval.last - 1) * K, inside, outside)
                                               : if_has(-(interval.last + 1) * K, outside, inside);
    return interval.first < 0 ? if_has(-interval.first * K, outside, up_to_last)
                              : if_has(-interval.first * K, up_to_last, outside);
  }

 private:
  constexpr Value leaf(const detail::Node& node) const {
    return graph_ == nullptr ? Value::pending() : Value(graph_, graph_->add(node));
  }
  constexpr Value scalar(int number) const {
    return leaf({.op = detail::Op::scalar, .source = number, .uniform = true});
  }
  constexpr Value position(int axis) const {
    return leaf({.op = detail::Op::position,
                 .source = axis,
                 .offset = along(axis == 0 ? Axes::i : Axes::j, offset_)});
  }
  constexpr Value wrapped_position(int axis) const {
    const Value period = scalar(detail::first_period_scalar + axis);
    const Value index = position(axis);
    return index - period * floor((index + .5) * where(period > 0., 1. / period, 0.));
  }

  constexpr detail::Graph* graph_among(const Value& a, const Value& b) const {
    return graph_ != nullptr ? graph_ : a.graph() != nullptr ? a.graph() : b.graph();
  }

  /// The choice notes its side and how far it looks, from which `find_demands` learns that `then`
  /// needs no values beyond that wall.
  constexpr Value unless_beyond_wall(int axis, int step, const Value& then,
                                     const Value& otherwise) const {
    if (step == 0) return then;
    const int side = 2 * axis + (step > 0 ? 1 : 0);
    const Value wall = scalar(detail::first_wall_scalar + side);
    const Value index = position(axis);
    const Value result = where(step > 0 ? index < wall : index >= wall, then, otherwise);
    if (!result.is_pending()) {
      detail::Node& choice = graph_->nodes[result.node_in(*graph_)];
      choice.source = side;
      choice.offset = along(axis == 0 ? Axes::i : Axes::j, offset_);
    }
    return result;
  }

  /// The guarded branch is not taken on the last `rise` levels, or the first `-rise`; the other
  /// branch is taken only there.
  constexpr void narrow_undefined(detail::Graph& graph, int choice, int rise) const {
    const auto near = rise > 0 ? &detail::Node::undefined_above : &detail::Node::undefined_below;
    const auto far = rise > 0 ? &detail::Node::undefined_below : &detail::Node::undefined_above;
    const int extra = detail::extra_levels(on_);
    const int guarded = rise > 0 ? rise - extra : -rise;
    detail::Node& node = graph.nodes[choice];
    node.source = detail::column_ends;
    node.offset.k = rise;
    const detail::Node& then = graph.nodes[node.c];
    const detail::Node& otherwise = graph.nodes[node.d];
    node.*near = then.*near > guarded ? then.*near : std::min(otherwise.*near, guarded);
    node.*far = then.*far;
    if (otherwise.*far > std::max(then.*far, -extra)) {
      graph.min_levels = std::max(graph.min_levels, guarded + otherwise.*far);
    }
  }

  detail::Graph* graph_;
  On on_;
  Offset offset_;
};

}  // namespace seiche::stencil
