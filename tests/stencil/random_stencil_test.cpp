// Random stencils under every choice of cache, tile and solver, against plain loops.

#include "tests/stencil/support.hpp"

namespace seiche::stencil {
namespace {

constexpr int input_count = 4;  // two 3-D fields, a surface and a profile
constexpr int stage_count = 6;
constexpr int second_output = input_count + stage_count - 3;
constexpr double beyond_column = 0.25;

enum class Kind { linear, limited, upward, downward, implicit };

struct Term {
  int source;
  Offset offset;
};

struct StageRecipe {
  Kind kind;
  std::array<Term, 3> terms;
};

/// Even seeds couple the levels of columns in half their stages; odd ones never do.
constexpr std::array<StageRecipe, stage_count> recipe(unsigned seed) {
  unsigned state = seed * 2654435761U;
  const auto draw = [&](unsigned count) {
    state = state * 1664525U + 1013904223U;
    return static_cast<int>((state >> 16U) % count);
  };
  std::array<StageRecipe, stage_count> stages{};
  for (int s = 0; s < stage_count; ++s) {
    const bool coupled = seed % 2 == 0 && s % 2 == 1;
    stages[s].kind = static_cast<Kind>(coupled ? 2 + (s / 2 + seed / 2) % 3 : draw(2));
    const bool in_column = seed % 4 == 0 && s > 1;  // so that several sweeps share a kernel
    for (Term& term : stages[s].terms) {
      term = {draw(input_count + s), {draw(3) - 1, draw(3) - 1, draw(3) - 1}};
      if (in_column) term.offset.i = term.offset.j = 0;
    }
    stages[s].terms[0].source = s == 0 ? 0 : input_count + s - 1;
  }
  return stages;
}

template <unsigned seed, Cache cache, Solver solver, int rows, int segments>
struct RandomStencil {
  static constexpr Tuning tuning{.cache = cache,
                                 .solver = solver,
                                 .tile_i = rows > 0 ? 16 : 0,
                                 .tile_j = rows > 0 ? 6 : 0,
                                 .tile_k = rows > 0 ? 2 : 0,
                                 .rows = rows,
                                 .segments = segments};

  constexpr auto operator()(Quantity a, Quantity b, Quantity surface, Quantity profile) const {
    std::array<Quantity, input_count + stage_count> q{a, b, surface, profile};
    int next = input_count;
    for (const StageRecipe& recipe : stencil::recipe(seed)) {
      const auto t = [&](int n, Point p) {
        const Term& term = recipe.terms[n];
        return p.if_has(term.offset, q[term.source](p + term.offset), beyond_column);
      };
      const auto linear = [&](Point p) { return .5 * t(0, p) - .3 * t(1, p) + .2 * t(2, p); };
      if (recipe.kind == Kind::linear) {
        q[next] = stage(linear);
      } else if (recipe.kind == Kind::limited) {
        q[next] = stage([&](Point p) { return t(0, p) * t(1, p) + max(t(2, p), 0.); });
      } else if (recipe.kind == Kind::upward) {
        q[next] = forward(
            [&](Point p, Quantity self) { return linear(p) + .5 * p.if_has(-K, self(p - K)); });
      } else if (recipe.kind == Kind::downward) {
        q[next] = backward([&](Point p, Quantity self) {
          return linear(p) - .5 * p.if_has(2 * K, self(p + 2 * K));
        });
      } else {
        q[next] = tridiagonal([&](Point p) {
          return Row{t(1, p), 1. + square(t(1, p)) + square(t(2, p)), t(2, p), t(0, p)};
        });
      }
      ++next;
    }
    return std::array{q.back(), q[second_output]};
  }
};

double input_value(int input, Offset p) {
  return noise(along(input == 2 ? Axes::ij : input == 3 ? Axes::k : Axes::ijk, p), input);
}

/// All inputs and stages on the whole periodic grid.
class PlainLoops {
 public:
  PlainLoops(unsigned seed, Offset size) : size_(size) {
    for (int input = 0; input < input_count; ++input) {
      add([&](int i, int j) {
        std::vector<double> column(size.k);
        for (int k = 0; k < size.k; ++k) column[k] = input_value(input, {i, j, k});
        return column;
      });
    }
    for (const StageRecipe& stage : recipe(seed)) {
      add([&](int i, int j) { return column_of(stage, i, j); });
    }
  }

  double operator()(int quantity, Offset p) const {
    if (p.k < 0 || p.k >= size_.k) return beyond_column;
    return columns_[quantity][(p.i + size_.i) % size_.i + (p.j + size_.j) % size_.j * size_.i][p.k];
  }

 private:
  void add(const std::function<std::vector<double>(int, int)>& column) {
    std::vector<std::vector<double>> all(size_.i * size_.j);
    for (int n = 0; n < size_.i * size_.j; ++n) all[n] = column(n % size_.i, n / size_.i);
    columns_.push_back(all);
  }

  std::vector<double> column_of(const StageRecipe& stage, int i, int j) const {
    const int levels = size_.k;
    const auto t = [&](int n, int k) {
      return (*this)(stage.terms[n].source, Offset{i, j, k} + stage.terms[n].offset);
    };
    std::vector<double> x(levels);
    for (int k = 0; k < levels; ++k) {
      x[k] = stage.kind == Kind::limited ? t(0, k) * t(1, k) + std::max(t(2, k), 0.)
                                         : .5 * t(0, k) - .3 * t(1, k) + .2 * t(2, k);
    }
    for (int k = 1; stage.kind == Kind::upward && k < levels; ++k) x[k] += .5 * x[k - 1];
    for (int k = levels - 3; stage.kind == Kind::downward && k >= 0; --k) x[k] -= .5 * x[k + 2];
    if (stage.kind == Kind::implicit) {
      std::vector<double> pivot(levels);
      for (int k = 0; k < levels; ++k) {
        const double factor = k > 0 ? t(1, k) / pivot[k - 1] : 0;
        pivot[k] = 1 + t(1, k) * t(1, k) + t(2, k) * t(2, k) - (k > 0 ? factor * t(2, k - 1) : 0);
        x[k] = t(0, k) - (k > 0 ? factor * x[k - 1] : 0);
      }
      for (int k = levels - 1; k >= 0; --k) {
        x[k] = (x[k] - (k + 1 < levels ? t(2, k) * x[k + 1] : 0)) / pivot[k];
      }
    }
    return x;
  }

  Offset size_;
  std::vector<std::vector<std::vector<double>>> columns_;
};

/// Checks both outputs against the loops, and returns the first.
template <class T = double, class Stencil>
std::vector<T> checked(const Communicator& comm, Offset size, const PlainLoops& loops,
                       Stencil stencil) {
  const Domain domain(comm, {.grid = {size, true, true}, .halo = stage_count});
  auto inputs =
      std::tuple{domain.field<T>("a"), domain.field<T>("b"), domain.field<T, Axes::ij>("surface"),
                 domain.field<T, Axes::k>("profile")};
  int input = 0;
  detail::for_each_leaf(inputs, [&](AnyField<T> field) {
    field.fill_interior([&](Offset p) { return input_value(input, p); });
    ++input;
  });
  std::array outputs{domain.field<T>("last"), domain.field<T>("other", Reach{})};
  std::apply([&](const auto&... fields) { apply(domain, outputs, stencil, fields...); }, inputs);

  const double tolerance = std::is_same_v<T, float> ? 1e-5 : 1e-13;
  EXPECT_LT(largest_error(domain, outputs[0],
                          [&](Offset p) { return loops(input_count + stage_count - 1, p); }),
            tolerance);
  EXPECT_LT(largest_error(domain, outputs[1], [&](Offset p) { return loops(second_output, p); }),
            tolerance);
  return outputs[0].values();
}

template <unsigned seed>
void check_all_choices() {
  using enum Cache;
  const Communicator comm = Communicator::world();
  for (const Offset size :
       std::vector<Offset>{{5, 1, 1}, {4, 5, 2}, {17, 9, 7}, {67, 35, 5}, {300, 3, 53}}) {
    SCOPED_TRACE(formatted("seed {} on {} x {} x {}", seed, size.i, size.j, size.k));
    const PlainLoops loops(seed, size);
    const auto run = [&](auto stencil) { return checked(comm, size, loops, stencil); };
    const auto bits = run(RandomStencil<seed, automatic, Solver::thomas, 0, 0>{});
    EXPECT_EQ(bits, run(RandomStencil<seed, tile, Solver::thomas, 3, 0>{}));
    if constexpr (seed < 3) {
      EXPECT_EQ(bits, run(RandomStencil<seed, memory, Solver::thomas, 1, 0>{}));
      EXPECT_EQ(bits, run(RandomStencil<seed, registers, Solver::thomas, 1, 0>{}));
    }
    if constexpr (seed == 2) run(RandomStencil<seed, automatic, Solver::cyclic_reduction, 0, 0>{});
    if constexpr (seed == 4) {
      checked<float>(comm, size, loops,
                     RandomStencil<seed, automatic, Solver::cyclic_reduction, 0, 5>{});
    }
  }
}

TEST(ParallelRandomStencil, PlanesEqualPlainLoops) {
  check_all_choices<1>();
  check_all_choices<3>();
}

TEST(ParallelRandomStencil, ColumnsEqualPlainLoops) {
  check_all_choices<2>();
  check_all_choices<4>();
}

}  // namespace
}  // namespace seiche::stencil
