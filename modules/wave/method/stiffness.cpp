#include "modules/wave/method/stiffness.hpp"

#include <numbers>

#include "modules/wave/method/basis.hpp"
#include "modules/wave/method/sampling.hpp"

namespace seiche::wave {
namespace {

using earth::Tensor;

/// The place of a symmetric matrix's entry among a stress's components.
constexpr int component_of(int i, int j) { return i == j ? i : (i + 1) % 3 == j ? 3 + i : 3 + j; }

Tensor square_of(const Tensor& m) {
  Tensor square{};
  for (int i = 0; i < 9; ++i) {
    for (int j = i / 3; j < 3; ++j)
      square[component_of(i / 3, j)] += m[component_of(i / 3, i % 3)] * m[component_of(i % 3, j)];
  }
  return square;
}

double determinant_of(const Tensor& m) {
  return m[sxx] * (m[syy] * m[szz] - m[syz] * m[syz]) -
         m[sxy] * (m[sxy] * m[szz] - m[syz] * m[sxz]) +
         m[sxz] * (m[sxy] * m[syz] - m[syy] * m[sxz]);
}

/// a m^2 + b m + c.
Tensor polynomial_of(const Tensor& m, double a, double b, double c) {
  Tensor sum = square_of(m);
  for (int k = 0; k < stress_count; ++k) sum[k] = a * sum[k] + b * m[k] + (k < 3 ? c : 0);
  return sum;
}

/// Falling (Smith 1961, Commun. ACM 4).
std::array<double, 3> eigenvalues_of(const Tensor& m) {
  const double mean = (m[sxx] + m[syy] + m[szz]) / 3;
  const Tensor deviator = polynomial_of(m, 0, 1, -mean);
  const Tensor square = square_of(deviator);
  const double spread = std::sqrt((square[sxx] + square[syy] + square[szz]) / 6);
  const double cosine = spread > 0 ? determinant_of(deviator) / (2 * spread * spread * spread) : 1;
  // Rounding would split an equal pair by its square root.
  const double angle = cosine > 1 - 1e-13 ? 0 : std::acos(std::max(cosine, -1.0)) / 3;
  const double most = mean + 2 * spread * std::cos(angle);
  const double least = mean + 2 * spread * std::cos(angle + 2 * std::numbers::pi / 3);
  return {most, 3 * mean - most - least, least};
}

/// By Cayley and Hamilton's theorem, as is the next, so equal eigenvalues do no harm.
Tensor root_of(const Tensor& m) {
  auto [a, b, c] = eigenvalues_of(m);
  std::tie(a, b, c) = std::tuple(std::sqrt(a), std::sqrt(b), std::sqrt(c));
  const double trace = a + b + c;
  const double minors = a * b + b * c + c * a;
  const double scale = 1 / (trace * minors - a * b * c);
  return polynomial_of(m, -scale, scale * (trace * trace - minors), scale * trace * a * b * c);
}

Tensor inverse_of(const Tensor& m, double factor) {
  const Tensor square = square_of(m);
  const double trace = m[sxx] + m[syy] + m[szz];
  const double minors = (trace * trace - square[sxx] - square[syy] - square[szz]) / 2;
  const double scale = factor / determinant_of(m);
  return polynomial_of(m, scale, -scale * trace, scale * minors);
}

/// `along` in the direction of n, and `across` in the others.
Tensor axial(const Vec3& n, double along, double across) {
  return polynomial_of(earth::symmetric_product(n, n, 0.5), 0, along - across, across);
}

/// With the stiffness in the order of the stresses, as an upper triangle.
struct Rock {
  double density = 0;
  std::array<double, 21> stiffness = {};

  bool operator==(const Rock&) const = default;

  Tensor christoffel(const Vec3& n) const {
    Tensor gamma{};
    for (int i = 0; i < 3; ++i) {
      for (int k = i; k < 3; ++k) {
        for (int jl = 0; jl < 9; ++jl) {
          gamma[component_of(i, k)] +=
              n[jl / 3] * n[jl % 3] *
              stiffness[triangle_entry(component_of(i, jl / 3), component_of(k, jl % 3))];
        }
      }
    }
    return gamma;
  }
  Cholesky factors() const {
    return {stress_count, [this](int i, int j) { return stiffness[triangle_entry(i, j)]; }};
  }

  /// Over directions some 12 degrees apart. NaN if the rock is impossible.
  Material envelope() const {
    if (!(factors().lower_factor().back() > 0)) return {Material::unknown};
    constexpr int directions = 150;
    double most = 0;
    double least = Bounds::far;
    for (int k = 0; k < directions; ++k) {
      const double z = (k + 0.5) / directions;
      const double turn = 2 * std::numbers::pi * std::numbers::phi * k;
      const double level = std::sqrt(1 - z * z);
      const auto moduli =
          eigenvalues_of(christoffel({level * std::cos(turn), level * std::sin(turn), z}));
      most = std::max(most, moduli[0]);
      least = std::min(least, moduli[2]);
    }
    return {std::sqrt(most / density), std::sqrt(std::min(least, 0.74 * most) / density), density};
  }
};

/// Collective.
std::vector<Rock> sample_rocks(const Communicator& comm, const MaterialRule& rule,
                               const std::vector<Place>& places) {
  constexpr int from_voigt[] = {sxx, syy, szz, syz, sxz, sxy};
  std::vector<Rock> rocks(places.size());
  const auto densities =
      sample(comm, rule.anisotropy->density, places, rule.where + ": density", Allowed::positive);
  for (std::size_t p = 0; p < places.size(); ++p) rocks[p].density = densities[p];
  for (int i = 0; i < stress_count; ++i) {
    for (int j = i; j < stress_count; ++j) {
      const auto values = sample(comm, rule.anisotropy->stiffness[triangle_entry(i, j)], places,
                                 formatted("{}: c{}{}", rule.where, i + 1, j + 1));
      for (std::size_t p = 0; p < places.size(); ++p)
        rocks[p].stiffness[triangle_entry(from_voigt[i], from_voigt[j])] = values[p];
    }
  }
  return rocks;
}

/// The stiffness, the compliance and the inner impedances. A fluid has no compliance in shear.
void set_own_rows(const Cell& cell, const Rock* rock, double* rows) {
  const Moduli& m = cell.moduli;
  const double shear_compliance = m.mu > 0 ? 1 / m.mu : 0;
  for (int i = 0; i < stress_count; ++i) {
    std::vector<double> column(stress_count);
    column[i] = 1;
    if (rock != nullptr) column = rock->factors().solve(column);
    for (int j = i; j < stress_count; ++j) {
      const int k = triangle_entry(i, j);
      const double normal = j < 3 ? 1 : 0;
      const double same = i == j ? 1 : 0;
      rows[stiffness_row + k] =
          rock != nullptr ? rock->stiffness[k] : normal * m.lambda + same * (1 + normal) * m.mu;
      rows[compliance_row + k] =
          rock != nullptr
              ? column[j]
              : normal / (9 * m.bulk()) + shear_compliance * (same * (1 - normal / 2) - normal / 6);
    }
  }
  const auto gradients = cell.shape.gradients();
  for (int f = 0; f < 4; ++f) {
    const Vec3 n = normalized(gradients[f]);
    const Tensor impedance = rock != nullptr
                                 ? root_of(polynomial_of(rock->christoffel(n), 0, rock->density, 0))
                                 : axial(n, m.p_impedance(), m.s_impedance());
    std::ranges::copy(impedance, rows + inner_impedance_row + 6 * f);
  }
}

/// With the impedance beyond a face known.
void set_jump_weights(const Cell& cell, int f, double* rows) {
  const Vec3 gradient = cell.shape.gradients()[f];
  Tensor sum{};
  for (int c = 0; c < stress_count; ++c)
    sum[c] = rows[inner_impedance_row + 6 * f + c] + rows[outer_impedance_row + 6 * f + c];
  const bool slips = cell.material.is_fluid() && cell.sides[f].zs == 0;
  std::ranges::copy(
      slips ? axial(normalized(gradient), norm(gradient) / (sum[sxx] + sum[syy] + sum[szz]), 0)
            : inverse_of(sum, norm(gradient)),
      rows + jump_weight_row + 6 * f);
}

}  // namespace

std::vector<Material> envelopes_of(const Communicator& comm, const MaterialRule& rule,
                                   const std::vector<Place>& places) {
  const std::vector<Rock> rocks = sample_rocks(comm, rule, places);
  std::vector<Material> materials(rocks.size());
  for_each_run_on_host(rocks.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t p = begin; p < end; ++p)
      materials[p] = p > begin && rocks[p] == rocks[p - 1] ? materials[p - 1] : rocks[p].envelope();
  });
  ErrorTally::among(materials.size(), [&](std::size_t p, ErrorTally& impossible) {
    if (!std::isnan(materials[p].vp)) return;
    impossible.add([&] {
      return formatted("{}: the stiffness at {} is not positive definite", rule.where,
                       to_string(places[p].position));
    });
  }).refuse(comm, "some strain would release energy; the order is Voigt's, xx, yy, zz, yz, xz, xy");
  return materials;
}

void stand_in_for_anisotropy(const Communicator& comm, MaterialRule& rule) {
  const auto varies = [](const Parameter& parameter) { return bool(parameter.callback); };
  rule.sample = rule.extended = {};
  if (!varies(rule.anisotropy->density) &&
      std::ranges::none_of(rule.anisotropy->stiffness, varies)) {
    rule.material = envelopes_of(comm, rule, {Place{}})[0];
    return;
  }
  rule.sample = [comm, given = rule](const std::vector<Vec3>& points) {
    std::vector<Place> places(points.size());
    std::ranges::transform(points, places.begin(), [](Vec3 point) { return Place{point}; });
    return envelopes_of(comm, given, places);
  };
}

std::vector<double> anisotropic_constants_of(const Domain& domain,
                                             const std::vector<MaterialRule>& rules) {
  const std::vector<Cell>& cells = domain.cells;
  auto rows = large_vector<double>("the anisotropic constants", cells.size() * anisotropic_rows);
  const auto rows_of = [&](std::size_t c) { return &rows[c * anisotropic_rows]; };
  for (int r = -1; r < std::ssize(rules); ++r) {
    if (r >= 0 && !rules[r].anisotropy) continue;
    std::vector<std::size_t> served;
    std::vector<Place> places;
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (cells[c].anisotropic_rule != r) continue;
      served.push_back(c);
      places.push_back({cells[c].shape.centre(), cells[c].volume});
    }
    const auto rocks = r < 0 ? std::vector<Rock>() : sample_rocks(domain.comm, rules[r], places);
    for_each_item_on_host(served.size(), [&](std::size_t i) {
      set_own_rows(cells[served[i]], r < 0 ? nullptr : &rocks[i], rows_of(served[i]));
    });
  }

  const auto impedance_at = [&](std::size_t c, int f) {
    Tensor impedance{};
    std::copy_n(rows_of(c) + inner_impedance_row + 6 * f, stress_count, impedance.begin());
    return impedance;
  };
  const auto set_outer = [&](std::size_t c, int f, const Tensor& impedance) {
    std::ranges::copy(impedance, rows_of(c) + outer_impedance_row + 6 * f);
    set_jump_weights(cells[c], f, rows_of(c));
  };
  std::vector<CellFace> inner;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    for (int f = 0; f < 4; ++f) {
      const Side& side = cells[c].sides[f];
      if (side.on_boundary()) {
        set_outer(c, f, side.opposite == Side::absorbing ? impedance_at(c, f) : Tensor{});
      } else {
        inner.push_back({c, f});
      }
    }
  }
  const std::vector<Tensor> beyond = ask_across(domain, inner, impedance_at);
  for_each_item_on_host(inner.size(),
                        [&](std::size_t i) { set_outer(inner[i].cell, inner[i].face, beyond[i]); });
  return rows;
}

}  // namespace seiche::wave
