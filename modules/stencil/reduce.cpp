#include "modules/stencil/reduce.hpp"

#include <limits>

#include "core/parallel/reproducible_sum.hpp"
#include "modules/stencil/domain.hpp"

namespace seiche::stencil {
namespace detail {

/// The largest of `sign` times the values.
template <class T>
double largest(const Communicator& comm, StructuredField<T> values, Offset size, double sign) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr int lanes = pack_width<T>;
  const int run = on_gpu ? 1 : size.i;  // a CPU's thread takes a row
  double result = -infinity;
  Kokkos::parallel_reduce(
      "seiche::stencil::maximum",
      Kokkos::RangePolicy<Device, Kokkos::IndexType<int>>(0, Box{{}, size}.points() / run),
      KOKKOS_LAMBDA(int item, double& so_far) {
        const int row = item * run / size.i;
        const T* first = &values(item * run % size.i, row % size.j, row / size.j);
        const auto larger = [](auto most, auto value, auto huge) {
          return value <= most ? most : value > most ? value : huge;
        };
        Pack<T> most = splat(static_cast<T>(-infinity));
        int i = 0;
        for (; i + lanes <= run; i += lanes) {
          most =
              larger(most, static_cast<T>(sign) * load(first + i), splat(static_cast<T>(infinity)));
        }
        for (; i < run; ++i) so_far = larger(so_far, sign * first[i], infinity);
        for (int lane = 0; lane < lanes; ++lane)
          so_far = seiche::max<double>(so_far, lane_of(most, lane));
      },
      Kokkos::Max<double>(result));
  return comm.max(result);
}

/// A column is on one rank, so its plain sum from level 0 up is the same on any decomposition. It
/// is formed in the precision of `Column`.
template <class Column, class T>
double total(DomainState& domain, StructuredField<T> values, Offset size) {
  if (!domain.sums) domain.sums = std::make_shared<ReproducibleSums>(domain.comm);
  if (!on_gpu && size.k > 1) {  // a CPU adds whole rows at a time
    const StructuredField<Column> sums = plane<Column>(domain, 0);
    for_each_index(
        "seiche::stencil::column_sums", size.j, KOKKOS_LAMBDA(std::int64_t row) {
          const auto j = static_cast<int>(row);
          for (int i = 0; i < size.i; ++i) sums(i, j, 0) = 0;
          for (int k = 0; k < size.k; ++k) {
            for (int i = 0; i < size.i; ++i) sums(i, j, 0) += values(i, j, k);
          }
        });
    return total<Column>(domain, sums, {size.i, size.j, 1});
  }
  return (*domain.sums)(
      "seiche::stencil::sum", std::int64_t{size.i} * size.j, KOKKOS_LAMBDA(std::int64_t column) {
        const Offset foot{static_cast<int>(column) % size.i, static_cast<int>(column) / size.i, 0};
        Column sum = 0;
        for (int k = 0; k < size.k; ++k) sum += values(foot.i, foot.j, k);
        return static_cast<double>(sum);
      });
}

template <class T>
StructuredField<T> plane(DomainState& domain, std::size_t number) {
  auto& pool = std::get<SharedResources<T>>(domain.resources).planes;
  while (pool.size() <= number) {
    pool.push_back(
        allocate_field<T>("seiche::stencil::plane", {{}, along(Axes::ij, domain.block.size(), 1)}));
  }
  return pool[number].view;
}

template <class T>
double reduce_over_ranks(DomainState& domain, Keep keep, StructuredField<T> values, Offset size) {
  if (keep == Keep::sum) return total<T>(domain, values, size);
  const double sign = keep == Keep::maximum ? 1 : -1;
  return sign * largest(domain.comm, values, size, sign);
}

template StructuredField<float> plane(DomainState&, std::size_t);
template StructuredField<double> plane(DomainState&, std::size_t);
template double reduce_over_ranks(DomainState&, Keep, StructuredField<float>, Offset);
template double reduce_over_ranks(DomainState&, Keep, StructuredField<double>, Offset);

}  // namespace detail

template <class T>
double maximum(const AnyField<T>& field) {
  return detail::largest(field.state().domain->comm, field.view(), field.interior().size(), 1);
}

template <class T>
double minimum(const AnyField<T>& field) {
  return -detail::largest(field.state().domain->comm, field.view(), field.interior().size(), -1);
}

template <class T>
double sum(const AnyField<T>& field) {
  const Axes axes = field.state().axes;
  if (!has(axes, Axes::i) || !has(axes, Axes::j)) {
    throw InputError("{} cannot be summed, since several ranks hold each value", field.name());
  }
  return detail::total<double>(*field.state().domain, field.view(), field.interior().size());
}

template double maximum(const AnyField<float>&);
template double maximum(const AnyField<double>&);
template double minimum(const AnyField<float>&);
template double minimum(const AnyField<double>&);
template double sum(const AnyField<float>&);
template double sum(const AnyField<double>&);

}  // namespace seiche::stencil
