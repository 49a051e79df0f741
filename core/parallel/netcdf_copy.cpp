#include "core/parallel/netcdf_copy.hpp"

#include <netcdf.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/base/detail/hdf5_access.hpp"
#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "core/base/index.hpp"
#include "core/base/paths.hpp"

namespace seiche {
namespace {

bool has_planes(const NcVariable& variable) {
  return variable.dimensions().size() >= 3 &&
         (variable.type() == NcType::float32 || variable.type() == NcType::float64);
}

/// Rows of one plane, whose number divides the plane's.
std::vector<std::size_t> chunk_of(const NcVariable& variable) {
  constexpr std::size_t most_values = 1 << 19;
  const std::vector<NcDimension> shape = variable.dimensions();
  const std::size_t all_rows = shape[shape.size() - 2].size;
  std::size_t rows = std::clamp<std::size_t>(most_values / shape.back().size, 1, all_rows);
  while (all_rows % rows != 0) --rows;
  std::vector<std::size_t> chunk(shape.size() - 2, 1);
  chunk.insert(chunk.end(), {rows, shape.back().size});
  return chunk;
}

/// The slabs that tile a variable in chunks of that shape, in the order of its values.
std::vector<Slab> tiles_of(const NcVariable& variable, const std::vector<std::size_t>& chunk) {
  const std::vector<NcDimension> shape = variable.dimensions();
  std::vector<Slab> tiles;
  std::vector<std::size_t> start(shape.size());
  while (start[0] < shape[0].size) {
    tiles.push_back({start, chunk});
    for (std::size_t d = shape.size(); d-- > 0;) {
      start[d] += chunk[d];
      if (d == 0 || start[d] < shape[d].size) break;
      start[d] = 0;
    }
  }
  return tiles;
}

/// Creates a file with the same dimensions, variables and attributes, which get the same numbers.
void copy_header(const NcFile& source, const std::filesystem::path& path, int format) {
  const auto check = [&](int status) {
    if (status != NC_NOERR)
      throw SystemError("{}: cannot write: {}; is the disk full?", path, nc_strerror(status));
  };
  const auto close = [](const int* id) { nc_close(*id); };
  int from = -1;
  int to = -1;
  const std::unique_ptr<int, decltype(close)> reading(&from, close);
  std::unique_ptr<int, decltype(close)> writing(&to, close);
  check(nc_open(plain_path(source.path()).c_str(), NC_NOWRITE, &from));
  check(nc_create(plain_path(path).c_str(), format, &to));
  if (format != NC_NETCDF4) check(nc_set_fill(to, NC_NOFILL, nullptr));
  int id = NC_GLOBAL;
  const auto copy_attributes = [&](const NcVariable& variable) {
    for (const std::string& name : variable.attribute_names())
      check(nc_copy_att(from, id, name.c_str(), to, id));
  };
  copy_attributes(source.global());
  for (const NcDimension& dimension : source.dimensions())
    check(nc_def_dim(to, dimension.name.c_str(), dimension.unlimited ? 0 : dimension.size, &id));
  for (const NcVariable& variable : source.variables()) {
    std::vector<int> shape;
    for (const NcDimension& dimension : variable.dimensions()) shape.push_back(dimension.id);
    check(nc_def_var(to, variable.name().c_str(), static_cast<nc_type>(variable.type()),
                     static_cast<int>(shape.size()), shape.data(), &id));
    if (format == NC_NETCDF4 && has_planes(variable)) {
      check(nc_def_var_chunking(to, id, NC_CHUNKED, chunk_of(variable).data()));
      check(nc_def_var_deflate(to, id, 1, 1, 1));
    }
    copy_attributes(variable);
  }
  check(nc_close(*writing.release()));
}

/// All but the values of the variables that have planes.
NcFile copy_outline(const NcFile& source, const std::filesystem::path& path, int format) {
  copy_header(source, path, format);
  NcFile file = NcFile::open_to_update(path);
  for (const NcVariable& variable : source.variables()) {
    if (has_planes(variable)) continue;
    Slab whole;
    for (const NcDimension& dimension : variable.dimensions())
      whole.count.push_back(dimension.size);
    file.variable(variable.name()).write(variable.read<double>(), whole);
  }
  return file;
}

/// As HDF5's filters do: all first bytes come first, then all second ones.
template <class T>
std::vector<unsigned char> shuffled_and_deflated(const std::vector<T>& values) {
  const std::size_t count = values.size();
  std::vector<unsigned char> shuffled(count * sizeof(T));
  const auto* const __restrict from = reinterpret_cast<const unsigned char*>(values.data());
  unsigned char* const __restrict to = shuffled.data();
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t b = 0; b < sizeof(T); ++b) to[b * count + i] = from[i * sizeof(T) + b];
  }
  return detail::deflated(shuffled, 1);
}

/// Reads the tiles, and packs them on all threads.
template <class T>
std::vector<std::vector<unsigned char>> pack_tiles(const NcVariable& variable,
                                                   std::span<const Slab> tiles) {
  std::vector<std::vector<T>> values;
  for (const Slab& tile : tiles) values.push_back(variable.read<T>(tile));
  std::vector<std::vector<unsigned char>> chunks(values.size());
  for_each_on_host(std::ssize(values),
                   [&](std::int64_t i) { chunks[i] = shuffled_and_deflated(values[i]); });
  return chunks;
}

/// Collective. `dataset` is the root's. Returns false there if it cannot write.
bool write_chunks(const Communicator& comm, const NcVariable& variable, hid_t dataset) {
  std::vector<hsize_t> extents;
  for (const NcDimension& dimension : variable.dimensions()) extents.push_back(dimension.size);
  bool written = !comm.is_root() || !variable.dimensions()[0].unlimited ||
                 H5Dset_extent(dataset, extents.data()) >= 0;
  const std::vector<Slab> tiles = tiles_of(variable, chunk_of(variable));
  const auto pack = variable.type() == NcType::float32 ? pack_tiles<float> : pack_tiles<double>;
  // The root holds a round's chunks, so no more than these are packed at once.
  constexpr int most_chunks = 256;
  const std::size_t batch = std::min(4 * comm.sum(host_threads()), most_chunks);
  for (std::size_t first = 0; first < tiles.size(); first += batch) {
    const auto round = std::span(tiles).subspan(first, std::min(batch, tiles.size() - first));
    const IndexRange own = even_share(std::ssize(round), comm.size(), comm.rank());
    std::vector<std::size_t> lengths;
    std::vector<unsigned char> bytes;
    collectively(comm, [&] {
      for (const auto& chunk : pack(variable, round.subspan(own.begin, own.size()))) {
        lengths.push_back(chunk.size());
        bytes.insert(bytes.end(), chunk.begin(), chunk.end());
      }
    });
    if (comm.size() > 1) {
      lengths = comm.gather(lengths);
      bytes = comm.gather(bytes);
    }
    for (std::size_t i = 0, next = 0; i < lengths.size(); next += lengths[i++]) {
      const std::vector<hsize_t> origin(round[i].start.begin(), round[i].start.end());
      written = written && H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin.data(), lengths[i],
                                          &bytes[next]) >= 0;
    }
  }
  return written;
}

}  // namespace

void copy_compressed(const Communicator& comm, const std::filesystem::path& from,
                     const std::filesystem::path& to) {
  std::optional<NcFile> source;
  collectively(comm, [&] {
    source = NcFile::open(from);
    if (comm.is_root()) copy_outline(*source, to, NC_NETCDF4).close();
  });
  const bool root = comm.is_root();
  detail::Hdf5Id file(root ? H5Fopen(to.c_str(), H5F_ACC_RDWR, H5P_DEFAULT) : -1, H5Fclose);
  bool written = true;
  for (const NcVariable& variable : source.value().variables()) {
    if (!has_planes(variable)) continue;
    detail::Hdf5Id data(root ? H5Dopen2(*file, variable.name().c_str(), H5P_DEFAULT) : -1,
                        H5Dclose);
    written = write_chunks(comm, variable, *data) && data.close() && written;
  }
  on_root(comm, [&] {
    if (!written || !file.close()) throw SystemError("{}: cannot write; is the disk full?", to);
  });
}

void copy_flat(const std::filesystem::path& from, const std::filesystem::path& to,
               std::size_t records) {
  const NcFile source = NcFile::open(from);
  NcFile file = copy_outline(source, to, NC_64BIT_DATA);
  for (const NcVariable& variable : source.variables()) {
    if (!has_planes(variable)) continue;
    const NcVariable copy = file.variable(variable.name());
    for (const Slab& tile : tiles_of(variable, chunk_of(variable))) {
      if (variable.dimensions()[0].unlimited && tile.start[0] >= records) break;
      copy.write(variable.read<double>(tile), tile);
    }
  }
  file.close();
}

}  // namespace seiche
