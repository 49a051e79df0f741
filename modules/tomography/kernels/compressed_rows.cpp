// The product of a matrix in compressed sparse rows with `Width` interleaved vectors,
//   y(i, system) = scale * sum over the entries k of row i of value(k) * x(column(k), system)
//                  + keep * y(i, system),
// by the "vector" kernel of Bell and Garland (2009, Proc. SC09), in which several threads share a
// row. The tails of long rows are added by a second launch, so that no thread outlasts the rest.

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "modules/tomography/kernels/row_matrix.hpp"
#include "modules/tomography/kernels/segments.hpp"

namespace seiche::tomography {

/// At least `Threads` threads take each row, or else each tail: first one for each pack of systems,
/// then several such sets, which take the entries in turn.
template <int Threads, int Width>
struct CsrProduct {
  static constexpr int lanes = std::min(pack_width<double>, Width);
  static constexpr int system_threads = Width / lanes;
  static constexpr int row_threads = std::max(Threads, system_threads);
  static constexpr int entry_threads = row_threads / system_threads;
  /// Entries that a thread loads at once. A whole warp along one row does better with fewer.
  static constexpr int in_flight = !on_gpu ? 1 : entry_threads == warp_size ? 2 : 4;
  using Sum = Pack<double, lanes>;

  static constexpr int most_warps = on_gpu ? 4 : 1;
  static constexpr int least_resident_groups = 12;
  static constexpr int scratch_size(int /*warps*/) { return 1; }

  std::int64_t count;
  const RowPart* tails;  // null for the heads
  std::int32_t head_entries;
  const std::int32_t* starts;
  const std::int32_t* columns;
  const double* values;
  const double* x;
  double* y;
  Update update;

  SEICHE_INLINE void operator()(const WarpGroup& group) const {
    const std::uint64_t thread = group.index * group.threads + group.thread;
    const auto item = static_cast<std::int64_t>(thread / row_threads);
    const auto turn = static_cast<int>(thread % row_threads / system_threads);
    const auto system = static_cast<int>(thread % system_threads * lanes);
    const RowPart part = item < count ? part_of(item) : RowPart{};
    Sum sum = add_entries(part.begin + turn, part.end, x + system);
    sum_across_lanes<1, system_threads, row_threads>(&sum, group.thread);
    if (turn != 0 || item >= count) return;
    double* const result = y + std::int64_t{part.row} * Width + system;
    if (tails != nullptr) return add_pack(result, update.scale * sum);
    const Sum kept = update.keep == 0 ? Sum{} : update.keep * load<double, lanes>(result);
    store(result, update.scale * sum + kept);
  }

 private:
  SEICHE_INLINE RowPart part_of(std::int64_t item) const {
    if (tails != nullptr) return tails[item];
    const std::int32_t begin = starts[item];
    return {static_cast<std::int32_t>(item), begin,
            begin + seiche::min(starts[item + 1] - begin, head_entries)};
  }

  SEICHE_INLINE Sum add_entries(std::int32_t first, std::int32_t end, const double* own_x) const {
    Sum sum{};
    SEICHE_NO_UNROLL
    for (; first < end; first += in_flight * entry_threads) {
      std::int32_t held_columns[in_flight];
      double held_values[in_flight];
      Sum factors[in_flight];
      SEICHE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const bool exists = first + k * entry_threads < end;
        held_columns[k] = exists ? load_once(columns + first + k * entry_threads) : 0;
        held_values[k] = exists ? load_once(values + first + k * entry_threads) : 0;
      }
      // Asking for the value keeps a GPU's compiler from loading it only after x, which would make
      // the thread wait for memory twice.
      SEICHE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const double* const factor = own_x + std::int64_t{held_columns[k]} * Width;
        factors[k] = !on_gpu || held_values[k] != 0 ? load<double, lanes>(factor) : Sum{};
      }
      SEICHE_UNROLL
      for (int k = 0; k < in_flight; ++k) sum += held_values[k] * factors[k];
    }
    return sum;
  }
};

namespace {

/// Gives a GPU's thread about three entries of a mean row, and at most 32 of any.
void share_rows_among_threads(CsrPanel& panel, const std::vector<std::int32_t>& starts) {
  constexpr int most_thread_entries = 32;
  constexpr int tail_entries = warp_size * most_thread_entries;
  const auto wanted = static_cast<unsigned>(starts.back() / (3 * panel.rows.size()) + 1);
  panel.row_threads = static_cast<int>(std::bit_ceil(std::clamp(wanted, 4U, 32U)));
  panel.head_entries = panel.row_threads * most_thread_entries;
  std::vector<RowPart> tails;
  for (std::int32_t row = 0; row < panel.rows.size(); ++row) {
    const std::int32_t end = starts[row + 1];
    for (int first = starts[row] + panel.head_entries; first < end; first += tail_entries) {
      tails.push_back({row, first, std::min(first + tail_entries, end)});
    }
  }
  panel.tails = to_device("seiche::tomography::row_tails", tails);
}

void set_starts(CsrPanel& panel, const std::vector<std::int32_t>& starts) {
  copy_to_device(panel.starts, starts);
  if (on_gpu) share_rows_among_threads(panel, starts);
}

CsrPanel upload_panel(ColumnMatrix& transpose, IndexRange rows, std::int64_t entries) {
  auto panel = allocate<CsrPanel>(rows, entries);
  std::vector<std::int32_t> starts{0};
  // The columns of each of the host's panels lie in one piece.
  const GlobalIndex piece = GlobalIndex{1} << ColumnMatrix::panel_shift(transpose.columns());
  for (GlobalIndex i = rows.begin; i < rows.end;) {
    const SparseColumn first = transpose.column(i);
    const std::int32_t start = starts.back();
    for (const GlobalIndex end = std::min(rows.end, (i / piece + 1) * piece); i < end; ++i) {
      starts.push_back(starts.back() + static_cast<std::int32_t>(transpose.column(i).size()));
    }
    const std::size_t count = starts.back() - start;
    copy_part(panel.columns, std::span(first.rows.data(), count), start);
    copy_part(panel.values, std::span(first.values.data(), count), start);
    transpose.release_before(i);
  }
  set_starts(panel, starts);
  return panel;
}

/// The entries of a row come in the order in which the device's threads reach them.
CsrPanel transpose_panel(const CsrPanel& panel, GlobalIndex column_count) {
  const std::int64_t entries = std::ssize(panel.values);
  auto result = allocate<CsrPanel>(IndexRange{0, column_count}, entries);
  const auto next = make_array<std::int32_t>("seiche::tomography::next_entries", column_count + 1);
  const auto columns = panel.columns;
  for_each_index(
      "seiche::tomography::count_columns", entries,
      KOKKOS_LAMBDA(std::int64_t k) { Kokkos::atomic_add(&next(columns(k) + 1), 1); });
  std::vector<std::int32_t> new_starts = to_host(next);
  std::partial_sum(new_starts.begin(), new_starts.end(), new_starts.begin());
  set_starts(result, new_starts);
  copy_to_device(next, new_starts);

  const auto starts = panel.starts;
  const auto values = panel.values;
  const auto new_columns = result.columns;
  const auto new_values = result.values;
  const auto rows = static_cast<std::int32_t>(panel.rows.size());
  for_each_index(
      "seiche::tomography::transpose", entries, KOKKOS_LAMBDA(std::int64_t k) {
        std::int32_t row = 0;
        for (std::int32_t end = rows; end - row > 1;) {
          const std::int32_t middle = row + (end - row) / 2;
          (starts(middle) <= k ? row : end) = middle;
        }
        const std::int32_t place = Kokkos::atomic_fetch_add(&next(columns(k)), 1);
        new_columns(place) = row;
        new_values(place) = values(k);
      });
  return result;
}

/// Takes the heads of the rows if `tails` is null.
template <int Threads, int Width>
void launch_csr(const CsrPanel& panel, const RowPart* tails, const double* x, double* y,
                Update update) {
  using Product = CsrProduct<std::min(Threads, warp_size), Width>;
  const std::int64_t count = tails != nullptr ? std::ssize(panel.tails) : panel.rows.size();
  const auto groups =
      ceil_div<std::int64_t>(count * Product::row_threads, Product::most_warps * warp_size);
  for_each_warp_group(
      "seiche::tomography::csr_product", groups, Product::most_warps,
      Product{count, tails, panel.head_entries, panel.starts.data(), panel.columns.data(),
              panel.values.data(), x, y + panel.rows.begin * Width, update});
}

/// Kokkos Kernels has a product with several vectors too, but its variants take minutes to compile.
template <int Width>
void multiply_panel(const CsrPanel& panel, const double* x, double* y, Update update) {
  const int threads = panel.row_threads * std::max(1, Width / 2);
  const auto heads = threads <= 4    ? launch_csr<4, Width>
                     : threads == 8  ? launch_csr<8, Width>
                     : threads == 16 ? launch_csr<16, Width>
                                     : launch_csr<32, Width>;
  heads(panel, nullptr, x, y, update);
  if (panel.tails.size() > 0) launch_csr<32, Width>(panel, panel.tails.data(), x, y, update);
}

}  // namespace

CompressedRows::CompressedRows(ColumnMatrix transpose, bool by_library, std::int64_t panel_entries)
    : size_{transpose.columns(), transpose.rows()}, by_library_(by_library || !on_gpu) {
  for (IndexRange rows; rows.end < size_.rows; rows.begin = rows.end) {
    std::int64_t entries = std::ssize(transpose.column(rows.end++));
    while (rows.end < size_.rows &&
           entries + std::ssize(transpose.column(rows.end)) <= panel_entries) {
      entries += std::ssize(transpose.column(rows.end++));
    }
    panels_.push_back(upload_panel(transpose, rows, entries));
  }
}

CompressedRows CompressedRows::transposed() const {
  CompressedRows result = *this;
  result.size_ = {size_.columns, size_.rows};
  result.panels_ = {transpose_panel(panels_.at(0), size_.columns)};
  return result;
}

void CompressedRows::multiply(const double* x, double* y, Update update) const {
  using Matrix =
      KokkosSparse::CrsMatrix<double, std::int32_t, Array<double>::device_type, void, std::int32_t>;
  using Input = Kokkos::View<const double*, Device, Kokkos::MemoryUnmanaged>;
  using Output = Kokkos::View<double*, Device, Kokkos::MemoryUnmanaged>;
  for (const CsrPanel& panel : panels_) {
    // On a GPU the library loses half its speed to Kokkos 3's choice of cache, and gives a row of
    // any length to the same few threads: 400,000 rays iterate for 0.16 s with it on an H200, and
    // for 0.08 s without.
    if (!by_library_) {
      multiply_panel<1>(panel, x, y, update);
      continue;
    }
    const Matrix matrix("seiche::tomography::panel", panel.rows.size(), size_.columns,
                        panel.values.size(), panel.values, panel.starts, panel.columns);
    KokkosSparse::spmv("N", update.scale, matrix, Input(x, size_.columns), update.keep,
                       Output(y + panel.rows.begin, panel.rows.size()));
  }
  if (update.square_sum != nullptr) sum_squares(y, size_.rows, update.square_sum);
}

void CompressedRows::multiply_interleaved(const double* x, double* y, int width) const {
  if (width == 1) return multiply(x, y, {});
  for (const CsrPanel& panel : panels_) {
    with_width(width, [&](auto w) { multiply_panel<decltype(w)::value>(panel, x, y, {}); });
  }
}

}  // namespace seiche::tomography
