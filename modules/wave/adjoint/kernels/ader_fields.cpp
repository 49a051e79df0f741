#include "modules/wave/adjoint/kernels/ader_fields.hpp"

#include "modules/wave/adjoint/kernels/block_list.hpp"

namespace seiche::wave::adjoint {
namespace detail {

template <class T>
using CellTeam = Team<T, 20>;

template <class T>
struct ModeKernel {
  using V = Pack<T>;
  Wavefield<T> waves;
  ModeMap<T> map;
  T factor;
  bool add;
  float* modes;

  SEICHE_INLINE void operator()(const CellTeam<T>& team, LocalIndex listed) const {
    const auto values = team.rows(team.scratch());
    team.each(waves.coefficients,
              [&](int i) { convert(team, map.blocks[listed], i, values + mode_fields * i); });
    team.each(map.modes, [&](int mode) {
      V sums[mode_fields] = {};
      for (int i = 0; i < waves.coefficients; ++i) {
        const T weight = map.matrix[mode * waves.coefficients + i];
        if (weight == 0) continue;
        SEICHE_UNROLL
        for (int c = 0; c < mode_fields; ++c) sums[c] += weight * values[mode_fields * i + c];
      }
      SEICHE_UNROLL
      for (int c = 0; c < mode_fields; ++c) {
        if (c >= map.fields) break;
        float* const at =
            modes + map.place(std::int64_t{listed} * team_lanes<T> + team.lane(), mode, c);
        const auto value = convert_lanes<float>(factor * sums[c]);
        store(at, add ? value + load<float, pack_width<T>>(at) : value);
      }
    });
  }

  /// The stress less what the mechanisms carry is the strain times the relaxed moduli.
  SEICHE_INLINE void convert(const CellTeam<T>& team, LocalIndex block, int i, Rows<T> out) const {
    const std::int64_t first = std::int64_t{block} * team_lanes<T>;
    const auto state = team.rows(waves.state.data() + first * waves.state_rows()) + field_count * i;
    const auto constants = team.rows(waves.constants.data() + first * constant_rows);
    V shear_share{};
    V bulk_share{};
    V stored[stress_count] = {};
    for (int l = 0; l < waves.mechanisms; ++l) {
      const auto shares =
          team.rows(waves.shares.data() + first * waves.mechanisms * rows_per_mechanism) +
          l * rows_per_mechanism;
      const auto memory = team.rows(waves.memory.data() + first * waves.memory_rows()) +
                          stress_count * (l * waves.coefficients + i);
      shear_share += shares[shear_share_row];
      bulk_share += shares[shear_share_row] + T{3} * shares[bulk_excess_row];
      for (int c = 0; c < stress_count; ++c) stored[c] += memory[c];
    }
    const V mu = constants[mu_row];
    const V bulk = constants[lambda_row] + T(2.0 / 3) * mu;
    // Padding has no material, and a fluid no shear stress.
    const V bulk_compliance = bulk > 0 ? T(strain_speed) / bulk : V{};
    const V shear_compliance = mu > 0 ? T(strain_speed) / mu : V{};
    const V mean = (state[sxx] + state[syy] + state[szz]) / T{3};
    const V stored_mean = (stored[sxx] + stored[syy] + stored[szz]) / T{3};
    const V trace = bulk_compliance * (mean - stored_mean / (T{1} - bulk_share));
    for (int c = 0; c < field_count; ++c) out[c] = state[c];
    out[field_count] = trace;
    for (int c = 0; c < stress_count && map.as_strain; ++c) {
      const V stress = c < 3 ? state[c] - mean : state[c];
      const V memory = c < 3 ? stored[c] - stored_mean : stored[c];
      const V shear = shear_compliance * (stress - memory / (T{1} - shear_share));
      out[c] = c < 3 ? shear / T{2} + trace / T{3} : shear;
    }
  }
};

template <class T>
struct CellCorrelationKernel {
  using V = Pack<T>;
  Wavefield<T> waves;
  CellCorrelation<T> c;
  const float* forward;
  const float* adjoint;

  SEICHE_INLINE void operator()(const CellTeam<T>& team, LocalIndex listed) const {
    const std::int64_t first = std::int64_t{c.forward.blocks[listed]} * team_lanes<T>;
    const std::int64_t element = std::int64_t{listed} * team_lanes<T> + team.lane();
    const auto sums = team.rows(c.sums + std::int64_t{listed} * team_lanes<T> * c.sum_rows);
    const auto terms = team.rows(team.scratch());
    const V mu = team.rows(waves.constants.data() + first * constant_rows)[mu_row];
    team.each(waves.coefficients, [&](int mode) {
      V u[field_count];
      V w[mode_fields];
      SEICHE_UNROLL
      for (int f = 0; f < mode_fields; ++f) {
        w[f] = convert_lanes<T>(
            load<float, pack_width<T>>(adjoint + c.adjoint.place(element, mode, f)));
        if (f < field_count)
          u[f] = convert_lanes<T>(
              load<float, pack_width<T>>(forward + c.forward.place(element, mode, f)));
      }
      const BlockExtras& extras = waves.extras(c.forward.blocks[listed]);
      for (int j = 0; j < extras.stretches; ++j) {
        const StretchFilter<T> filter{splat(c.damping), splat(c.frequency_shift)};
        const std::int64_t number =
            std::int64_t{extras.first_stretch + j} * waves.coefficients + mode;
        const auto kept = team.rows(c.filters + number * 2 * mode_fields * team_lanes<T>);
        SEICHE_UNROLL
        for (int f = 0; f < mode_fields; ++f) w[f] = filter(w[f], kept + 2 * f);
      }
      const V divergence = w[field_count] / T(strain_speed);
      V relaxed = divergence;
      if (waves.mechanisms > 0) {
        const auto kept = sums + (cell_sums + mode * (1 + waves.mechanisms));
        const auto shares =
            team.rows(waves.shares.data() + first * waves.mechanisms * rows_per_mechanism);
        for (int l = 0; l < waves.mechanisms; ++l) {
          kept[1 + l] = c.weights[l][0] * kept[1 + l] + c.weights[l][1] * kept[0] +
                        c.weights[l][2] * divergence;
          relaxed -= shares[l * rows_per_mechanism + shear_share_row] * kept[1 + l];
        }
        kept[0] = divergence;
      }
      V work{};
      for (int f = 0; f < stress_count; ++f) work += u[f] * w[f];
      terms[3 * mode + cell_work] = work;
      terms[3 * mode + cell_p_work] =
          (u[sxx] + u[syy] + u[szz]) *
          ((w[sxx] + w[syy] + w[szz]) / T{3} + T(4.0 / 3) * mu * relaxed);
      terms[3 * mode + cell_inertia] = u[vx] * w[vx] + u[vy] * w[vy] + u[vz] * w[vz];
    });
    team.each(3, [&](int kind) {
      V sum{};
      for (int mode = 0; mode < waves.coefficients; ++mode) sum += terms[3 * mode + kind];
      if (kind != cell_inertia) sum /= T(strain_speed);
      sums[kind] += sum;
      if (kind == cell_work) sums[cell_magnitude] += magnitude(sum);
    });
  }
};

}  // namespace detail

template <class T>
void find_modes(const Wavefield<T>& waves, const ModeMap<T>& map, T factor, bool add,
                float* modes) {
  for_each_block<detail::CellTeam<T>>("seiche::wave::modes", {0, map.count},
                                      mode_fields * waves.coefficients,
                                      detail::ModeKernel<T>{waves, map, factor, add, modes});
}

template <class T>
void correlate_cells(const Wavefield<T>& waves, const CellCorrelation<T>& correlation,
                     const float* forward, const float* adjoint) {
  for_each_block<detail::CellTeam<T>>(
      "seiche::wave::correlate_cells", {0, correlation.forward.count}, 3 * waves.coefficients,
      detail::CellCorrelationKernel<T>{waves, correlation, forward, adjoint});
}

template void find_modes(const Wavefield<float>&, const ModeMap<float>&, float, bool, float*);
template void find_modes(const Wavefield<double>&, const ModeMap<double>&, double, bool, float*);
template void correlate_cells(const Wavefield<float>&, const CellCorrelation<float>&, const float*,
                              const float*);
template void correlate_cells(const Wavefield<double>&, const CellCorrelation<double>&,
                              const float*, const float*);

}  // namespace seiche::wave::adjoint
