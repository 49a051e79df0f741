#include "modules/wave/method/constants.hpp"

namespace seiche::wave {
namespace {

/// Whether stretching turns a face. Such a face lies within a prism of one material.
bool is_turned(const Cell& cell, const Layer& layer, Vec3 normal) {
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = std::abs(dot(normal, layer.axes[axis]));
    if (cell.stretched[axis] && cosine > 1e-3 && cosine < 1 - 1e-6) return true;
  }
  return false;
}

}  // namespace

std::array<double, constant_rows> constants_of(const Cell& cell, const Layer& layer) {
  std::array<double, constant_rows> rows{};
  // A fluid slips along its faces. Where stretching turns the pressure's traction away from the
  // normal, the flux must carry all components, for which any impedance serves.
  const bool fluid = cell.material.is_fluid();
  rows[lambda_row] = cell.moduli.lambda;
  rows[mu_row] = cell.moduli.mu;
  rows[buoyancy_row] = 1 / cell.moduli.density;
  rows[zp_row] = cell.moduli.p_impedance();
  rows[zs_row] = fluid && cell.in_layer() ? rows[zp_row] / 2 : cell.moduli.s_impedance();
  const auto gradients = cell.shape.gradients();
  for (int f = 0; f < 4; ++f) {
    double* const face = &rows[f * rows_per_face];
    const Side& side = cell.sides[f];
    const double inverse_height = norm(gradients[f]);
    const bool sticks = fluid && is_turned(cell, layer, normalized(gradients[f]));
    for (int c = 0; c < 3; ++c) face[normal_row + c] = -gradients[f][c] / inverse_height;
    face[inverse_height_row] = inverse_height;
    face[outer_zp_row] = side.zp;
    face[outer_zs_row] = sticks ? rows[zs_row] : side.zs;
    face[p_weight_row] = inverse_height / (rows[zp_row] + side.zp);
    face[s_weight_row] =
        fluid && !sticks ? 0 : inverse_height / (rows[zs_row] + face[outer_zs_row]);
  }
  return rows;
}

std::array<double, stretch_rows> stretch_constants_of(const Cell& cell, const Domain& domain,
                                                      int stretch) {
  const Layer& layer = domain.scheme.layer;
  int axis = 0;
  for (int passed = 0; !cell.stretched[axis] || passed++ < stretch;) ++axis;
  const double half_step = std::ldexp(domain.clock.tick / 2, cell.cluster);

  std::array<double, stretch_rows> rows{};
  for (int c = 0; c < 3; ++c) rows[axis_row + c] = layer.axes[axis][c];
  rows[damping_row] = half_step * layer.damping;
  rows[weight_row] = 2 / (1 + rows[damping_row] + half_step * layer.frequency_shift);
  rows[drag_row] = std::exp(-2 * half_step * cell.drag * layer.damping);
  const auto gradients = cell.shape.gradients();
  for (int f = 0; f < 4; ++f) {
    rows[cosine_row + f] = -dot(layer.axes[axis], normalized(gradients[f]));
    rows[height_row + f] = 1 / norm(gradients[f]);
    // Along each axis, J D is the product of the other two stretches.
    Vec3 slope;
    for (int a = 0; a < 3; ++a) {
      const double first = cell.stretched[(a + 1) % 3] ? layer.damping : 0;
      const double second = cell.stretched[(a + 2) % 3] ? layer.damping : 0;
      const double factor = stretch == 0 ? first + second : first * second;
      slope = slope - factor * dot(layer.axes[a], gradients[f]) * layer.axes[a];
    }
    for (int c = 0; c < 3; ++c) rows[excess_slope_row + 3 * f + c] = slope[c];
  }
  return rows;
}

}  // namespace seiche::wave
