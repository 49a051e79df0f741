// All calls of ecCodes.
#include <eccodes.h>
#include <eccodes_config.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "modules/transport/files/grib.hpp"

namespace seiche::transport {
namespace {

/// Held by each handle, unless ecCodes was built for threads.
std::unique_lock<std::mutex> lock_eccodes() {
  static std::mutex mutex;
  if constexpr (GRIB_PTHREADS + GRIB_OMP_THREADS > 0) return {};
  return std::unique_lock(mutex);
}

class GribHandle {
 public:
  explicit GribHandle(const GribField& field) : field_(field), lock_(lock_eccodes()) {
    // By itself it prints what it dislikes, and may end the process.
    static std::once_flag once;
    std::call_once(once, [] {
      codes_context_set_logging_proc(codes_context_get_default(),
                                     [](const codes_context*, int, const char*) {});
      codes_set_codes_assertion_failed_proc([](const char* message) {
        throw InputError("a GRIB message is damaged; ecCodes says: {}", message);
      });
    });
    const std::string_view bytes = field.message.bytes(buffer_);
    handle_.reset(codes_handle_new_from_message(nullptr, bytes.data(), bytes.size()));
    if (!handle_) check(CODES_DECODING_ERROR, "header");
  }

  bool has(const char* key) const { return codes_is_defined(handle_.get(), key) != 0; }
  double number(const char* key) const {
    double value = 0;
    check(codes_get_double(handle_.get(), key, &value), key);
    return value;
  }
  std::int64_t integer(const char* key) const {
    long value = 0;  // NOLINT(google-runtime-int)
    check(codes_get_long(handle_.get(), key, &value), key);
    return value;
  }
  std::string text(const char* key) const {
    std::array<char, 1024> value{};
    std::size_t size = value.size();
    check(codes_get_string(handle_.get(), key, value.data(), &size), key);
    return value.data();
  }
  std::vector<double> numbers(const char* key) const {
    constexpr std::size_t most_points = std::size_t{1} << 27;
    std::size_t size = 0;
    if (integer("numberOfDataPoints") > std::int64_t{most_points})
      throw InputError("{}: at most {} points are allowed; coarsen it", field_.where(),
                       most_points);
    check(codes_get_size(handle_.get(), key, &size), key);
    if (size > most_points) check(CODES_DECODING_ERROR, key);
    std::vector<double> values(size);
    check(codes_get_double_array(handle_.get(), key, values.data(), &size), key);
    return values;
  }
  /// For a key that is no part of the message.
  void set(const char* key, double value) {
    check(codes_set_double(handle_.get(), key, value), key);
  }

  /// From keys that hold 20240603 and 1230.
  double seconds(const char* date_key, const char* time_key) const {
    const auto date = static_cast<int>(integer(date_key));
    const auto time = static_cast<int>(integer(time_key));
    const auto found = parse_date(formatted("{:04}-{}-{} {}:{:02}", date / 10000, date / 100 % 100,
                                            date % 100, time / 100, time % 100));
    return found ? to_seconds(*found) : 0;  // a climatology has no year
  }

 private:
  void check(int status, const char* key) const {
    if (status == CODES_SUCCESS) return;
    throw InputError("{}: ecCodes cannot read the {} of the message at byte {}: {}", field_.path,
                     key, field_.message.offset, codes_get_error_message(status));
  }

  const GribField& field_;
  std::unique_lock<std::mutex> lock_;
  std::string buffer_;
  std::unique_ptr<codes_handle, int (*)(codes_handle*)> handle_{nullptr, codes_handle_delete};
};

bool is_selected(const GribHandle& handle, const Selection& selection) {
  return std::ranges::all_of(selection.choices, [&](const Selection::Choice& choice) {
    if (!handle.has(choice.name.c_str())) return true;
    if (choice.values.size() != 1)
      throw InputError("{}: for GRIB files, give one value of this key", choice.where);
    return to_lower(handle.text(choice.name.c_str())) == to_lower(choice.values[0]);
  });
}

/// Of a mean or a sum, in seconds.
double period_length(const GribHandle& handle) {
  // Asking for the steps may change their unit.
  const std::int64_t steps = handle.integer("endStep") - handle.integer("startStep");
  constexpr double hour = 3600;
  constexpr std::array<double, 16> units{60, hour, 24 * hour, 720 * hour, 0,         0, 0,   0,
                                         0,  0,    3 * hour,  6 * hour,   12 * hour, 1, 900, 1800};
  const auto unit = static_cast<std::size_t>(handle.integer("stepUnits"));
  return static_cast<double>(steps) * (unit < units.size() ? units[unit] : 1);
}

void describe(const GribHandle& handle, GribField& field) {
  field.name = handle.text("shortName");
  field.units = handle.text("units");
  // Some versions of ecCodes do not know NCEP's own number for the boundary layer's height.
  if (field.name == "unknown" && handle.text("centre") == "kwbc" &&
      handle.integer("edition") == 2 && handle.integer("discipline") == 0 &&
      handle.integer("parameterCategory") == 3 && handle.integer("parameterNumber") == 196) {
    field.name = "hpbl";
    field.units = "m";
  }
  field.level_type = handle.text("typeOfLevel");
  field.level = handle.has("level") ? handle.number("level") : 0;
  if (is_one_of(field.level_type, {"isobaricInhPa", "isobaricInPa"})) {
    if (handle.integer("edition") == 2) {  // `level` is rounded
      field.level = handle.number("scaledValueOfFirstFixedSurface") /
                    std::pow(10.0, handle.number("scaleFactorOfFirstFixedSurface"));
    } else if (field.level_type == "isobaricInhPa") {
      field.level *= 100;
    }
    field.level_type = "isobaric";
  }
  field.start = handle.seconds("dataDate", "dataTime");
  field.valid = handle.seconds("validityDate", "validityTime");
  field.from_ecmwf = handle.text("centre") == "ecmf";
  if (is_one_of(handle.text("stepType"), {"accum", "avg"})) {
    field.period = {field.valid - period_length(handle), field.valid};
  } else if (field.from_ecmwf && is_one_of(field.name, {"tp", "cp", "lsp"})) {
    field.period = {field.start, field.valid};  // its forecasts in GRIB 1 call these instants
  }
  if (handle.has("number")) field.member = handle.integer("number");
  field.grid = handle.text(handle.has("md5GridSection") ? "md5GridSection" : "gridType");
}

}  // namespace

std::vector<GribField> read_grib_fields(const std::filesystem::path& path,
                                        const Selection& selection) {
  const auto file =
      std::make_shared<const MappedFile>(path, std::numeric_limits<std::uint64_t>::max());
  std::vector<GribField> fields;
  for (GribMessage& message : split_grib(file->bytes(), path.string()))
    fields.push_back({path, file, std::move(message)});
  const auto read_header = [&](std::int64_t i) {
    const GribHandle handle(fields[i]);
    if (is_selected(handle, selection)) describe(handle, fields[i]);
  };
  // The first loads ecCodes' tables.
  if (!fields.empty()) read_header(0);
  for_each_on_host(std::max<std::int64_t>(std::ssize(fields) - 1, 0),
                   [&](std::int64_t i) { read_header(i + 1); });
  std::erase_if(fields, [](const GribField& field) { return field.name.empty(); });
  return fields;
}

Interfaces read_interfaces(const GribField& field) {
  const GribHandle handle(field);
  if (!handle.has("pv") || handle.integer("NV") < 4) return {};
  const std::vector<double> both = handle.numbers("pv");
  const std::size_t count = both.size() / 2;
  Interfaces interfaces;
  for (std::size_t i = 0; i < count; ++i) interfaces.push_back({both[i], both[count + i]});
  return interfaces;
}

GribPoints read_points(const GribField& field) {
  const GribHandle handle(field);
  const std::string type = handle.text("gridType");
  if (type == "sh") {
    throw InputError(
        "{}: it is in spherical harmonics; put it on a grid with `cdo --eccodes sp2gpl {} "
        "new.grib`",
        field.where(), field.path);
  }
  if (!is_one_of(type, {"regular_ll", "regular_gg", "reduced_ll", "reduced_gg"})) {
    throw InputError(
        "{}: its grid is '{}', whose rows do not follow latitudes; regrid it, turning the winds to "
        "east and north, as `wgrib2 {} -new_grid_winds earth -new_grid latlon WEST:COUNT:STEP "
        "SOUTH:COUNT:STEP new.grib` does",
        field.where(), type, field.path);
  }
  const bool westward = handle.integer("iScansNegatively") != 0;
  GribPoints points{handle.numbers("longitudes"), handle.numbers("latitudes"),
                    handle.number(westward ? "longitudeOfLastGridPointInDegrees"
                                           : "longitudeOfFirstGridPointInDegrees")};
  // ecCodes gives the places as if all rows ran the same way.
  if (type.starts_with("regular") && handle.has("alternativeRowScanning") &&
      handle.integer("alternativeRowScanning") != 0) {
    const bool columns = handle.integer("jPointsAreConsecutive") != 0;
    std::vector<double>& along = columns ? points.lat : points.lon;
    const std::int64_t length = handle.integer(columns ? "Nj" : "Ni");
    for (std::int64_t at = length; length > 0 && at + length <= std::ssize(along);
         at += 2 * length) {
      if (along[at] == along[0]) std::reverse(along.begin() + at, along.begin() + at + length);
    }
  }
  return points;
}

std::vector<double> read_values(const GribField& field) {
  constexpr double missing = 0x1p100;
  GribHandle handle(field);
  handle.set("missingValue", missing);
  std::vector<double> values = handle.numbers("values");
  std::ranges::replace(values, missing, std::nan(""));
  return values;
}

}  // namespace seiche::transport
