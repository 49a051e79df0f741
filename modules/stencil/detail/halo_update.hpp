// Brings the stale halos of a stencil's inputs up to date, with one message a neighbour for all
// fields that are laid out alike.
#pragma once

#include <list>

#include "core/parallel/exchange.hpp"
#include "modules/stencil/domain.hpp"

namespace seiche::stencil::detail {

template <class T>
struct HaloExchanges {
  std::list<std::pair<Reach, Exchange<T>>> by_reach;
};

/// Collective. All ranks' values of a small field, in the order (k, j, i).
template <class T>
std::vector<T> gather_whole(const FieldState<T>& field);

/// Collective.
template <class T>
class HaloUpdate {
 public:
  /// Notes that a field will be read so far out. Its halo must be that wide.
  void require(FieldState<T>& field, Reach reach);
  /// How far out stale values would be read.
  Reach reach() const;
  void start();
  void finish();

 private:
  struct Batch {
    Reach reach;
    std::vector<FieldState<T>*> fields;
  };
  std::vector<Batch> batches_;
  std::vector<typename Exchange<T>::Pending> pending_;
};

extern template class HaloUpdate<float>;
extern template class HaloUpdate<double>;

}  // namespace seiche::stencil::detail
