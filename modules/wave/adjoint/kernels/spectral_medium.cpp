// Forward and adjoint runs on spectral elements, which share one medium on the device.
#include "core/parallel/device_memory.hpp"
#include "modules/wave/adjoint/kernels/block_list.hpp"
#include "modules/wave/adjoint/kernels/spectral_correlation.hpp"
#include "modules/wave/adjoint/method/spectral_sources.hpp"
#include "modules/wave/spectral/injector.hpp"

namespace seiche::wave::adjoint {
namespace detail {

using spectral::Brick;
using spectral::element_nodes;
using spectral::place_of;

inline std::vector<GlobalIndex> numbers_in(const spectral::Block& held,
                                           const std::vector<Brick>& bricks) {
  std::vector<GlobalIndex> numbers(bricks.size());
  for (std::size_t i = 0; i < bricks.size(); ++i) numbers[i] = held.number(bricks[i]);
  return numbers;
}

/// `totals` are (element, node, SumRow).
template <class T>
void add_sums(Array<T> sums, int sum_rows, Array<std::int64_t> elements, double unit,
              Array<double> totals) {
  for_each_index(
      "seiche::wave::add_kernels", std::ssize(elements), KOKKOS_LAMBDA(std::int64_t e) {
        for (int i = 0; i < kernel_values * element_nodes; ++i) {
          totals((e * element_nodes + i % element_nodes) * kernel_values + i / element_nodes) +=
              unit * sums(place_of<T>(elements(e), sum_rows * element_nodes, i));
        }
      });
}

inline std::vector<Brick> bricks_of(const spectral::Block& block) {
  std::vector<Brick> bricks(block.count());
  for (GlobalIndex e = 0; e < block.count(); ++e) bricks[e] = block.brick(e);
  return bricks;
}

/// What all shots share.
template <class T>
struct SharedMedium {
  SharedMedium(spectral::Run given, Reach reach)
      : run(std::move(given)),
        with_layer(reach == Reach::with_layer),
        summed(with_layer ? run.mesh.owned() : run.mesh.owned_inner()),
        held(run.mesh.owned().widened().overlap(run.mesh.all())),
        bricks(bricks_of(summed)),
        inner(numbers_in(held, bricks)),
        field(spectral::start_in<T>(run, {}, nullptr)->field()) {
    field.parts = {};
    field.before = field.memory = field.measures = {};
    std::vector<std::int64_t> numbers;
    for (const Brick& brick : bricks) numbers.push_back(inner.element(held.number(brick)));
    elements = to_device("seiche::wave::inner_elements", numbers);
    totals =
        make_array<double>("seiche::wave::kernels", bricks.size() * kernel_values * element_nodes);
  }

  int sum_rows() const {
    return last_divergence + (field.mechanisms > 0 ? 1 + field.mechanisms : 0);
  }
  std::size_t filter_values() const {
    return with_layer ? field.layers.size() / spectral::layer_rows * filter_rows : 0;
  }

  spectral::Run run;
  bool with_layer;
  spectral::Block summed;
  spectral::Block held;
  std::vector<Brick> bricks;
  BlockList<T> inner;
  spectral::Wavefield<T> field;
  Array<std::int64_t> elements;
  Array<double> totals;
};

/// Adds up the adjoint displacement around one point of a source, times its time function.
template <class T>
class SourceListener {
 public:
  SourceListener(const spectral::Run& run, const spectral::Block& held, std::size_t point,
                 std::int64_t stride)
      : stencil_(run, point),
        held_(held),
        blocks_(numbers_in(held, stencil_.bricks())),
        sums_(make_array<T>("seiche::wave::source_sums", blocks_.values(snapshot_rows))) {
    const Sources& sources = run.problem.sources;
    Pulse pulse = sources.points[point].pulse;
    pulse.t0 -= run.warp_origin();
    const spectral::Emitter emitter{pulse, sources.pulses.end(pulse),
                                    sources.points[point].tensor == earth::Tensor{}};
    spectral::TimeWarp warp = run.warp();
    for (std::int64_t n = 0; n < run.timeline.rounds; n += stride) {
      const double time = static_cast<double>(n);
      const bool over = (time - spectral::TimeWarp::overrun(time) - 4) * run.step() > emitter.end;
      const spectral::StepWeights fed = over ? spectral::StepWeights{n, {1}} : warp.warp(n + 1);
      double& value = history_.emplace_back();
      for (std::int64_t m = fed.first; m < fed.end(); ++m)
        value += fed.at(m) *
                 emitter.value(static_cast<double>(m), run.step(), sources.pulses.knots().data());
    }
  }

  void listen(const spectral::StepArrays<T>& adjoint, std::int64_t snapshot) const {
    add_displacement(adjoint, blocks_.data(), blocks_.count(), static_cast<T>(history_[snapshot]),
                     sums_.data());
  }
  SourceDerivatives derivatives(double unit) const {
    const std::vector<T> sums = to_host(sums_);
    return stencil_.derivatives([&](const Brick& brick, int component, int node) {
      return unit * sums[place_of<T>(blocks_.element(held_.number(brick)), snapshot_rows,
                                     component * element_nodes + node)];
    });
  }

 private:
  SourceStencil stencil_;
  spectral::Block held_;
  BlockList<T> blocks_;
  Array<T> sums_;
  std::vector<double> history_;  // at each snapshot
};

template <class T>
class AdjointRun {
 public:
  AdjointRun(const SharedMedium<T>& medium, const spectral::Run& forward,
             const AdjointSource& source, const ReceiverForces& forces)
      : medium_(medium),
        run_(with_receivers_as_sources(forward)),
        waves_(spectral::start_in<T>(run_, {}, &medium.field)),
        changes_(to_device("seiche::wave::adjoint_forces",
                           std::vector<T>(forces.changes.begin(), forces.changes.end()))),
        sums_(make_array<T>("seiche::wave::kernel_sums",
                            medium.inner.values(medium.sum_rows() * element_nodes))),
        filters_(make_array<T>("seiche::wave::layer_filters", medium.filter_values())),
        correlation_{medium.inner.data(),
                     medium.inner.count(),
                     sums_.data(),
                     medium.sum_rows(),
                     medium.with_layer ? filters_.data() : nullptr,
                     static_cast<T>(source.stride),
                     {}},
        round_(forces.first_round),
        stride_(source.stride),
        friction_start_(source.friction_start),
        unit_(forces.unit * static_cast<double>(source.stride)) {
    place_forces();
    const std::vector<double>& rates = run_.mesh.attenuation().rates();
    for (std::size_t l = 0; l < rates.size(); ++l) {
      std::copy_n(relaxation_weights(rates[l] * run_.step() * static_cast<double>(stride_)).begin(),
                  3, correlation_.weights[l]);
      correlation_.weights[l][3] =
          static_cast<T>(1 / spectral::Relaxation(rates[l], run_.step()).gain);
    }
    for (std::size_t p = 0; source.differentiates_sources && p < forward.source_places.size(); ++p)
      listeners_.emplace_back(forward, medium.held, p, stride_);
  }

  void step_back(const float* snapshot) {
    spectral::add_changes(targets_, shares_, changes_.data() + waves_->rounds() * shares_.size(),
                          waves_->field().loads);
    waves_->set_friction(round_ >= friction_start_);
    if (snapshot != nullptr) {
      correlate_before(waves_->arrays(), correlation_, snapshot);
      for (const SourceListener<T>& listener : listeners_)
        listener.listen(waves_->arrays(), round_ / stride_);
    }
    waves_->advance();
    if (snapshot != nullptr) correlate_after(waves_->arrays(), correlation_, snapshot);
    --round_;
  }

  std::vector<SourceDerivatives> finish() const {
    add_sums(sums_, medium_.sum_rows(), medium_.elements, unit_, medium_.totals);
    std::vector<SourceDerivatives> found;
    for (const SourceListener<T>& listener : listeners_)
      found.push_back(listener.derivatives(unit_));
    return found;
  }

 private:
  void place_forces() {
    spectral::Blocks<T>& blocks = waves_->blocks();
    std::vector<spectral::EmitterShare<T>> shares;
    std::vector<spectral::LoadTarget> targets;
    for (const spectral::SourceShare& given : run_.sources) {
      const LocalIndex element = blocks.within(blocks.extras_of(given.brick).load, given.brick);
      const auto first = static_cast<LocalIndex>(shares.size());
      if (targets.empty() || targets.back().element != element)
        targets.push_back({element, first, first});
      for (int c = 0; c < 3; ++c, ++targets.back().end) {
        spectral::EmitterShare<T> share{static_cast<LocalIndex>(3 * given.source + c), {}, {}};
        for (int axis = 0; axis < 3; ++axis)
          std::copy_n(given.weights[axis].begin(), spectral::edge_nodes, share.weights[axis]);
        share.components[vx + c] = 1;
        shares.push_back(share);
      }
    }
    shares_ = to_device("seiche::wave::adjoint_shares", shares);
    targets_ = to_device("seiche::wave::adjoint_elements", targets);
  }

  const SharedMedium<T>& medium_;
  spectral::Run run_;
  std::unique_ptr<spectral::ElementWaves<T>> waves_;
  Array<T> changes_;
  Array<spectral::EmitterShare<T>> shares_;
  Array<spectral::LoadTarget> targets_;
  Array<T> sums_;
  Array<T> filters_;
  Correlation<T> correlation_;
  std::vector<SourceListener<T>> listeners_;
  std::int64_t round_;
  std::int64_t stride_;
  std::int64_t friction_start_;
  double unit_;
};

template <class T>
class SpectralShot final : public Shot {
 public:
  SpectralShot(const SharedMedium<T>& medium, Problem event, const Monitor& monitor)
      : medium_(medium), run_(medium.run) {
    run_.problem = std::move(event);
    acquire(run_, monitor);
    discretization_ = as_discretization(run_);
  }

  const Discretization& run() const override { return *discretization_; }
  Waves& start(const Recording& recording) override {
    waves_.reset();
    waves_ = spectral::start_in<T>(run_, recording, &medium_.field);
    return *waves_;
  }
  std::vector<std::span<char>> state() override {
    const spectral::Wavefield<T>& f = waves_->field();
    return as_bytes<T>({f.parts[0], f.parts[1], f.before, f.memory, f.layers, f.loads});
  }
  void resume_at(std::int64_t rounds) override { waves_->resume_at(rounds); }

  SnapshotShape snapshot_shape() const override {
    return {medium_.inner.count(), snapshot_rows * team_lanes<T>};
  }
  double adjoint_bytes() const override {
    const double per_receiver =
        3.0 * run_.timeline.rounds + spectral::Wavefield<T>::size(1, spectral::load_rows);
    return device_bytes(run_, run_.mesh.owned(), 0) +
           sizeof(T) * (per_receiver * run_.receivers.size() + medium_.filter_values() +
                        medium_.inner.values(medium_.sum_rows() * element_nodes));
  }
  void take_snapshot(float* on_device) override {
    copy_displacement(waves_->arrays(), medium_.inner.data(), medium_.inner.count(), on_device);
  }
  void take_strain(float* on_device, std::int64_t stride) override {
    project_strain(waves_->arrays(), medium_.inner.data(), medium_.inner.count(), on_device,
                   stride);
  }
  // This undoes the warp of time.
  std::complex<double> laplace_weight(std::complex<double> s, std::int64_t rounds) const override {
    return std::exp(-s * run_.warp_origin() -
                    2.0 * static_cast<double>(rounds + 1) * std::asinh(s * run_.step() / 2.0));
  }

  std::int64_t start_adjoint(const AdjointSource& source) override {
    const ReceiverForces forces = receiver_forces(run_, source);
    adjoint_.emplace(medium_, run_, source, forces);
    return forces.first_round;
  }
  void step_back(const float* snapshot) override { adjoint_->step_back(snapshot); }
  std::vector<SourceDerivatives> finish_adjoint() override { return adjoint_->finish(); }

 private:
  const SharedMedium<T>& medium_;
  spectral::Run run_;
  std::unique_ptr<Discretization> discretization_;
  std::unique_ptr<spectral::ElementWaves<T>> waves_;
  std::optional<AdjointRun<T>> adjoint_;
};

template <class T>
class SpectralMedium final : public Medium {
 public:
  SpectralMedium(spectral::Run run, Reach reach) : shared_(std::move(run), reach) {}

  std::unique_ptr<Shot> shoot(Problem event, Monitor& monitor) override {
    return std::make_unique<SpectralShot<T>>(shared_, std::move(event), monitor);
  }
  Pieces pieces() const override { return node_pieces(shared_.run, shared_.summed); }
  StrainPoints strain_points() const override {
    StrainPoints found = gauss_pieces(shared_.run);
    for (const Brick& brick : bricks_of(shared_.run.mesh.owned_inner())) {
      const std::int64_t element = shared_.inner.element(shared_.held.number(brick));
      for (int point = 0; point < 27; ++point)
        found.places.push_back(place_of<T>(element, 27, point));
    }
    found.place_count = shared_.inner.values(27);
    return found;
  }
  std::vector<double> take_kernels() override {
    std::vector<double> kernels = to_host(shared_.totals);
    clear(shared_.totals);
    const spectral::HexMesh& mesh = shared_.run.mesh;
    const double step = shared_.run.step();
    for_each_on_host(ceil_div<std::size_t>(shared_.bricks.size(), 64), [&](std::size_t run) {
      for (std::size_t e = 64 * run; e < std::min(64 * (run + 1), shared_.bricks.size()); ++e) {
        const spectral::Shape shape = mesh.shape(shared_.bricks[e]);
        for (int node = 0; node < element_nodes; ++node) {
          double* const k = &kernels[(e * element_nodes + node) * kernel_values];
          const double mass = shape.volume(node) * mesh.material(shared_.bricks[e], node).density;
          std::ranges::copy(kernels_from(k[work_sum], k[p_work_sum],
                                         mass * k[inertia_sum] / (step * step), k[magnitude_sum]),
                            k);
        }
      }
    });
    return kernels;
  }

 private:
  SharedMedium<T> shared_;
};

}  // namespace detail

std::unique_ptr<Medium> spectral_medium(const Communicator& comm, Problem problem,
                                        const MeshedBox& box, Reach reach, const Monitor& monitor) {
  problem.sources = {};
  spectral::Run run = spectral::mesh_problem(comm, std::move(problem), box, monitor);
  run.timeline.round_seconds = run.stepping.tick;
  require_device_memory(comm, 2 * device_bytes(run, run.mesh.owned(), 0));
  if (run.problem.single_precision)
    return std::make_unique<detail::SpectralMedium<float>>(std::move(run), reach);
  return std::make_unique<detail::SpectralMedium<double>>(std::move(run), reach);
}

}  // namespace seiche::wave::adjoint
