// Reductions over the points of a field on all ranks. All are collective, and give the same bits on
// any number of ranks and threads.
#pragma once

#include "modules/stencil/detail/graph.hpp"
#include "modules/stencil/field.hpp"

namespace seiche::stencil {

/// A NaN counts as infinity, so that no bound on the result holds.
template <class T>
double maximum(const AnyField<T>& field);

/// A NaN counts as minus infinity.
template <class T>
double minimum(const AnyField<T>& field);

template <class T>
double sum(const AnyField<T>& field);

namespace detail {

template <Keep keep>
struct Reduction {
  double value = 0;
  operator double() const { return value; }
};

/// The domain's spare plane of this number.
template <class T>
StructuredField<T> plane(DomainState& domain, std::size_t number);

template <class T>
double reduce_over_ranks(DomainState& domain, Keep keep, StructuredField<T> values, Offset size);

}  // namespace detail

/// Outputs of `apply` that take the sum or an extreme of their stage over the whole grid, and then
/// convert to it.
using GlobalSum = detail::Reduction<detail::Keep::sum>;
using GlobalMax = detail::Reduction<detail::Keep::maximum>;
using GlobalMin = detail::Reduction<detail::Keep::minimum>;

}  // namespace seiche::stencil
