// Heights from the first band of a GeoTIFF file, through libtiff and libgeotiff.
#include "core/base/text.hpp"
#include "modules/earth/files/grid_frame.hpp"

#ifdef SEICHE_WITH_GEOTIFF
#include <geo_normalize.h>
#include <geotiffio.h>
#include <xtiffio.h>

#include <algorithm>
#include <cstring>

namespace seiche::earth::detail {
namespace {

constexpr std::uint32_t max_pixels_a_side = 1 << 24;
constexpr double max_pixels_a_block = 1 << 28;
constexpr ttag_t gdal_metadata_tag = 42112;
constexpr ttag_t gdal_no_data_tag = 42113;

class Tiff {
 public:
  explicit Tiff(const std::filesystem::path& path) : path_(path) {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
    file_.reset(XTIFFOpen(path.c_str(), "r"), [](TIFF* open) {
      if (open != nullptr) XTIFFClose(open);
    });
    if (!file_) fail("the file is cut off or damaged");
  }
  TIFF* operator*() const { return file_.get(); }

  template <class T>
  T tag(ttag_t number) const {
    T value{};
    TIFFGetFieldDefaulted(**this, number, &value);
    return value;
  }
  /// Of a tag that holds a list; empty if it is absent.
  template <class T>
  std::span<const T> list(ttag_t number) const {
    const TIFFField* const field = TIFFFindField(**this, number, TIFF_ANY);
    T* values = nullptr;
    if (field == nullptr || TIFFFieldDataType(field) != (sizeof(T) == 1 ? TIFF_ASCII : TIFF_DOUBLE))
      return {};
    if (TIFFFieldPassCount(field) == 0) {
      if (sizeof(T) > 1 || TIFFGetField(**this, number, &values) == 0) return {};
      return {values, std::strlen(reinterpret_cast<const char*>(values))};
    }
    std::uint32_t count = 0;
    std::uint16_t short_count = 0;
    if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
      TIFFGetField(**this, number, &count, &values);
    } else {
      TIFFGetField(**this, number, &short_count, &values);
    }
    return {values, count + short_count};
  }
  std::string text(ttag_t number) const {
    const std::span<const char> letters = list<char>(number);
    return {letters.begin(), std::ranges::find(letters, '\0')};
  }
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError("{0}: {1}; GDAL may write it again: gdalwarp -ot Float32 {0} heights.tif",
                     path_, problem);
  }

 private:
  std::filesystem::path path_;
  std::shared_ptr<TIFF> file_;
};

using SampleReader = double (*)(const unsigned char*);

template <class T>
double read_sample(const unsigned char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

SampleReader sample_reader(const Tiff& tiff) {
  const int bits = tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (bits == 8 && tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3)
    tiff.fail("it is a picture, and holds no heights");
  if (format == SAMPLEFORMAT_IEEEFP && bits == 32) return read_sample<float>;
  if (format == SAMPLEFORMAT_IEEEFP && bits == 64) return read_sample<double>;
  if (is_signed || format == SAMPLEFORMAT_UINT) {
    if (bits == 8) return is_signed ? read_sample<std::int8_t> : read_sample<std::uint8_t>;
    if (bits == 16) return is_signed ? read_sample<std::int16_t> : read_sample<std::uint16_t>;
    if (bits == 32) return is_signed ? read_sample<std::int32_t> : read_sample<std::uint32_t>;
  }
  tiff.fail(formatted("its kind of {}-bit values is not read", bits));
}

/// From stored values to metres: GDAL's scale, offset and unit, or else the vertical system's unit.
UnitConversion height_conversion(const Tiff& tiff, GTIF* keys) {
  const std::string metadata = tiff.text(gdal_metadata_tag);
  const auto item = [&](const std::string& role) {
    const std::string mark = "sample=\"0\" role=\"" + role + "\">";
    const std::size_t at = metadata.find(mark);
    return at == std::string::npos
               ? ""
               : metadata.substr(at + mark.size(), metadata.find('<', at) - at - mark.size());
  };
  unsigned short code = 0;
  double unit = 1;
  if (GTIFKeyGetSHORT(keys, VerticalUnitsGeoKey, &code, 0, 1) != 0) {
    GTIFGetUOMLengthInfo(code, nullptr, &unit);
  } else if (GTIFKeyGetSHORT(keys, VerticalCSTypeGeoKey, &code, 0, 1) != 0 &&
             (code == 6360 || code == 8228)) {
    unit = 0.3048;  // NAVD88 in feet
  }
  if (const auto named = find_conversion(item("unittype"), "m")) unit = named->scale;
  return {unit * parse_number(item("scale")).value_or(1),
          unit * parse_number(item("offset")).value_or(0)};
}

/// The axes ascend, and are `reversed` where the pixels do not.
void place_pixels(const Tiff& tiff, GTIF* keys, GridFrame& frame) {
  const auto ties = tiff.list<double>(TIFFTAG_GEOTIEPOINTS);
  const auto scales = tiff.list<double>(TIFFTAG_GEOPIXELSCALE);
  const auto matrix = tiff.list<double>(TIFFTAG_GEOTRANSMATRIX);
  std::array<double, 2> steps{};
  std::array<double, 2> corner{};
  if (ties.size() >= 6 && scales.size() >= 2) {
    steps = {scales[0], -scales[1]};
    corner = {ties[3] - ties[0] * steps[0], ties[4] - ties[1] * steps[1]};
  } else if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) {
    steps = {matrix[0], matrix[5]};
    corner = {matrix[3], matrix[7]};
  }
  if (!std::isnormal(steps[0] * steps[1]) || !std::isfinite(corner[0] + corner[1]))
    tiff.fail("its pixels are turned against its map, or have no place on one");
  unsigned short raster = RasterPixelIsArea;
  GTIFKeyGetSHORT(keys, GTRasterTypeGeoKey, &raster, 0, 1);
  for (const int a : {0, 1}) {
    GridAxis& axis = frame.axes[a];
    axis.size = tiff.tag<std::uint32_t>(a == 0 ? TIFFTAG_IMAGEWIDTH : TIFFTAG_IMAGELENGTH);
    if (axis.size < 2 || axis.size > max_pixels_a_side)
      tiff.fail(formatted("a side must have 2 to {} pixels", max_pixels_a_side));
    for (std::size_t i = 0; i < axis.size; ++i)
      axis.values.push_back(corner[a] + steps[a] * (static_cast<double>(i) +
                                                    (raster == RasterPixelIsArea ? 0.5 : 0)));
    axis.reversed = steps[a] < 0;
    if (axis.reversed) std::ranges::reverse(axis.values);
  }
}

void find_map(const Tiff& tiff, GTIF* keys, const Projection& projection, GridFrame& frame) {
  GTIFDefn system{};
  if (GTIFGetDefn(keys, &system) == 0 ||
      (system.Model != ModelTypeGeographic && system.Model != ModelTypeProjected))
    return frame.guess_degrees();
  const bool geographic = system.Model == ModelTypeGeographic;
  const int code = static_cast<unsigned short>(geographic ? system.GCS : system.PCS);
  if (geographic && (!projection.present() || code == GCS_WGS_84 || code == KvUserDefined)) {
    frame.axes[0].period = 360;
    return;
  }
  if (!projection.present()) return;
  std::string definition = formatted("EPSG:{}", code);
  if (code == KvUserDefined) {
    const std::unique_ptr<char, decltype(&GTIFFreeMemory)> text(GTIFGetProj4Defn(&system),
                                                                GTIFFreeMemory);
    definition = text ? text.get() : "";
  }
  const auto map = Projection::from_definition(definition);
  if (!map) tiff.fail(formatted("PROJ does not know its map '{}'", definition));
  frame.map = *map;
}

/// Decodes only the tiles or strips that the box touches.
std::vector<double> read_pixels(const Tiff& tiff, const GridFrame& frame, UnitConversion to_metres,
                                const Trilinear::Window& box) {
  const SampleReader read = sample_reader(tiff);
  const auto no_data = parse_number(trim(tiff.text(gdal_no_data_tag)));
  const bool tiled = TIFFIsTiled(*tiff) != 0;
  const GlobalIndex width = tiff.tag<std::uint32_t>(tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH);
  const GlobalIndex length =
      tiled ? tiff.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
            : std::min<GlobalIndex>(tiff.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                    frame.axes[1].size);
  const bool interleaved = tiff.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
  const GlobalIndex pixel_bytes =
      GlobalIndex{tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)} / 8 *
      (interleaved ? tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 1);
  if (width == 0 || length == 0 ||
      static_cast<double>(width) * static_cast<double>(length) > max_pixels_a_block)
    tiff.fail(formatted("a tile or strip may have at most {:g} pixels", max_pixels_a_block));
  auto block = large_vector<unsigned char>(frame.where, width * length * pixel_bytes);
  auto values = large_vector<double>(frame.where, box[0].size() * box[1].size());

  // Between the indices of an axis and those of the file, either way.
  const auto flipped = [&](int a, GlobalIndex i) {
    return frame.axes[a].reversed ? std::ssize(frame.axes[a].values) - 1 - i : i;
  };
  const auto ends = [&](int a) -> std::pair<GlobalIndex, GlobalIndex> {
    return std::minmax(flipped(a, box[a].begin), flipped(a, box[a].end - 1));
  };
  const auto [left, right] = ends(0);
  const auto [top, bottom] = ends(1);
  for (GlobalIndex y0 = top / length * length; y0 <= bottom; y0 += length) {
    for (GlobalIndex x0 = left / width * width; x0 <= right; x0 += width) {
      const tmsize_t got = tiled ? TIFFReadEncodedTile(*tiff, TIFFComputeTile(*tiff, x0, y0, 0, 0),
                                                       block.data(), std::ssize(block))
                                 : TIFFReadEncodedStrip(*tiff, TIFFComputeStrip(*tiff, y0, 0),
                                                        block.data(), std::ssize(block));
      if (got < 0) tiff.fail("it is cut off, or compressed in a way that libtiff does not know");
      for (GlobalIndex y = std::max(y0, top); y <= std::min(y0 + length - 1, bottom); ++y) {
        for (GlobalIndex x = std::max(x0, left); x <= std::min(x0 + width - 1, right); ++x) {
          const double stored = read(&block[((y - y0) * width + x - x0) * pixel_bytes]);
          const bool gap = std::abs(stored) > 1e30 ||
                           (no_data && std::abs(stored - *no_data) <= 1e-7 * std::abs(stored));
          values[(flipped(1, y) - box[1].begin) * box[0].size() + flipped(0, x) - box[0].begin] =
              gap ? std::nan("") : to_metres(stored);
        }
      }
    }
  }
  return values;
}

}  // namespace

Terrain read_geotiff(const std::filesystem::path& path, const Projection& projection) {
  const Tiff tiff(path);
  const std::unique_ptr<GTIF, decltype(&GTIFFree)> keys(GTIFNew(*tiff), GTIFFree);
  if (!keys) tiff.fail("its geographic keys are damaged");
  GridFrame frame{
      .where = path, .axes = {GridAxis{.name = "x"}, GridAxis{.name = "y"}}, .pixels = true};
  place_pixels(tiff, keys.get(), frame);
  find_map(tiff, keys.get(), projection, frame);
  const UnitConversion to_metres = height_conversion(tiff, keys.get());
  return {frame,
          [=](const Trilinear::Window& box) { return read_pixels(tiff, frame, to_metres, box); }};
}

}  // namespace seiche::earth::detail

#else

seiche::earth::detail::Terrain seiche::earth::detail::read_geotiff(
    const std::filesystem::path& path, const Projection& /*projection*/) {
  throw InputError(
      "{0}: this Seiche was built without libgeotiff; GDAL converts the file: "
      "gdal_translate {0} heights.nc",
      path);
}

#endif
