#include "core/base/stored_values.hpp"

#include <algorithm>
#include <bit>

#include "core/base/detail/hdf5_access.hpp"
#include "core/base/detail/netcdf_classic.hpp"

namespace seiche {
namespace {

constexpr bool is_little_endian = std::endian::native == std::endian::little;

bool may_be_plain(const NcVariable& variable) {
  return StoredValues{variable.type()}.value_bytes() > 0 && !variable.is_compressed() &&
         std::ranges::all_of(variable.dimensions(), [](const NcDimension& dimension) {
           return dimension.hidden == 0 && dimension.summed.empty();
         });
}

/// The slab of the first or of the last value.
Slab corner_of(const NcVariable& variable, bool last) {
  Slab corner;
  for (const NcDimension& dimension : variable.dimensions()) {
    corner.start.push_back(last ? dimension.size - 1 : 0);
    corner.count.push_back(1);
  }
  return corner;
}

void write_zero(const NcVariable& variable, const Slab& place) {
  if (variable.type() == NcType::character) return variable.write(std::vector{'\0'}, place);
  variable.write(std::vector{0.0}, place);
}

std::optional<StoredValues> find_in_classic_file(const NcVariable& variable) {
  const detail::ClassicLayout layout = detail::read_classic_layout(variable.file_path());
  const auto found = layout.variables.find(variable.name());
  if (found == layout.variables.end()) return std::nullopt;
  return StoredValues{variable.type(), is_little_endian,
                      static_cast<GlobalIndex>(found->second.first_byte),
                      static_cast<GlobalIndex>(found->second.values),
                      static_cast<GlobalIndex>(layout.record_bytes)};
}

/// With `to_write`, a variable without storage gets it, by a write of its last value.
std::optional<StoredValues> find_in_hdf5_file(const NcVariable& variable, bool to_write) {
  const detail::Hdf5Dataset dataset(variable.file_path(), variable.path(),
                                    to_write ? H5F_ACC_RDWR : H5F_ACC_RDONLY);
  if (H5Pget_layout(*dataset.storage) != H5D_CONTIGUOUS || variable.size() == 0)
    return std::nullopt;
  if (to_write && H5Dget_storage_size(*dataset.data) == 0)
    write_zero(variable, corner_of(variable, /*last=*/true));
  const detail::Hdf5Id type(H5Dget_type(*dataset.data), H5Tclose);
  const haddr_t first_byte = H5Dget_offset(*dataset.data);
  const StoredValues stored{
      variable.type(), (H5Tget_order(*type) == H5T_ORDER_LE) != is_little_endian,
      static_cast<GlobalIndex>(first_byte), static_cast<GlobalIndex>(variable.size())};
  if (first_byte == HADDR_UNDEF ||
      H5Dget_storage_size(*dataset.data) != variable.size() * stored.value_bytes()) {
    return std::nullopt;
  }
  return stored;
}

}  // namespace

GlobalIndex StoredValues::value_bytes() const {
  if (type == NcType::float64 || type == NcType::int64) return 8;
  if (type == NcType::float32 || type == NcType::int32) return 4;
  return type == NcType::int8 || type == NcType::character ? 1 : 0;
}

std::optional<StoredValues> find_stored(const NcVariable& variable) {
  if (!may_be_plain(variable)) return std::nullopt;
  return variable.is_classic() ? find_in_classic_file(variable)
                               : find_in_hdf5_file(variable, /*to_write=*/false);
}

std::optional<StoredValues> reserve_stored(const NcVariable& variable, GlobalIndex count) {
  if (!may_be_plain(variable)) return std::nullopt;
  if (!variable.is_classic()) return reserve_stored({&variable, 1})[0];
  variable.sync();
  const std::optional<StoredValues> stored = find_in_classic_file(variable);
  if (stored && count > static_cast<GlobalIndex>(variable.size()) &&
      variable.dimensions().at(0).unlimited) {
    Slab last = corner_of(variable, /*last=*/true);
    last.start[0] = ceil_div(count, stored->record_values) - 1;
    write_zero(variable, last);
    variable.sync();
  }
  return stored;
}

std::vector<std::optional<StoredValues>> reserve_stored(std::span<const NcVariable> variables) {
  std::vector<std::optional<StoredValues>> stored;
  if (variables.empty()) return stored;
  variables[0].sync();  // which creates them in HDF5
  for (const NcVariable& variable : variables) {
    stored.push_back(may_be_plain(variable) ? find_in_hdf5_file(variable, /*to_write=*/true)
                                            : std::nullopt);
  }
  variables[0].sync();
  return stored;
}

void forget_buffered(const NcVariable& variable) {
  // A classic file's buffer is dropped when it has nothing to write. HDF5 keeps one small window on
  // each variable, which reads at both ends move and so renew.
  if (variable.is_classic()) return variable.sync();
  for (const bool last : {true, false}) {
    if (variable.type() == NcType::character) {
      variable.read<char>(corner_of(variable, last));
    } else {
      variable.read<double>(corner_of(variable, last));
    }
  }
}

}  // namespace seiche
