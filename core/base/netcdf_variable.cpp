#include <netcdf.h>
#include <netcdf_filter.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "core/base/detail/hdf5_access.hpp"
#include "core/base/error.hpp"
#include "core/base/index.hpp"
#include "core/base/netcdf.hpp"
#include "core/base/text.hpp"

namespace seiche {
namespace {

static_assert(static_cast<int>(NcType::float64) == NC_DOUBLE &&
              static_cast<int>(NcType::string) == NC_STRING);

using NcName = std::array<char, NC_MAX_NAME + 1>;

/// Calls a function that changes the header or one that writes data. The classic formats allow
/// each in one mode only, so the mode is switched when the library objects.
template <class Call>
int in_right_mode(int file, const Call& call) {
  detail::quiet_hdf5_on_this_thread();
  int status = call();
  if (status != NC_EINDEFINE && status != NC_ENOTINDEFINE) return status;
  status = status == NC_EINDEFINE ? nc_enddef(file) : nc_redef(file);
  return status == NC_NOERR ? call() : status;
}

bool is_quantised(int group, int id) {
  int mode = NC_NOQUANTIZE;
  nc_inq_var_endian(group, id, nullptr);  // which makes NetCDF load the variable's storage
  nc_inq_var_quantize(group, id, &mode, nullptr);
  return mode != NC_NOQUANTIZE;
}

}  // namespace

void NcVariable::check(int status, Direction direction) const {
  if (status == NC_NOERR) return;
  if (direction == Direction::write) {
    throw SystemError("{}: cannot write: {}; is the disk full?", where(), nc_strerror(status));
  }
  std::size_t count = 0;
  nc_inq_var_filter_ids(group_, id_, &count, nullptr);
  std::vector<unsigned> filters(count);
  nc_inq_var_filter_ids(group_, id_, &count, filters.data());
  for (const unsigned filter : filters) {
    const std::string missing = detail::explain_missing_filter(filter);
    if (!missing.empty()) throw InputError("{}: {}", where(), missing);
  }
  throw InputError("{}: cannot read: {}", where(), nc_strerror(status));
}

std::string NcVariable::name() const {
  NcName name{};
  nc_inq_varname(group_, id_, name.data());
  return name.data();
}

std::string NcVariable::file_path() const {
  std::size_t length = 0;
  nc_inq_path(group_, &length, nullptr);
  std::string path(length, '\0');
  nc_inq_path(group_, nullptr, path.data());
  return path;
}

bool NcVariable::is_classic() const {
  int family = 0;
  nc_inq_format_extended(group_, &family, nullptr);
  return family == NC_FORMATX_NC3;
}

void NcVariable::sync() const {
  check(in_right_mode(group_, [&] { return nc_sync(group_); }), Direction::write);
}

std::string NcVariable::where() const {
  return id_ == NC_GLOBAL ? file_path() : formatted("{}: variable '{}'", file_path(), path());
}

int NcVariable::stored_type() const {
  nc_type type = member_type_;
  if (type == NC_NAT) check(nc_inq_vartype(group_, id_, &type));
  return type;
}

NcType NcVariable::type() const {
  return stored_type() <= NC_STRING ? static_cast<NcType>(stored_type()) : NcType::other;
}

bool NcVariable::is_numeric() const {
  return type() != NcType::character && type() != NcType::string && type() != NcType::other;
}

std::vector<std::string> NcVariable::member_names() const {
  std::size_t count = 0;
  if (type() == NcType::other) nc_inq_compound_nfields(group_, stored_type(), &count);
  std::vector<std::string> names;
  for (int i = 0; i < static_cast<int>(count); ++i) {
    NcName name{};
    check(nc_inq_compound_fieldname(group_, stored_type(), i, name.data()));
    names.emplace_back(name.data());
  }
  return names;
}

NcVariable NcVariable::member(const std::string& name) const {
  const std::vector<std::string> names = member_names();
  const auto place = std::ranges::find(names, name);
  if (place == names.end()) throw InputError("{}: it has no member '{}'", where(), name);
  NcVariable member = *this;
  std::size_t offset = 0;
  check(nc_inq_compound_field(group_, stored_type(), static_cast<int>(place - names.begin()),
                              nullptr, &offset, &member.member_type_, nullptr, nullptr));
  member.member_offset_ += offset;
  return member;
}

void NcVariable::read_member(double* values, const Slab& slab) const {
  if (member_type_ != NC_FLOAT && member_type_ != NC_DOUBLE) check(NC_EBADTYPE);
  std::size_t stride = 0;
  check(nc_inq_type(group_, NcVariable(group_, id_, view_).stored_type(), nullptr, &stride));
  const std::size_t count = size(slab);
  std::vector<char> records(count * stride);
  check(nc_get_vara(group_, id_, slab.start.data(), slab.count.data(), records.data()));
  for (std::size_t i = 0; i < count; ++i) {
    const char* const stored = &records[i * stride + member_offset_];
    if (member_type_ == NC_DOUBLE) {
      std::memcpy(&values[i], stored, sizeof(double));
    } else {
      float narrow = 0;
      std::memcpy(&narrow, stored, sizeof narrow);
      values[i] = narrow;
    }
  }
}

const NcVariable& NcVariable::skip_fill() const {
  check(nc_def_var_fill(group_, id_, NC_NOFILL, nullptr), Direction::write);
  return *this;
}

bool NcVariable::is_compressed() const {
  std::size_t filters = 0;
  nc_inq_var_filter_ids(group_, id_, &filters, nullptr);  // the classic formats have none
  return filters > 0;
}

void NcVariable::cache_record_chunks() const {
  constexpr double most_bytes = 0x1p31;
  constexpr std::size_t hash_slots = 10007;
  const std::vector<NcDimension> shape = dimensions();
  std::vector<std::size_t> chunk(shape.size());
  int storage = NC_CONTIGUOUS;
  nc_inq_var_chunking(group_, id_, &storage, chunk.data());
  if (storage != NC_CHUNKED) return;
  std::size_t value_bytes = 0;
  check(nc_inq_type(group_, static_cast<nc_type>(type()), nullptr, &value_bytes));
  auto bytes = static_cast<double>(value_bytes * chunk[0]);
  for (std::size_t d = 1; d < shape.size(); ++d) {
    bytes *= static_cast<double>(ceil_div(shape[d].size, chunk[d]) * chunk[d]);
  }
  check(nc_set_var_chunk_cache(group_, id_, static_cast<std::size_t>(std::min(bytes, most_bytes)),
                               hash_slots, 0));
}

std::vector<NcDimension> NcVariable::dimensions() const {
  int rank = 0;
  check(nc_inq_varndims(group_, id_, &rank));
  std::vector<int> ids(rank);
  check(nc_inq_vardimid(group_, id_, ids.data()));
  std::vector<NcDimension> dimensions;
  dimensions.reserve(rank);
  for (const int id : ids) dimensions.push_back(dimension(id));
  return dimensions;
}

Slab NcVariable::resolve(const Slab& slab) const {
  const std::vector<NcDimension> all = dimensions();
  Slab whole = slab;
  if (slab.start.empty()) whole.start.resize(all.size());
  if (slab.count.empty()) {
    for (const NcDimension& dimension : all) whole.count.push_back(dimension.size);
  }
  if (whole.start.size() != all.size() || whole.count.size() != all.size()) {
    throw InputError("{}: it has {} dimensions where {} are expected", where(), all.size(),
                     whole.count.size());
  }
  for (std::size_t d = 0; d < all.size(); ++d) whole.start[d] += all[d].first;
  return whole;
}

std::size_t NcVariable::size(const Slab& slab) const {
  std::size_t size = 1;
  for (const std::size_t count : resolve(slab).count) {
    if (__builtin_mul_overflow(size, count, &size)) {
      throw InputError("{}: its size is absurd; the file is damaged", where());
    }
  }
  return size;
}

void NcVariable::require_size(std::size_t values, const Slab& slab) const {
  if (values != size(slab)) {
    throw std::logic_error(formatted("{}: {} values for {} places", where(), values, size(slab)));
  }
}

std::vector<std::string> NcVariable::attribute_names() const {
  int count = 0;
  check(nc_inq_varnatts(group_, id_, &count));
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    NcName name{};
    check(nc_inq_attname(group_, id_, i, name.data()));
    names.emplace_back(name.data());
  }
  return names;
}

std::optional<std::string> NcVariable::text_attribute(const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  nc_inq_att(group_, id_, name.c_str(), &type, &length);
  if (type == NC_STRING && length == 1) {
    char* stored = nullptr;
    check(nc_get_att_string(group_, id_, name.c_str(), &stored));
    std::string text = stored != nullptr ? stored : "";
    nc_free_string(1, &stored);
    return text;
  }
  if (type != NC_CHAR) return std::nullopt;
  std::string text(length, '\0');
  check(nc_get_att_text(group_, id_, name.c_str(), text.data()));
  return text.substr(0, text.find('\0'));
}

std::vector<double> NcVariable::numeric_attribute(const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  nc_inq_att(group_, id_, name.c_str(), &type, &length);
  if (type == NC_NAT || type == NC_CHAR || type >= NC_STRING) return {};
  std::vector<double> values(length);
  check(nc_get_att_double(group_, id_, name.c_str(), values.data()));
  return values;
}

const NcVariable& NcVariable::set_attribute(const std::string& name,
                                            const std::string& text) const {
  const auto put = [&] {
    return nc_put_att_text(group_, id_, name.c_str(), text.size(), text.data());
  };
  check(in_right_mode(group_, put), Direction::write);
  return *this;
}

const NcVariable& NcVariable::set_attribute(const std::string& name,
                                            const std::vector<double>& values, NcType type) const {
  const auto put = [&] {
    return nc_put_att_double(group_, id_, name.c_str(), static_cast<nc_type>(type), values.size(),
                             values.data());
  };
  check(in_right_mode(group_, put), Direction::write);
  return *this;
}

const NcVariable& NcVariable::describe(const std::string& long_name, const std::string& units,
                                       const std::string& standard_name) const {
  set_attribute("long_name", long_name);
  if (!units.empty()) set_attribute("units", units);
  if (!standard_name.empty()) set_attribute("standard_name", standard_name);
  return *this;
}

void NcVariable::remove_attribute(const std::string& name) const {
  const auto remove = [&] { return nc_del_att(group_, id_, name.c_str()); };
  check(in_right_mode(group_, remove), Direction::write);
}

void NcVariable::copy_attribute(const NcVariable& source, const std::string& name) const {
  const auto copy = [&] {
    return nc_copy_att(source.group_, source.id_, name.c_str(), group_, id_);
  };
  check(in_right_mode(group_, copy), Direction::write);
}

// In a file that it has opened again, NetCDF 4.9.0 writes a variable of the other byte order with
// its bytes swapped, and quantises fill values too. All versions round again what is only written
// back, and BitGroom rounds by the place in the box, so by the number of ranks.
bool NcVariable::is_harmed_by_netcdf() const {
  if (!view_->reopened) return false;
  constexpr int foreign =
      std::endian::native == std::endian::little ? NC_ENDIAN_BIG : NC_ENDIAN_LITTLE;
  int order = NC_ENDIAN_NATIVE;
  nc_inq_var_endian(group_, id_, &order);  // the classic formats do not say
  return order == foreign || is_quantised(group_, id_);
}

void NcVariable::transfer(Direction direction, NcType type, void* values, const Slab& slab) const {
  const Slab box = resolve(slab);
  if (member_type_ != NC_NAT) {
    if (direction != Direction::read || type != NcType::float64) check(NC_EBADTYPE, direction);
    return read_member(static_cast<double*>(values), box);
  }
  if (direction == Direction::write && type == NcType::float64 && is_harmed_by_netcdf()) {
    const std::span given(static_cast<const double*>(values), size(slab));
    return check(detail::write_through_hdf5(file_path(), path(), box, given), direction);
  }
  // NetCDF quantises whatever it converts, in reading too, and then misses a float's fill value.
  if (direction == Direction::read && type == NcType::float64 && stored_type() == NC_FLOAT &&
      is_quantised(group_, id_)) {
    std::ranges::copy(read<float>(slab), static_cast<double*>(values));
    return;
  }
  const auto call = [&]<class T>(int (*get)(int, int, const size_t*, const size_t*, T*), auto put) {
    return direction == Direction::read
               ? get(group_, id_, box.start.data(), box.count.data(), static_cast<T*>(values))
               : put(group_, id_, box.start.data(), box.count.data(), static_cast<T*>(values));
  };
  const auto move_values = [&] {
    switch (type) {
      case NcType::float64:
        return call(nc_get_vara_double, nc_put_vara_double);
      case NcType::float32:
        return call(nc_get_vara_float, nc_put_vara_float);
      case NcType::int64:
        return call(nc_get_vara_longlong, nc_put_vara_longlong);
      case NcType::int32:
        return call(nc_get_vara_int, nc_put_vara_int);
      case NcType::int16:
        return call(nc_get_vara_short, nc_put_vara_short);
      case NcType::int8:
        return call(nc_get_vara_schar, nc_put_vara_schar);
      case NcType::character:
        return call(nc_get_vara_text, nc_put_vara_text);
      default:
        return NC_EBADTYPE;
    }
  };
  check(in_right_mode(group_, move_values), direction);
}

std::vector<std::string> NcVariable::read_texts(const Slab& slab) const {
  std::vector<std::string> texts;
  if (type() == NcType::string) {
    std::vector<char*> stored(size(slab));
    const Slab box = resolve(slab);
    check(nc_get_vara_string(group_, id_, box.start.data(), box.count.data(), stored.data()));
    for (const char* text : stored) texts.emplace_back(text != nullptr ? text : "");
    nc_free_string(stored.size(), stored.data());
    return texts;
  }
  const std::vector<char> letters = read<char>(slab);
  const std::size_t length = dimensions().empty() ? 1 : dimensions().back().size;
  for (std::size_t begin = 0; begin < letters.size(); begin += length) {
    const std::string_view text(&letters[begin], length);
    texts.emplace_back(trim(text.substr(0, text.find('\0'))));
  }
  return texts;
}

void NcVariable::write_texts(const std::vector<std::string>& texts) const {
  require_size(texts.size(), {});
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  check(nc_put_var_string(group_, id_, pointers.data()), Direction::write);
}

}  // namespace seiche
