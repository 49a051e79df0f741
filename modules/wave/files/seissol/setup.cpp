#include "modules/wave/files/seissol/setup.hpp"

#include <algorithm>

#include "core/base/gzip.hpp"
#include "core/base/hdf5_table.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/stations.hpp"
#include "modules/wave/files/mesh/readers.hpp"

namespace seiche::wave::seissol {
namespace {

void refuse_other_physics(Namelists& lists) {
  const auto refuse = [&](const std::string& name, const char* what) {
    lists.fail(name, formatted("Seiche has no {}", what));
  };
  if (to_lower(lists.text("IniCondition.cICType", "zero")) != "zero")
    refuse("IniCondition.cICType", "initial conditions but rest");
  if (!lists.text("Equations.BoundaryFileName", "").empty())
    refuse("Equations.BoundaryFileName", "Dirichlet boundaries");
  if (lists.flag("Equations.ITMEnable", false)) refuse("Equations.ITMEnable", "time mirrors");
  if (lists.flag("DynamicRupture.ThermalPress", false))
    refuse("DynamicRupture.ThermalPress", "thermal pressurisation");
  if (lists.number("DynamicRupture.LSW_healingThreshold", -1) > 0)
    refuse("DynamicRupture.LSW_healingThreshold", "healing of slip-weakening faults");
  if (to_lower(lists.text("MeshNml.MeshGenerator", "puml")) != "puml")
    refuse("MeshNml.MeshGenerator", "reader for SeisSol's meshes but that of PUML");
  if (!lists.text("MeshNml.FaceMapFile", "").empty())
    refuse("MeshNml.FaceMapFile", "reader for other codes of faces than the usual ones");
  if (to_lower(lists.text("MeshNml.PumlTopologyFormat", "")).starts_with("identify"))
    refuse("MeshNml.PumlTopologyFormat", "reader for the identified faces of periodic meshes");
}

/// In the groups that also hold physics: numerics, output, what SeisSol no longer reads, and what
/// belongs to physics that the set-up has not turned on.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> harmless_settings = {
    {{"equations",
      "adjfilename adjoint anisotropy freqratio gravitationalacceleration itmreflectiontype "
      "itmstartingtime itmtime itmvelocityscalingfactor numflux numfluxnearfault "
      "plasticitydisabledgroups plasticityfilename plasticitypointwise plastmethod tv "
      "usecellhomogenizedmaterial"},
     {"dynamicrupture",
      "*_output_on [st]_0 [st][0-9]_0 [xyz]ref alpha_th backgroundtype "
      "energy_rate_printtimeinterval etadamp etadampend etahack etastop gpwise inipressure initemp "
      "l modelfilename mu_w nucleationcount pc_* refpointmethod rho_c rs_* rs*tolerance rs*updates "
      "sliprateoutputtype tp_* tpproxyexponent v_star"},
     {"meshnml", "partitioninglib pumlboundaryformat showedgecutstatistics vertexweight*"},
     {"sourcetype", "filename"}}};
constexpr std::string_view harmless_groups =
    "analysis boundaries cubegenerator debugging discretization elementwise inicondition output "
    "pickpoint spongelayer";

bool is_harmless(const Namelists::Entry& entry) {
  const std::string group = to_lower(entry.group);
  return matches(group, harmless_groups) ||
         std::ranges::any_of(harmless_settings, [&](const auto& row) {
           return row.first == group && matches(to_lower(entry.key), row.second);
         });
}

/// Lists the settings that nothing has read, or refuses them if they might be physics.
void account_for_the_rest(const Namelists& lists, Settings& settings) {
  Names passed;
  for (const Namelists::Entry& entry : lists.entries()) {
    const std::string name = to_lower(entry.group + "." + entry.key);
    if (entry.used) continue;
    if (name.starts_with("abortcriteria.terminator")) {
      settings.warnings.push_back(lists.where(entry) + ": Seiche runs until EndTime in any case");
    } else if (is_harmless(entry)) {
      passed.push_back(entry.key);
    } else {
      const auto meant = nearest_word(name, lists.asked());
      throw InputError(
          "{}: Seiche does not know this setting, which may change the physics; {}",
          lists.where(entry),
          meant ? formatted("did you mean {}?", *meant) : "remove it to run without it");
    }
  }
  if (!passed.empty()) settings.remarks.emplace_back("no meaning here", join(sorted(passed)));
}

/// SeisSol adds the displacement, and then multiplies by the matrix of these rows.
std::function<Vec3(Vec3)> read_mesh_transform(Namelists& lists) {
  std::array<Vec3, 4> vectors{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}, Vec3{}};
  bool given = false;
  for (int v = 0; v < 4; ++v) {
    const std::string name = v < 3 ? formatted("MeshNml.ScalingMatrix{}", std::string(1, "XYZ"[v]))
                                   : "MeshNml.Displacement";
    if (!lists.has(name)) continue;
    const std::vector<double> values = lists.numbers(name);
    if (values.size() != 3) lists.fail(name, "expected three numbers");
    vectors[v] = {values[0], values[1], values[2]};
    given = true;
  }
  if (!given) return {};
  return [vectors](Vec3 node) {
    node = node + vectors[3];
    return Vec3{dot(vectors[0], node), dot(vectors[1], node), dot(vectors[2], node)};
  };
}

/// Collective. Unless the user has listed them as boundaries of another kind.
void refuse_other_boundaries(const Communicator& comm, const RawMesh& mesh,
                             const Boundaries& listed) {
  for (const auto& [code, kind] : {std::pair{2, "free surface with gravity"},
                                   {4, "Dirichlet boundary"},
                                   {7, "analytic boundary"}}) {
    if (!comm.any(std::ranges::count(mesh.faces, code, &TaggedFace::group) > 0) ||
        names_group(listed.free_surface, code, {}) || names_group(listed.absorbing, code, {}))
      continue;
    throw InputError(
        "{0}: faces have the code {1}, but Seiche has no {2}; --set mesh.free_surface={1} makes "
        "them a plain free surface",
        mesh.name, code, kind);
  }
}

/// Collective. Published set-ups have receivers for another mesh, and SeisSol runs them. The solver
/// leaves out those outside the mesh, but would refuse to leave out all.
void drop_distant_receivers(const Communicator& comm, const std::filesystem::path& puml,
                            const std::function<Vec3(Vec3)>& move, Settings& settings) {
  std::vector<Receiver>& receivers = settings.problem.receivers.list;
  if (receivers.empty()) return;
  Bounds mine;
  collectively(comm, [&] {
    const Hdf5Table nodes(puml, "geometry");
    if (nodes.shape().size() != 2 || nodes.shape()[1] != 3) return;
    const IndexRange rows =
        even_share(static_cast<GlobalIndex>(nodes.shape()[0]), comm.size(), comm.rank());
    require_host_memory("the mesh", 1.0 * sizeof(Vec3) * rows.size());
    const std::vector<double> xyz = nodes.numbers(rows);
    for (std::size_t i = 0; i < xyz.size(); i += 3) {
      const Vec3 node{xyz[i], xyz[i + 1], xyz[i + 2]};
      mine.include(move ? move(node) : node);
    }
  });
  Bounds all;
  for (const Bounds& part : comm.all_gather(mine)) all.include(part);
  const auto is_near = [&](const Receiver& receiver) {
    return norm(receiver.position - all.centre()) <= all.diagonal() / 2;
  };
  if (!std::isfinite(all.diagonal()) || std::ranges::any_of(receivers, is_near)) return;
  settings.warnings.push_back(
      formatted("{}: all {} receivers lie far outside the mesh, and are left out",
                receivers[0].where, receivers.size()));
  receivers.clear();
}

/// Collective, after the receivers.
void read_mesh_file(const Communicator& comm, Namelists& lists, const MeshChoice& choice,
                    Settings& settings) {
  std::filesystem::path file = choice.file;
  const std::string name = lists.text("MeshNml.MeshFile");
  for (const char* ending : {"", ".puml.h5", ".h5"}) {
    const std::filesystem::path tried = find_beside(lists.path(), name + ending);
    if (file.empty() && std::filesystem::is_regular_file(tried)) file = tried;
  }
  const bool is_gmsh = to_lower(file.extension().string()) == ".msh";
  const auto move = read_mesh_transform(lists);
  if (!file.empty()) settings.inputs.push_back(file);
  if (!file.empty() && !is_gmsh) drop_distant_receivers(comm, file, move, settings);
  settings.problem.mesh =
      MeshReader([=, where = lists.where("MeshNml.MeshFile")](const Communicator& ranks) {
        if (file.empty())
          throw InputError(
              "{}: there is no file {}; make it, or name another with --set mesh.file=", where,
              name);
        RawMesh mesh = is_gmsh ? read_gmsh(ranks, file) : read_puml(ranks, file);
        if (!is_gmsh) refuse_other_boundaries(ranks, mesh, choice.boundaries);
        if (!move) return mesh;
        for (Cell& cell : mesh.cells)
          std::ranges::transform(cell.shape.corners, cell.shape.corners.begin(), move);
        for (TaggedFace& face : mesh.faces) {
          std::ranges::transform(face.corners, face.corners.begin(), move);
          std::ranges::sort(face.corners, comes_before);
        }
        return mesh;
      });
}

/// As in SeisSol, they stay where they are, and those outside the mesh are left out.
Receivers read_points(Namelists& lists, const std::string& name, Settings& settings) {
  Receivers receivers{.interval = lists.positive("Output.pickdt", 0.005), .skip_outside = true};
  if (lists.text(name, "").empty()) return receivers;
  const std::filesystem::path file = find_beside(lists.path(), lists.text(name));
  if (!std::filesystem::exists(file)) {
    settings.warnings.push_back(formatted(
        "{}: there is no file {}, so these receivers are left out", lists.where(name), file));
    return receivers;
  }
  settings.inputs.push_back(file);
  if (read_unpacked_start(file, 1000).find_first_not_of(" \t\r\n") == std::string::npos)
    return receivers;
  earth::Region region;
  for (const earth::Station& station : earth::read_stations(
           file, {.coordinates = earth::Coordinates::metres, .trust_headings = true}, region)) {
    if (station.in_degrees || station.on_ground)
      throw InputError("{}: expected x, y and z in metres", station.where);
    receivers.list.push_back({.station = station.code,
                              .where = station.where,
                              .position = {station.x, station.y, station.height}});
  }
  return receivers;
}

void read_outputs(Namelists& lists, Settings& settings) {
  Problem& problem = settings.problem;
  // Without an interval, or with one beyond the end, SeisSol writes at the end.
  const auto interval = [&](bool wanted, const std::string& name, double usual) {
    const double seconds = std::clamp(lists.number(name, usual), 0.0, problem.end_time);
    return wanted ? seconds : 0;
  };
  const double end = problem.end_time;
  Outputs& output = problem.output;
  output.volume_interval =
      interval(lists.flag("Output.WavefieldOutput", lists.integer("Output.Format", 10) == 6),
               "Output.TimeInterval", end);
  output.surface_interval =
      interval(lists.flag("Output.SurfaceOutput", false), "Output.SurfaceOutputInterval", end);
  output.energy_interval =
      interval(lists.flag("Output.EnergyOutput", false), "Output.EnergyOutputInterval", end);
  const double saving = lists.number("Output.CheckpointInterval", 0.0);
  if (lists.flag("Output.Checkpoint", true) && saving > 0)
    settings.checkpoint = {.enabled = true, .interval = saving};

  if (lists.flag("Output.ReceiverOutput", true) &&
      lists.number("Output.ReceiverOutputInterval", end) > 0 &&
      lists.number("Output.pickdt", 1.0) > 0) {
    problem.receivers = read_points(lists, "Output.RFileName", settings);
    problem.receivers.quantities = {"stress"};
    if (lists.flag("Output.ReceiverComputeRotation", false))
      problem.receivers.quantities.emplace_back("rotation_rate");
  }
  const int kind = lists.integer("DynamicRupture.OutputPointType", 0);
  if (problem.faults.empty()) return;
  output.fault_interval = interval(kind == 4 || kind == 5, "Elementwise.printTimeInterval_sec", 1);
  if (kind == 3 || kind == 5)
    problem.fault_receivers = read_points(lists, "Pickpoint.PPFileName", settings);
}

}  // namespace

std::optional<std::string> run_file_for(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file) || file.extension() == ".toml") return std::nullopt;
  const std::string start = read_unpacked_start(file, 1 << 14);
  std::string_view rest = start;
  std::string_view line;
  while (!rest.empty() && (line.empty() || line.starts_with('!'))) line = trim(take_line(rest));
  if (!line.starts_with('&') && to_lower(file.extension().string()) != ".par") return std::nullopt;
  return formatted("seissol = '''{}'''", file.filename());
}

Model read_model(Namelists& lists, const std::string& name, Settings& settings) {
  Model model(lists.input_file(name));
  std::ranges::copy(model.notes().files, std::back_inserter(settings.inputs));
  for (const std::string& warning : model.notes().warnings) {
    if (std::ranges::count(settings.warnings, warning) == 0) settings.warnings.push_back(warning);
  }
  return model;
}

Settings read_setup(const Communicator& comm, const std::filesystem::path& file,
                    const MeshChoice& mesh) {
  Namelists lists(file);
  Settings settings;
  refuse_other_physics(lists);
  settings.problem.end_time = lists.positive("AbortCriteria.EndTime", 15);
  const Model materials = read_materials(comm, lists, settings);
  read_rupture(comm, lists, settings);
  read_point_sources(lists, materials, settings);
  read_outputs(lists, settings);
  read_mesh_file(comm, lists, mesh, settings);
  account_for_the_rest(lists, settings);
  return settings;
}

}  // namespace seiche::wave::seissol
