#include "modules/transport/kernels/field.hpp"

#include <cmath>
#include <vector>

namespace seiche::transport {

FieldShape field_shape(SchemeKind scheme, int levels, int tracers, int elements, int threads) {
  // Packing levels pays where it halves the count of packs, since the remap then takes the tracers
  // one by one: a whole run with two tracers takes half the time on an AVX-512 core. Levels cannot
  // share a departure point.
  const bool pack_levels =
      scheme == SchemeKind::eulerian &&
      2 * tracers * ceil_div(levels, lanes) <= levels * ceil_div(tracers, lanes);
  FieldShape shape{.levels = levels,
                   .chunk_components = on_gpu || pack_levels ? tracers : lanes,
                   .packed_levels = pack_levels ? lanes : 1};
  shape.components = ceil_div(tracers, shape.chunk_components) * shape.chunk_components;

  // The size of a chunk, as elements times columns. With its work space each pair has about 50
  // values, so a CPU thread's share fills 2 MB of cache. A GPU needs millions of threads a launch.
  constexpr double for_cpu_thread = 5000;
  constexpr double for_gpu = 2e7;
  const double wanted = on_gpu ? for_gpu : for_cpu_thread * threads;
  const double packs_that_fit = wanted / (std::max(elements, 1) * 1.0 * shape.level_pack_width());
  const int level_packs = ceil_div(levels, shape.packed_levels);
  const int groups = static_cast<int>(std::ceil(level_packs / std::max(packs_that_fit, 1.0)));
  shape.chunk_levels = ceil_div(level_packs, groups) * shape.packed_levels;
  return shape;
}

Field::Field(ArrayList& list, const std::string& label, const FieldShape& shape, int rows)
    : shape_(shape),
      width_(shape.width()),
      chunk_size_(std::int64_t{rows} * width_),
      values_(list.zeros<double>(label,
                                 chunk_size_ * shape.level_groups() * shape.component_groups())) {
  std::vector<std::int64_t> offsets(shape.levels);
  for (int level = 0; level < shape.levels; ++level) {
    const int group = level / shape.chunk_levels;
    const int level_pack = level % shape.chunk_levels / shape.packed_levels;
    offsets[level] = chunk_size_ * group * shape.component_groups() +
                     std::int64_t{level_pack} * shape.level_pack_width() +
                     level % shape.packed_levels;
  }
  level_offsets_ = list.copy_of(label + " offsets", offsets);
}

Matrix<double> Field::chunk(int group, int component_group) const {
  const std::int64_t first = (group * shape_.component_groups() + component_group) * chunk_size_;
  return {Kokkos::subview(values_, std::pair(first, first + chunk_size_)), width_};
}

}  // namespace seiche::transport
