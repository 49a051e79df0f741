// Inverted slip models: the USGS's .param, and the .fsp of the USGS and SRCMOD. Each subfault is a
// point at its centre.
#include <algorithm>
#include <map>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

struct SlipPatch {
  Vec3 centre;
  double strike = 0;
  double dip = 0;
  double rake = 0;
  /// In N m; or without it, slip times area in m3.
  std::optional<double> moment = {};
  double potency = 0;
  /// Seconds: when the slip rate begins, and how long it then rises and falls.
  double onset = 0;
  double rise = 0;
  double fall = 0;
  /// Otherwise half a cosine each (Ji and others' asymmetric cosine).
  bool straight = false;
};

void add_patch(const SlipPatch& patch, std::int64_t number, const Projection& projection,
               const std::string& where, Sources& sources) {
  if (patch.moment.value_or(patch.potency) == 0) return;
  if (!(patch.rise >= 0 && patch.fall >= 0 && patch.rise + patch.fall > 0))
    throw InputError("{}: the subfault slips, so its rise time must be above zero", where);
  const int pieces = patch.straight ? 1 : 24;
  Pulse pulse = sources.pulses.begin_samples(patch.onset);
  const double shortest = 1e-3 * (patch.rise + patch.fall);
  const double rise = std::max(patch.rise, shortest);
  const double fall = std::max(patch.fall, shortest);
  for (int i = -pieces; i <= pieces; ++i) {
    const double share = 1.0 * i / pieces;
    sources.pulses.add_knot(pulse, rise + share * (i < 0 ? rise : fall),
                            (1 + std::cos(pi * share)) / (rise + fall));
  }
  const FaultAxes axes(patch.strike, patch.dip, patch.rake,
                       projection.compass_at(patch.centre, where));
  sources.add({.position = patch.centre,
               .pulse = pulse,
               .tensor = symmetric_product(axes.slip, axes.normal,
                                           patch.moment.value_or(patch.potency / 2)),
               .is_potency = !patch.moment,
               .point = number});
}

/// The lines of such a file: remarks, of which some name the columns or hold "name = value", and
/// rows of numbers.
class SlipLines {
 public:
  explicit SlipLines(const std::filesystem::path& path)
      : path_(path), file_(path, max_catalogue_bytes), rest_(file_.text()) {}

  /// False at the end.
  bool next() {
    do {
      if (rest_.empty()) return false;
      line_ = trim(take_line(rest_));
      ++number_;
    } while (line_.empty());
    remark_ = line_.find_first_of("#%") == 0 ? to_lower(line_) : "";
    words_.clear();
    std::string_view rest = remark_.empty() ? line_ : std::string_view(remark_).substr(1);
    for (std::string_view word; !(word = take_word(rest)).empty();) words_.emplace_back(word);
    if (!remark_.empty() && words_.size() > 2 && matches(words_[0], "lat lat. lon lon.") &&
        words_[1] != "=") {
      columns_ = words_;
      for (std::string& column : columns_) std::erase(column, '.');
    }
    return true;
  }
  std::string_view line() const { return line_; }
  /// In lower case; empty for a row.
  const std::string& remark() const { return remark_; }
  /// Whether it is a row under a header that has the slip.
  bool is_subfault() const { return remark_.empty() && std::ranges::count(columns_, "slip") > 0; }

  /// The number after "name =" in a remark.
  std::optional<double> setting(std::string_view name) const {
    for (std::size_t at = 0; (at = remark_.find(name, at + 1)) != std::string::npos;) {
      const std::string_view after = trim(std::string_view(remark_).substr(at + name.size()));
      if (!after.starts_with('=') || std::isalnum(static_cast<unsigned char>(remark_[at - 1])) != 0)
        continue;
      const std::string_view value = trim(after.substr(1));
      return parse_number(value.substr(0, value.find_first_not_of("0123456789+-.e")));
    }
    return std::nullopt;
  }
  std::optional<double> find(std::string_view column) const {
    const std::size_t place = std::ranges::find(columns_, column) - columns_.begin();
    if (place == columns_.size()) return std::nullopt;
    if (place >= words_.size())
      throw InputError("{}: the row is cut off: it has no {}", where(), column);
    return finite_number(words_[place], where());
  }
  double operator[](std::string_view column) const {
    if (const auto value = find(column)) return *value;
    throw InputError("{}: the header above has no column {}; restore it", where(), column);
  }
  std::string where() const { return formatted("{}:{}", path_, number_); }

  void require_count(std::int64_t found, double promised) const {
    if (found > 0 && static_cast<double>(found) >= promised) return;
    throw InputError("{}: the file is cut off: it has {} subfaults, where its headers give {:g}",
                     path_, found, promised);
  }

 private:
  std::filesystem::path path_;
  TextFile file_;
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_ = 0;
  std::string remark_;
  std::vector<std::string> words_;
  std::vector<std::string> columns_;
};

/// What the remarks of an .fsp file have said so far.
struct FspHeader {
  void read(const SlipLines& in) {
    const std::string& remark = in.remark();
    for (const char* name :
         {"strk", "strike", "dip", "rake", "dx", "dz", "avtr", "avvr", "dep", "ntw", "nsg"}) {
      // 999 stands for a value that is not known.
      if (const auto value = in.setting(name); value && std::abs(*value) != 999)
        values[name == std::string("strk") ? "strike" : name] = *value;
    }
    if (in.setting("dep"))
      epicentre = {in.setting("lon").value_or(0), in.setting("lat").value_or(0)};
    if (const auto count = in.setting("nsbfs")) {
      promised += *count;
      ++segments;
    }
    const auto has = [&](const char* words) { return remark.find(words) != std::string::npos; };
    if (has("coordinates are given")) at_top = has("top-center");
    if (has("svf")) cosine = has("cos");
    if (has("eventtag")) event.name = trim(in.line().substr(in.line().find(':') + 1));
    if (has("event") && !event.time) event.time = find_origin_time(in.line());
  }
  double value(const std::string& name, const std::string& where) const {
    const auto found = values.find(name);
    const bool angle = is_one_of(name, {"strike", "dip", "rake", "dep"});
    if (found != values.end() && (angle || found->second > 0)) return found->second;
    throw InputError(
        "{}: the subfault needs the header's {}, which is missing or not above zero; set it there",
        where, name);
  }

  std::map<std::string, double> values;
  LonLat epicentre = {};
  double promised = 0;
  int segments = 0;
  bool at_top = false;
  bool cosine = false;
  Event event;
};

SlipPatch fsp_patch(const SlipLines& in, const FspHeader& header, const Projection& projection) {
  const std::string where = in.where();
  const auto own_or = [&](const char* column, const char* name) {
    const auto own = in.find(column);
    return own ? *own : header.value(name, where);
  };
  SlipPatch patch{.centre = projection.to_map({in["lon"], in["lat"]}, -1000 * in["z"], where),
                  .strike = own_or("strike", "strike"),
                  .dip = own_or("dip", "dip"),
                  .rake = own_or("rake", "rake"),
                  .moment = in.find("sf_moment"),
                  .straight = !header.cosine};
  const double width = 1000 * header.value("dz", where);
  patch.potency = in["slip"] * 1000 * header.value("dx", where) * width;
  if (header.at_top) {
    const FaultAxes down_dip(patch.strike, patch.dip, -90,
                             projection.compass_at(patch.centre, where));
    patch.centre = patch.centre + (width / 2) * down_dip.slip;
  }
  if (const auto onset = in.find("trup")) {
    patch.onset = *onset;
  } else {
    const Vec3 hypocentre =
        projection.to_map(header.epicentre, -1000 * header.value("dep", where), where);
    patch.onset = norm(patch.centre - hypocentre) / (1000 * header.value("avvr", where));
  }
  const double duration = in.find("rise").value_or(0);
  if (patch.potency != 0 || patch.moment.value_or(0) != 0)
    patch.rise = patch.fall = (duration > 0 ? duration : header.value("avtr", where)) / 2;
  return patch;
}

}  // namespace

SourceFacts read_usgs_param(const SourceFile& source, Sources& sources) {
  const Projection& projection = source.region.projection;
  SlipLines in(source.path);
  double promised = 0;
  double segments_left = 0;
  std::int64_t count = 0;
  while (in.next()) {
    segments_left += in.setting("fault_segments").value_or(0);
    if (const auto along = in.setting("nx(along-strike)")) {
      promised += *along * in.setting("ny(downdip)").value_or(0);
      --segments_left;
    }
    if (!in.is_subfault()) continue;
    add_patch({.centre = projection.to_map({in["lon"], in["lat"]}, -1000 * in["depth"], in.where()),
               .strike = in["strike"],
               .dip = in["dip"],
               .rake = in["rake"],
               .moment = newton_metres_a_dyne_cm * in["mo"],
               .onset = in["t_rup"],
               .rise = in["t_ris"],
               .fall = in["t_fal"]},
              ++count, projection, in.where(), sources);
  }
  if (segments_left > 0)
    throw InputError("{}: the file is cut off: it lacks a segment", source.path);
  in.require_count(count, promised);
  return {Event{}};
}

SourceFacts read_fsp(const SourceFile& source, Sources& sources) {
  const Projection& projection = source.region.projection;
  SlipLines in(source.path);
  FspHeader header;
  std::int64_t count = 0;
  bool windows = false;
  while (in.next()) {
    if (!in.remark().empty()) header.read(in);
    if (!in.is_subfault()) continue;
    add_patch(fsp_patch(in, header, projection), ++count, projection, in.where(), sources);
    windows = windows || in.find("tw2");
  }
  if (header.segments < header.values["nsg"])
    throw InputError("{}: the file is cut off: it lacks a segment", source.path);
  in.require_count(count, header.promised);
  if (windows) {
    sources.warnings.push_back(
        formatted("{}: the slip of its time windows is released as one pulse; for their history, "
                  "give the model as SRF",
                  source.path));
  }
  return {header.event};
}

}  // namespace seiche::earth::detail
