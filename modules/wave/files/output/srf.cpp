// SRF has depths in km, other lengths in cm, and densities in g/cm3.
#include <fstream>
#include <numbers>
#include <numeric>

#include "core/parallel/routing.hpp"
#include "core/parallel/shared_file.hpp"
#include "modules/wave/files/output/rupture.hpp"

namespace seiche::wave {
namespace {

constexpr double degrees_per_radian = 180 / std::numbers::pi;

/// The slip in each interval along a rake. Seen from its other side, an overturned face slips the
/// other way along the dip.
std::vector<double> increments_along(const Subfault& point, double rake) {
  const double up = point.normal.z < 0 ? -std::sin(rake) : std::sin(rake);
  std::vector<double> slips;
  slips.reserve(point.slips.size());
  for (const auto& [strike, dip] : point.slips) slips.push_back(std::cos(rake) * strike + up * dip);
  std::adjacent_difference(slips.begin(), slips.end(), slips.begin());
  return slips;
}

/// The path so far, before each interval and after the last.
std::vector<double> path_of(const std::vector<double>& increments) {
  std::vector<double> path = {0};
  for (const double increment : increments) path.push_back(path.back() + std::abs(increment));
  return path;
}

/// The slip and the number of rates; and the rates, each in the middle of its interval, between two
/// zeros.
std::array<std::string, 2> component_text(std::span<const double> increments, double interval) {
  std::string rates = " 0";
  for (std::size_t k = 0; k < increments.size(); ++k)
    rates += formatted("{}{:.5e}", k % 6 == 5 ? "\n " : " ", 100 * increments[k] / interval);
  return {formatted("{:.6e} {}", 100 * std::reduce(increments.begin(), increments.end()),
                    increments.size() + 2),
          rates + " 0\n"};
}

/// Empty for less than a micrometre. The rake is that of the final slip. Readers take the rates as
/// a shape for the slip that is stated, so slip that turns has two components at 45 degrees to it.
std::string point_text(const Subfault& point, const KinematicRupture& rupture,
                       const Projection& geography) {
  if (point.slips.empty()) return "";
  const double side = point.normal.z < 0 ? -1 : 1;
  const auto [along, up] = point.slips.back();
  if (std::hypot(along, up) < 1e-6) return "";
  double rake = std::atan2(side * up, along);
  const std::vector<double> path = path_of(increments_along(point, rake));
  const auto reaching = [&](double part) {
    return std::ranges::lower_bound(path, part * path.back()) - path.begin();
  };
  const IndexRange kept{reaching(1e-4) - 1, reaching(1 - 1e-4)};
  const bool turns =
      path_of(increments_along(point, rake + std::numbers::pi / 2)).back() > 0.05 * path.back();
  if (turns) rake -= std::numbers::pi / 4;
  std::array<std::array<std::string, 2>, 2> components = {{{}, {"0 0", ""}}};
  for (int c = 0; c < (turns ? 2 : 1); ++c) {
    const std::vector<double> increments = increments_along(point, rake + c * std::numbers::pi / 2);
    components[c] =
        component_text(std::span(increments).subspan(kept.begin, kept.size()), rupture.interval);
  }

  const LonLat place = geography.to_lon_lat(point.centre, "the fault");
  const Compass compass = geography.compass_at(point.centre, "the fault");
  const double strike =
      std::atan2(side * dot(point.strike, compass.east), side * dot(point.strike, compass.north));
  return formatted(
      "{:.7f} {:.7f} {:.5f} {:.3f} {:.3f} {:.5e} {:.5f} {:.6e} {:.5e} {:.5e}\n{:.3f} {} {} 0 "
      "0\n{}{}",
      place.longitude, place.latitude, -point.centre.z / 1000,
      std::fmod(strike * degrees_per_radian + 360, 360),
      std::acos(std::min(side * point.normal.z, 1.0)) * degrees_per_radian, 1e4 * point.area,
      rupture.first_time + (static_cast<double>(kept.begin) - 0.5) * rupture.interval,
      rupture.interval, 100 * std::sqrt(point.rigidity / point.density), point.density / 1000,
      rake * degrees_per_radian, components[0][0], components[1][0], components[0][1],
      components[1][1]);
}

/// Collective. Where each of this rank's points begins among all, in the order of their numbers.
std::vector<GlobalIndex> offsets_of(const Communicator& comm, const KinematicRupture& rupture,
                                    const std::vector<std::string>& texts) {
  using Entry = std::array<GlobalIndex, 2>;  // number and length
  std::vector<Entry> entries(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i)
    entries[i] = {rupture.subfaults[i].number, std::ssize(texts[i])};
  const GlobalIndex total = comm.sum(std::ssize(texts));
  const auto place_all = [&](const std::vector<Entry>& asked) {
    const IndexRange share = even_share(total, comm.size(), comm.rank());
    std::vector<GlobalIndex> starts(share.size());
    for (const auto& [number, length] : asked) starts[number - share.begin] = length;
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(),
                        comm.sum_before(std::reduce(starts.begin(), starts.end())));
    std::vector<GlobalIndex> answers(asked.size());
    for (std::size_t i = 0; i < asked.size(); ++i) answers[i] = starts[asked[i][0] - share.begin];
    return answers;
  };
  return ask_together(
      comm, entries,
      [&](const Entry& entry) { return even_share_owner(total, comm.size(), entry[0]); },
      place_all);
}

}  // namespace

void write_srf(Context& context, const std::string& name, const Projection& geography,
               const KinematicRupture& rupture) {
  const Communicator& comm = context.comm();
  std::vector<std::string> texts(rupture.subfaults.size());
  collectively(comm, [&] {
    for (std::size_t i = 0; i < texts.size(); ++i)
      texts[i] = point_text(rupture.subfaults[i], rupture, geography);
  });
  const std::vector<GlobalIndex> offsets = offsets_of(comm, rupture, texts);
  const std::string head =
      formatted("2.0\nPOINTS {}\n", comm.sum(std::ssize(texts) - std::ranges::count(texts, "")));
  on_root(comm, [&] { std::ofstream(context.output().stage(name)); });
  SharedFile file(comm, context.output().staged_path(name), SharedFile::Access::write);
  if (comm.is_root()) file.write(0, head);
  for (std::size_t i = 0; i < texts.size(); ++i)
    file.write(std::ssize(head) + offsets[i], texts[i]);
  file.close();
  on_root(comm, [&] { context.output().publish(name); });
}

}  // namespace seiche::wave
