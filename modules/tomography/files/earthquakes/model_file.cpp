#include <algorithm>
#include <cmath>

#include "core/grid/grid_writer.hpp"
#include "modules/tomography/files/earthquakes/job.hpp"
#include "modules/tomography/files/results.hpp"

namespace seiche::tomography {
namespace {

constexpr int earthquake_result_version = 1;

void write_node_axes(const NcFile& file, const NodeGrid& grid, const Projection& projection) {
  std::array<std::vector<double>, 3> axes;
  const std::array labels{cf::x, cf::y, cf::depth};
  for (int a = 0; a < 3; ++a) {
    for (int k = 0; k < grid.nodes[a]; ++k) axes[a].push_back(grid.origin[a] + k * grid.spacing[a]);
    define_axis(file, labels[a].long_name, labels[a], axes[a]);
  }
  if (!projection.present()) return;
  file.global().set_attribute("projection", projection.definition());
  std::vector<Vec3> places;
  for (const double y : axes[1]) {
    for (const double x : axes[0]) places.push_back({x, y, 0});
  }
  projection.to_degrees(places, "the grid");
  for (const int a : {0, 1}) {
    const CfAxis& label = a == 0 ? cf::longitude : cf::latitude;
    std::vector<double> degrees(places.size());
    std::ranges::transform(places, degrees.begin(), [a](const Vec3& place) { return place[a]; });
    file.add_variable(label.long_name, NcType::float64, {"y", "x"})
        .describe(label.long_name, label.units, label.standard_name)
        .write(degrees);
  }
}

/// For pictures: a row of x, y and depth for each.
void write_places(const NcFile& file, const std::string& name, const std::vector<Vec3>& places) {
  if (places.empty()) return;
  file.add_dimension(name, places.size());
  file.add_variable(name + "_place", NcType::float64, {name, "component"})
      .describe("x, y and depth of each " + name + " in the grid", "m")
      .write(&places[0].x);
}

void write_fields(const NcFile& file, const EarthquakeJob& job, const Tomogram& found) {
  const auto write = [&](const std::string& name, const std::string& meaning, const char* units,
                         const auto& value) {
    std::vector<std::invoke_result_t<decltype(value), std::size_t>> values(found.grid.size());
    for (std::size_t n = 0; n < values.size(); ++n) values[n] = value(n);
    const NcVariable variable = file.add_variable(
        name, nc_type_of<typename decltype(values)::value_type>(), {"depth", "y", "x"});
    variable.describe(meaning, units);
    if (job.projection.present()) variable.set_attribute("coordinates", "longitude latitude");
    variable.write(values);
  };
  const auto copy = [&](const std::string& name, const std::string& meaning, const char* units,
                        const std::vector<float>& values, float factor = 1) {
    if (!values.empty())
      write(name, meaning, units, [&](std::size_t n) { return factor * values[n]; });
  };
  // Above the highest station there is only air.
  const NodeGrid& grid = found.grid;
  const double in_air = std::round((found.highest_station - grid.origin.z) / grid.spacing.z);
  const std::size_t first_in_rock = grid.number(0, 0, std::llround(std::max(in_air, 0.0)));
  const auto& v = found.velocity;
  for (const int wave : {0, 1}) {
    const std::string name = wave == 0 ? "vp" : "vs";
    copy(name, wave == 0 ? "P velocity" : "S velocity", "m s-1", v[wave]);
    write(name + "_anomaly", name + " relative to the starting model", "percent",
          [&](std::size_t n) { return 100 * (v[wave][n] / found.starting_velocity[wave][n] - 1); });
  }
  write("vp_vs", "vp over vs", "1", [&](std::size_t n) { return v[0][n] / v[1][n]; });
  copy("density", "density of the starting model, or else from vp by Brocher's fit", "kg m-3",
       found.density);
  for (const int field : {0, 1}) {
    const Resolution& known = found.resolution[field];
    if (known.semblance.empty()) continue;
    const std::string name = field == 0 ? "vp" : job.options.solve_for_ratio ? "vp_vs" : "vs";
    copy(name + "_ray_time", "time that the rays spend around a node of the unknowns", "s",
         known.ray_time);
    copy(name + "_resolution", "diagonal of the resolution matrix, from random probes", "1",
         known.diagonal);
    copy(name + "_checkerboard", "anomaly of the checkerboard", "percent", known.checkerboard, 100);
    copy(name + "_recovered", "anomaly recovered from the checkerboard, with noise", "percent",
         known.recovered, 100);
    copy(name + "_semblance", "local semblance of the checkerboard and what is recovered", "1",
         known.semblance);
    write(name + "_resolved", "1 where rays pass and the checkerboard is recovered", "1",
          [&](std::size_t n) {
            return static_cast<std::int8_t>(n >= first_in_rock && known.ray_time[n] > 0 &&
                                            known.semblance[n] >= least_resolved_semblance);
          });
  }
}

}  // namespace

void write_model(Context& context, const EarthquakeJob& job, const Tomogram& found) {
  std::vector<std::int64_t> used(job.stations.size());
  for (std::size_t k = 0; k < found.fits.size(); ++k) {
    if (found.fits[k].use == Use::used)
      used[job.station_of_label[job.bulletin.times[k].station]] = 1;
  }
  context.comm().reduce(used, Communicator::Reduction::max);
  ResultFile(context, model_file, "Local-earthquake tomography", [&](const NcFile& file) {
    file.global()
        .set_attribute("earthquake_result_version", {earthquake_result_version}, NcType::int32)
        .set_attribute("rms_before", std::vector{found.rms_before})
        .set_attribute("rms", std::vector{found.rms})
        .set_attribute("smoothing", std::vector{found.smoothing})
        .set_attribute("median_residuals", found.median_residuals);
    write_node_axes(file, found.grid, job.projection);
    write_fields(file, job, found);
    std::vector<Vec3> events;
    for (const Relocation& event : found.events) {
      if (event.picks > 0 || !std::isnan(event.time_error))
        events.push_back(event.hypocentre.place);
    }
    std::vector<Vec3> stations;
    for (std::size_t s = 0; s < used.size(); ++s) {
      if (used[s] > 0) stations.push_back(job.stations[s]);
    }
    file.add_dimension("component", 3);
    write_places(file, "event", events);
    write_places(file, "station", stations);
  }).publish();
}

}  // namespace seiche::tomography
