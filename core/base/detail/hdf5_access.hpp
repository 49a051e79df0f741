// What is done to NetCDF-4 files through HDF5, the library beneath NetCDF.
#pragma once

#include <hdf5.h>

#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/netcdf.hpp"

namespace seiche::detail {

/// NetCDF stops HDF5 from printing its stack of errors only on the thread that first used it.
inline void quiet_hdf5_on_this_thread() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

/// Owns an identifier of HDF5's. Calls on one that failed to open fail in turn.
class Hdf5Id {
 public:
  Hdf5Id(hid_t id, herr_t (*closer)(hid_t)) : id_(id), closer_(closer) {}
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  ~Hdf5Id() { close(); }

  hid_t operator*() const { return id_; }
  bool close() { return id_ >= 0 && closer_(std::exchange(id_, -1)) >= 0; }

 private:
  hid_t id_;
  herr_t (*closer_)(hid_t);
};

/// NetCDF may have the file open too, in the same mode; the two then share its caches.
struct Hdf5Dataset {
  Hdf5Dataset(const std::filesystem::path& path, const std::string& name, unsigned mode);

  Hdf5Id file;
  Hdf5Id data;
  Hdf5Id storage;
};

/// Overwrites a box of a numeric variable, and returns a status of NetCDF's.
int write_through_hdf5(const std::filesystem::path& path, const std::string& name, const Slab& box,
                       std::span<const double> values);

/// As HDF5's deflate filter stores a chunk.
std::vector<unsigned char> deflated(const std::vector<unsigned char>& bytes, int level);

/// Lets HDF5 read and write Zstandard, a standard filter of NetCDF's for which Debian 12 has no
/// plug-in.
void register_zstandard();

/// Why a variable with this filter cannot be read, and what to do; empty if the filter is there.
std::string explain_missing_filter(unsigned filter);

}  // namespace seiche::detail
