// The events, the stations and the residuals, as comma-separated text.

#include <cmath>
#include <fstream>

#include "core/base/calendar.hpp"
#include "core/base/host_loops.hpp"
#include "modules/tomography/files/earthquakes/job.hpp"

namespace seiche::tomography {
namespace {

std::string text_cell(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// Empty for a value that is not known.
std::string number_cell(double value, int decimals) {
  return std::isfinite(value) ? formatted("{:.{}f}", value, decimals) : "";
}

std::string date_cell(double seconds) {
  constexpr double ticks = 1e4;  // in a second
  const double whole = std::floor(std::round(seconds * ticks) / ticks);
  std::string text = to_string(to_date(whole));
  text[text.find(' ')] = 'T';
  return text + formatted(".{:04}Z", std::llround(std::round(seconds * ticks) - whole * ticks));
}

const char* place_headings(const EarthquakeJob& job) {
  return job.projection.present() ? "longitude,latitude" : "x,y";
}

std::string place_cells(const EarthquakeJob& job, const Vec3& place) {
  if (!job.projection.present()) return formatted("{:.2f},{:.2f}", place.x, place.y);
  if (std::max(std::abs(place.x), std::abs(place.y)) >= earth::max_coordinate) return ",";
  const LonLat degrees = job.projection.to_lon_lat(place, "a result");
  return formatted("{:.7f},{:.7f}", degrees.longitude, degrees.latitude);
}

std::string event_rows(const EarthquakeJob& job, const Tomogram& found) {
  std::string text = formatted(
      "id,{},depth,time,time_shift,east_error,north_error,depth_error,time_error,picks,rms\n",
      place_headings(job));
  for (std::size_t e = 0; e < found.events.size(); ++e) {
    const earth::BulletinEvent& given = job.bulletin.events[e];
    const Relocation& event = found.events[e];
    const Hypocentre& now = event.hypocentre;
    if (!now.located) {
      text += text_cell(given.id) + ",,,,,,,,,,0,\n";
      continue;
    }
    text +=
        join({text_cell(given.id), place_cells(job, now.place), number_cell(now.place.z, 2),
              given.reference_time ? date_cell(*given.reference_time + now.time) : "",
              number_cell(given.place || !given.reference_time ? now.time - given.delay : NAN, 5),
              number_cell(event.error.x, 2), number_cell(event.error.y, 2),
              number_cell(event.error.z, 2), number_cell(event.time_error, 5),
              std::to_string(event.picks), number_cell(event.rms, 5)},
             ",") +
        '\n';
  }
  return text;
}

/// `counts` is (station, wave).
std::string station_rows(const EarthquakeJob& job, const Tomogram& found,
                         const std::vector<std::int64_t>& counts) {
  std::string text =
      formatted("station,{},elevation (m),p_term,s_term,p_picks,s_picks\n", place_headings(job));
  for (std::size_t s = 0; s < job.stations.size(); ++s) {
    const auto term = [&](int wave) {
      return number_cell(counts[2 * s + wave] > 0 ? found.station_terms[s][wave] : NAN, 5);
    };
    text += formatted("{},{},{:.2f},{},{},{},{}\n", text_cell(job.station_names[s]),
                      place_cells(job, job.stations[s]), 0 - job.stations[s].z, term(0), term(1),
                      counts[2 * s], counts[2 * s + 1]);
  }
  return text;
}

std::vector<char> residual_rows(const EarthquakeJob& job, const Tomogram& found) {
  const earth::Bulletin& bulletin = job.bulletin;
  const auto id = [&](std::int32_t event) {
    return event < 0 ? "" : text_cell(bulletin.events[event].id);
  };
  std::vector<std::string> runs(ceil_div(found.fits.size(), items_per_run));
  for_each_item_on_host(found.fits.size(), [&](std::size_t k) {
    const PhaseTime& time = bulletin.times[k];
    const TimeFit& fit = found.fits[k];
    runs[k / items_per_run] +=
        formatted("{},{},{},{},{},{:.5f},{},{},{},{:.3f},{}\n", id(time.event),
                  id(time.second_event.value_or(-1)),
                  text_cell(bulletin.stations[time.station].name), time.wave == Wave::p ? "P" : "S",
                  !time.second_event ? "pick"
                  : time.correlated  ? "correlation"
                                     : "catalogue",
                  time.time, number_cell(fit.residual_before, 5), number_cell(fit.residual, 5),
                  number_cell(fit.noise, 5), fit.weight, describe(fit.use));
  });
  std::vector<char> text;
  for (const std::string& run : runs) text.insert(text.end(), run.begin(), run.end());
  return text;
}

/// Collective. The root holds one rank's rows at a time.
void write_residuals(Context& context, const EarthquakeJob& job, const Tomogram& found) {
  const Communicator& comm = context.comm();
  std::ofstream file;
  on_root(comm, [&] { file.open(context.output().stage(residuals_file), std::ios::binary); });
  file << "event,second_event,station,phase,kind,time,residual_before,residual,noise,weight,use\n";
  std::vector<char> own = residual_rows(job, found);
  for (int rank = 0; rank < comm.size(); ++rank) {
    const std::vector<char> rows =
        comm.gather(rank == comm.rank() ? std::exchange(own, {}) : std::vector<char>());
    file.write(rows.data(), std::ssize(rows));
  }
  on_root(comm, [&] {
    file.close();
    if (!file)
      throw SystemError("cannot write {}; is the disk full?",
                        context.output().folder() / residuals_file);
    context.output().publish(residuals_file);
  });
}

}  // namespace

void write_tables(Context& context, const EarthquakeJob& job, const Tomogram& found) {
  std::vector<std::int64_t> counts(2 * job.stations.size());
  for (std::size_t k = 0; k < found.fits.size(); ++k) {
    const PhaseTime& time = job.bulletin.times[k];
    if (time.second_event || found.fits[k].use != Use::used) continue;
    ++counts[2 * job.station_of_label[time.station] + static_cast<int>(time.wave)];
  }
  context.comm().reduce(counts, Communicator::Reduction::sum);
  on_root(context.comm(), [&] {
    context.output().write(events_file, event_rows(job, found));
    context.output().write(stations_file, station_rows(job, found, counts));
  });
  write_residuals(context, job, found);
}

}  // namespace seiche::tomography
