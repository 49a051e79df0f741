#include "core/layout/float_traps.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>

namespace seiche {
namespace {

/// The program and Kokkos share OpenMP's threads. Those made later inherit their maker's traps.
template <class Action>
void on_every_thread(const Action& action) {
#ifdef KOKKOS_ENABLE_OPENMP
  const int kokkos_threads = Kokkos::is_initialized() ? Kokkos::OpenMP().concurrency() : 1;
#pragma omp parallel num_threads(std::max(kokkos_threads, omp_get_max_threads()))
#endif
  action();
}

}  // namespace

HeldFloatTraps::HeldFloatTraps() : trapping_(fegetexcept() > 0) {
  std::feholdexcept(&saved_);
  if (!trapping_) return;
  on_every_thread([] {
    std::fenv_t dropped{};
    std::feholdexcept(&dropped);
  });
}

HeldFloatTraps::~HeldFloatTraps() {
  if (trapping_) on_every_thread([this] { std::fesetenv(&saved_); });
  std::fesetenv(&saved_);
}

}  // namespace seiche
