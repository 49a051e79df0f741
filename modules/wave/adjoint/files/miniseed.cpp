#include <libmseed.h>

#include <memory>

#include "modules/wave/adjoint/files/traces.hpp"

namespace seiche::wave::adjoint {
namespace {

/// libmseed tells of damage only through its log.
std::string& mseed_complaint() {
  static std::string first;
  return first;
}

void note_complaint(char* message) {  // NOLINT(readability-non-const-parameter)
  const std::string_view text = message;
  if (mseed_complaint().empty()) mseed_complaint() = text.substr(0, text.find('\n'));
}

template <class T>
std::vector<double> samples_as(const MSTraceSeg& segment) {
  const T* const first = static_cast<const T*>(segment.datasamples);
  return {first, first + segment.numsamples};
}

}  // namespace

TraceFile read_miniseed(const std::filesystem::path& path) {
  mseed_complaint().clear();
  ms_loginit(note_complaint, "", note_complaint, "");
  MSTraceList* list = nullptr;
  const int status = ms_readtracelist(&list, path.c_str(), -1, -1, -1, 0, 1, 1, 0);
  const auto release = [](MSTraceList* all) { mstl_free(&all, 0); };
  const std::unique_ptr<MSTraceList, decltype(release)> owner(list, release);
  if (status != MS_NOERROR || list == nullptr || list->numtraces == 0 ||
      mseed_complaint().find("integrity") != std::string::npos) {
    throw InputError("{}: this miniSEED file is damaged ({}); fetch it again", path,
                     mseed_complaint().empty() ? ms_errorstr(status) : mseed_complaint());
  }
  TraceFile found;
  for (const MSTraceID* id = list->traces; id != nullptr; id = id->next) {
    Trace trace{id->network[0] == '\0' ? id->station
                                       : formatted("{}.{}", id->network, id->station)};
    if (!is_ground_motion(id->channel)) continue;
    if (!orient(id->channel, trace)) {
      found.unoriented.push_back(trace.station + "." + id->channel);
      continue;
    }
    for (const MSTraceSeg* part = id->first; part != nullptr; part = part->next) {
      if (part->sampletype == 'a' || !(part->samprate > 0) || part->numsamples == 0) continue;
      const double date = static_cast<double>(part->starttime) / HPTMODULUS;
      trace.start = date;
      trace.interval = 1 / part->samprate;
      trace.values = part->sampletype == 'i'   ? samples_as<std::int32_t>(*part)
                     : part->sampletype == 'f' ? samples_as<float>(*part)
                                               : samples_as<double>(*part);
      // Within a day of 1970's beginning, it is a synthetic without a date.
      found.traces.push_back(
          {trace, std::abs(date) < seconds_per_day ? std::nullopt : std::optional(date)});
    }
  }
  return found;
}

}  // namespace seiche::wave::adjoint
