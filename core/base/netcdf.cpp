#include "core/base/netcdf.hpp"

#include <netcdf.h>

#include <fstream>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/hdf5_quiet.hpp"

namespace seiche {
namespace {

std::string explain_unreadable(const std::filesystem::path& path, int status) {
  std::string magic(4, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), 4);
  if (magic.starts_with("PK")) return "this is a zip archive, not NetCDF; unpack it first";
  if (magic.starts_with("\x1f\x8b")) return "this is a gzip file, not NetCDF; unpack it first";
  if (magic == "GRIB") return "this is GRIB, not NetCDF; convert it first";
  if (magic.starts_with("CDF") || magic == "\x89HDF") {
    return formatted("the file is cut off, damaged or being written ({})", nc_strerror(status));
  }
  return formatted("cannot read it as NetCDF: {}", nc_strerror(status));
}

double padded_to_word(std::size_t bytes) { return static_cast<double>((bytes + 3) & ~3UL); }

}  // namespace

NcFile NcFile::open_existing(const std::filesystem::path& path, int mode) {
  int id = -1;
  std::size_t buffer_bytes = 65536;  // for the classic formats, whose default is a disk block
  // An absolute path cannot be taken for the address of a server.
  const int status = nc__open(std::filesystem::absolute(path).lexically_normal().c_str(), mode,
                              &buffer_bytes, &id);
  if (status != NC_NOERR) throw InputError("{}: {}", path, explain_unreadable(path, status));
  NcFile file(path, id);
  file.require_complete();
  return file;
}

NcFile NcFile::open(const std::filesystem::path& path) { return open_existing(path, NC_NOWRITE); }

NcFile NcFile::open_to_update(const std::filesystem::path& path) {
  NcFile file = open_existing(path, NC_WRITE);
  // As in `create`: the file does not remember it, and each new record would be written twice.
  int format = 0;
  nc_inq_format(file.id_, &format);
  if (format == NC_FORMAT_CDF5) file.check_written(nc_set_fill(file.id_, NC_NOFILL, nullptr));
  return file;
}

NcFile NcFile::create(const std::filesystem::path& path, Format format) {
  NcFile file(path, -1);
  int id = -1;
  file.check_written(nc_create(std::filesystem::absolute(path).c_str(),
                               format == Format::flat ? NC_64BIT_DATA : NC_NETCDF4, &id));
  file.id_ = id;
  if (format == Format::flat) file.check_written(nc_set_fill(id, NC_NOFILL, nullptr));
  return file;
}

// The library reads zeros beyond the end of a classic file, so its least size is added up here:
// the data, and the header as the format's specification lays it out.
void NcFile::require_complete() const {
  int format = 0;
  nc_inq_format(id_, &format);
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;
  const double count = format == NC_FORMAT_CDF5 ? 8 : 4;
  const double offset = format == NC_FORMAT_CLASSIC ? 4 : 8;
  const auto name_bytes = [&](const std::string& name) {
    return count + padded_to_word(name.size());
  };
  const auto type_bytes = [&](nc_type type) {
    std::size_t bytes = 0;
    nc_inq_type(id_, type, nullptr, &bytes);
    return bytes;
  };
  const auto attribute_bytes = [&](const NcVariable& owner) {
    double bytes = 4 + count;
    for (const std::string& name : owner.attribute_names()) {
      nc_type type = NC_NAT;
      std::size_t length = 0;
      nc_inq_att(id_, owner.id_, name.c_str(), &type, &length);
      bytes += name_bytes(name) + 4 + count + padded_to_word(length * type_bytes(type));
    }
    return bytes;
  };

  double least = 4 + count + 2 * (4 + count) + attribute_bytes(global());
  int dimensions = 0;
  nc_inq_ndims(id_, &dimensions);
  for (int d = 0; d < dimensions; ++d) {
    char name[NC_MAX_NAME + 1] = {};
    nc_inq_dimname(id_, d, name);
    least += name_bytes(name) + count;
  }
  for (const NcVariable& variable : variables()) {
    least += name_bytes(variable.name()) + count * (variable.dimensions().size() + 2) +
             attribute_bytes(variable) + 4 + offset +
             static_cast<double>(variable.size()) * type_bytes(static_cast<int>(variable.type()));
  }
  const auto actual = static_cast<double>(std::filesystem::file_size(path_));
  if (actual < least) {
    throw InputError("{}: the file is cut off: it has {:.0f} of {:.0f} bytes; copy it again", path_,
                     actual, least);
  }
}

NcFile::NcFile(NcFile&& other) noexcept
    : path_(std::move(other.path_)), id_(std::exchange(other.id_, -1)) {}

NcFile& NcFile::operator=(NcFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(id_, other.id_);
  return *this;
}

NcFile::~NcFile() {
  detail::quiet_hdf5_on_this_thread();
  if (id_ >= 0) nc_close(id_);
}

void NcFile::close() {
  detail::quiet_hdf5_on_this_thread();
  if (id_ >= 0) check_written(nc_close(std::exchange(id_, -1)));
}

void NcFile::check_written(int status) const {
  if (status != NC_NOERR) {
    throw SystemError("{}: cannot write: {}; is the disk full?", path_, nc_strerror(status));
  }
}

NcVariable NcFile::global() const { return {id_, NC_GLOBAL}; }

std::vector<NcVariable> NcFile::variables() const {
  int count = 0;
  nc_inq_nvars(id_, &count);
  std::vector<NcVariable> all;
  all.reserve(count);
  for (int id = 0; id < count; ++id) all.push_back({id_, id});
  return all;
}

std::optional<NcVariable> NcFile::find_variable(const std::string& name) const {
  int id = 0;
  if (nc_inq_varid(id_, name.c_str(), &id) != NC_NOERR) return std::nullopt;
  return NcVariable(id_, id);
}

NcVariable NcFile::variable(const std::string& name) const {
  if (const auto found = find_variable(name)) return *found;
  std::vector<std::string> names;
  for (const NcVariable& other : variables()) names.push_back(other.name());
  throw InputError("{}: there is no variable '{}'; the file has {}", path_, name, join(names));
}

std::optional<NcDimension> NcFile::find_dimension(const std::string& name) const {
  int id = 0;
  if (nc_inq_dimid(id_, name.c_str(), &id) != NC_NOERR) return std::nullopt;
  NcDimension dimension{name};
  int unlimited = -1;
  nc_inq_dimlen(id_, id, &dimension.size);
  nc_inq_unlimdim(id_, &unlimited);
  dimension.unlimited = id == unlimited;
  return dimension;
}

void NcFile::add_dimension(const std::string& name, std::size_t size) const {
  nc_redef(id_);  // harmless if the header is already open for changes
  int id = 0;
  check_written(nc_def_dim(id_, name.c_str(), size, &id));
}

NcVariable NcFile::add_variable(const std::string& name, NcType type,
                                const std::vector<std::string>& dimensions) const {
  nc_redef(id_);
  std::vector<int> ids;
  for (const std::string& dimension : dimensions) {
    check_written(nc_inq_dimid(id_, dimension.c_str(), &ids.emplace_back()));
  }
  int id = 0;
  const int status = nc_def_var(id_, name.c_str(), static_cast<nc_type>(type),
                                static_cast<int>(ids.size()), ids.data(), &id);
  if (status == NC_EBADNAME || status == NC_ENAMEINUSE || status == NC_EMAXNAME) {
    throw InputError("{}: '{}' cannot name a variable ({}); choose another name", path_, name,
                     nc_strerror(status));
  }
  check_written(status);
  return {id_, id};
}

}  // namespace seiche
