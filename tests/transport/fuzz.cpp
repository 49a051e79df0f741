#include "tests/support/fuzz.hpp"

#include <cmath>
#include <stdexcept>

#include "core/base/text.hpp"
#include "core/grid/level_formulas.hpp"
#include "modules/transport/files/settings.hpp"

namespace seiche::testing {
namespace {

void read_formula_terms(const std::filesystem::path& path) {
  const MappedFile file(path, 1 << 20);
  const FormulaTerms terms = parse_formula_terms(file.text(), "lev");
  std::string again;
  for (const auto& [term, variable] : terms) again += formatted("{}: {} ", term, variable);
  if (parse_formula_terms(again, "lev") != terms) {
    throw std::logic_error("the terms do not come back");
  }
}

/// Leaves out run files that name files, whose wildcards could lead anywhere.
void read_tracers_and_emissions(const std::filesystem::path& path) {
  const RunFile run_file = RunFile::read(path);
  for (const Section& tracer : run_file.root().sections("tracer")) {
    if (tracer.kind("initial") == Section::Kind::section) return;
  }
  for (const Section& emission : run_file.root().sections("emission")) {
    if (emission.has("file") || emission.has("table")) return;
  }
  transport::Problem problem;
  problem.tracers = transport::read_tracers(run_file.root(), problem.clock);
  for (const transport::Tracer& tracer : problem.tracers) {
    if (!std::isfinite(tracer.decay_rate)) throw std::logic_error("a decay rate is not finite");
  }
  for (const transport::Emission& emission : transport::read_emissions(run_file.root(), problem)) {
    if (!(0 < emission.top && emission.top <= emission.bottom && emission.start < emission.end)) {
      throw std::logic_error("an emission has no place or no time");
    }
  }
}

}  // namespace

std::vector<FuzzedParser> fuzzed_parsers() {
  return {
      {"formula_terms.txt",
       {"ap: hyam b: hybm ps: aps", "A:hyam  B:hybm P0: P0 PS: PS", "sigma: lev ps: ps ptop: top"},
       read_formula_terms},
      {"run.toml",
       {seed_from("examples/transport/volcano/run.toml"),
        seed_from("examples/transport/dcmip.toml")},
       read_tracers_and_emissions}};
}

}  // namespace seiche::testing
