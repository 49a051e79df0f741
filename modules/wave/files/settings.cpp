#include "modules/wave/files/settings.hpp"

#include "core/base/text.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/wave/files/mesh/readers.hpp"
#include "modules/wave/files/seissol/setup.hpp"
#include "modules/wave/kernels/storage.hpp"

namespace seiche::wave {
namespace {

/// "file:line: key" for a key such as "mesh.box.spacing", in the spelling that the file uses.
std::string where_is(const Section& section, const std::string& key) {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) return section.where(time_key(section, key).key);
  return where_is(section.section(key.substr(0, dot)), key.substr(dot + 1));
}

std::array<double, 2> read_pair(const Section& section, const std::string& key) {
  const std::vector<double> numbers = section.numbers(key, 2);
  return {numbers[0], numbers[1]};
}

Sampler<double> read_surface(const Communicator& comm, const Section& section,
                             const Projection& geography) {
  const earth::TopographyFile file = earth::read_topography(section);
  return [=](const std::vector<Vec3>& points) {
    return earth::sample_topography(comm, file, points, geography);
  };
}

Box read_box(const Communicator& comm, const Section& section, const Projection& geography) {
  Box box{read_pair(section, "x"), read_pair(section, "y"), read_pair(section, "z")};
  if (section.has("spacing")) box.spacing = section.positive("spacing");
  if (section.has("frequency")) box.frequency = section.positive("frequency");
  box.azimuth = section.number("azimuth", 0.0);
  box.growth = section.positive("growth", box.growth);
  if (section.has("interfaces")) box.interfaces = section.numbers("interfaces");
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key(1, "xyz"[axis]);
    if (section.section("fine").has(key)) box.fine[axis] = read_pair(section.section("fine"), key);
  }
  if (section.has("topography"))
    box.topography = read_surface(comm, section.section("topography"), geography);
  for (const Section& surface : section.sections("curved_interfaces"))
    box.curved_interfaces.push_back(read_surface(comm, surface, geography));
  return box;
}

MeshReader reader_of(const std::filesystem::path& file, const std::vector<MaterialRule>& rules) {
  const std::string extension = to_lower(file.extension().string());
  if (extension == ".h5" || extension == ".hdf5" || extension == ".puml")
    return [=](const Communicator& comm) { return read_puml(comm, file); };
  std::vector<std::string> wanted;
  for (const MaterialRule& rule : rules)
    wanted.insert(wanted.end(), rule.volumes.begin(), rule.volumes.end());
  return [=](const Communicator& comm) { return read_gmsh(comm, file, wanted); };
}

/// After the materials.
void read_mesh(const Communicator& comm, const Section& section, Settings& settings) {
  Problem& problem = settings.problem;
  if (!section.has("box")) {
    problem.mesh = reader_of(section.input_file("file"), problem.materials);
  } else if (section.has("file")) {
    section.fail("file", "give a file or a box, not both");
  } else {
    problem.mesh = read_box(comm, section.section("box"), settings.geography);
  }
}

Boundaries read_boundaries(const Section& section) {
  return {read_groups(section, "free_surface"), read_groups(section, "absorbing"),
          read_groups(section, "periodic")};
}

/// All of [mesh] but its file or box.
void read_mesh_options(const Section& section, Problem& problem) {
  problem.boundaries = read_boundaries(section);
  if (section.has("matched_layer"))
    problem.matched_layer.wanted = section.flag("matched_layer", true);
  problem.matched_layer.thickness = section.non_negative("matched_layer_thickness", 0.0);
  const std::string partition = section.choice("partition", {"auto", "metis", "curve"}, "auto");
  if (partition != "auto")
    problem.partition = partition == "metis" ? Partitioner::metis : Partitioner::curve;
}

void read_numerics(const Section& root, Problem& problem) {
  if (root.has("order"))
    problem.order = static_cast<int>(root.integer("order", {min_order, max_order}));
  const std::string method = root.choice("method", {"auto", "ader_dg", "spectral"}, "auto");
  if (method != "auto") problem.method = method == "spectral" ? Method::spectral : Method::ader_dg;
  problem.single_precision = root.choice("precision", {"double", "single"}, "double") == "single";
  problem.local_time_stepping = root.flag("local_time_stepping", problem.local_time_stepping);
  problem.step_factor = root.positive("step_factor", problem.step_factor);
}

/// What the problem has already serves as the default, here and in read_output.
void read_attenuation(const Section& root, Problem& problem) {
  if (!root.has("attenuation")) return;
  if (root.kind("attenuation") == Section::Kind::flag && !root.flag("attenuation"))
    return problem.attenuation.reset();
  const Section section = root.section("attenuation");
  const bool fresh = !problem.attenuation;
  ConstantQ& q = fresh ? problem.attenuation.emplace() : *problem.attenuation;
  if (fresh || section.has("reference_frequency"))
    q.reference_frequency = section.positive("reference_frequency");
  if (fresh || section.has("band")) q.band = read_pair(section, "band");
  q.mechanisms = static_cast<int>(section.integer("mechanisms", {1, max_mechanisms}, q.mechanisms));
}

void read_output(const Section& section, Problem& problem) {
  Outputs& output = problem.output;
  output.surface_interval = non_negative_time(section, "surface_interval", output.surface_interval);
  output.volume_interval = non_negative_time(section, "volume_interval", output.volume_interval);
  output.energy_interval = non_negative_time(section, "energy_interval", output.energy_interval);
  output.peak_velocity = section.flag("peak_velocity", false);
  output.peak_acceleration = section.flag("peak_acceleration", false);
  if (section.has("response_periods")) {
    output.response_periods = section.numbers("response_periods");
    output.response_damping = section.number("response_damping", output.response_damping);
  }
  for (const auto& [key, interval] : {std::pair{"fault_interval", &Outputs::fault_interval},
                                      {"srf_interval", &Outputs::srf_interval}}) {
    if (!has_time(section, key)) continue;
    if (problem.faults.empty()) section.fail(time_key(section, key).key, "there is no [[fault]]");
    output.*interval = non_negative_time(section, key);
  }
}

/// The medium, and what moves and records it.
Settings read_own_setup(const Communicator& comm, const Section& root, bool as_release_0_1) {
  Settings settings;
  Problem& problem = settings.problem;
  problem.as_release_0_1 = as_release_0_1;
  problem.end_time = positive_time(root, "end_time");
  settings.geography = earth::read_geography(
      root.section("geography"),
      problem.as_release_0_1 ? Projection::Datum::own : Projection::Datum::wgs84);
  for (const Section& section : root.sections("material"))
    problem.materials.push_back(read_material(comm, section, settings.geography));
  read_mesh(comm, root.section("mesh"), settings);
  const ParameterReader parameters{comm, settings.geography};
  for (const Section& section : root.sections("fault")) {
    Fault& fault = problem.faults.emplace_back(read_fault(parameters, section));
    if (section.has("plane")) read_plane(section, fault, problem);
  }
  if (root.has("plasticity"))
    problem.plasticity = read_plasticity(parameters, root.section("plasticity"));
  read_sources_and_receivers(comm, root, settings.geography, problem);
  settings.sac = root.has("receivers") && root.section("receivers").flag("sac", false);
  return settings;
}

/// The same from the parameter file that `seissol` names.
Settings read_seissol_setup(const Communicator& comm, const Section& root) {
  const Section mesh = root.section("mesh");
  seissol::MeshChoice choice{.boundaries = read_boundaries(mesh)};
  if (mesh.has("file")) choice.file = mesh.input_file("file");
  Settings settings = seissol::read_setup(comm, root.input_file("seissol"), choice);
  Problem& problem = settings.problem;
  problem.end_time = positive_time(root, "end_time", problem.end_time);
  for (const auto& [key, receivers] : {std::pair{"receivers", &problem.receivers},
                                       {"fault_receivers", &problem.fault_receivers}}) {
    if (!receivers->list.empty())
      receivers->interval = positive_time(root.section(key), "interval", receivers->interval);
  }
  if (!root.has("order")) {
    settings.remarks.emplace_back(
        "SeisSol's order",
        "is chosen when it is compiled; give it here as in --set order=4 --set precision=single");
  }
  return settings;
}

}  // namespace

std::vector<std::string> read_groups(const Section& section, const std::string& key) {
  return section.has(key) ? section.texts(key) : std::vector<std::string>();
}

Settings read_settings(const Communicator& comm, const Section& root, bool as_release_0_1) {
  Settings settings = root.has("seissol") ? read_seissol_setup(comm, root)
                                          : read_own_setup(comm, root, as_release_0_1);
  Problem& problem = settings.problem;
  problem.where = [root](const std::string& key) { return where_is(root, key); };
  read_numerics(root, problem);
  read_attenuation(root, problem);
  read_mesh_options(root.section("mesh"), problem);
  read_output(root.section("output"), problem);
  if (root.has("checkpoint")) settings.checkpoint = read_checkpoint_options(root);
  return settings;
}

}  // namespace seiche::wave
