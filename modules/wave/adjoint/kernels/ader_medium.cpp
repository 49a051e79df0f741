// Forward and adjoint runs on tetrahedra.
#include <numeric>

#include "modules/wave/adjoint/kernels/ader_fields.hpp"
#include "modules/wave/adjoint/kernels/block_list.hpp"
#include "modules/wave/adjoint/method/ader_sources.hpp"
#include "modules/wave/kernels/injector.hpp"

namespace seiche::wave::adjoint {
namespace detail {

template <class T>
const Wavefield<T>& settled_fields(Stepper& stepper) {
  return *std::get<const Wavefield<T>*>(stepper.fields());
}

/// A forcing's part in the modes of its element.
struct SourceTrace {
  std::int64_t element;
  /// As Forcing::rates, in the fields of the modes.
  float rates[field_count];
};

/// `shapes` are (trace, mode), and `amounts` (trace, for stress or for velocity). The traces of an
/// element follow each other.
template <class T>
void take_back(const ModeMap<T>& map, Array<SourceTrace> traces, Array<float> shapes,
               Array<float> amounts, float* modes) {
  const std::int64_t count = std::ssize(traces);
  for_each_index(
      "seiche::wave::take_back_sources", count * map.modes, KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t first = item / map.modes;
        const int mode = static_cast<int>(item % map.modes);
        const std::int64_t element = traces(first).element;
        if (first > 0 && traces(first - 1).element == element) return;
        for (std::int64_t s = first; s < count && traces(s).element == element; ++s) {
          for (int c = 0; c < field_count && c < map.fields; ++c) {
            modes[map.place(element, mode, c)] -= amounts(2 * s + (c < vx ? 0 : 1)) *
                                                  shapes(s * map.modes + mode) * traces(s).rates[c];
          }
        }
      });
}

/// Reads a stepper's fields as modes. A moment's glut is no strain, and a force has been added half
/// a step ahead, so both are taken back.
template <class T>
class ModeReader {
 public:
  ModeReader(const Domain& domain, const Numbering& numbering, const BlockList<T>& blocks,
             const std::vector<double>& matrix, int fields, bool as_strain,
             std::vector<Forcing> forcings, const earth::Pulses& pulses)
      : domain_(domain),
        pulses_(pulses),
        forcings_(std::move(forcings)),
        matrix_(
            to_device("seiche::wave::mode_matrix", std::vector<T>(matrix.begin(), matrix.end()))) {
    const int size = cell_size(domain.scheme.order - 1);
    const int modes = static_cast<int>(matrix.size()) / size;
    constexpr std::int64_t lanes = team_lanes<T>;
    map_ = {blocks.data(),
            blocks.count(),
            matrix_.data(),
            modes,
            fields,
            as_strain,
            {lanes * modes * fields, lanes * fields, lanes}};
    std::stable_sort(forcings_.begin(), forcings_.end(),
                     [](const Forcing& a, const Forcing& b) { return a.cell < b.cell; });
    std::vector<std::size_t> order(forcings_.size());
    std::iota(order.begin(), order.end(), 0);
    const std::vector<double> deltas = project_deltas(domain, forcings_, order);
    std::vector<SourceTrace> traces;
    std::vector<float> shapes;
    for (const std::size_t s : order) {
      traces.push_back(
          trace_of(forcings_[s], blocks.element(numbering.element_of[forcings_[s].cell])));
      for (std::size_t first = 0; first < matrix.size(); first += size) {
        shapes.push_back(static_cast<float>(inner_product(
            std::span(matrix).subspan(first, size), std::span(deltas).subspan(s * size, size))));
      }
    }
    traces_ = to_device("seiche::wave::source_traces", traces);
    shapes_ = to_device("seiche::wave::source_modes", shapes);
    amounts_ = make_array<float>("seiche::wave::source_amounts", 2 * traces.size());
  }

  ModeMap<T>& map() { return map_; }

  void read(Stepper& stepper, double factor, float* modes) const {
    find_modes(settled_fields<T>(stepper), map_, static_cast<T>(factor), false, modes);
    if (stepper.rounds() == 0 || forcings_.empty()) return;
    const Clock& clock = domain_.clock;
    const double now = clock.tick * static_cast<double>(stepper.rounds() * clock.ticks_per_round());
    std::vector<float> amounts;
    for (const Forcing& forcing : forcings_) {
      const auto released = [&](double time) {
        return factor * pulses_.integral(forcing.pulse, std::min(time, forcing.end));
      };
      const double ahead =
          released(now + std::ldexp(clock.tick, domain_.cells[forcing.cell].cluster - 1));
      amounts.push_back(static_cast<float>(ahead - released(0)));
      amounts.push_back(static_cast<float>(ahead - released(now)));
    }
    copy_to_device(amounts_, amounts);
    take_back(map_, traces_, shapes_, amounts_, modes);
  }

 private:
  SourceTrace trace_of(const Forcing& forcing, std::int64_t element) const {
    SourceTrace trace{element, {}};
    const auto [moduli, shear, bulk] =
        domain_.scheme.attenuation.medium(domain_.cells[forcing.cell].material);
    const double mu = moduli.mu * (1 - std::accumulate(shear.begin(), shear.end(), 0.0));
    const double kappa = moduli.bulk() * (1 - std::accumulate(bulk.begin(), bulk.end(), 0.0));
    const double mean = (forcing.rates[sxx] + forcing.rates[syy] + forcing.rates[szz]) / 3;
    for (int c = 0; c < field_count; ++c) {
      double rate = forcing.rates[c];
      if (map_.as_strain && c < vx) {
        const double deviator = mu > 0 ? (c < 3 ? (rate - mean) / 2 : rate) / mu : 0;
        rate = strain_speed * (deviator + (c < 3 ? mean / (3 * kappa) : 0));
      }
      trace.rates[c] = static_cast<float>(rate);
    }
    return trace;
  }

  const Domain& domain_;
  const earth::Pulses& pulses_;
  std::vector<Forcing> forcings_;
  Array<T> matrix_;
  ModeMap<T> map_{};
  Array<SourceTrace> traces_;
  Array<float> shapes_;
  Array<float> amounts_;
};

/// Adds up the adjoint strain and velocity around one point of a source, times its pulse's
/// integral.
template <class T>
class CellListener {
 public:
  CellListener(const DiscreteProblem& run, const Numbering& numbering, const SourceHome& home)
      : run_(run),
        numbering_(numbering),
        source_(run.problem.sources.points[home.source]),
        stencil_(run, home),
        blocks_(elements()),
        reader_(run.domain, numbering, blocks_, identity(), field_count, true, {},
                run.problem.sources.pulses),
        sums_(make_array<float>("seiche::wave::source_sums",
                                blocks_.values(field_count * reader_.map().modes))) {}

  void listen(Stepper& adjoint, double time) {
    const double released = run_.problem.sources.pulses.integral(source_.pulse, time);
    find_modes(settled_fields<T>(adjoint), reader_.map(), static_cast<T>(released), true,
               sums_.data());
  }

  SourceDerivatives derivatives(double unit) {
    const std::vector<float> sums = to_host(sums_);
    std::vector<double> measured(std::size_t{stencil_places} * field_count);
    for (const SourceShare& share : stencil_.shares) {
      const std::int64_t element = blocks_.element(numbering_.element_of[share.cell]);
      for (int n = 0; n < std::ssize(share.weights) * field_count; ++n) {
        const int c = n % field_count;
        measured[share.source * field_count + c] +=
            unit / (c < vx ? strain_speed : 1) * share.weights[n / field_count] *
            sums[reader_.map().place(element, n / field_count, c)];
      }
    }
    return source_derivatives(run_.domain.comm, source_, stencil_.places, measured);
  }

 private:
  std::vector<GlobalIndex> elements() const {
    std::vector<GlobalIndex> found;
    for (const SourceShare& share : stencil_.shares)
      found.push_back(numbering_.element_of[share.cell]);
    return found;
  }
  std::vector<double> identity() const {
    const std::size_t size = cell_size(run_.domain.scheme.order - 1);
    std::vector<double> matrix(size * size);
    for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = 1;
    return matrix;
  }

  const DiscreteProblem& run_;
  const Numbering& numbering_;
  const PointSource& source_;
  CellStencil stencil_;
  BlockList<T> blocks_;
  ModeReader<T> reader_;
  Array<float> sums_;
};

/// What all shots share.
template <class T>
struct SharedCells {
  SharedCells(DiscreteProblem given, Reach reach)
      : run(std::move(given)),
        numbering(run.domain, team_lanes<T>),
        summed(reach == Reach::inside ? run.domain.inner_cells().size() : run.domain.cells.size()),
        inner(std::vector<GlobalIndex>(numbering.element_of.data(),
                                       numbering.element_of.data() + summed)),
        modes(orthonormal_modes(run.domain.scheme.order)),
        totals(summed * kernel_values) {}

  int mode_count() const {
    return static_cast<int>(modes.size()) / cell_size(run.domain.scheme.order - 1);
  }
  int sum_rows() const {
    const int mechanisms = run.domain.scheme.attenuation.mechanisms();
    return cell_sums + (mechanisms > 0 ? mode_count() * (1 + mechanisms) : 0);
  }
  std::int64_t filter_values() const {
    const bool with_layer = summed > run.domain.inner_cells().size();
    return with_layer ? std::int64_t{numbering.stretch_count} * team_lanes<T> * mode_count() * 2 *
                            mode_fields
                      : 0;
  }

  DiscreteProblem run;
  Numbering numbering;
  /// The first so many cells have kernels.
  std::size_t summed;
  BlockList<T> inner;
  std::vector<double> modes;
  std::vector<double> totals;
};

template <class T>
class CellAdjoint {
 public:
  CellAdjoint(SharedCells<T>& medium, const DiscreteProblem& run, const AdjointSource& source,
              const ModeMap<T>& forward)
      : medium_(medium),
        run_(run),
        forces_(cell_forces(run, source)),
        stepper_(Stepper::create(run.domain,
                                 {.forcings = forces_.forcings, .knots = forces_.pulses.knots()})),
        reader_(run.domain, medium.numbering, medium.inner, medium.modes, mode_fields, false,
                forces_.forcings, forces_.pulses),
        modes_(make_array<float>("seiche::wave::adjoint_modes",
                                 medium.inner.values(mode_fields * medium.mode_count()))),
        sums_(make_array<T>("seiche::wave::kernel_sums", medium.inner.values(medium.sum_rows()))),
        filters_(make_array<T>("seiche::wave::layer_filters", medium.filter_values())),
        correlation_{
            forward, reader_.map(), sums_.data(), medium.sum_rows(), {}, filters_.data(), 0, 0},
        friction_start_(source.friction_start),
        interval_(run.timeline.round_seconds * static_cast<double>(source.stride)) {
    correlation_.damping = static_cast<T>(run.domain.scheme.layer.damping * interval_);
    correlation_.frequency_shift =
        static_cast<T>(run.domain.scheme.layer.frequency_shift * interval_);
    const std::vector<double>& rates = run.domain.scheme.attenuation.rates();
    for (std::size_t l = 0; l < rates.size(); ++l)
      std::copy_n(relaxation_weights(rates[l] * interval_).begin(), 3, correlation_.weights[l]);
    if (!source.differentiates_sources) return;
    for (const SourceHome& home : homes_of_sources(run))
      listeners_.emplace_back(run, medium.numbering, home);
  }

  std::int64_t first_round() const { return forces_.first_round; }

  void step_back(const float* snapshot) {
    const std::int64_t round = forces_.first_round - stepper_->rounds();
    if (snapshot != nullptr) {
      reader_.read(*stepper_, 1, modes_.data());
      correlate_cells(settled_fields<T>(*stepper_), correlation_, snapshot, modes_.data());
      for (CellListener<T>& listener : listeners_)
        listener.listen(*stepper_, run_.timeline.time_after(round));
    }
    stepper_->set_friction(round > friction_start_);
    if (round > 0) stepper_->advance();
  }

  std::vector<SourceDerivatives> finish() {
    const double unit = forces_.unit * interval_;
    const std::vector<T> sums = to_host(sums_);
    for_each_item_on_host(medium_.summed, [&](std::size_t c) {
      const Cell& cell = run_.domain.cells[c];
      const auto element =
          static_cast<LocalIndex>(medium_.inner.element(medium_.numbering.element_of[c]));
      const auto sum = [&](int row) {
        return unit * cell.shape.volume() *
               sums[place_in_blocks<T>(element, medium_.sum_rows(), row)];
      };
      const auto found = kernels_from(sum(cell_work), sum(cell_p_work),
                                      cell.moduli.density * sum(cell_inertia), sum(cell_magnitude));
      for (int k = 0; k < kernel_values; ++k) medium_.totals[c * kernel_values + k] += found[k];
    });
    std::vector<SourceDerivatives> found;
    for (CellListener<T>& listener : listeners_) found.push_back(listener.derivatives(unit));
    return found;
  }

 private:
  SharedCells<T>& medium_;
  const DiscreteProblem& run_;
  CellForces forces_;
  std::unique_ptr<Stepper> stepper_;
  ModeReader<T> reader_;
  Array<float> modes_;
  Array<T> sums_;
  Array<T> filters_;
  CellCorrelation<T> correlation_;
  std::vector<CellListener<T>> listeners_;
  std::int64_t friction_start_;
  double interval_;
};

template <class T>
class CellShot final : public Shot {
 public:
  CellShot(SharedCells<T>& medium, DiscreteProblem placed)
      : medium_(medium),
        discretization_(as_discretization(std::move(placed))),
        run_(discrete_problem_of(*discretization_)),
        snapshots_(run_.domain, medium.numbering, medium.inner, medium.modes, field_count, true,
                   forcings_of(run_), run_.problem.sources.pulses) {}

  const Discretization& run() const override { return *discretization_; }
  Waves& start(const Recording& recording) override {
    waves_.reset();
    waves_ = discretization_->start(recording);
    return *waves_;
  }
  std::vector<std::span<char>> state() override {
    const Wavefield<T>& waves = settled_fields<T>(stepper_of(*waves_));
    return as_bytes<T>({waves.state, waves.memory, waves.stretch_memory});
  }
  void resume_at(std::int64_t rounds) override { stepper_of(*waves_).resume_at(rounds); }

  SnapshotShape snapshot_shape() const override {
    return {medium_.inner.count(), field_count * medium_.mode_count() * team_lanes<T>};
  }
  double adjoint_bytes() const override {
    const Numbering& n = medium_.numbering;
    const ArraySizes sizes{.cells = std::ssize(n.element_of),
                           .elements = std::ssize(n.cell_of),
                           .stretches = std::int64_t{n.stretch_count} * team_lanes<T>,
                           .trace_slots = n.slot_count};
    return Stepper::device_bytes(run_.domain.scheme, sizes) +
           1.0 * sizeof(T) *
               (medium_.filter_values() +
                medium_.inner.values(mode_fields * medium_.mode_count() + medium_.sum_rows()));
  }
  void take_snapshot(float* on_device) override {
    snapshots_.read(stepper_of(*waves_), 1, on_device);
  }
  void take_strain(float* on_device, std::int64_t stride) override {
    if (!strains_) {
      strains_.emplace(run_.domain, medium_.numbering, medium_.inner,
                       linear_values(run_.domain.scheme.order), stress_count, true,
                       forcings_of(run_), run_.problem.sources.pulses);
    }
    const std::int64_t strides[] = {4 * team_lanes<T>, team_lanes<T>, stride};
    std::copy_n(strides, 3, strains_->map().strides);
    strains_->read(stepper_of(*waves_), 1 / strain_speed, on_device);
  }
  std::complex<double> laplace_weight(std::complex<double> s, std::int64_t rounds) const override {
    return std::exp(-s * run_.timeline.time_after(rounds));
  }

  std::int64_t start_adjoint(const AdjointSource& source) override {
    return adjoint_.emplace(medium_, run_, source, snapshots_.map()).first_round();
  }
  void step_back(const float* snapshot) override { adjoint_->step_back(snapshot); }
  std::vector<SourceDerivatives> finish_adjoint() override { return adjoint_->finish(); }

 private:
  SharedCells<T>& medium_;
  std::unique_ptr<Discretization> discretization_;
  const DiscreteProblem& run_;
  ModeReader<T> snapshots_;
  std::optional<ModeReader<T>> strains_;
  std::unique_ptr<Waves> waves_;
  std::optional<CellAdjoint<T>> adjoint_;
};

template <class T>
class CellMedium final : public Medium {
 public:
  CellMedium(DiscreteProblem run, GroupNames names, Reach reach)
      : shared_(std::move(run), reach), names_(std::move(names)) {}

  std::unique_ptr<Shot> shoot(Problem event, Monitor& monitor) override {
    DiscreteProblem placed{std::move(event), shared_.run.domain};
    acquire(placed);
    report_plan(monitor, placed);
    return std::make_unique<CellShot<T>>(shared_, std::move(placed));
  }
  Pieces pieces() const override { return cell_pieces(shared_.run, names_, shared_.summed); }
  StrainPoints strain_points() const override {
    StrainPoints found = cell_gauss_points(shared_.run, names_);
    for (std::size_t n = 0; n < found.volumes.size(); ++n) {
      const auto element =
          static_cast<LocalIndex>(shared_.inner.element(shared_.numbering.element_of[n / 4]));
      found.places.push_back(place_in_blocks<T>(element, 4, static_cast<int>(n % 4)));
    }
    found.place_count = shared_.inner.values(4);
    return found;
  }
  std::vector<double> take_kernels() override {
    return std::exchange(shared_.totals, std::vector<double>(shared_.totals.size()));
  }

 private:
  SharedCells<T> shared_;
  GroupNames names_;
};

}  // namespace detail

std::unique_ptr<Medium> ader_dg_medium(const Communicator& comm, Problem problem,
                                       const std::optional<MeshedBox>& box, Reach reach) {
  const auto names = std::make_shared<GroupNames>();
  if (const auto* const arrays = std::get_if<Tetrahedra>(&problem.mesh))
    *names = arrays->volume_names;
  if (auto* const read = std::get_if<MeshReader>(&problem.mesh)) {
    *read = [names, given = *read](const Communicator& readers) {
      RawMesh mesh = given(readers);
      *names = mesh.volumes;
      return mesh;
    };
  }
  // One source stands for all, as only the mesh is wanted.
  problem.sources.points.resize(1);
  DiscreteProblem run =
      discretize(comm, std::move(problem), box, Distribution::partitioned, Monitor::silent());
  if (run.problem.single_precision)
    return std::make_unique<detail::CellMedium<float>>(std::move(run), *names, reach);
  return std::make_unique<detail::CellMedium<double>>(std::move(run), *names, reach);
}

}  // namespace seiche::wave::adjoint
