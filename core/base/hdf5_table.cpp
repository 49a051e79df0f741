#include "core/base/hdf5_table.hpp"

#include "core/base/detail/hdf5_access.hpp"
#include "core/base/stored_size.hpp"

namespace seiche {

using detail::Hdf5Id;

Hdf5Table::Hdf5Table(const std::filesystem::path& path, const std::string& name)
    : dataset_(std::make_shared<detail::Hdf5Dataset>(path, name, H5F_ACC_RDONLY)),
      where_(formatted("{}: dataset '{}'", path, name)) {
  if (*dataset_->file < 0)
    throw InputError("{}: the file is cut off, damaged, or not HDF5; copy it again", path);
  const Hdf5Id space(H5Dget_space(*dataset_->data), H5Sclose);
  const int rank = H5Sget_simple_extent_ndims(*space);
  if (rank < 1) throw InputError("{}: there is no such table in the file", where_);
  std::vector<hsize_t> sizes(rank);
  H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  shape_.assign(sizes.begin(), sizes.end());
  double values = 1;
  for (const hsize_t size : sizes) values *= static_cast<double>(size);
  require_stored(path, where_, values);
}

template <class T>
std::vector<T> Hdf5Table::read(IndexRange rows, std::int64_t type) const {
  std::vector<hsize_t> start(shape_.size());
  std::vector<hsize_t> count(shape_.begin(), shape_.end());
  start[0] = rows.begin;
  count[0] = rows.size();
  const Hdf5Id wanted(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr),
                      H5Sclose);
  const Hdf5Id place(H5Dget_space(*dataset_->data), H5Sclose);
  std::vector<T> values(H5Sget_simple_extent_npoints(*wanted));
  if (values.empty() ||
      (H5Sselect_hyperslab(*place, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) >=
           0 &&
       H5Dread(*dataset_->data, type, *wanted, *place, H5P_DEFAULT, values.data()) >= 0)) {
    return values;
  }
  throw InputError("{}: it is damaged, holds no numbers, or needs a plug-in of HDF5's to unpack it",
                   where_);
}

std::vector<double> Hdf5Table::numbers(IndexRange rows) const {
  return read<double>(rows, H5T_NATIVE_DOUBLE);
}

std::vector<std::int64_t> Hdf5Table::integers(IndexRange rows) const {
  const bool is_unsigned =
      H5Tget_sign(*Hdf5Id(H5Dget_type(*dataset_->data), H5Tclose)) == H5T_SGN_NONE;
  return read<std::int64_t>(rows, is_unsigned ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64);
}

}  // namespace seiche
