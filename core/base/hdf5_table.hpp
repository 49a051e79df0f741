#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/base/index.hpp"

namespace seiche {
namespace detail {
struct Hdf5Dataset;
}

/// A numeric dataset of a plain HDF5 file, read by rows. Unlike NetCDF, it takes integers of any
/// width.
class Hdf5Table {
 public:
  /// Throws InputError if it is absent, or claims more values than the file could hold.
  Hdf5Table(const std::filesystem::path& path, const std::string& name);

  const std::vector<std::uint64_t>& shape() const { return shape_; }
  /// "file: dataset 'name'", to begin a message.
  const std::string& where() const { return where_; }

  std::vector<double> numbers(IndexRange rows) const;
  /// Unsigned ones of 64 bits keep their bits.
  std::vector<std::int64_t> integers(IndexRange rows) const;

 private:
  template <class T>
  std::vector<T> read(IndexRange rows, std::int64_t type) const;

  std::shared_ptr<detail::Hdf5Dataset> dataset_;
  std::string where_;
  std::vector<std::uint64_t> shape_;
};

}  // namespace seiche
