// CAM-SE's tracer step (Dennis et al. 2012, Int. J. High Perform. Comput. Appl. 26): spectral
// elements for
//   ∂(Δp q)/∂t = -∇·(v Δp q) - ν Δp ∇⁴q,
// with the strong-stability-preserving Runge-Kutta scheme of three stages and second order: three
// limited forward Euler stages of half a step each, then (old + 2 new) / 3.
//
// Without the limiter, its transpose is the same scheme on reversed winds with q ∇·(v Δp) + v Δp·∇q
// for the divergence. The two forms differ for a field as sharp as a receptor's.
#include "core/layout/strict_arithmetic.hpp"
#include "modules/transport/kernels/scheme.hpp"
#include "modules/transport/kernels/step_air.hpp"

namespace seiche::transport {
namespace {

/// On a CPU the chunks of many tracers share an element's air, so it is stored for them. Where
/// levels are packed there are few, and each stage works it out again: storing it makes a whole run
/// with two tracers take 1.4 times as long on an AVX-512 core. A GPU's chunk holds all tracers.
template <class LevelPack>
constexpr bool stores_elements = !on_gpu && levels_in_pack<LevelPack> == 1;

/// Both are (row, level pack in the group).
template <class LevelPack>
struct StoredAir {
  Matrix<ElementAir<LevelPack, stages>> elements;
  Matrix<NodeAir<LevelPack>> nodes;
};

template <class LevelPack>
void store_air(const Mesh& mesh, const StepAir& air, int level_packs,
               const StoredAir<LevelPack>& stored) {
  if constexpr (stores_elements<LevelPack>) {
    for_each_column("seiche::transport::stage_air", {0, mesh.subdomain.own_elements, level_packs},
                    [&](int e, int level_pack, int /*column*/) {
                      air.of_element(e, level_pack, 0, stored.elements(e, level_pack));
                    });
  }
  for_each_column(
      "seiche::transport::node_air", {0, mesh.subdomain.touched_nodes, level_packs},
      KOKKOS_LAMBDA(int node, int level_pack, int /*column*/) {
        stored.nodes(node, level_pack) = air.of_node<LevelPack>(node, level_pack);
      });
}

/// What an element's kernels need of the mesh.
struct ElementTables {
  Stiffness stiffness;
  Points<int> nodes;
  std::array<int, 8> neighbours;
};

void fill_tables(const Mesh& mesh, const Array<ElementTables>& tables) {
  const auto stiffness = mesh.stiffness;
  const auto points = mesh.points;
  const auto neighbours = mesh.neighbours;
  for_each_item(
      "seiche::transport::element_tables", mesh.subdomain.own_elements, KOKKOS_LAMBDA(int e) {
        tables(e) = {stiffness(e), points(e), neighbours(e)};
      });
}

/// What the kernels of a step work on: one chunk of tracers and the work space beside it.
template <class LevelPack>
struct EulerianWork {
  Array<int> first_node;
  StoredAir<LevelPack> air;
  Matrix<double> tracers;
  Matrix<double> staged;
  Matrix<double> laplacian;
  Ranges ranges;
  bool limited = false;
  bool damped = false;
};

template <class T>
SEICHE_INLINE void prefetch_all(const T& object) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t byte = 0; byte < sizeof(T); byte += cache_line)
    prefetch(reinterpret_cast<const char*>(&object) + byte);
}

/// Bounds that the limiter never meets, and that do not overflow when multiplied by the air.
constexpr double unbounded = 1e200;

/// Gives the change of the mixing ratio at each point, times the air there after the stage. Working
/// with departures from one point's value and with changes keeps a uniform tracer exactly uniform,
/// and makes the rounding of the mass as small as the changes.
template <class LevelPack, int Stage, bool Adjoint>
struct EulerStage {
  using Tables = ElementTables;

  Array<Tables> tables;
  EulerianWork<LevelPack> work;

  /// An element's arithmetic fills a CPU's window, so it cannot look ahead by itself.
  SEICHE_INLINE void prefetch_element(int e, int level_pack, int column) const {
    if (on_gpu || e >= static_cast<int>(tables.size())) return;
    if constexpr (stores_elements<LevelPack>) {
      prefetch_all(work.air.elements(e, level_pack).flux);
      prefetch_all(work.air.elements(e, level_pack).stage[Stage]);
    }
    if (Stage == last_stage) prefetch_all(tables(e).stiffness);
    prefetch(&tables(e).nodes);
    for (int node = work.first_node(e); node < work.first_node(e + 1); ++node) {
      prefetch(&work.staged(node, column));
      if (Stage != 1) prefetch(&work.tracers(node, column));
      if (Stage == last_stage) prefetch(&work.laplacian(node, column));
    }
  }

  SEICHE_INLINE Points<Lanes> operator()(int e, int level_pack, int column,
                                         const Tables& own) const {
    return (*this)(e, level_pack, column, own, work.air.elements(e, level_pack));
  }

  /// `shared` holds all stages, or this one alone.
  template <int Count>
  SEICHE_INLINE Points<Lanes> operator()(int e, int level_pack, int column, const Tables& own,
                                         const ElementAir<LevelPack, Count>& shared) const {
    prefetch_element(e + 2, level_pack, column);
    if constexpr (Adjoint) {
      return transposed(column, own, shared);
    } else {
      return limited(e, column, own, shared);
    }
  }

  template <int Count>
  SEICHE_INLINE Points<Lanes> transposed(int column, const Tables& own,
                                         const ElementAir<LevelPack, Count>& shared) const {
    Points<Lanes> mass{};
    if (Stage == last_stage) {
      mass = weak_laplacian(own.stiffness, gather<Lanes>(work.laplacian, own.nodes, column));
      for_points([&](int p) SEICHE_INLINE_LAMBDA { mass[p] *= shared.damping; });
    }
    const auto q = gather<Lanes>(Stage == 0 ? work.tracers : work.staged, own.nodes, column);
    const auto value = [&](int p) SEICHE_INLINE_LAMBDA { return q[p]; };
    sweep<Form::strong, 1>(value, [&](int p, const Lanes& slope) SEICHE_INLINE_LAMBDA {
      mass[p] -= shared.flux.xi[p] * slope;
    });
    sweep<Form::strong, side_points>(value, [&](int p, const Lanes& slope) SEICHE_INLINE_LAMBDA {
      mass[p] -= shared.flux.eta[p] * slope;
    });
    return mass;
  }

  template <int Count>
  SEICHE_INLINE Points<Lanes> limited(int e, int column, const Tables& own,
                                      const ElementAir<LevelPack, Count>& shared) const {
    const StageAir<LevelPack>& air = shared.stage[Stage % Count];
    // No branch stands between these reads, so that a GPU has them all under way together. Without
    // hyperviscosity the Laplacians are zero.
    Range range = work.ranges.at(e, column);
    SEICHE_UNROLL
    for (const int neighbour : own.neighbours) range.include(work.ranges.at(neighbour, column));
    Points<Lanes> mass{};
    if (Stage == last_stage)
      mass = weak_laplacian(own.stiffness, gather<Lanes>(work.laplacian, own.nodes, column));
    auto q = gather<Lanes>(Stage == 0 ? work.tracers : work.staged, own.nodes, column);
    forget_reads();
    const Lanes base = q[0];
    for_points([&](int p) SEICHE_INLINE_LAMBDA {
      q[p] -= base;
      const Lanes carried = air.before[p] * q[p];
      mass[p] = Stage == last_stage ? carried + shared.damping * mass[p] : carried;
    });
    const auto lose = [&](int p, const Lanes& outflow) SEICHE_INLINE_LAMBDA { mass[p] -= outflow; };
    sweep<Form::strong, 1>([&](int p) SEICHE_INLINE_LAMBDA { return shared.flux.xi[p] * q[p]; },
                           lose);
    sweep<Form::strong, side_points>(
        [&](int p) SEICHE_INLINE_LAMBDA { return shared.flux.eta[p] * q[p]; }, lose);
    range = {range.low - base, range.high - base};
    // The middle stage saves an exchange: it reuses the first stage's ranges.
    if (Stage == 1) range.include(range_of(q));
    if (!work.limited) range = {splat(-unbounded), splat(unbounded)};
    limit(mass, air.after, range);
    for_points([&](int p) SEICHE_INLINE_LAMBDA { mass[p] -= air.after.mass[p] * q[p]; });
    return mass;
  }
};

/// The same where the elements' air is not stored.
template <class LevelPack, int Stage, bool Adjoint>
struct StageWithAir : EulerStage<LevelPack, Stage, Adjoint> {
  using Shared = ElementAir<LevelPack, 1>;

  StepAir step;

  SEICHE_INLINE void prefetch_air(int e, int level_pack) const {
    if (on_gpu || e >= static_cast<int>(step.metric.size())) return;
    prefetch_all(step.metric(e));
    prefetch_all(step.correction(e));
    for (int node = this->work.first_node(e); node < this->work.first_node(e + 1); ++node) {
      for (int axis = 0; axis < 3; ++axis)
        prefetch(&step.fluxes(node, (3 * level_pack + axis) * lanes));
      prefetch(&step.thinning(node, level_pack * lanes));
      prefetch(&this->work.air.nodes(node, level_pack).per_mass[Stage]);
    }
  }

  SEICHE_INLINE void share(int e, int level_pack, Shared& air) const {
    prefetch_air(e + 2, level_pack);
    step.of_element(e, level_pack, Stage, air);
  }
};

/// Adds the summed increments of a stage to a node's mixing ratio.
template <class LevelPack, int Stage>
struct Increment {
  Matrix<NodeAir<LevelPack>> air;
  Matrix<double> tracers;
  Matrix<double> staged;

  struct Read {
    Lanes before;
    Lanes old;
    LevelPack per_mass;
    LevelPack new_share;
  };

  SEICHE_INLINE Read read(int node, int level_pack, int column) const {
    return {load(&(Stage == 0 ? tracers : staged)(node, column)), load(&tracers(node, column)),
            air(node, level_pack).per_mass[Stage], air(node, level_pack).new_share};
  }

  SEICHE_INLINE void operator()(int node, int column, const Read& at, const Lanes& mass) const {
    // Which kernel adds up a node depends on the ranks, so all must round alike.
    const auto changed = [&](const Lanes& value) SEICHE_INLINE_LAMBDA {
      return strict::multiply_add<Lanes>(at.per_mass - Lanes{}, mass, value);
    };
    if constexpr (Stage == last_stage) {
      store(&tracers(node, column), at.old + changed(at.new_share * (at.before - at.old)));
    } else {
      store(&staged(node, column), changed(at.before));
    }
  }
};

/// Also records the ranges for the last stage, while the values are at hand.
template <class LevelPack>
struct FirstLaplacian {
  using Tables = ElementTables;

  Array<Tables> tables;
  EulerianWork<LevelPack> work;

  SEICHE_INLINE Points<Lanes> operator()(int e, int /*level_pack*/, int column,
                                         const Tables& own) const {
    if (const int next = e + 2; !on_gpu && next < static_cast<int>(tables.size())) {
      prefetch_all(tables(next));
      for (int node = work.first_node(next); node < work.first_node(next + 1); ++node) {
        prefetch(&work.staged(node, column));
        prefetch(&work.laplacian(node, column));
      }
    }
    const auto q = gather<Lanes>(work.staged, own.nodes, column);
    work.ranges.set(e, column, range_of(q));
    return weak_laplacian(own.stiffness, q);
  }
};

template <class LevelPack, bool Adjoint>
class Eulerian : public Scheme {
 public:
  Eulerian(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape, const Method& method)
      : shape_(shape),
        hyperviscosity_(method.hyperviscosity),
        tables_(list.unset<ElementTables>("element tables", n.own_elements)) {
    const int level_packs = shape.chunk_level_packs();
    work_.air = {{list, "stage air", stores_elements<LevelPack> ? n.own_elements : 0, level_packs},
                 {list, "node air", n.touched_nodes, level_packs}};
    work_.staged = {list, "staged tracers", n.touched_nodes, shape.width()};
    work_.laplacian = {list, "tracer Laplacians", n.touched_nodes, shape.width()};
    work_.ranges = {list, n.local_elements, shape.width()};
    count_exchange(list, n.ghost_elements(), work_.ranges.bounds.width);
    work_.limited = method.limited;
    work_.damped = method.hyperviscosity > 0;
  }

  void advance(const Mesh& mesh, const AirFlow& flow, const Air& air, double dt,
               const Field& tracers, Monitor& monitor) override {
    monitor.enter_phase("Euler stages");
    if (!std::exchange(has_tables_, true)) fill_tables(mesh, tables_);
    work_.first_node = mesh.first_node;
    step_ = {mesh.metric, mesh.points, mesh.area, flow.correction, air, dt, hyperviscosity_};
    for (int group = 0; group < shape_.level_groups(); ++group) {
      step_.fluxes = flow.flux.chunk(group);
      step_.thinning = air.thinning.chunk(group);
      step_.first_level = shape_.first_level(group);
      store_air(mesh, step_, shape_.level_packs_in(group), work_.air);
      for (int tracer_group = 0; tracer_group < shape_.component_groups(); ++tracer_group) {
        work_.tracers = tracers.chunk(group, tracer_group);
        advance_chunk(mesh, tracer_loop(shape_, group, mesh.subdomain.own_elements), monitor);
      }
    }
  }

  void adapt(const Method& method) override { hyperviscosity_ = method.hyperviscosity; }

  double values_sent(const PredictedSubdomain& n) const override {
    const int sums = stages + (work_.damped ? 1 : 0);
    const int bounds = work_.limited ? 4 : 0;  // two of them, twice
    const int levels = ceil_div(shape_.levels, shape_.packed_levels) * shape_.packed_levels;
    return 1.0 * shape_.components *
           (1.0 * levels * sums * n.sent_points +
            1.0 * shape_.level_groups() * shape_.chunk_levels * bounds * n.ghost_elements());
  }

 private:
  void advance_chunk(const Mesh& mesh, const LoopRange& elements, Monitor& monitor) {
    const auto share_ranges = [&] {
      if (work_.limited) mesh.element_ghosts.start(work_.ranges.bounds.rows()).finish();
    };
    if (work_.limited) find_ranges(mesh, elements, work_.tracers, work_.ranges);
    share_ranges();
    take_stage<0>(mesh, elements);
    take_stage<1>(mesh, elements);
    if (work_.damped) {
      monitor.enter_phase("hyperviscosity");
      direct_stiffness_sum<Lanes>(mesh, "seiche::transport::laplacian", elements.level_packs,
                                  elements.packs, FirstLaplacian<LevelPack>{tables_, work_},
                                  PerArea{mesh.area, work_.laplacian});
      monitor.enter_phase("Euler stages");
    } else if (work_.limited) {
      find_ranges(mesh, elements, work_.staged, work_.ranges);
    }
    share_ranges();
    take_stage<last_stage>(mesh, elements);
  }

  template <int Stage>
  void take_stage(const Mesh& mesh, const LoopRange& elements) {
    const auto run = [&](const auto& stage) {
      direct_stiffness_sum<Lanes>(
          mesh, "seiche::transport::euler_stage", elements.level_packs, elements.packs, stage,
          Increment<LevelPack, Stage>{work_.air.nodes, work_.tracers, work_.staged});
    };
    if constexpr (stores_elements<LevelPack>) {
      run(EulerStage<LevelPack, Stage, Adjoint>{tables_, work_});
    } else {
      run(StageWithAir<LevelPack, Stage, Adjoint>{{tables_, work_}, step_});
    }
  }

  FieldShape shape_;
  double hyperviscosity_;
  Array<ElementTables> tables_;
  bool has_tables_ = false;
  EulerianWork<LevelPack> work_;
  StepAir step_;
};

}  // namespace

std::unique_ptr<Scheme> make_eulerian(ArrayList& list, const SubdomainSizes& n,
                                      const FieldShape& shape, const Method& method) {
  const auto make = [&]<class LevelPack>(LevelPack /*type*/) -> std::unique_ptr<Scheme> {
    if (method.adjoint) return std::make_unique<Eulerian<LevelPack, true>>(list, n, shape, method);
    return std::make_unique<Eulerian<LevelPack, false>>(list, n, shape, method);
  };
  return shape.packed_levels > 1 ? make(Lanes{}) : make(double{});
}

}  // namespace seiche::transport
