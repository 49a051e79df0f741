#include "modules/wave/files/output/series.hpp"

#include "core/grid/grid_writer.hpp"

namespace seiche::wave {
namespace {

void describe_receivers(const NcFile& file, const Problem& problem,
                        const std::vector<double>& times) {
  const std::vector<Receiver>& receivers = problem.receivers.list;
  const Vec3 source = problem.sources.earliest().position;
  file.global().set_attribute("first_source_position", std::vector{source.x, source.y, source.z});
  if (problem.sources.event && problem.sources.event->time) {
    file.global().set_attribute("time_zero", problem.sources.event->time_text());
  }
  file.add_dimension("receiver", receivers.size());
  file.add_dimension("time", times.size());
  file.add_variable("time", NcType::float64, {"time"}).describe("time", "s").write(times);
  std::vector<std::string> names(receivers.size());
  std::ranges::transform(receivers, names.begin(), &Receiver::name);
  file.add_variable("name", NcType::string, {"receiver"})
      .describe("name of the receiver", "")
      .write_texts(names);

  const auto add = [&](const std::string& name, const std::string& meaning,
                       const std::string& units, const auto& value) {
    std::vector<double> values(receivers.size());
    std::ranges::transform(receivers, values.begin(), value);
    const bool geographic = name == "longitude" || name == "latitude";
    file.add_variable(name, NcType::float64, {"receiver"})
        .describe(meaning, units, geographic ? name : "")
        .write(values);
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    add(name, name + " of the receiver", "m", [&](const Receiver& r) { return r.position[axis]; });
  }
  add("moved", "how far up snapping moved the receiver", "m", &Receiver::moved);
  if (!problem.receivers.east_and_north) return;
  add("longitude", "longitude", "degrees_east",
      [](const Receiver& r) { return r.place->longitude; });
  add("latitude", "latitude", "degrees_north", [](const Receiver& r) { return r.place->latitude; });
}

}  // namespace

void write_seismograms(Context& context, const Settings& settings, Solver& solver) {
  const Problem& problem = solver.problem();
  if (problem.receivers.list.empty()) return;
  Seismograms own = solver.own_seismograms();
  collectively(context.comm(), [&] {
    for (const Channel& channel : own.channels) {
      if (settings.sac) write_sac(context.output(), problem, settings.geography, own, channel);
    }
  });
  ResultFile result(context, "receivers.nc", "Seismograms", [&](const NcFile& file) {
    describe_receivers(file, problem, own.times);
    for (const Channel& channel : own.channels) {
      file.add_variable(channel.name, NcType::float64, {"receiver", "time"})
          .skip_fill()
          .describe(channel.meaning, channel.units)
          .set_attribute("coordinates",
                         settings.geography.present() ? "name longitude latitude z" : "name x y z");
    }
  });
  const auto first = static_cast<GlobalIndex>(own.first_receiver * own.times.size());
  const GridWriter writer(context.comm(), {{first, first + std::ssize(own.channels[0].values)}});
  for (Channel& channel : own.channels)
    writer.write(result.variable(channel.name), std::move(channel.values));
  result.publish();
}

void write_energy(Context& context, const Solver& solver) {
  const std::vector<EnergyAtTime> history = solver.energy_history();
  if (history.empty()) return;
  on_root(context.comm(), [&] {
    NcFile file = context.create_netcdf("energy.nc", "Energy of the waves");
    file.add_dimension("time", history.size());
    const auto add = [&](const char* name, const char* meaning, const char* units, auto value) {
      std::vector<double> values(history.size());
      std::ranges::transform(history, values.begin(), value);
      file.add_variable(name, NcType::float64, {"time"}).describe(meaning, units).write(values);
    };
    add("time", "time", "s", &EnergyAtTime::time);
    add("kinetic", "kinetic energy", "J", [](auto& row) { return row.energy.kinetic; });
    add("strain", "strain energy", "J", [](auto& row) { return row.energy.strain; });
    context.publish("energy.nc", file);
  });
}

}  // namespace seiche::wave
