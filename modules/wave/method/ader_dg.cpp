// ADER-DG on tetrahedra, as the Solver sees it.
#include "core/checkpoint/checksum.hpp"
#include "core/parallel/binned_sum.hpp"
#include "modules/wave/fault/fault_log.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

std::vector<double> weighted_sums(const Domain& domain) {
  std::vector<BinnedSum> sums(7);
  for (const Cell& cell : domain.cells) {
    const Material& m = cell.material;
    double sides = cell.cluster;
    for (const Side& side : cell.sides) sides = 3 * sides + static_cast<double>(side.opposite);
    const std::array facts = {dot(cell.shape.centre(), {1, 3, 7}), m.vp, m.vs, m.density, 1 / m.qp,
                              m.is_fluid() ? 0 : 1 / m.qs,         sides};
    for (std::size_t k = 0; k < facts.size(); ++k)
      sums[k] += facts[k] * static_cast<double>(1 + cell.id % 251);
  }
  return BinnedSum::over_ranks(domain.comm, sums);
}

std::uint32_t checksum_of_cells(const Domain& domain) {
  RowChecksum checksum;
  std::vector<double> row;
  for (const Cell& cell : domain.cells) {
    const Material& m = cell.material;
    row = {m.vp, m.vs, m.density, m.qp, m.qs, static_cast<double>(cell.cluster)};
    for (const Vec3& corner : cell.shape.corners)
      row.insert(row.end(), {corner.x, corner.y, corner.z});
    for (const Side& side : cell.sides) row.push_back(static_cast<double>(side.opposite));
    checksum.add(cell.id, row);
  }
  return checksum.over_ranks(domain.comm);
}

std::optional<std::uint32_t> checksum_of_rock(const DiscreteProblem& run) {
  const Domain& domain = run.domain;
  if (!run.faults && !domain.scheme.anisotropic && !domain.scheme.relaxation_time) return {};
  RowChecksum checksum;
  for (const std::vector<double>* all : {&domain.anisotropic_constants, &domain.yield_constants}) {
    for (std::size_t c = 0; c < domain.cells.size() && !all->empty(); ++c) {
      const std::size_t rows = all->size() / domain.cells.size();
      checksum.add(domain.cells[c].id, std::span(*all).subspan(c * rows, rows));
    }
  }
  if (domain.comm.is_root())
    checksum.add(0, std::array{domain.scheme.relaxation_time.value_or(-1)});
  if (run.faults) fault::add_parameters(checksum, *run.faults);
  return checksum.over_ranks(domain.comm);
}

/// The cells that have this part of a record, and its name in a checkpoint.
struct SavedPart {
  SavedPart(const Domain& domain, int part)
      : name(part == 0 ? "cells" : formatted("stretch_{}", part)),
        first(domain.first_with(part)),
        ids(ids_of(std::span(domain.cells).subspan(first))),
        exists(domain.comm.any(!ids.empty())) {}

  std::string name;
  std::size_t first;
  std::vector<GlobalIndex> ids;
  bool exists;
};

void save_cells(const StateWriter& state, const Domain& domain, Stepper& stepper, int part) {
  const SavedPart saved(domain, part);
  if (!saved.exists) return;
  state.array(saved.name, saved.ids, stepper.record_size(part),
              [&](std::size_t first, std::size_t count, double* records) {
                const auto begin = static_cast<GlobalIndex>(saved.first + first);
                stepper.read_cells({begin, begin + static_cast<GlobalIndex>(count)}, records, part);
              });
}

void restore_cells(const StateReader& state, const Domain& domain, Stepper& stepper, int part) {
  const SavedPart saved(domain, part);
  if (!saved.exists) return;
  constexpr std::size_t batch = 4096;  // cells sent to the device at a time
  std::vector<std::size_t> cells;
  std::vector<double> records;
  state.array(saved.name, saved.ids, stepper.record_size(part),
              [&](std::size_t cell, const double* record) {
                cells.push_back(saved.first + cell);
                records.insert(records.end(), record, record + stepper.record_size(part));
                if (cells.size() < batch) return;
                stepper.write_cells(cells, records, part);
                cells.clear();
                records.clear();
              });
  stepper.write_cells(cells, records, part);
}

/// Collective.
Acquisition acquisition_of(const DiscreteProblem& run, const std::vector<Series>& recorded) {
  Acquisition acquisition{.forcings = forcings_of(run),
                          .sample_count = run.timeline.samples_within(run.timeline.rounds),
                          .sample_interval = run.timeline.sample_interval,
                          .ground = run.ground,
                          .track_peaks = run.problem.output.peak_velocity};
  std::vector<Pulse*> pulses;
  pulses.reserve(acquisition.forcings.size());
  for (Forcing& forcing : acquisition.forcings) pulses.push_back(&forcing.pulse);
  acquisition.knots = run.problem.sources.pulses.knots_for(pulses, acquisition.own_knots);
  for (const Hit& hit : run.receiver_places.hits) {
    for (const auto& [field, derivative, integrated] : recorded)
      acquisition.probes.push_back({hit.cell, hit.at, field, derivative, integrated});
  }
  return acquisition;
}

class AderWaves final : public Waves {
 public:
  AderWaves(const DiscreteProblem& run, const Recording& recording)
      : run_(run), probe_ids_(recording.ids) {
    Acquisition acquisition = acquisition_of(run, recording.series);
    if (run.faults) {
      acquisition.faults = &*run.faults;
      acquisition.after_tick = [this](std::int64_t tick) { faults_->after_tick(tick); };
    }
    stepper_ = Stepper::create(run.domain, acquisition);
    if (run.faults) faults_.emplace(run.domain, run.problem, *run.faults, *stepper_->faults());
  }

  Stepper& stepper() { return *stepper_; }

  void advance() override { stepper_->advance(); }
  std::int64_t rounds() const override { return stepper_->rounds(); }
  void set_friction(bool acts) override { stepper_->set_friction(acts); }

  void save(const StateWriter& state) override {
    for (int part = 0; part <= max_stretches; ++part)
      save_cells(state, run_.domain, *stepper_, part);
    if (faults_) faults_->save(state);
    if (run_.problem.plasticity)
      state.array("plastic", ids_of(run_.domain.cells), plastic_sums,
                  stepper_->read_plastic_sums());
    if (run_.problem.receivers.list.empty()) return;
    const std::int64_t samples = run_.timeline.samples_within(rounds());
    state.scalar("samples", static_cast<double>(samples));
    state.array("probes", probe_ids_, samples + 1, stepper_->read_probes(samples));
  }

  void restore(const StateReader& state, std::int64_t rounds) override {
    stepper_->resume_at(rounds);
    for (int part = 0; part <= max_stretches; ++part)
      restore_cells(state, run_.domain, *stepper_, part);
    if (faults_) faults_->restore(state, rounds * run_.domain.clock.ticks_per_round());
    if (run_.problem.plasticity)
      stepper_->write_plastic_sums(state.array("plastic", ids_of(run_.domain.cells), plastic_sums));
    if (run_.problem.receivers.list.empty()) return;
    const auto samples = static_cast<std::int64_t>(state.scalar("samples"));
    stepper_->write_probes(state.array("probes", probe_ids_, samples + 1), samples);
  }

  std::vector<double> samples(std::int64_t count) override {
    // Each record begins with the probe's integral.
    std::vector<double> values = stepper_->read_probes(count);
    for (std::int64_t p = 0; p < std::ssize(probe_ids_); ++p) {
      const auto first = values.begin() + p * (count + 1) + 1;
      std::copy(first, first + count, values.begin() + p * count);
    }
    values.resize(probe_ids_.size() * count);
    return values;
  }

  // Outputs leave the matched layer out.
  std::vector<Energy> energies() override {
    std::vector<Energy> energies = stepper_->energies();
    energies.resize(run_.domain.inner_cells().size());
    return energies;
  }
  std::vector<float> element_means() override {
    std::vector<float> means = stepper_->cell_means();
    means.resize(field_count * run_.domain.inner_cells().size());
    return means;
  }
  std::vector<float> ground_velocity() override { return stepper_->ground_velocity(); }
  const float* ground_on_device() override { return stepper_->ground_on_device(); }
  std::vector<double> peak_velocity() override { return stepper_->peak_velocity(); }
  void write_peak_velocity(const std::vector<double>& peaks) override {
    stepper_->write_peak_velocity(peaks);
  }

  Work work() override {
    const std::vector<double> means = stepper_->read_plastic_sums();
    std::vector<BinnedSum> sums(plastic_sums);
    for (std::size_t i = 0; i < means.size(); ++i) {
      if (means[i] != 0)
        sums[i % plastic_sums] += means[i] * run_.domain.cells[i / plastic_sums].shape.volume();
    }
    const std::vector<double> rock = BinnedSum::over_ranks(run_.domain.comm, sums);
    const RuptureAtTime slip = faults_ ? faults_->totals() : RuptureAtTime{};
    return {slip.prestress_work + rock[prestress_work_row], slip.friction_work,
            rock[plastic_work_row]};
  }
  std::vector<float> plastic_strain() override {
    const std::vector<double> means = stepper_->read_plastic_sums();
    std::vector<float> strains(means.empty() ? 0 : run_.domain.inner_cells().size());
    for (std::size_t c = 0; c < strains.size(); ++c)
      strains[c] = static_cast<float>(means[c * plastic_sums + plastic_strain_row]);
    return strains;
  }
  const RuptureResults* rupture() const override { return faults_ ? &*faults_ : nullptr; }

 private:
  const DiscreteProblem& run_;
  std::vector<GlobalIndex> probe_ids_;
  std::unique_ptr<Stepper> stepper_;
  std::optional<fault::FaultLog> faults_;
};

class AderDg final : public Discretization {
 public:
  explicit AderDg(DiscreteProblem run) : run_(std::move(run)) {}

  const DiscreteProblem& run() const { return run_; }

  const Communicator& comm() const override { return run_.domain.comm; }
  const Problem& problem() const override { return run_.problem; }
  const Timeline& timeline() const override { return run_.timeline; }
  const Attenuation& attenuation() const override { return run_.domain.scheme.attenuation; }

  // Stored checkpoints are recognised by it, so its bits must stay as they are.
  Signature signature() const override {
    return {.mesh_checksum = checksum_of_cells(run_.domain),
            .mesh_sums = weighted_sums(run_.domain),
            .time_step = run_.domain.clock.tick,
            .rock_checksum = checksum_of_rock(run_)};
  }
  GlobalIndex total_elements() const override { return run_.domain.total_cells; }
  double updates_per_second() const override { return run_.domain.clock.updates_per_second(); }
  double layer_crossing_time() const override { return run_.domain.scheme.layer.crossing_time; }

  std::vector<ReceiverShare> receiver_shares() const override {
    std::vector<ReceiverShare> shares;
    for (const Hit& hit : run_.receiver_places.hits) {
      const Cell& cell = run_.domain.cells[hit.cell];
      shares.push_back({hit.point, cell.id, cell.material.is_fluid()});
    }
    return shares;
  }
  SnapshotMesh ground() const override { return ground_mesh(run_); }
  SnapshotMesh elements() const override { return element_mesh(run_.domain); }

  // A projected delta function has a mean square of at most (coefficients / volume)^2, and each
  // share of a spread one has less.
  double source_norm() const override {
    double root = 0;
    for (const Forcing& forcing : forcings_of(run_)) {
      const Cell& cell = run_.domain.cells[forcing.cell];
      const double softest = cell.material.is_fluid()
                                 ? cell.moduli.bulk()
                                 : std::min(cell.moduli.mu, cell.moduli.bulk());
      double density = 0;
      for (int c = 0; c < field_count; ++c) {
        density +=
            forcing.rates[c] * forcing.rates[c] * (c < vx ? 1 / softest : cell.moduli.density);
      }
      root += run_.problem.sources.pulses.absolute_area(forcing.pulse) *
              cell_size(run_.domain.scheme.order - 1) * std::sqrt(density / cell.shape.volume());
    }
    return root;
  }

  // Once values have overflowed, the cell with the tightest step among them is the likely cause.
  HotSpot hot_spot(const std::vector<Energy>& energies) const override {
    const Domain& domain = run_.domain;
    const Cell* worst = nullptr;
    std::pair<double, double> most = {-1, 0};
    for (std::size_t c = 0; c < energies.size(); ++c) {
      const Cell& cell = domain.cells[c];
      const double density = (energies[c].kinetic + energies[c].strain) / cell.shape.volume();
      const std::pair score(std::isfinite(density) ? density : Bounds::far,
                            std::ldexp(1 / stable_step(cell, domain.scheme), cell.cluster));
      if (score <= most) continue;
      most = score;
      worst = &cell;
    }
    return {most.first, worst != nullptr ? worst->name() : ""};
  }

  std::vector<RankLoad> predict_loads(int ranks, const std::vector<Series>& series) override {
    return wave::predict_loads(run_, ranks, std::ssize(series));
  }
  std::unique_ptr<Waves> start(const Recording& recording) override {
    return std::make_unique<AderWaves>(run_, recording);
  }

 private:
  DiscreteProblem run_;
};

}  // namespace

std::unique_ptr<Discretization> as_discretization(DiscreteProblem run) {
  return std::make_unique<AderDg>(std::move(run));
}

const DiscreteProblem& discrete_problem_of(const Discretization& ader_dg) {
  return dynamic_cast<const AderDg&>(ader_dg).run();
}

Stepper& stepper_of(Waves& ader_dg) { return dynamic_cast<AderWaves&>(ader_dg).stepper(); }

std::unique_ptr<Discretization> discretize_ader_dg(const Communicator& comm, Problem problem,
                                                   const std::optional<MeshedBox>& box,
                                                   Distribution distribution, Monitor& monitor) {
  return as_discretization(discretize(comm, std::move(problem), box, distribution, monitor));
}

}  // namespace seiche::wave
