// Predicts a rank's memory: on the device from the lists that allocate its arrays, and on the host
// from the copies that the set-up and the results keep.

#include <algorithm>

#include "core/parallel/device_memory.hpp"
#include "modules/tomography/kernels/damped_system.hpp"

namespace seiche::tomography {
namespace {

/// What is the same for all ranks.
struct RunShape {
  MatrixSize size;
  const Options& options;
  bool travel_times;
  bool has_start = false;

  int weights() const {
    return options.automatic_weights ? max_sweep_width : std::max<int>(1, options.weights.size());
  }
  /// That iterate together.
  int systems() const { return std::min(weights(), max_sweep_width); }
  bool scaled() const { return options.column_scaling.value_or(false); }
};

/// On the device, without the matrices.
double vector_bytes(const RunShape& run, const RankShare& share) {
  const bool identity = damps_by_rows(run.options, run.has_start);
  const OperatorShape shape{share.owned_rows + share.damping_rows + (identity ? share.columns : 0),
                            share.columns, share.ghosts};
  ArrayList list(ArrayList::Mode::count);
  const SweepVectors sweep(list, shape, share.row_slots, run.systems(),
                           identity || is_regularised(run.options));
  for (int system = 0; system < run.systems(); ++system) {
    const WeightVectors of_weight(list, shape, run.scaled());
    const LsqrVectors of_lsqr(list, shape, {});
  }
  const WeightVectors residual(list, shape, false);  // of a finished solution
  // An exchange has a slot for each value that it sends either way, and about two indices for it.
  list.count<double>(share.halo.values * run.systems());
  list.count<double>(share.reduction.values * sweep_width(run.systems()));
  list.count<LocalIndex>(2 * (share.halo.values + share.reduction.values));
  return list.bytes();
}

/// Host vectors that last from the set-up to the end.
double lasting_host_bytes(const RunShape& run, const RankShare& share) {
  ArrayList list(ArrayList::Mode::count);
  list.count<double>(share.owned_rows);                            // d
  if (run.has_start) list.count<double>(share.columns);            // the start
  if (run.scaled()) list.count<double>(2 * share.columns);         // the column norms of K and D
  if (run.travel_times) list.count<double>(2 * run.size.rows);     // the root's times and delays
  if (run.travel_times) list.count<double>(5 * share.owned_rows);  // RayRows, and the mispicks
  if (run.travel_times) list.count<double>(2 * run.size.columns);  // the root's coverage
  return list.bytes();
}

/// The peak on the host. `kernel` and `arrays` are the device's bytes for K and for everything;
/// `entry_bytes` is what the host needs for each non-zero while it rearranges K.
double peak_host_bytes(const RunShape& run, const RankShare& share, double kernel, double arrays,
                       double entry_bytes) {
  const double on_host = on_gpu ? 0 : 1;
  const auto damping = static_cast<double>(share.damping_entries);
  // Every rank has all data and data weights, or the picks of its rows.
  const double input =
      run.travel_times ? static_cast<double>(share.owned_rows) * (sizeof(Pick) + 3 * sizeof(double))
                       : static_cast<double>(run.size.rows) * 2 * sizeof(double);
  const double kernel_entries = entry_bytes * static_cast<double>(share.kernel_entries);
  const double collecting = kernel_entries + std::max(input, compressed_entry_bytes * damping);
  const double transposing_damping =
      on_host * kernel + (compressed_entry_bytes + sizeof(Entry)) * damping;
  // A solution moves to the host when its weight stops iterating.
  const double solutions = run.weights() - run.systems() + 1;
  const double iterating = on_host * arrays + solutions * sizeof(double) * share.columns;
  return lasting_host_bytes(run, share) + std::max({collecting, transposing_damping, iterating});
}

/// For all weights together, from the times in docs/performance/tomography.md.
StepCost iteration_cost(double entries, const KernelFormat& format, int systems, int ranks) {
  const bool bricks = format.kind == KernelFormat::Kind::bricks;
  const int further = systems - 1;
  return {
      .core_seconds = entries * (bricks ? 0.43e-9 + 0.17e-9 * further : 1.5e-9 + 0.26e-9 * further),
      .gpu_seconds = entries * (bricks ? 4.7e-12 : 19e-12) * (1 + 0.28 * further),
      .kernels = 90,  // the waits for its norms included
      .exchanges = 1.0 + 2 * ReductionPlan(ranks, 0).stages(),
      .sums = 2};
}

}  // namespace

void require_memory_for_vectors(const Communicator& comm, MatrixSize size, const Options& options,
                                bool travel_times) {
  constexpr int laplacian_entries = 7;  // in a row
  RankShare share{.columns = size.columns / comm.size(), .owned_rows = size.rows / comm.size()};
  share.row_slots = share.owned_rows;
  share.damping_rows = is_regularised(options) ? share.columns : 0;
  share.damping_entries = share.damping_rows * (travel_times ? laplacian_entries : 1);
  const RunShape run{size, options, travel_times};
  const double bytes = peak_host_bytes(run, share, 0, vector_bytes(run, share), 0);
  collectively(comm, [&] {
    require_host_memory_on_each_rank(
        comm, formatted("a problem of {} rows and {} columns", size.rows, size.columns), bytes);
  });
}

std::vector<RankPlan> plan(Problem problem, const Options& options, int ranks, Monitor& monitor) {
  if (ranks < 1) throw InputError("a plan is for one rank or more, not {}", ranks);
  const Communicator self = Communicator::self();
  DampedProblem damped = set_up(self, std::move(problem), options, monitor);
  const ColumnMatrix& kernel = damped.kernel.local;
  const RunShape run{damped.kernel.size, damped.options, damped.rays.has_value(),
                     damped.start.has_value()};
  const std::vector<RankShare> shares = count_rank_shares(
      kernel, damped.damping ? &*damped.damping : nullptr, ranks, options.column_cost);

  // Each rank chooses its own layouts, and is taken to choose those of the whole matrices.
  const KernelFormat format = choose_format(kernel, options.storage, damped.weights.size());
  // The host holds a second form of the kernel for a while; a GPU transposes rows itself.
  const bool copies = format.kind == (on_gpu ? KernelFormat::Kind::column_patches
                                             : KernelFormat::Kind::compressed_rows);
  const double entry_bytes =
      copies ? compressed_entry_bytes + sizeof(Entry) : damped.kernel.peak_entry_bytes;
  double damping_entry_bytes = 0;
  if (damped.damping && damped.damping->transpose.entries() > 0) {
    const ColumnMatrix rows =
        arrange_in_bands(self, damped.kernel.partition, std::move(*damped.damping)).transpose;
    damping_entry_bytes = (row_matrix_bytes(rows) + row_matrix_bytes(transposed(rows))) /
                          static_cast<double>(rows.entries());
  }

  std::vector<RankPlan> plans;
  for (const RankShare& share : shares) {
    const double of_kernel =
        kernel_matrix_bytes({share.crossing_rows, share.columns}, share.kernel_entries, format,
                            sweep_width(run.systems()));
    const double arrays =
        of_kernel + damping_entry_bytes * share.damping_entries + vector_bytes(run, share);
    const double host = peak_host_bytes(run, share, of_kernel, arrays, entry_bytes);
    const std::int64_t sent =
        run.systems() * share.halo.values + sweep_width(run.systems()) * share.reduction.values;
    const RankLoad load{.work = share.kernel_entries + default_column_cost * share.columns,
                        .memory_bytes = on_gpu ? arrays : host,
                        .message_bytes = sizeof(double) * static_cast<double>(sent),
                        .neighbours = std::max(share.halo.neighbours, share.reduction.neighbours),
                        .device_bytes = arrays,
                        .step = iteration_cost(share.kernel_entries, format, run.systems(), ranks)};
    plans.push_back({share, load, host});
  }
  return plans;
}

}  // namespace seiche::tomography
