#include "core/base/deflated_chunks.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>

#include "core/base/detail/hdf5_access.hpp"
#include "core/base/error.hpp"
#include "core/base/index.hpp"

namespace seiche {
namespace {

using detail::Hdf5Dataset;
using detail::Hdf5Id;

using Hdf5Extents = std::array<hsize_t, H5S_MAX_RANK>;

Hdf5Extents as_extents(const std::vector<std::size_t>& sizes) {
  Hdf5Extents extents{};
  std::ranges::copy(sizes, extents.begin());
  return extents;
}

bool has_shape(const Hdf5Dataset& dataset, const std::vector<std::size_t>& shape) {
  const Hdf5Id space(H5Dget_space(*dataset.data), H5Sclose);
  Hdf5Extents extents{};
  return H5Sget_simple_extent_dims(*space, extents.data(), nullptr) == std::ssize(shape) &&
         extents == as_extents(shape);
}

/// Zero for other types than the three that are served.
std::size_t bytes_of_value(const Hdf5Dataset& dataset) {
  const Hdf5Id type(H5Dget_type(*dataset.data), H5Tclose);
  const std::array served{H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_SHORT};
  const auto same = [&](hid_t other) { return H5Tequal(*type, other) > 0; };
  return std::ranges::any_of(served, same) ? H5Tget_size(*type) : 0;
}

struct Hdf5Filter {
  H5Z_filter_t kind;
  unsigned setting = 0;
};

Hdf5Filter filter_of(const Hdf5Dataset& dataset, int index) {
  Hdf5Filter filter{};
  std::size_t settings = 1;
  filter.kind = H5Pget_filter2(*dataset.storage, index, nullptr, &settings, &filter.setting, 0,
                               nullptr, nullptr);
  return filter;
}

/// Steps `index` through a box, with the last of its first `rank` dimensions fastest. False once it
/// has been everywhere.
bool step_through(std::vector<std::size_t>& index, const std::vector<std::size_t>& sizes,
                  std::size_t rank) {
  while (rank-- > 0) {
    if (++index[rank] < sizes[rank]) return true;
    index[rank] = 0;
  }
  return false;
}

/// A chunk's values as bytes. Shuffling puts all first bytes first, then all second ones.
template <class T, bool shuffled>
struct ChunkValues {
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  unsigned char* bytes;
  std::size_t count;

  unsigned char& byte(std::size_t i, std::size_t significance) const {
    const std::size_t b =
        std::endian::native == std::endian::little ? significance : sizeof(T) - 1 - significance;
    return bytes[shuffled ? b * count + i : i * sizeof(T) + b];
  }

  void get(std::size_t first, std::size_t length, T* __restrict row) const {
    for (std::size_t i = 0; i < length; ++i) {
      Bits bits = 0;
      for (std::size_t b = 0; b < sizeof(T); ++b) bits |= Bits{byte(first + i, b)} << 8 * b;
      row[i] = std::bit_cast<T>(bits);
    }
  }

  void set(std::size_t first, std::size_t length, const T* __restrict row) const {
    const ChunkValues own = *this;  // which no byte that is written can alias
    for (std::size_t b = 0; b < sizeof(T); ++b) {
      for (std::size_t i = 0; i < length; ++i)
        own.byte(first + i, b) = static_cast<unsigned char>(std::bit_cast<Bits>(row[i]) >> 8 * b);
    }
  }
};

}  // namespace

std::optional<DeflatedChunks> DeflatedChunks::fetch(const std::filesystem::path& path,
                                                    const std::string& name,
                                                    const std::vector<NcDimension>& shape,
                                                    const Slab& slab, bool alone) {
  const Hdf5Dataset dataset(path, name, H5F_ACC_RDONLY);
  const int filters = H5Pget_nfilters(*dataset.storage);
  if (filters != 1 && filters != 2) return std::nullopt;
  DeflatedChunks all;
  all.path_ = path;
  all.name_ = name;
  all.slab_ = slab;
  all.slab_.start.resize(shape.size());
  std::vector<std::size_t> sizes;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    sizes.push_back(shape[d].size + shape[d].hidden);
    all.slab_.start[d] += shape[d].first;
    if (slab.count.empty()) all.slab_.count.push_back(shape[d].size);
  }
  all.value_bytes_ = bytes_of_value(dataset);
  all.shuffled_ = filters == 2;
  const Hdf5Filter last = filter_of(dataset, filters - 1);
  all.level_ = static_cast<int>(std::min(last.setting, 9U));
  Hdf5Extents extents{};
  if (last.kind != H5Z_FILTER_DEFLATE || all.value_bytes_ == 0 || !has_shape(dataset, sizes) ||
      (all.shuffled_ && filter_of(dataset, 0).kind != H5Z_FILTER_SHUFFLE) ||
      H5Pget_chunk(*dataset.storage, H5S_MAX_RANK, extents.data()) != std::ssize(shape)) {
    return std::nullopt;
  }
  all.chunk_shape_.assign(extents.begin(), extents.begin() + std::ssize(shape));
  std::vector<std::size_t> firsts;
  std::vector<std::size_t> counts;
  double unpacked_per_wanted = 1;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (extents[d] == 0 || extents[d] > sizes[d]) return std::nullopt;
    all.chunk_values_ *= extents[d];
    const std::size_t end = all.slab_.start[d] + all.slab_.count[d];
    firsts.push_back(all.slab_.start[d] / extents[d]);
    counts.push_back(ceil_div(end, all.chunk_shape_[d]) - firsts[d]);
    if (d + 2 >= shape.size()) continue;
    const std::size_t touched =
        std::min<std::size_t>(counts[d] * extents[d], sizes[d] - firsts[d] * extents[d]);
    unpacked_per_wanted *= static_cast<double>(touched) / static_cast<double>(all.slab_.count[d]);
  }
  if (unpacked_per_wanted > 2 && !alone) return std::nullopt;

  const std::size_t most_bytes = 2 * all.chunk_values_ * all.value_bytes_ + 1024;
  std::vector<std::size_t> index(shape.size());
  for (bool more = true; more; more = step_through(index, counts, index.size())) {
    Chunk& chunk = all.chunks_.emplace_back(Chunk{index, {}});
    for (std::size_t d = 0; d < index.size(); ++d) {
      chunk.origin[d] = (firsts[d] + index[d]) * all.chunk_shape_[d];
    }
    const Hdf5Extents origin = as_extents(chunk.origin);
    hsize_t bytes = 0;
    H5Dget_chunk_storage_size(*dataset.data, origin.data(), &bytes);
    if (bytes == 0 || bytes > most_bytes) return std::nullopt;
    chunk.deflated.resize(bytes);
    std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = bytes;
    const herr_t status = H5Dread_chunk2(*dataset.data, H5P_DEFAULT, origin.data(),
                                         &skipped_filters, chunk.deflated.data(), &room);
#else
    const herr_t status = H5Dread_chunk(*dataset.data, H5P_DEFAULT, origin.data(), &skipped_filters,
                                        chunk.deflated.data());
#endif
    if (status < 0 || skipped_filters != 0) return std::nullopt;
  }
  return all;
}

std::size_t first_chunk_length(const std::filesystem::path& path, const std::string& name) {
  const Hdf5Dataset dataset(path, name, H5F_ACC_RDONLY);
  Hdf5Extents extents{};
  return H5Pget_chunk(*dataset.storage, H5S_MAX_RANK, extents.data()) > 0 ? extents[0] : 1;
}

DeflatedChunks::Bytes DeflatedChunks::inflate(const Chunk& chunk) const {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> codec(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!codec) throw std::bad_alloc();
  Bytes bytes(chunk_values_ * value_bytes_);
  if (libdeflate_zlib_decompress(codec.get(), chunk.deflated.data(), chunk.deflated.size(),
                                 bytes.data(), bytes.size(), nullptr) != LIBDEFLATE_SUCCESS) {
    throw InputError("{}: variable '{}': its compressed values are damaged; copy the file again",
                     path_, name_);
  }
  return bytes;
}

template <class Visit>
void DeflatedChunks::for_each_row(const Chunk& chunk, const Visit& visit) const {
  const std::size_t rank = chunk_shape_.size();
  std::vector<std::size_t> first(rank);
  std::vector<std::size_t> inside(rank);  // a chunk at the edge is stored in full
  for (std::size_t d = 0; d < rank; ++d) {
    first[d] = std::max(chunk.origin[d], slab_.start[d]);
    inside[d] =
        std::min(chunk.origin[d] + chunk_shape_[d], slab_.start[d] + slab_.count[d]) - first[d];
  }
  std::vector<std::size_t> index(rank);
  for (bool more = true; more; more = step_through(index, inside, rank - 1)) {
    std::size_t in_chunk = 0;
    std::size_t in_whole = 0;
    for (std::size_t d = 0; d < rank; ++d) {
      in_chunk = in_chunk * chunk_shape_[d] + first[d] + index[d] - chunk.origin[d];
      in_whole = in_whole * slab_.count[d] + first[d] + index[d] - slab_.start[d];
    }
    visit(in_chunk, in_whole, inside.back());
  }
}

template <class Work>
void DeflatedChunks::with_values(Bytes& bytes, const Work& work) const {
  const auto as = [&]<class T>(T /*type*/) {
    if (shuffled_) return work(ChunkValues<T, true>{bytes.data(), chunk_values_});
    work(ChunkValues<T, false>{bytes.data(), chunk_values_});
  };
  if (value_bytes_ == sizeof(double)) return as(double{});
  if (value_bytes_ == sizeof(float)) return as(float{});
  as(std::int16_t{});
}

void DeflatedChunks::unpack(std::size_t index, std::span<double> whole,
                            const std::function<void(std::span<double>)>& finish) const {
  const Chunk& chunk = chunks_[index];
  Bytes bytes = inflate(chunk);
  with_values(bytes, [&]<class T, bool shuffled>(const ChunkValues<T, shuffled> values) {
    std::vector<T> row(chunk_shape_.back());
    for_each_row(chunk, [&](std::size_t in_chunk, std::size_t in_whole, std::size_t length) {
      values.get(in_chunk, length, row.data());
      std::copy_n(row.data(), length, &whole[in_whole]);
      if (finish) finish(whole.subspan(in_whole, length));
    });
  });
}

void DeflatedChunks::pack(std::size_t index, std::span<const double> whole) {
  Chunk& chunk = chunks_[index];
  Bytes bytes = inflate(chunk);
  std::int64_t changes = 0;
  with_values(bytes, [&]<class T, bool shuffled>(const ChunkValues<T, shuffled> values) {
    std::vector<T> row(chunk_shape_.back());
    for_each_row(chunk, [&](std::size_t in_chunk, std::size_t in_whole, std::size_t length) {
      const std::span<const double> given = whole.subspan(in_whole, length);
      const auto too_large = [](double value) {
        return value < std::numeric_limits<T>::lowest() || value > std::numeric_limits<T>::max();
      };
      if (std::ranges::count_if(given, too_large) > 0) {
        throw RunFailure("{}: variable '{}': its type cannot hold {}", path_, name_,
                         *std::ranges::find_if(given, too_large));
      }
      values.get(in_chunk, length, row.data());
      std::int64_t changed = 0;
      for (std::size_t i = 0; i < length; ++i) {
        const bool kept = std::isnan(given[i]);
        const T value = kept ? row[i] : static_cast<T>(given[i]);
        changed += static_cast<int>(!kept && value != row[i]);
        row[i] = value;
      }
      if (changed > 0) values.set(in_chunk, length, row.data());
      changes += changed;
    });
  });
  if (changes == 0) return;

  chunk.deflated = detail::deflated(bytes, std::max(level_, 1));
  chunk.changed = true;
}

void DeflatedChunks::store() const {
  Hdf5Dataset dataset(path_, name_, H5F_ACC_RDWR);
  const bool written = std::ranges::all_of(chunks_, [&](const Chunk& chunk) {
    return !chunk.changed ||
           H5Dwrite_chunk(*dataset.data, H5P_DEFAULT, 0, as_extents(chunk.origin).data(),
                          chunk.deflated.size(), chunk.deflated.data()) >= 0;
  });
  if (!written || !dataset.data.close() || !dataset.file.close()) {
    throw SystemError("{}: variable '{}': cannot write; is the disk full?", path_, name_);
  }
}

}  // namespace seiche
