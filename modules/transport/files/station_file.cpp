// stations.nc: CF's orthogonal representation of time series.
#include "modules/transport/files/history.hpp"

namespace seiche::transport {

void write_stations(Context& context, Model& model, const std::string& file_name) {
  const Problem& problem = model.plan().problem;
  const StationSeries series = model.station_series();
  const std::size_t stations = problem.stations.size();
  const std::size_t tracers = problem.tracers.size();
  ResultFile(context, file_name, "Tracers at stations", [&](const NcFile& file) {
    file.global()
        .set_attribute("featureType", "timeSeries")
        .set_attribute("Conventions", cf_version);
    file.add_dimension("station", stations);
    const NcVariable time =
        define_axis(file, "time", {"time", "seconds since " + problem.clock.date(0), "time", "T"},
                    series.times);
    time.set_attribute("calendar", calendar_name(problem.clock.calendar));
    std::vector<double> edges{0};
    edges.insert(edges.end(), series.times.begin(), series.times.end());
    define_bounds(file, time, "bounds", edges);

    std::size_t length = 1;
    for (const Station& station : problem.stations) length = std::max(length, station.name.size());
    file.add_dimension("name_length", length);
    std::string names;
    std::array<std::vector<double>, 3> places;
    for (const Station& station : problem.stations) {
      names += station.name + std::string(length - station.name.size(), '\0');
      places[0].push_back(station.place.longitude);
      places[1].push_back(station.place.latitude);
      places[2].push_back(station.height);
    }
    const auto of_stations = [&](const char* name) {
      return file.add_variable(name, NcType::float64, {"station"});
    };
    file.add_variable("station_name", NcType::character, {"station", "name_length"})
        .describe("name of the station", "")
        .set_attribute("cf_role", "timeseries_id")
        .set_attribute("_Encoding", "utf-8")
        .write(names.data());
    of_stations("lon").describe("longitude", "degrees_east", "longitude").write(places[0]);
    of_stations("lat").describe("latitude", "degrees_north", "latitude").write(places[1]);
    // CDO would take it for a vertical axis if it were `positive`, and warn if it were a
    // coordinate.
    of_stations("height").describe("height above the ground", "m", "height").write(places[2]);

    for (std::size_t t = 0; t < tracers; ++t) {
      const std::string& name = problem.tracers[t].name;
      const auto add = [&](const char* suffix, const char* method, const std::vector<double>& all) {
        std::vector<double> values;
        for (std::size_t i = t; i < all.size(); i += tracers) values.push_back(all[i]);
        file.add_variable(name + suffix, NcType::float64, {"time", "station"})
            .describe("concentration of " + name, "kg m-3")
            .set_attribute("coordinates", "lon lat station_name")
            .set_attribute("cell_methods", method)
            .write(values);
      };
      add("_concentration", "time: point", series.concentrations);
      add("_mean_concentration", "time: mean", series.means);
    }
  }).publish();
}

}  // namespace seiche::transport
