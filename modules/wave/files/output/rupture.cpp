#include "modules/wave/files/output/rupture.hpp"

#include "modules/wave/files/output/series.hpp"

namespace seiche::wave {
namespace {

void write_history(Context& context, const std::vector<RuptureAtTime>& history) {
  NcFile file = context.create_netcdf("rupture.nc", "History of the rupture");
  file.add_dimension("time", history.size());
  const auto add = [&](const char* name, const char* meaning, const char* units, auto value) {
    add_column(file, "time", history, value, {name, meaning, units});
  };
  add("time", "time", "s", &RuptureAtTime::time);
  add("potency", "slip times area", "m3", &RuptureAtTime::potency);
  add("moment", "seismic moment", "N m", &RuptureAtTime::moment);
  add("moment_rate", "rate of the seismic moment", "N m s-1", &RuptureAtTime::moment_rate);
  add("friction_work", "work done against friction", "J", &RuptureAtTime::friction_work);
  add("prestress_work", "work of the prestress on the slip", "J", &RuptureAtTime::prestress_work);
  const double magnitude = earth::moment_magnitude(history.back().moment);
  file.add_variable("magnitude", NcType::float64, {})
      .describe("moment magnitude", "1")
      .write(&magnitude);
  context.publish("rupture.nc", file);
}

void write_series(Context& context, const Receivers& receivers, const Seismograms& series) {
  NcFile file = context.create_netcdf("fault_receivers.nc", "Slip and traction on the faults");
  describe_receivers(file, receivers.list, series.times, "how far it was moved onto a fault");
  for (const Channel& channel : series.channels) {
    file.add_variable(channel.name, NcType::float64, {"receiver", "time"})
        .describe(channel.meaning, channel.units)
        .set_attribute("coordinates", "name x y z")
        .write(channel.values);
  }
  context.publish("fault_receivers.nc", file);
}

}  // namespace

FaultMaps::FaultMaps(const RuptureResults& rupture) {
  const std::vector<Channel> maps = rupture.maps();
  values.resize(maps.size() * maps[0].values.size());
  for (const Channel& map : maps) {
    for (std::size_t i = 0; i < map.values.size(); ++i)
      values[i * maps.size() + fields.size()] = static_cast<float>(map.values[i]);
    fields.push_back({map.name, map.meaning, map.units});
  }
}

void write_rupture(Context& context, BackgroundWriter& writer, const Settings& settings,
                   const Problem& problem, const RuptureResults& rupture) {
  const std::vector<RuptureAtTime> history = rupture.history();
  const Seismograms series = rupture.series();
  writer.wait();
  on_root(context.comm(), [&] {
    write_history(context, history);
    if (!series.channels.empty()) write_series(context, problem.fault_receivers, series);
  });
  if (problem.output.srf_interval > 0)
    write_srf(context, "rupture.srf", settings.geography, rupture.kinematic());
  const FaultMaps maps(rupture);
  FieldSeries(context, writer, "fault", rupture.mesh(), maps.fields).write_alone(maps.values);
  rupture.report(context);
}

}  // namespace seiche::wave
