// &SourceType: point sources in SeisSol's NetCDF rupture format (42) and its older text format
// (50).
#include <algorithm>
#include <numeric>

#include "core/base/host_memory.hpp"
#include "core/base/netcdf.hpp"
#include "modules/wave/files/seissol/number_lines.hpp"
#include "modules/wave/files/seissol/setup.hpp"

namespace seiche::wave::seissol {
namespace {

/// Linear between the samples, and zero outside them.
void add_sampled(PointSource source, double onset, double interval, std::span<const double> samples,
                 Sources& sources) {
  if (samples.size() < 2 || std::ranges::count(samples, 0.0) == std::ssize(samples)) return;
  source.pulse = sources.pulses.begin_samples(onset);
  for (std::size_t i = 0; i < samples.size(); ++i)
    sources.pulses.add_knot(source.pulse, i * interval, samples[i]);
  sources.add(source);
}

void read_nrf(const std::filesystem::path& path, Sources& sources) {
  const NcFile file = NcFile::open(path);
  const NcVariable subfaults = file.variable("subfaults");
  const std::size_t count = subfaults.size();
  const auto numbers = [&](const NcVariable& variable, std::optional<std::size_t> size) {
    require_host_memory(path, 100.0 * variable.size());
    std::vector<double> values = variable.read<double>();
    if (values.size() != size.value_or(values.size()) ||
        !std::isfinite(std::reduce(values.begin(), values.end())))
      throw InputError("{}: expected finite numbers for each of {} sources", variable.where(),
                       count);
    return values;
  };
  const auto vectors = [&](const NcVariable& variable) {
    const std::array parts{numbers(variable.member("x"), count),
                           numbers(variable.member("y"), count),
                           numbers(variable.member("z"), count)};
    std::vector<Vec3> found(count);
    for (std::size_t i = 0; i < count; ++i) found[i] = {parts[0][i], parts[1][i], parts[2][i]};
    return found;
  };
  if (count > Sources::max_points)
    throw InputError("{}: it has more than {} sources", path, Sources::max_points);
  const std::vector<Vec3> centres = vectors(file.variable("centres"));
  const std::array axes{vectors(subfaults.member("tan1")), vectors(subfaults.member("tan2")),
                        vectors(subfaults.member("normal"))};
  const std::vector<double> onsets = numbers(subfaults.member("tinit"), count);
  const std::vector<double> intervals = numbers(subfaults.member("timestep"), count);
  const std::vector<double> rigidities = numbers(subfaults.member("mu"), count);
  const std::vector<double> areas = numbers(subfaults.member("area"), count);
  const std::vector<double> offsets = numbers(file.variable("sroffsets"), 3 * (count + 1));
  std::array<std::vector<double>, 3> rates;
  for (int d = 0; d < 3; ++d)
    rates[d] = numbers(file.variable(formatted("sliprates{}", d + 1)), std::nullopt);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t d = 0; d < 3; ++d) {
      const double begin = offsets[3 * i + d];
      const double end = offsets[3 * (i + 1) + d];
      if (begin == end) continue;
      if (begin < 0 || begin > end || end > static_cast<double>(rates[d].size()) ||
          intervals[i] <= 0)
        throw InputError("{}: source {} has no time step, or samples beyond the slip rates", path,
                         i + 1);
      add_sampled({.position = centres[i],
                   .tensor = earth::symmetric_product(axes[d][i], axes[2][i], areas[i] / 2),
                   .is_potency = true,
                   .rigidity = rigidities[i],
                   .point = static_cast<std::int64_t>(i + 1)},
                  onsets[i], intervals[i],
                  std::span(rates[d]).subspan(static_cast<std::size_t>(begin),
                                              static_cast<std::size_t>(end - begin)),
                  sources);
    }
  }
}

/// One tensor and one force, in axes that each source turns by its angles in radians.
void read_fsrm(const std::filesystem::path& path, Sources& sources) {
  NumberLines lines(path);
  const auto vector = [&](const char* what) {
    return Vec3{lines.number(what), lines.number(what), lines.number(what)};
  };
  lines.title();
  const std::array moment{vector("the moment tensor"), vector("the moment tensor"),
                          vector("the moment tensor")};
  std::string title = to_lower(lines.title());
  Vec3 force;
  if (title.find("velocity") != std::string::npos) {
    force = vector("the force");
    title = to_lower(lines.title());
  }
  if (title.find("pressure") != std::string::npos || title.find("fluid") != std::string::npos)
    lines.fail("Seiche has no poroelasticity");
  std::vector<PointSource> points(lines.count(
      "the number of sources", std::min<std::size_t>(Sources::max_points, lines.room())));
  lines.title();
  for (PointSource& point : points) {
    point.position = vector("x, y and z");
    const Vec3 angles = 180 / pi * vector("strike, dip and rake");
    const double area = lines.number("an area");
    point.pulse.t0 = lines.number("an onset");
    point.point = &point - points.data() + 1;
    // At a strike of zero the first axis points along x, and at a dip of zero the third up.
    const earth::FaultAxes fault(angles.x + 90, -angles.y, angles.z, {});
    const std::array axes{fault.slip, fault.across, fault.normal};
    for (int k = 0; k < 3; ++k) {
      point.force = point.force + area * force[k] * axes[k];
      for (int l = 0; l < 3; ++l) {
        // The stress gains the tensor there, and loses it here.
        const earth::Tensor part =
            earth::symmetric_product(axes[k], axes[l], -area * moment[k][l] / 2);
        for (int c = 0; c < 6; ++c) point.tensor[c] += part[c];
      }
    }
  }
  lines.title();
  const double interval = lines.number("the time step");
  if (interval <= 0) lines.fail("expected a time step above zero");
  std::vector<double> samples(lines.count("the number of samples", lines.room()));
  lines.title();
  for (const PointSource& point : points) {
    for (double& sample : samples) sample = lines.number("a sample");
    add_sampled(point, point.pulse.t0, interval, samples, sources);
  }
}

/// The solver would take isotropic moduli.
void apply_stiffness(const Model& model, Sources& sources) {
  if (!model.notes().groups.empty())
    throw InputError("{}: with an NRF file, an anisotropic model may have no GroupFilter",
                     model.path());
  constexpr std::array stored = {0, 1, 2, 4, 5, 3};  // the place of each of Voigt's components
  std::vector<Place> places;
  places.reserve(sources.points.size());
  for (const PointSource& source : sources.points) places.push_back({source.position});
  const std::vector<double> rows = model.evaluate(places, stiffness_names());
  auto constant = rows.begin();
  for (PointSource& source : sources.points) {
    const earth::Tensor potency = std::exchange(source.tensor, {});
    const auto strain = [&](int i) { return (i < 3 ? 1 : 2) * potency[stored[i]]; };
    for (int i = 0; i < 6; ++i) {
      for (int j = i; j < 6; ++j, ++constant) {
        source.tensor[stored[i]] += *constant * strain(j);
        if (j != i) source.tensor[stored[j]] += *constant * strain(i);
      }
    }
    source.is_potency = false;
  }
}

}  // namespace

void read_point_sources(Namelists& lists, const Model& materials, Settings& settings) {
  const int type = lists.integer("SourceType.Type", 0);
  if (type == 0) return;
  if (type != 42 && type != 50) lists.fail("SourceType.Type", "expected 42 for an NRF file, or 50");
  const std::filesystem::path file =
      settings.inputs.emplace_back(lists.input_file("SourceType.FileName"));
  Sources& sources = settings.problem.sources;
  sources.origins.push_back(file);
  (type == 42 ? read_nrf : read_fsrm)(file, sources);
  if (sources.points.empty()) throw InputError("{}: none of its sources ever moves", file);
  if (type == 42 && materials.gives("c11")) apply_stiffness(materials, sources);
}

}  // namespace seiche::wave::seissol
