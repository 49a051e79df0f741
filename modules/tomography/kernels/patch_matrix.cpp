#include "modules/tomography/kernels/patch_matrix.hpp"

#include <algorithm>

#include "core/base/host_threads.hpp"
#include "core/layout/scratch_limit.hpp"
#include "modules/tomography/kernels/patch_sweep.hpp"

namespace seiche::tomography {

namespace {

struct PatchArrays {
  struct Sizes {
    std::int64_t slices = 0;
    std::int64_t columns = 0;
    std::int64_t rows = 0;
    std::int64_t entries = 0;
  };

  PatchArrays() = default;
  PatchArrays(ArrayList& list, const Sizes& n)
      : slices(list.unset<ColumnSlice>("seiche::tomography::patch_slices", n.slices)),
        columns(list.unset<std::int32_t>("seiche::tomography::patch_columns", n.columns)),
        rows(list.unset<std::int32_t>("seiche::tomography::patch_rows", n.rows)),
        entry_rows(list.unset<std::uint16_t>("seiche::tomography::patch_entry_rows", n.entries)),
        values(list.unset<double>("seiche::tomography::patch_values", n.entries)) {}

  Array<ColumnSlice> slices;
  Array<std::int32_t> columns;
  Array<std::int32_t> rows;
  Array<std::uint16_t> entry_rows;
  Array<double> values;
};

/// In one launch.
void clear_sums(double* y, std::int64_t rows, double* square_sum) {
  for_each_index(
      "seiche::tomography::clear_sums", rows + 1,
      KOKKOS_LAMBDA(std::int64_t i) { *(i < rows ? y + i : square_sum) = 0; });
}

class PatchMatrix final : public KernelMatrix {
 public:
  PatchMatrix(const ColumnMatrix& matrix, const std::array<GlobalIndex, 3>& grid)
      : rows_(matrix.rows()) {
    const PatchCutter cutter(matrix, grid, warp_size);
    std::vector<PatchRegion> regions(cutter.regions());
    for_each_on_host(cutter.regions(), [&](std::int64_t r) { regions[r] = cutter.cut(r); });
    std::vector<PatchArrays::Sizes> starts(1);
    for (const PatchRegion& region : regions) {
      const PatchArrays::Sizes& at = starts.back();
      starts.push_back({at.slices + std::ssize(region.slices),
                        at.columns + std::ssize(region.columns), at.rows + std::ssize(region.rows),
                        at.entries + std::ssize(region.values)});
    }
    arrays_ = allocate<PatchArrays>(starts.back());
    std::vector<ColumnPatch> patches;
    for (std::size_t r = 0; r < regions.size(); ++r)
      upload(std::move(regions[r]), starts[r], patches);
    // The largest come first, so that the small fill the gaps at the end.
    std::ranges::stable_sort(patches, std::greater(),
                             [](const ColumnPatch& patch) { return patch.slices.size(); });
    patches_ = to_device("seiche::tomography::column_patches", patches);
  }

  std::string layout() const override { return "column patches"; }

  void sweep(const Directions& directions, const double* u, double* y,
             double* square_sums) override {
    clear_sums(y, rows_, square_sums);
    const PatchSweep kernel{patches_.data(),
                            arrays_.slices.data(),
                            arrays_.columns.data(),
                            arrays_.rows.data(),
                            arrays_.entry_rows.data(),
                            arrays_.values.data(),
                            directions.of[0],
                            u,
                            y,
                            square_sums};
    if constexpr (on_gpu) {
      for_each_warp_group("seiche::tomography::column_patches", std::ssize(patches_),
                          PatchSweep::most_warps, kernel);
    } else {  // on one thread, since patches share their rows of y
      std::vector<double> scratch(PatchSweep::scratch_size(1));
      for (std::int64_t b = 0; b < std::ssize(patches_); ++b) kernel({b, 0, 1, scratch.data()});
    }
  }

 private:
  void upload(PatchRegion region, const PatchArrays::Sizes& start,
              std::vector<ColumnPatch>& patches) const {
    for (ColumnSlice& slice : region.slices) {
      slice.first_entry += start.entries;
      slice.first_column += static_cast<std::int32_t>(start.columns);
    }
    for (const auto& [slices, rows] : region.patches) {
      patches.push_back({{slices.begin + start.slices, slices.end + start.slices},
                         {rows.begin + start.rows, rows.end + start.rows}});
    }
    copy_part(arrays_.slices, region.slices, start.slices);
    copy_part(arrays_.columns, region.columns, start.columns);
    copy_part(arrays_.rows, region.rows, start.rows);
    copy_part(arrays_.entry_rows, region.entry_rows, start.entries);
    copy_part(arrays_.values, region.values, start.entries);
  }

  std::int64_t rows_;
  PatchArrays arrays_;
  Array<ColumnPatch> patches_;
};

}  // namespace

bool patches_fit_device() {
  return PatchSweep::scratch_size(PatchSweep::most_warps) * int{sizeof(double)} <=
         most_scratch_bytes();
}

std::unique_ptr<KernelMatrix> make_patch_matrix(const ColumnMatrix& matrix,
                                                const std::array<GlobalIndex, 3>& grid) {
  return std::make_unique<PatchMatrix>(matrix, grid);
}

double patch_matrix_bytes(MatrixSize size, std::int64_t entries) {
  const std::int64_t stored = entries + entries / 6;
  return bytes_of<PatchArrays>(PatchArrays::Sizes{(stored / 6 + size.columns) / warp_size,
                                                  size.columns, entries / 6, stored});
}

}  // namespace seiche::tomography
