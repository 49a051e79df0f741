// The fields and the constants of the elements, on the device.
#pragma once

#include "core/layout/array_list.hpp"
#include "core/layout/records.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/constants.hpp"
#include "modules/wave/method/numbering.hpp"

namespace seiche::wave {

/// Where value `row` of an element lies in an array whose blocks have `rows` rows.
template <class T>
SEICHE_INLINE std::int64_t place_in_blocks(LocalIndex element, int rows, int row) {
  constexpr int lanes = team_lanes<T>;
  return (std::int64_t{element / lanes} * rows + row) * lanes + element % lanes;
}

/// What stands for the element in the arrays of one of its stretches.
template <class T>
SEICHE_INLINE LocalIndex stretch_place(const BlockExtras& extras, LocalIndex element, int stretch) {
  return (extras.first_stretch + stretch) * team_lanes<T> + element % team_lanes<T>;
}

/// The arrays that StepData describes, for the small kernels that go element by element.
template <class T>
struct Wavefield {
  /// The state and the memory are not yet cleared.
  Wavefield(ArrayList& list, const Scheme& scheme, const ArraySizes& n)
      : coefficients(cell_size(scheme.order - 1)),
        mechanisms(scheme.attenuation.mechanisms()),
        state(list.unset<T>("seiche::wave::state", n.elements * state_rows())),
        memory(list.unset<T>("seiche::wave::memory", n.elements * memory_rows())),
        constants(list.zeros<T>("seiche::wave::constants", n.elements * constant_rows)),
        shares(list.zeros<T>("seiche::wave::shares", n.elements * mechanisms * rows_per_mechanism)),
        extras(list.zeros<BlockExtras>("seiche::wave::extras", n.elements / team_lanes<T>)),
        stretch_memory(list.zeros<T>("seiche::wave::stretch_memory", n.stretches * layer_rows())),
        stretch_constants(
            list.zeros<T>("seiche::wave::stretch_constants", n.stretches * stretch_rows)),
        anisotropic(list.zeros<T>("seiche::wave::anisotropic",
                                  scheme.anisotropic ? n.elements * anisotropic_rows : 0)),
        yield_constants(list.zeros<T>("seiche::wave::yield_constants",
                                      scheme.relaxation_time ? n.elements * yield_rows : 0)),
        plastic(list.zeros<T>("seiche::wave::plastic_sums",
                              scheme.relaxation_time ? n.elements * plastic_sums : 0)) {}

  int coefficients;
  int mechanisms;
  Array<T> state;
  Array<T> memory;
  Array<T> constants;
  Array<T> shares;
  Array<BlockExtras> extras;
  Array<T> stretch_memory;
  Array<T> stretch_constants;
  Array<T> anisotropic;
  Array<T> yield_constants;
  Array<T> plastic;

  KOKKOS_FUNCTION int state_rows() const { return field_count * coefficients; }
  KOKKOS_FUNCTION int memory_rows() const { return stress_count * coefficients * mechanisms; }
  KOKKOS_FUNCTION int layer_rows() const { return stretch_fields * coefficients; }  // of a stretch

  KOKKOS_FUNCTION T& field(LocalIndex element, int coefficient, int field) const {
    return record(element, field_count * coefficient + field);
  }
  KOKKOS_FUNCTION T& remembered(LocalIndex element, int mechanism, int coefficient,
                                int stress) const {
    return record(element,
                  state_rows() + stress_count * (mechanism * coefficients + coefficient) + stress);
  }
  /// The state's rows, then the memory's.
  KOKKOS_FUNCTION T& record(LocalIndex element, int row) const {
    return row < state_rows()
               ? state(place_in_blocks<T>(element, state_rows(), row))
               : memory(place_in_blocks<T>(element, memory_rows(), row - state_rows()));
  }
  KOKKOS_FUNCTION T& stretched(LocalIndex element, int stretch, int row) const {
    const LocalIndex place = stretch_place<T>(extras(element / team_lanes<T>), element, stretch);
    return stretch_memory(place_in_blocks<T>(place, layer_rows(), row));
  }
  KOKKOS_FUNCTION T share(LocalIndex element, int mechanism, MechanismRow row) const {
    return shares(place_in_blocks<T>(element, mechanisms * rows_per_mechanism,
                                     mechanism * rows_per_mechanism + row));
  }
};

/// From (cell, row) on the host to (block, row, lane) on the device, unless there are no values.
template <class T>
void load_rows(const Array<T>& array, const std::vector<double>& values, int rows,
               const Numbering& numbering) {
  if (values.empty()) return;
  auto blocked = large_vector<T>("the elements' constants", array.size());
  for_each_item_on_host(numbering.element_of.size(), [&](std::size_t c) {
    for (int row = 0; row < rows; ++row)
      blocked[place_in_blocks<T>(numbering.element_of[c], rows, row)] =
          static_cast<T>(values[c * rows + row]);
  });
  copy_to_device(array, blocked);
}

/// The way back.
template <class T>
std::vector<double> read_rows(const Array<T>& array, int rows, const Numbering& numbering) {
  const std::vector<T> blocked = to_host(array);
  std::vector<double> values(blocked.empty() ? 0 : numbering.element_of.size() * rows);
  for_each_item_on_host(values.size() / rows, [&](std::size_t c) {
    for (int row = 0; row < rows; ++row)
      values[c * rows + row] = blocked[place_in_blocks<T>(numbering.element_of[c], rows, row)];
  });
  return values;
}

template <class T>
void load_constants(const Wavefield<T>& waves, const Domain& domain, const Numbering& numbering) {
  const std::size_t elements = numbering.cell_of.size();
  const int share_rows = waves.mechanisms * rows_per_mechanism;
  auto constants = large_vector<T>("the elements' constants", elements * constant_rows);
  auto shares = large_vector<T>("the elements' constants", elements * share_rows);
  auto stretches = large_vector<T>("the elements' constants", waves.stretch_constants.size());
  for_each_item_on_host(elements, [&](std::size_t number) {
    const auto element = static_cast<LocalIndex>(number);
    if (numbering.cell_of[element] < 0) return;
    const Cell& cell = domain.cells[numbering.cell_of[element]];
    const auto rows = constants_of(cell, domain.scheme.layer);
    for (int row = 0; row < constant_rows; ++row) {
      constants[place_in_blocks<T>(element, constant_rows, row)] = rows[row];
    }
    for (int j = 0; j < cell.stretches(); ++j) {
      const LocalIndex place =
          stretch_place<T>(numbering.extras[element / team_lanes<T>], element, j);
      const auto values = stretch_constants_of(cell, domain, j);
      for (int row = 0; row < stretch_rows; ++row)
        stretches[place_in_blocks<T>(place, stretch_rows, row)] = values[row];
    }
    if (waves.mechanisms == 0) return;
    const Attenuation::Medium medium = domain.scheme.attenuation.medium(cell.material);
    for (int l = 0; l < waves.mechanisms; ++l) {
      const int row = l * rows_per_mechanism;
      shares[place_in_blocks<T>(element, share_rows, row + shear_share_row)] = medium.shear[l];
      shares[place_in_blocks<T>(element, share_rows, row + bulk_excess_row)] =
          (medium.bulk[l] - medium.shear[l]) / 3;
    }
  });
  copy_to_device(waves.constants, constants);
  copy_to_device(waves.shares, shares);
  copy_to_device(waves.stretch_constants, stretches);
  load_rows(waves.anisotropic, domain.anisotropic_constants, anisotropic_rows, numbering);
  load_rows(waves.yield_constants, domain.yield_constants, yield_rows, numbering);
}

}  // namespace seiche::wave
