#include "tests/support/fuzz.hpp"

#include <stdexcept>

#include "modules/wave/adjoint/files/traces.hpp"
#include "modules/wave/files/mesh/readers.hpp"
#include "modules/wave/files/seissol/setup.hpp"
#include "modules/wave/files/settings.hpp"
#include "modules/wave/method/mesh.hpp"
#include "tests/wave/msh_samples.hpp"

namespace seiche::testing {
namespace {

using namespace wave;
namespace fs = std::filesystem;

void require(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

/// A run file beside `path`, in which FILE stands for its name.
Section settings_for(const fs::path& path, std::string text) {
  text.replace(text.find("FILE"), 4, path.filename().string());
  return RunFile(text, path.parent_path() / "run.toml").root();
}

void read_mesh(const fs::path& path) {
  RawMesh mesh = read_gmsh(Communicator::self(), path, {"rock", "2"});
  connect(Communicator::self(), mesh, {});
  for (const Cell& cell : mesh.cells) {
    require(cell.shape.volume() > 0, "an element has no volume");
    for (int f = 0; f < 4; ++f) {
      const Side& side = cell.sides[f];
      if (side.on_boundary()) continue;
      require(mesh.cells.at(side.neighbour()).sides[side.opposite % 4].opposite == 4 * cell.id + f,
              "a face's twin has another twin");
    }
  }
}

void read_depths(const fs::path& path) {
  RawMesh mesh{.cells = std::vector<Cell>(3)};
  mesh.cells[0].shape.corners[0].z = -10;
  mesh.cells[1].shape.corners[0].z = -1e4;
  mesh.cells[2].shape.corners[0].z = -1e6;
  const Section root = settings_for(path, "material = { table = 'FILE', outside = 'nearest' }");
  const Communicator comm = Communicator::self();
  assign_materials(comm, mesh, {read_material(comm, root.section("material"), {})});
  for (const Cell& cell : mesh.cells) {
    const Moduli moduli = cell.material.moduli();
    require(std::isfinite(moduli.p_impedance()) && moduli.bulk() > 0, "a material is impossible");
  }
}

void read_namelists(const fs::path& path) {
  seissol::Namelists lists(path);
  require(std::isfinite(lists.number("Output.pickdt", 1.0)), "a number is not finite");
  lists.numbers("Output.iOutputMask");
}

void read_easi(const fs::path& path) {
  const seissol::Model model(path);
  require(model.evaluate({{{1, 2, -3}, 1}, {{0, 0, 9}, 65}}, {"p", "q"}).size() == 4,
          "values are missing");
}

constexpr const char* easi_seed = R"(!Switch
[p]: !Any
  components:
    - !GroupFilter
      groups: [65]
      components: !FunctionMap {map: {p: "a = x; if (a < 0) { return 1; } return max(a, 2);"}}
    - !LayeredModel
      map: !AffineMap {matrix: {d: [0, 0, -1]}, translation: {d: 0}}
      interpolation: linear
      parameters: [p]
      nodes: {0: [1], 9: [2]}
[q]: !EvalModel
  parameters: [r]
  model: !LuaMap {returns: r, function: "function f(x) return {r = x.z} end"}
  components: !PolynomialMap {map: {q: [1, 2]}}
)";

/// Four samples of an upright sensor.
std::string sac_seed() {
  std::array<std::int32_t, 162> words{};
  words[0] = words[158] = 0x3f800000;  // 1.0F
  words[76] = 6;
  words[79] = 4;
  words[85] = words[105] = 1;
  std::string bytes(reinterpret_cast<const char*>(words.data()), sizeof words);
  return bytes.replace(440, 3, "BFZ").replace(600, 3, "HHZ");
}

void read_seismograms(const fs::path& path) {
  for (const adjoint::StoredTrace& stored : adjoint::read_traces(path, false).traces)
    require(stored.trace.interval > 0 && !stored.trace.values.empty(), "a trace is empty");
}

}  // namespace

std::vector<FuzzedParser> fuzzed_parsers() {
  using fixtures::two_cell_msh;
  return {
      {"mesh.msh",
       {two_cell_msh({}), two_cell_msh({.binary = true}), two_cell_msh({.blocks = true}),
        two_cell_msh({.blocks = true, .binary = true})},
       read_mesh},
      {"crust.csv",
       {seed_from("examples/wave/regional/crust.csv"),
        "depth vp vs rho\n0 1500 0 1000\n100 1500 0 1000\n100 4000 2000 2500\n9e3 7e3 4e3 3e3\n"},
       read_depths},
      {"parameters.par",
       {"! A title\n&Output\npickdt = 5d-3, Name = 'a b' ! note\niOutputMask = 0 1\n/\n"},
       read_namelists},
      {"model.yaml", {easi_seed}, read_easi},
      {"trace.sac", {sac_seed()}, read_seismograms},
  };
}

}  // namespace seiche::testing
