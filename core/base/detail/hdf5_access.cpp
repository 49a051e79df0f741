#include "core/base/detail/hdf5_access.hpp"

#include <libdeflate.h>
#include <netcdf.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <new>
#include <string_view>
#include <vector>

#include "core/base/format.hpp"

namespace seiche::detail {
namespace {

constexpr H5Z_filter_t zstandard_filter = 32015;

/// HDF5 locks each file that it opens, and fails where the file system refuses locks. Seiche guards
/// its output folder itself. HDF5 reads the variable once, when it starts; the user's value holds.
[[gnu::constructor]] void switch_off_file_locks() { setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); }

hid_t open_quietly(const std::filesystem::path& path, unsigned mode) {
  quiet_hdf5_on_this_thread();
  return H5Fopen(path.c_str(), mode, H5P_DEFAULT);
}

/// A chunk is one frame, and the only setting is the level. Returns the new length, or 0 to fail.
std::size_t apply_zstandard(unsigned flags, std::size_t setting_count, const unsigned* settings,
                            std::size_t length, std::size_t* capacity, void** buffer) {
  const bool unpack = (flags & H5Z_FLAG_REVERSE) != 0;
  const std::size_t room =
      unpack ? ZSTD_getFrameContentSize(*buffer, length) : ZSTD_compressBound(length);
  if (room > std::numeric_limits<std::uint32_t>::max()) return 0;  // HDF5's limit for a chunk
  void* result = H5allocate_memory(room, false);
  if (result == nullptr) return 0;
  const int level = setting_count > 0 ? static_cast<int>(settings[0]) : ZSTD_CLEVEL_DEFAULT;
  length = unpack ? ZSTD_decompress(result, room, *buffer, length)
                  : ZSTD_compress(result, room, *buffer, length, level);
  H5free_memory(std::exchange(*buffer, result));
  *capacity = room;
  return ZSTD_isError(length) != 0 ? 0 : length;
}

}  // namespace

Hdf5Dataset::Hdf5Dataset(const std::filesystem::path& path, const std::string& name, unsigned mode)
    : file(open_quietly(path, mode), H5Fclose),
      data(H5Dopen2(*file, name.c_str(), H5P_DEFAULT), H5Dclose),
      storage(H5Dget_create_plist(*data), H5Pclose) {}

std::vector<unsigned char> deflated(const std::vector<unsigned char>& bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> codec(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!codec) throw std::bad_alloc();
  std::vector<unsigned char> packed(libdeflate_zlib_compress_bound(codec.get(), bytes.size()));
  packed.resize(libdeflate_zlib_compress(codec.get(), bytes.data(), bytes.size(), packed.data(),
                                         packed.size()));
  return packed;
}

int write_through_hdf5(const std::filesystem::path& path, const std::string& name, const Slab& box,
                       std::span<const double> values) {
  Hdf5Dataset dataset(path, name, H5F_ACC_RDWR);
  const Hdf5Id stored_type(H5Dget_type(*dataset.data), H5Tclose);
  const Hdf5Id type(H5Tget_native_type(*stored_type, H5T_DIR_DEFAULT), H5Tclose);
  const auto beyond_floats = [](double value) {
    return std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max();
  };
  if (H5Tequal(*type, H5T_NATIVE_FLOAT) > 0 && std::ranges::any_of(values, beyond_floats)) {
    return NC_ERANGE;
  }
  // Between native types HDF5 rounds as the processor does, so the byte order changes no value.
  std::vector<double> converted(values.begin(), values.end());
  const std::vector<hsize_t> start(box.start.begin(), box.start.end());
  const std::vector<hsize_t> count(box.count.begin(), box.count.end());
  const Hdf5Id given(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr),
                     H5Sclose);
  const Hdf5Id place(H5Dget_space(*dataset.data), H5Sclose);
  const bool written =
      H5Tconvert(H5T_NATIVE_DOUBLE, *type, values.size(), converted.data(), nullptr, H5P_DEFAULT) >=
          0 &&
      (count.empty() || H5Sselect_hyperslab(*place, H5S_SELECT_SET, start.data(), nullptr,
                                            count.data(), nullptr) >= 0) &&
      H5Dwrite(*dataset.data, *type, *given, *place, H5P_DEFAULT, converted.data()) >= 0;
  return written && dataset.data.close() && dataset.file.close() ? NC_NOERR : NC_EHDFERR;
}

void register_zstandard() {
  static constexpr H5Z_class2_t filter{H5Z_CLASS_T_VERS, zstandard_filter, 1, 1, "zstd", nullptr,
                                       nullptr,          apply_zstandard};
  [[maybe_unused]] static const herr_t once = H5Zregister(&filter);
}

std::string explain_missing_filter(unsigned filter) {
  struct Known {
    unsigned number;
    std::string_view name;
    std::string_view package = {};  // Debian's
  };
  static constexpr std::array<Known, 9> known{{{4, "szip"},
                                               {307, "bzip2", "hdf5-filter-plugin"},
                                               {32000, "LZF", "hdf5-plugin-lzf"},
                                               {32001, "Blosc", "hdf5-filter-plugin-blosc-serial"},
                                               {32004, "LZ4", "hdf5-filter-plugin"},
                                               {32008, "Bitshuffle"},
                                               {32013, "ZFP", "hdf5-filter-plugin-zfp-serial"},
                                               {32017, "SZ"},
                                               {32026, "Blosc2"}}};
  if (H5Zfilter_avail(static_cast<H5Z_filter_t>(filter)) > 0) return "";
  const auto* found = std::ranges::find(known, filter, &Known::number);
  const Known it = found != known.end() ? *found : Known{filter, "an unknown method"};
  return formatted(
      "it is compressed by {} (HDF5 filter {}), whose plug-in is missing; {}name the plug-in's "
      "folder in HDF5_PLUGIN_PATH, or rewrite the file where it can be read, with `nccopy -F none`",
      it.name, filter,
      it.package.empty() ? "" : formatted("install it (Debian's {}), ", it.package));
}

}  // namespace seiche::detail
