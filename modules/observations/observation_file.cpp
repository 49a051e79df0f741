// Tells the kinds of observation files apart by their content.
#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "modules/observations/obs_seq.hpp"
#include "modules/observations/products.hpp"
#include "modules/observations/tables.hpp"

namespace seiche::observations {
namespace {

bool is_netcdf(std::string_view start) {
  return start.starts_with("\x89HDF") ||
         (start.starts_with("CDF") && start.size() > 3 && start[3] < '\t');
}

std::vector<ObservationSet> read_by_content(const std::filesystem::path& path, Geometry geometry) {
  const std::string start = read_unpacked_start(path, 256);
  std::vector<ObservationSet> sets;
  if (is_obs_seq(start)) {
    sets.push_back(read_obs_seq(path));
    return sets;
  }
  if (!is_netcdf(start)) return read_text_table(path, geometry);
  const NcFile file = NcFile::open(path);
  for (const auto read : {read_ioda, read_profiles, read_surface_product}) {
    sets = read(file);
    if (!sets.empty()) return sets;
  }
  return read_netcdf_table(file, geometry);
}

}  // namespace

std::vector<ObservationSet> read_observation_file(const std::filesystem::path& path,
                                                  Geometry geometry) {
  std::vector<ObservationSet> sets;
  try {
    sets = read_by_content(path, geometry);
  } catch (const InputError& error) {  // the calendar, for one, knows of no file
    if (std::string_view(error.what()).find(path.filename().native()) != std::string_view::npos)
      throw;
    throw InputError("{}: {}", path, error.what());
  }
  if (sets[0].geometry != geometry && !sets[0].list.empty()) {
    throw InputError("{}: its observations have {}, but the grid has {}", path,
                     name_of(sets[0].geometry), name_of(geometry));
  }
  return sets;
}

std::optional<TableRows> read_table_part(const std::filesystem::path& path, Geometry geometry,
                                         int part, int parts) {
  try {
    const std::string start = read_unpacked_start(path, 256);
    if (is_obs_seq(start)) return std::nullopt;
    if (!is_netcdf(start)) return read_text_rows(path, geometry, part, parts);
    const NcFile file = NcFile::open(path);
    const bool has_values = file.find_variable("value") || file.find_variable("observation");
    if (has_values && read_ioda(file).empty() && read_profiles(file).empty())
      return read_netcdf_rows(file, geometry, part, parts);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace seiche::observations
