#include "modules/wave/files/output/series.hpp"

#include "core/grid/grid_writer.hpp"

namespace seiche::wave {
namespace {

void describe_places(const NcFile& file, const Problem& problem) {
  if (!problem.sources.points.empty()) {
    const Vec3 source = problem.sources.earliest().position;
    file.global().set_attribute("first_source_position", std::vector{source.x, source.y, source.z});
  }
  if (problem.sources.event && problem.sources.event->time) {
    file.global().set_attribute("time_zero", problem.sources.event->time_text());
  }
  if (!problem.receivers.east_and_north) return;
  add_column(file, "receiver", problem.receivers.list,
             [](const Receiver& r) { return r.place->longitude; },
             {"longitude", "longitude", "degrees_east", "longitude"});
  add_column(file, "receiver", problem.receivers.list,
             [](const Receiver& r) { return r.place->latitude; },
             {"latitude", "latitude", "degrees_north", "latitude"});
}

}  // namespace

void describe_receivers(const NcFile& file, const std::vector<Receiver>& receivers,
                        const std::vector<double>& times, const std::string& moved) {
  file.add_dimension("receiver", receivers.size());
  file.add_dimension("time", times.size());
  file.add_variable("time", NcType::float64, {"time"}).describe("time", "s").write(times);
  std::vector<std::string> names(receivers.size());
  std::ranges::transform(receivers, names.begin(), &Receiver::name);
  file.add_variable("name", NcType::string, {"receiver"})
      .describe("name of the receiver", "")
      .write_texts(names);
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    add_column(file, "receiver", receivers, [&](const Receiver& r) { return r.position[axis]; },
               {name, name + " of the receiver", "m"});
  }
  add_column(file, "receiver", receivers, &Receiver::moved, {"moved", moved, "m"});
}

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
    describe_receivers(file, problem.receivers.list, own.times,
                       "how far up snapping moved the receiver");
    describe_places(file, problem);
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
      add_column(file, "time", history, value, {name, meaning, units});
    };
    add("time", "time", "s", &EnergyAtTime::time);
    add("kinetic", "kinetic energy", "J", [](auto& row) { return row.energy.kinetic; });
    add("strain", "strain energy", "J", [](auto& row) { return row.energy.strain; });
    if (solver.rupture() != nullptr || solver.problem().plasticity) {
      add("prestress_work", "work of the prestress on slip and plastic strain", "J",
          [](auto& row) { return row.work.prestress; });
      add("friction_work", "work done against friction", "J",
          [](auto& row) { return row.work.friction; });
      add("plastic_work", "work done on yielding rock", "J",
          [](auto& row) { return row.work.plastic; });
    }
    context.publish("energy.nc", file);
  });
}

}  // namespace seiche::wave
