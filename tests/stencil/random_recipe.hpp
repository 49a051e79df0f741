// Seeded random programs, and their results by plain loops.
#pragma once

#include <map>

#include "tests/stencil/support.hpp"

namespace seiche::stencil::random_programs {

/// The inputs have every shape. The mask is 0, 1 or 2, and the last input lies on interfaces.
constexpr std::array input_axes{Axes::ijk, Axes::ijk, Axes::ij, Axes::k,  Axes::i,
                                Axes::j,   Axes::ik,  Axes::jk, Axes::ij, Axes::ijk};
constexpr int input_count = input_axes.size();
constexpr int mask_input = input_count - 2;
constexpr int stage_count = 6;
constexpr int last_output = input_count + stage_count - 1;
constexpr int second_output = last_output - 2;
constexpr int surface_output = input_count + 1;
constexpr double beyond_grid = 0.25;

enum class Kind { linear, limited, masked, iterated, upward, downward, implicit, gathered, cycled };

struct Term {
  int source;
  Offset offset;
  bool stops_at_walls;
};

struct StageRecipe {
  Kind kind;
  bool on_interfaces;
  std::array<Term, 3> terms;
};

using Recipe = std::array<StageRecipe, stage_count>;

/// Even seeds couple the levels of columns in half their stages; odd ones never do. Seeds that 3
/// divides have interfaces.
constexpr Recipe recipe_of(unsigned seed) {
  unsigned state = seed * 2654435761U;
  const auto draw = [&](unsigned count) {
    state = state * 1664525U + 1013904223U;
    return static_cast<int>((state >> 16U) % count);
  };
  const bool interfaces = seed % 3 == 0;
  Recipe stages{};
  for (int s = 0; s < stage_count; ++s) {
    const int own = input_count + s;
    const bool coupled = seed % 2 == 0 && s % 2 == 1;
    stages[s].kind = static_cast<Kind>(coupled ? 4 + (s / 2 + seed / 2) % 5 : draw(4));
    stages[s].on_interfaces =
        interfaces && own != last_output && own != second_output && draw(3) > 0;
    const bool in_column = seed % 4 == 0 && s > 1;  // so that several sweeps share a kernel
    for (Term& term : stages[s].terms) {
      const int source =
          s > 0 && draw(3) == 0 ? input_count + draw(s) : draw(input_count - (interfaces ? 0 : 1));
      term = {source, {draw(3) - 1, draw(3) - 1, draw(3) - 1}, draw(2) == 0};
      if (in_column) term.offset.i = term.offset.j = 0;
    }
    stages[s].terms[0].source = s == 0 ? 0 : own - 1;
  }
  return stages;
}

constexpr bool lies_on_interfaces(const Recipe& recipe, int quantity) {
  return quantity < input_count ? quantity == input_count - 1
                                : recipe[quantity - input_count].on_interfaces;
}

inline double input_value(int input, Offset p) {
  const double value = noise(along(input_axes.at(input), p), input);
  return input == mask_input ? std::floor(1.49 * (value + 1)) : value;
}

/// What holds beyond a wall, by the input's number: filled values, a fixed one, or no gradient.
inline int wall_kind(int input) { return input % 3; }
constexpr double wall_value = -0.5;

/// Each quantity on any column, beyond the walls too.
class PlainLoops {
 public:
  PlainLoops(unsigned seed, const StructuredGrid& grid) : recipe_(recipe_of(seed)), grid_(grid) {}

  const std::vector<double>& column(int quantity, int i, int j) {
    if (grid_.periodic_i) i = (i + grid_.size.i) % grid_.size.i;
    if (grid_.periodic_j) j = (j + grid_.size.j) % grid_.size.j;
    std::vector<double>& values = columns_[{quantity, i, j}];
    if (values.empty())
      values = quantity < input_count ? input(quantity, i, j) : stage(quantity, i, j);
    return values;
  }

 private:
  int levels(int quantity) const { return grid_.size.k + lies_on_interfaces(recipe_, quantity); }

  std::vector<double> input(int number, int i, int j) const {
    const Offset given = along(input_axes.at(number), {i, j, 0});
    const Offset inside{std::clamp(given.i, 0, grid_.size.i - 1),
                        std::clamp(given.j, 0, grid_.size.j - 1), 0};
    std::vector<double> x(levels(number), wall_value);
    if (wall_kind(number) == 1 && given != inside) return x;
    for (int k = 0; k < std::ssize(x); ++k)
      x[k] = input_value(number, (wall_kind(number) == 0 ? given : inside) + k * K);
    return x;
  }

  std::vector<double> term(const Term& term, int count, int i, int j) {
    const Offset d = term.offset;
    const auto crosses = [](bool periodic, int to, int step, int size) {
      return !periodic && ((step < 0 && to < 0) || (step > 0 && to >= size));
    };
    std::vector<double> t(count, beyond_grid);
    if (term.stops_at_walls && (crosses(grid_.periodic_i, i + d.i, d.i, grid_.size.i) ||
                                crosses(grid_.periodic_j, j + d.j, d.j, grid_.size.j))) {
      return t;
    }
    const std::vector<double>& source = column(term.source, i + d.i, j + d.j);
    for (int k = 0; k < count; ++k) {
      if (k + d.k >= 0 && k + d.k < std::min(count, levels(term.source))) t[k] = source[k + d.k];
    }
    return t;
  }

  std::vector<double> stage(int quantity, int i, int j) {
    const StageRecipe& stage = recipe_[quantity - input_count];
    const int count = levels(quantity);
    const auto a = term(stage.terms[0], count, i, j), b = term(stage.terms[1], count, i, j),
               c = term(stage.terms[2], count, i, j);
    const auto mask = static_cast<int>(column(mask_input, i, j)[0]);
    std::vector<double> x(count);
    for (int k = 0; k < count; ++k) x[k] = .5 * a[k] - .3 * b[k] + .2 * c[k];
    switch (stage.kind) {
      case Kind::linear:
        break;
      case Kind::limited:
        for (int k = 0; k < count; ++k) x[k] = a[k] * b[k] + std::max(c[k], 0.);
        break;
      case Kind::masked:
        for (int k = 0; k < count; ++k) x[k] = mask > 0 ? std::tanh(x[k]) : b[k];
        break;
      case Kind::iterated:
        for (int k = 0; k < count; ++k) {
          for (int n = 0; n < mask + k % 2; ++n) x[k] = .5 * x[k] + .25 * b[k];
        }
        break;
      case Kind::upward:
        for (int k = 1; k < count; ++k) x[k] += .5 * x[k - 1];
        break;
      case Kind::downward:
        for (int k = count - 3; k >= 0; --k) x[k] -= .5 * x[k + 2];
        break;
      case Kind::implicit:
        return solved(b, c, a);
      case Kind::gathered: {
        const Term& term = stage.terms[0];
        const std::vector<double>& source =
            column(term.source, i + term.offset.i, j + term.offset.j);
        for (int k = 0; k < count; ++k) {
          x[k] = .5 *
                 (x[k] + source[std::clamp(3 * mask + i + j - 2 * k, 0, levels(term.source) - 1)]);
        }
        break;
      }
      case Kind::cycled:
        for (int n = 0; n < mask; ++n) {
          for (int k = 0; k < count; ++k)
            x[k] = .5 * x[k] + .25 * (k + 1 < count ? x[k + 1] : 0) + .25 * b[k];
        }
    }
    return x;
  }

  static std::vector<double> solved(const std::vector<double>& lower,
                                    const std::vector<double>& upper, std::vector<double> x) {
    const int count = static_cast<int>(x.size());
    std::vector<double> pivot(count);
    for (int k = 0; k < count; ++k) {
      const double factor = k > 0 ? lower[k] / pivot[k - 1] : 0;
      pivot[k] =
          1 + lower[k] * lower[k] + upper[k] * upper[k] - (k > 0 ? factor * upper[k - 1] : 0);
      x[k] -= k > 0 ? factor * x[k - 1] : 0;
    }
    for (int k = count - 1; k >= 0; --k)
      x[k] = (x[k] - (k + 1 < count ? upper[k] * x[k + 1] : 0)) / pivot[k];
    return x;
  }

  Recipe recipe_;
  StructuredGrid grid_;
  std::map<std::array<int, 3>, std::vector<double>> columns_;
};

}  // namespace seiche::stencil::random_programs
