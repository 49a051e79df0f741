// Kernels that read the wavefield for output. The energy of an element is exact: with the mass
// matrix M = L L^T, the mean square of a field with the coefficients q is |L^T q|^2, and
//   kinetic = density v^2 / 2,   strain = mean stress^2 / (2 bulk) + deviator : deviator / (4 mu).
#pragma once

#include "modules/wave/kernels/block.hpp"
#include "modules/wave/kernels/stepper.hpp"
#include "modules/wave/kernels/wavefield.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave {

/// Twice the kinetic and the strain energy of each element for each cubic metre: (block, 2, lane).
template <class T>
struct EnergyKernel {
  using TeamType = Team<T, 16>;
  Wavefield<T> waves;
  const T* factor;  // of the mass matrix
  T* densities;

  SEICHE_INLINE void operator()(const TeamType& team, LocalIndex block) const {
    using V = Pack<T>;
    const int size = waves.coefficients;
    const std::int64_t first = std::int64_t{block} * TeamType::lanes;
    const auto state = team.rows(waves.state.data() + first * waves.state_rows());
    const auto constants = team.rows(waves.constants.data() + first * constant_rows);
    const auto terms = team.rows(team.scratch());
    const V mu = constants[mu_row];
    const V bulk = constants[lambda_row] + T(2.0 / 3) * mu;
    // Padding has no material, and a fluid no shear stress.
    const V density = bulk > 0 ? T(1) / constants[buoyancy_row] : V{};
    const V bulk_compliance = bulk > 0 ? T(1) / bulk : V{};
    const V shear_compliance = mu > 0 ? T(1) / mu : V{};
    team.each(size, [&](int mode) {
      V q[field_count] = {};
      for (int i = mode; i < size; ++i) {
        SEICHE_UNROLL
        for (int c = 0; c < field_count; ++c)
          q[c] += factor[i * size + mode] * state[field_count * i + c];
      }
      const V mean = (q[sxx] + q[syy] + q[szz]) * T(1.0 / 3);
      V shear{};
      for (int c = 0; c < 3; ++c)
        shear += T(0.5) * (q[c] - mean) * (q[c] - mean) + q[3 + c] * q[3 + c];
      terms[2 * mode] = density * (q[vx] * q[vx] + q[vy] * q[vy] + q[vz] * q[vz]);
      terms[2 * mode + 1] = bulk_compliance * mean * mean + shear_compliance * shear;
      if (waves.anisotropic.size() == 0) return;
      const T* const rows = waves.anisotropic.data() + first * anisotropic_rows;
      V strain{};
      for (int c = 0; c < stress_count; ++c)
        strain += q[c] * contract(team.rows(rows) + compliance_row, c, q);
      terms[2 * mode + 1] = strain;
    });
    team.each(2, [&](int kind) {
      V sum{};
      for (int mode = 0; mode < size; ++mode) sum += terms[2 * mode + kind];
      team.rows(densities + 2 * first)[kind] = sum;
    });
  }
};

template <class T>
std::vector<Energy> cell_energies(const Domain& domain, const Numbering& numbering,
                                  const Wavefield<T>& waves) {
  const MassMatrix mass(domain.scheme.order - 1);
  const auto factor = to_device(
      "seiche::wave::mass", std::vector<T>(mass.lower_factor().begin(), mass.lower_factor().end()));
  const auto on_device = make_array<T>("seiche::wave::energy", 2 * numbering.cell_of.size());
  for_each_block<typename EnergyKernel<T>::TeamType>(
      "seiche::wave::energy", {0, numbering.blocks()}, 2 * waves.coefficients,
      EnergyKernel<T>{waves, factor.data(), on_device.data()});
  const std::vector<T> densities = to_host(on_device);
  std::vector<Energy> energies(domain.cells.size());
  for_each_item_on_host(energies.size(), [&](std::size_t c) {
    const double weight = domain.cells[c].shape.volume() / 2;
    energies[c] = {weight * densities[place_in_blocks<T>(numbering.element_of[c], 2, 0)],
                   weight * densities[place_in_blocks<T>(numbering.element_of[c], 2, 1)]};
  });
  return energies;
}

/// All Bernstein polynomials of one degree have the same mean.
template <class T>
std::vector<float> mean_fields(const Wavefield<T>& waves, Array<LocalIndex> elements) {
  const auto means = make_array<float>("seiche::wave::means", field_count * elements.size());
  for_each_index(
      "seiche::wave::means", means.size(), KOKKOS_LAMBDA(std::int64_t item) {
        double sum = 0;
        for (int i = 0; i < waves.coefficients; ++i) {
          sum += waves.field(elements(item / field_count), i, static_cast<int>(item % field_count));
        }
        means(item) = static_cast<float>(sum / waves.coefficients);
      });
  return to_host(means);
}

/// The velocity at the lattice points of the faces of the ground.
template <class T>
struct Ground {
  int points;               // of a face
  Array<LocalIndex> sides;  // 4 * element + face
  Array<std::int8_t> clusters;
  Array<int> trace;       // (face, coefficient)
  Array<double> weights;  // (point, coefficient)
  Array<double> peaks;
  Array<float> velocities;  // as last sampled

  Ground(ArrayList& list, const Scheme& scheme, const ArraySizes& n)
      : points(face_size(scheme.order - 1)),
        sides(list.zeros<LocalIndex>("seiche::wave::ground_sides", n.ground_faces)),
        clusters(list.zeros<std::int8_t>("seiche::wave::ground_clusters", n.ground_faces)),
        trace(list.zeros<int>("seiche::wave::ground_trace", std::int64_t{4} * points)),
        weights(list.zeros<double>("seiche::wave::ground_weights", std::int64_t{points} * points)),
        peaks(
            list.zeros<double>("seiche::wave::peaks", n.track_peaks ? points * n.ground_faces : 0)),
        velocities(list.zeros<float>("seiche::wave::ground", n.ground_faces * 3 * points)) {}

  void load(const Domain& domain, const Numbering& numbering,
            const Acquisition& acquisition) const {
    const int degree = domain.scheme.order - 1;
    std::vector<LocalIndex> numbers;
    std::vector<std::int8_t> levels;
    for (const CellFace& side : acquisition.ground) {
      numbers.push_back(4 * numbering.element_of[side.cell] + side.face);
      levels.push_back(static_cast<std::int8_t>(domain.cells[side.cell].cluster));
    }
    std::vector<int> on_faces(4 * points);
    for (int i = 0; i < 4 * points; ++i) {
      on_faces[i] = cell_number(in_layer(face_index(degree, i % points), i / points, 0));
    }
    std::vector<double> values;
    for (int point = 0; point < points; ++point) {
      const MultiIndex a = face_index(degree, point);
      const std::vector<double> all =
          basis_values(degree, {0, 1.0 * a[0] / degree, 1.0 * a[1] / degree, 1.0 * a[2] / degree});
      for (int k = 0; k < points; ++k) values.push_back(all[on_faces[k]]);
    }
    copy_to_device(sides, numbers);
    copy_to_device(clusters, levels);
    copy_to_device(trace, on_faces);
    copy_to_device(weights, values);
  }

  KOKKOS_FUNCTION double velocity(const Wavefield<T>& waves, std::int64_t item,
                                  int component) const {
    const LocalIndex side = sides(item / points);
    double sum = 0;
    for (int k = 0; k < points; ++k) {
      sum += weights(item % points * points + k) *
             waves.field(side / 4, trace(side % 4 * points + k), vx + component);
    }
    return sum;
  }
};

template <class T>
Array<float> sample_ground(const Ground<T>& ground, const Wavefield<T>& waves) {
  Array<float> values = ground.velocities;
  for_each_index(
      "seiche::wave::ground", values.size(), KOKKOS_LAMBDA(std::int64_t i) {
        values(i) = static_cast<float>(ground.velocity(waves, i / 3, static_cast<int>(i % 3)));
      });
  return values;
}

/// For the faces of clusters up to `cluster`.
template <class T>
void raise_peaks(const Ground<T>& ground, const Wavefield<T>& waves, int cluster) {
  for_each_index(
      "seiche::wave::peaks", ground.peaks.size(), KOKKOS_LAMBDA(std::int64_t i) {
        if (ground.clusters(i / ground.points) > cluster) return;
        const double x = ground.velocity(waves, i, 0);
        const double y = ground.velocity(waves, i, 1);
        ground.peaks(i) = max(ground.peaks(i), sqrt(x * x + y * y));
      });
}

}  // namespace seiche::wave
