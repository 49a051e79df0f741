// Random stencils on every shape of field, between walls and without, and under every choice of
// cache, tile and solver, against plain loops. -DFIRST_SEED=n hunts among other programs.

#include "tests/stencil/random_recipe.hpp"

namespace seiche::stencil::random_programs {
namespace {

using Quantities = std::array<Quantity, input_count + stage_count>;

constexpr Quantity stage_from(const Recipe& all, int number, const Quantities& q) {
  const StageRecipe& recipe = all[number];
  const On on = recipe.on_interfaces ? On::interfaces : On::layers;
  const Quantity mask = q[mask_input];
  const auto t = [&](int n, Point p) {
    const auto [source, d, stops_at_walls] = recipe.terms[n];
    Value value = q[source](p + d);
    if (recipe.on_interfaces && !lies_on_interfaces(all, source))
      value = p.if_has((d.k + 1) * K, value, beyond_grid);
    return stops_at_walls ? p.if_has(d, value, beyond_grid) : p.if_level(d, value, beyond_grid);
  };
  const auto linear = [&](Point p) { return .5 * t(0, p) - .3 * t(1, p) + .2 * t(2, p); };
  switch (recipe.kind) {
    case Kind::linear:
      return stage(on, linear);
    case Kind::limited:
      return stage(on, [&](Point p) { return t(0, p) * t(1, p) + max(t(2, p), 0.); });
    case Kind::masked:
      return stage(on, [&](Point p) { return where(mask(p) > 0., tanh(linear(p)), t(1, p)); });
    case Kind::iterated:
      return stage(on, [&](Point p) {
        const Value turns = mask(p) + p.level() - 2. * floor(.5 * p.level());
        return iterate(
            std::array{linear(p), Value(0.)}, [&](const auto& x) { return x[1] < turns; },
            [&](const auto& x) {
              return std::array{.5 * x[0] + .25 * t(1, p), x[1] + 1.};
            })[0];
      });
    case Kind::upward:
      return forward(
          on, [&](Point p, Quantity self) { return linear(p) + .5 * p.if_has(-K, self(p - K)); });
    case Kind::downward:
      return backward(on, [&](Point p, Quantity self) {
        return linear(p) - .5 * p.if_has(2 * K, self(p + 2 * K));
      });
    case Kind::implicit:
      return tridiagonal(on, [&](Point p) {
        return Row{t(1, p), 1. + square(t(1, p)) + square(t(2, p)), t(2, p), t(0, p)};
      });
    case Kind::gathered:
      return stage(on, [&](Point p) {
        const Value level = 3. * mask(p) + p.index_i() + p.index_j() - 2. * p.level();
        return .5 * (linear(p) + q[recipe.terms[0].source].at(p + recipe.terms[0].offset, level));
      });
    default:
      return repeat_while(
          std::array{stage(on, linear), stage(on, mask)},
          [](Point p, const auto& x) { return x[1](p) > 0.; },
          [&](const auto& x) {
            return stage(on, [&](Point p) {
              return std::array{.5 * x[0](p) + .25 * p.if_has(K, x[0](p + K)) + .25 * t(1, p),
                                x[1](p) - 1.};
            });
          })[0];
  }
}

template <unsigned seed, Cache cache, Solver solver, int rows, int segments>
struct RandomStencil {
  static constexpr Tuning tuning{.cache = cache,
                                 .solver = solver,
                                 .tile_i = rows > 0 ? 16 : 0,
                                 .tile_j = rows > 0 ? 6 : 0,
                                 .tile_k = rows > 0 ? 2 : 0,
                                 .rows = rows,
                                 .segments = segments,
                                 .levels = rows == 1 ? 3 : 0};

  constexpr auto operator()(auto... inputs) const {
    constexpr Recipe recipe = recipe_of(seed);
    Quantities q{inputs...};
    for (int s = 0; s < stage_count; ++s) q[input_count + s] = stage_from(recipe, s, q);
    return std::array{q[last_output], q[second_output], q[surface_output], q[last_output],
                      q[second_output]};
  }
};

template <class T, std::size_t... n>
auto make_inputs(const Domain& domain, std::index_sequence<n...> /*all*/) {
  std::tuple inputs{
      domain.field<T, input_axes[n], (n + 1 == input_count ? On::interfaces : On::layers)>(
          "input")...};
  int input = 0;
  detail::for_each_leaf(inputs, [&](AnyField<T>& field) {
    const auto value = [&](Offset p) { return input_value(input, p); };
    wall_kind(input) == 0 ? field.fill(value) : field.fill_interior(value);
    if (wall_kind(input) > 0)
      field.set_boundaries(wall_kind(input) == 1 ? fixed_value<T>(wall_value) : zero_gradient<T>());
    ++input;
  });
  return inputs;
}

template <class T>
struct Outputs {
  Field<T> last, second;
  Surface<T> surface;
  GlobalSum total;
  GlobalMin least;
};

template <class T>
void compare(unsigned seed, const Domain& domain, const Outputs<T>& got, PlainLoops& loops) {
  const double tolerance = std::is_same_v<T, float> ? 1e-5 : 1e-13;
  EXPECT_LT(largest_error(domain, got.last,
                          [&](Offset p) { return loops.column(last_output, p.i, p.j)[p.k]; }),
            tolerance);
  EXPECT_LT(largest_error(domain, got.second,
                          [&](Offset p) { return loops.column(second_output, p.i, p.j)[p.k]; }),
            tolerance);
  const bool upward = recipe_of(seed)[surface_output - input_count].kind == Kind::upward;
  EXPECT_LT(largest_error(domain, got.surface,
                          [&](Offset p) {
                            const std::vector<double>& column =
                                loops.column(surface_output, p.i, p.j);
                            return upward ? column.back() : column.front();
                          }),
            tolerance);
  EXPECT_NEAR(got.total, sum(got.last), sizeof(T) == 4 ? 1e-2 : 0);
  EXPECT_EQ(got.least.value, minimum(got.second));
}

/// Checks all outputs against the loops, and returns the first.
template <class T = double, class Stencil>
std::vector<T> checked(unsigned seed, const Domain& domain, PlainLoops& loops, Stencil stencil) {
  Outputs<T> out{domain.field<T>("last"), domain.field<T>("second", Reach{}),
                 domain.field<T, Axes::ij>("surface")};
  std::apply(
      [&](const auto&... fields) {
        apply(domain, std::tie(out.last, out.second, out.surface, out.total, out.least), stencil,
              fields...);
      },
      make_inputs<T>(domain, std::make_index_sequence<input_count>{}));
  compare(seed, domain, out, loops);
  return out.last.values();
}

template <unsigned seed>
void check_choices() {
  using enum Cache;
  const Communicator comm = Communicator::world();
  for (const StructuredGrid& grid : std::vector<StructuredGrid>{{{5, 1, 1}, true, true},
                                                                {{4, 5, 2}, false, false},
                                                                {{17, 9, 7}, false, true},
                                                                {{67, 35, 5}, false, false},
                                                                {{40, 20, 3}, true, true},
                                                                {{300, 3, 29}, true, false}}) {
    SCOPED_TRACE(formatted("seed {} on {} x {} x {}", seed, grid.size.i, grid.size.j, grid.size.k));
    const Domain domain(comm, {.grid = grid, .halo = stage_count});
    PlainLoops loops(seed, grid);
    const auto run = [&](auto stencil) { return checked(seed, domain, loops, stencil); };
    const auto bits = run(RandomStencil<seed, automatic, Solver::thomas, 0, 0>{});
    if constexpr (seed % 5 < 3) {
      EXPECT_EQ(bits, run(RandomStencil<seed, tile, Solver::thomas, 3, 0>{}));
    }
    if constexpr (seed % 5 == 3) {
      EXPECT_EQ(bits, run(RandomStencil<seed, memory, Solver::thomas, 1, 0>{}));
    }
    if constexpr (seed % 5 == 4) {
      EXPECT_EQ(bits, run(RandomStencil<seed, registers, Solver::thomas, 1, 0>{}));
    }
    if constexpr (seed % 8 == 4) {
      checked<float>(seed, domain, loops,
                     RandomStencil<seed, automatic, Solver::cyclic_reduction, 0, 5>{});
    }
  }
}

#ifdef FIRST_SEED
TEST(ParallelRandomStencil, OtherProgramsEqualPlainLoops) {
  unroll<8>([](auto n) { check_choices<FIRST_SEED + decltype(n)::value>(); });
}
#else
TEST(ParallelRandomStencil, PlanesEqualPlainLoops) {
  check_choices<1>();
  check_choices<3>();
}

TEST(ParallelRandomStencil, ColumnsEqualPlainLoops) {
  check_choices<4>();
  check_choices<30>();
}
#endif

}  // namespace
}  // namespace seiche::stencil::random_programs
