#include "modules/transport/files/field_files.hpp"

#include <algorithm>
#include <mutex>

#include "core/base/error.hpp"
#include "core/grid/quantity.hpp"

namespace seiche::transport {

struct FieldFiles::Cache {
  double room = 0;
  double bytes = 0;
  int fields = 0;
  std::map<std::pair<int, int>, std::vector<double>> records;  // by field and record
  std::mutex guard;

  /// A whole record, which is read unless it is held; null if there is no room for it.
  const std::vector<double>* find(std::pair<int, int> key, double size,
                                  const std::function<std::vector<double>()>& read) {
    std::unique_lock lock(guard);
    if (const auto held = records.find(key); held != records.end()) return &held->second;
    if (bytes + size > room) return nullptr;
    bytes += size;
    lock.unlock();
    std::vector<double> values = read();
    lock.lock();
    const auto [held, is_new] = records.emplace(key, std::move(values));
    if (!is_new) bytes -= size;
    return &held->second;
  }
};

FieldFiles::FieldFiles(const Section& section, const std::string& key, std::optional<double> room)
    : section_(section), paths_(section.input_files(key)), cache_(std::make_shared<Cache>()) {
  cache_->room = room.value_or(0);
  if (section.has("model_levels")) {
    interfaces_ = to_lower(section.text("model_levels")) == "l137"
                      ? ecmwf_137_levels()
                      : read_interfaces(section.input_file("model_levels"));
  }
  // GRIB has keys where NetCDF has dimensions, so nothing can be said of their names.
  Selection selection = read_selection(section, std::ranges::any_of(paths_, is_grib)
                                                    ? std::vector<std::filesystem::path>()
                                                    : paths_);
  for (const std::filesystem::path& path : paths_) {
    if (is_grib(path)) {
      for (GribField& field : read_grib_fields(path, selection)) {
        variables_[field.name].in_grib = true;
        grib_fields_.push_back(std::move(field));
      }
      continue;
    }
    const NcFile file = NcFile::open(path, selection);
    for (const NcVariable& stored : file.variables()) {
      if (stored.dimensions().size() < 2) continue;
      Variable& variable = variables_[stored.name()];
      variable.standard_name = stored.text_attribute("standard_name").value_or("");
      if (variable.netcdf_files.empty() || variable.netcdf_files.back() != path)
        variable.netcdf_files.push_back(path);
    }
    // An inventory's sectors add up, unless the run file chooses among them.
    for (const NcDimension& dimension : file.dimensions()) {
      if (matches(to_lower(dimension.name), "*sector* *categor*") && dimension.size > 1 &&
          dimension.summed.empty())
        selection.choices.push_back({dimension.name, section.where(key)});
    }
  }
  netcdf_ = std::make_shared<NetcdfReader>(std::move(selection), room.has_value());
}

std::optional<LonLatSeries> FieldFiles::gather(const std::string& name, const Meaning& meaning,
                                               bool strict) const {
  std::optional<LonLatSeries> series;
  const auto add = [&](LonLatSeries part) {
    if (strict && part.aloft != meaning.aloft) return;
    if (!meaning.units.empty()) part.convert_to(meaning.units);
    if (series) return series->add(std::move(part));
    series = std::move(part);
  };
  // A name may be a path through NetCDF's groups.
  const auto variable = variables_.find(name.substr(name.rfind('/') + 1));
  if (variable == variables_.end()) return series;
  for (const std::filesystem::path& path : variable->second.netcdf_files)
    add(netcdf_->series(path, name, interfaces_));
  if (variable->second.in_grib) add(grib_series(grib_fields_, name, meaning.aloft, interfaces_));
  if (series) series->sort();
  return series;
}

LonLatSeries FieldFiles::read(const std::string& name, const Meaning& meaning) const {
  for (const bool strict : {true, false}) {
    if (auto series = gather(name, meaning, strict)) return *std::move(series);
  }
  throw InputError("{}{}: there is no variable '{}' on a grid; there are {}", paths_[0],
                   paths_.size() > 1 ? " and the others" : "", name, variable_names());
}

std::optional<LonLatSeries> FieldFiles::find(const Meaning& meaning) const {
  for (const std::string_view usual : usual_names(meaning.standard_name)) {
    for (const auto& [name, variable] : variables_) {
      if (!matches(to_lower(name), usual)) continue;
      if (auto series = gather(name, meaning, true)) return series;
    }
  }
  std::optional<LonLatSeries> found;
  for (const auto& [name, variable] : variables_) {
    if (variable.standard_name != meaning.standard_name) continue;
    auto series = gather(name, meaning, true);
    if (series && found) {
      section_.fail("", formatted("both '{}' and '{}' are the {}; name one of them", found->name,
                                  name, meaning.standard_name));
    }
    if (series) found = std::move(series);
  }
  return found;
}

std::string FieldFiles::variable_names() const {
  constexpr std::size_t most_listed = 40;
  std::vector<std::string> names;
  for (const auto& [name, variable] : variables_) {
    if (names.size() <= most_listed) names.push_back(names.size() < most_listed ? name : "...");
  }
  return names.empty() ? "none" : join(names);
}

void FieldFiles::close_cache() const { cache_->room = 0; }

double FieldFiles::cached_bytes() const { return cache_->bytes; }

GriddedField FieldFiles::cached(LonLatSeries series, const Clock& clock) const {
  GriddedField field = to_field(std::move(series), clock);
  field.read = [cache = cache_, id = cache_->fields++, grid = field.grid, stored = field.read](
                   int record, IndexRange levels, IndexRange rows) {
    const std::vector<double>* const whole =
        cache->find({id, record}, sizeof(double) * static_cast<double>(grid.points()),
                    [&] { return stored(record, grid.all_levels(), grid.all_rows()); });
    if (whole == nullptr) return stored(record, levels, rows);
    const GlobalIndex columns = std::ssize(grid.lon);
    std::vector<double> values;
    values.reserve(levels.size() * rows.size() * columns);
    for (GlobalIndex level = levels.begin; level < levels.end; ++level) {
      const auto plane = whole->begin() + level * grid.all_rows().size() * columns;
      values.insert(values.end(), plane + rows.begin * columns, plane + rows.end * columns);
    }
    return values;
  };
  field.give_back = [netcdf = netcdf_](std::vector<double> values) {
    netcdf->buffers.give_back(std::move(values));
  };
  return field;
}

}  // namespace seiche::transport
