// A compressed NetCDF-4 variable, chunk by chunk. NetCDF lets one thread work at a time and
// compresses on that thread; here the files are touched apart from the costly part.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/netcdf.hpp"

namespace seiche {

/// The chunks of one variable, or those that meet a slab of it, in memory as the file holds them.
class DeflatedChunks {
 public:
  /// Nothing unless the variable has this shape, holds floats, doubles or 16-bit integers in this
  /// machine's byte order, and is written throughout by deflate, with or without shuffling; nor
  /// if most of what would be unpacked lies in records or levels outside the slab, for which
  /// NetCDF's cache serves better unless the slab is read `alone`.
  static std::optional<DeflatedChunks> fetch(const std::filesystem::path& path,
                                             const std::string& name,
                                             const std::vector<NcDimension>& shape,
                                             const Slab& slab = {}, bool alone = false);

  std::size_t count() const { return chunks_.size(); }

  // `whole` is the slab as stored, and threads may work on different chunks at once.

  /// Fills one chunk's part of `whole`. Each row goes through `finish` while it is in the cache.
  void unpack(std::size_t index, std::span<double> whole,
              const std::function<void(std::span<double>)>& finish = {}) const;
  /// Takes that part into the chunk. A NaN leaves what the chunk holds.
  void pack(std::size_t index, std::span<const double> whole);

  /// Writes the chunks that have changed to the file, which must not be open.
  void store() const;

 private:
  using Bytes = std::vector<unsigned char>;
  struct Chunk {
    std::vector<std::size_t> origin;
    Bytes deflated;
    bool changed = false;
  };

  Bytes inflate(const Chunk& chunk) const;
  /// Calls `visit(place in the chunk, place in the slab, length)` for each row that they share.
  template <class Visit>
  void for_each_row(const Chunk& chunk, const Visit& visit) const;
  /// Calls `work` with a view of an inflated chunk, as values of the variable's type.
  template <class Work>
  void with_values(Bytes& bytes, const Work& work) const;

  std::filesystem::path path_;
  std::string name_;
  Slab slab_;
  std::vector<std::size_t> chunk_shape_;
  std::size_t chunk_values_ = 1;
  std::size_t value_bytes_ = 0;  // which tell the three types apart
  bool shuffled_ = false;
  int level_ = 0;
  std::vector<Chunk> chunks_;
};

/// The length of a NetCDF-4 variable's chunks along its first dimension; 1 if it has no chunks.
std::size_t first_chunk_length(const std::filesystem::path& path, const std::string& name);

}  // namespace seiche
