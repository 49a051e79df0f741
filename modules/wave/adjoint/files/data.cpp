// Gives each event its traces and its windows.
#include <set>

#include "core/base/table.hpp"
#include "modules/wave/adjoint/files/job.hpp"
#include "modules/wave/adjoint/files/traces.hpp"
#include "modules/wave/adjoint/method/signal.hpp"

namespace seiche::wave::adjoint {
namespace {

/// Finds receivers in any letter case, also where one side names no network.
class StationNames {
 public:
  explicit StationNames(const Receivers& receivers) {
    for (const std::string& name : receivers.left_out) full_.emplace(name, name);
    for (const Receiver& receiver : receivers.list) {
      const std::string name = receiver.name();
      full_[name] = name;
      full_.emplace(to_lower(name), name);
      // A code that two networks share finds neither.
      const auto [other, fresh] = bare_.emplace(code_of(name), name);
      if (!fresh) other->second.clear();
    }
  }

  /// Empty if there is none.
  std::string find(const std::string& name) const {
    for (const std::string& spelling : {name, to_lower(name)}) {
      if (const auto found = full_.find(spelling); found != full_.end()) return found->second;
    }
    const auto found = bare_.find(code_of(name));
    const auto has_network = [](const std::string& n) { return n.find('.') != std::string::npos; };
    return found == bare_.end() || (has_network(name) && has_network(found->second))
               ? ""
               : found->second;
  }

 private:
  static std::string code_of(const std::string& name) {
    return to_lower(name.substr(name.find('.') + 1));
  }

  std::map<std::string, std::string> full_;
  std::map<std::string, std::string> bare_;
};

/// Whether the name stands in the path, with no letter or digit beside it.
bool mentions(const std::string& path, const std::string& name) {
  const auto is_part = [&](std::size_t i) {
    return i < path.size() && std::isalnum(static_cast<unsigned char>(path[i])) != 0;
  };
  for (auto at = path.find(name); at != std::string::npos; at = path.find(name, at + 1)) {
    if (!is_part(at - 1) && !is_part(at + name.size())) return true;
  }
  return false;
}

/// What all of the paths begin with says nothing of an event.
std::size_t common_folder_length(const std::vector<std::filesystem::path>& paths) {
  std::string common = paths[0].parent_path().parent_path().string();
  for (const std::filesystem::path& path : paths)
    common.erase(std::ranges::mismatch(common, path.native()).in1, common.end());
  return common.rfind('/') + 1;
}

/// The part around a run, with room to interpolate; empty if they share no time.
Trace cut_to(const Trace& whole, double start, double begin, double end, double margin) {
  const auto index = [&](double time) {
    return static_cast<std::ptrdiff_t>(
        std::clamp((time - start) / whole.interval, 0.0, 1.0 * whole.values.size()));
  };
  Trace part{whole.station, whole.direction, whole.axes, start, whole.interval};
  if (index(begin) == index(end)) return part;
  part.start += whole.interval * static_cast<double>(index(begin - margin));
  part.values.assign(whole.values.begin() + index(begin - margin),
                     whole.values.begin() + index(end + margin));
  return part;
}

void warn_of(const Monitor& monitor, const std::string& where, const std::set<std::string>& names,
             const char* what) {
  if (names.empty()) return;
  std::vector<std::string> shown(names.begin(), names.end());
  shown.resize(std::min<std::size_t>(shown.size(), 5));
  monitor.warn(formatted("{}: {} {}: {}{}", where, names.size(), what, join(shown),
                         shown.size() < names.size() ? ", ..." : ""));
}

}  // namespace

void read_data(const DataFiles& files, double scale, const std::function<bool(std::size_t)>& wanted,
               Study& study, const Monitor& monitor) {
  const Problem& problem = study.problem;
  const StationNames stations(problem.receivers);
  std::set<std::string> strangers;
  std::set<std::string> unoriented;
  std::set<std::string> eventless;
  const std::size_t common = common_folder_length(files.traces);
  for (const std::filesystem::path& path : files.traces) {
    TraceFile file = read_traces(path, study.comparison.displacement);
    unoriented.insert(file.unoriented.begin(), file.unoriented.end());
    bool used = file.traces.empty();
    for (auto& [trace, date] : file.traces) {
      const std::string station = stations.find(trace.station);
      if (station.empty()) {
        strangers.insert(trace.station);
        used = true;
        continue;
      }
      trace.station = station;
      for (double& value : trace.values) value *= scale;
      for (auto e = files.events.begin; e < files.events.end; ++e) {
        Event& event = study.events[e];
        const auto origin = event.sources.event.value_or(earth::Event{}).time;
        const bool dated = date && origin;
        if (!dated && files.events.size() > 1 &&
            !mentions(path.native().substr(common), event.name))
          continue;
        if (date && !origin && trace.start == *date) {
          throw InputError("{}: it is dated and event '{}' is not; give the source an origin_time",
                           path, event.name);
        }
        const double onset = event.sources.pulses.onset(event.sources.earliest().pulse);
        Trace part =
            cut_to(trace, dated ? *date - to_seconds(*origin) : trace.start, std::min(onset, 0.0),
                   problem.end_time,
                   (sinc_reach + 2) * std::max(trace.interval, problem.receivers.interval));
        if (part.values.empty()) continue;
        used = true;
        if (wanted(e)) event.data.push_back(std::move(part));
      }
    }
    if (!used) eventless.insert(path.string());
  }
  warn_of(monitor, files.where, strangers, "stations are left out, which [receivers] lacks");
  warn_of(monitor, files.where, unoriented,
          "channels are left out, which have no known direction; rotate them to N and E");
  warn_of(monitor, files.where, eventless,
          "files are left out, which have no event's time, or are undated and lack its name");
  // Of the pieces of a channel with gaps, the first is taken.
  for (auto e = files.events.begin; e < files.events.end; ++e) {
    std::ranges::stable_sort(study.events[e].data, std::greater(), [&](const Trace& trace) {
      return std::min(trace.start + trace.interval * trace.values.size(), problem.end_time) -
             std::max(trace.start, 0.0);
    });
  }
}

void read_windows(const DataFiles& files, Study& study) {
  enum { station, component, begin, end, weight, network, event };
  const Table table(*files.windows,
                    {{"station", {"receiver", "sta", "name"}},
                     {"component", {"channel", "comp", "cha"}},
                     {"begin", {"start", "start_time", "starttime", "t0", "from"}, "s"},
                     {"end", {"stop", "end_time", "endtime", "t1", "to"}, "s"},
                     {"weight", {}, "1", false},
                     {"network", {"net"}, "", false},
                     {"event", {"event_id", "source"}, "", files.events.size() > 1}});
  const StationNames stations(study.problem.receivers);
  std::map<std::string, Event*> by_name;
  for (auto e = files.events.begin; e < files.events.end; ++e) {
    study.events[e].windows.emplace();
    by_name[study.events[e].name] = &study.events[e];
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string net = table.text(row, network);
    const std::string name = (net.empty() ? "" : net + ".") + table.text(row, station);
    const std::string channel = table.text(row, component);
    const Window window{stations.find(name),
                        static_cast<char>(channel.empty() ? ' ' : std::toupper(channel.back())),
                        table.number(row, begin),
                        table.number(row, end),
                        table.is_missing(row, weight) ? 1 : table.number(row, weight, {0}),
                        table.where(row)};
    if (window.station.empty())
      throw InputError("{}: [receivers] has no station '{}'", window.where, name);
    if (study.comparison.components.find(window.component) == std::string::npos) {
      throw InputError("{}: the component '{}' is not among data.components, which are \"{}\"",
                       window.where, channel, study.comparison.components);
    }
    // A table may serve a larger catalogue.
    const auto found = table.has(event) ? by_name.find(table.text(row, event)) : by_name.begin();
    if (found != by_name.end()) found->second->windows->push_back(window);
  }
  if (std::ranges::all_of(by_name, [](const auto& e) { return e.second->windows->empty(); })) {
    throw InputError("{}: it has no window for an event of this run, such as '{}'", *files.windows,
                     by_name.begin()->first);
  }
}

}  // namespace seiche::wave::adjoint
