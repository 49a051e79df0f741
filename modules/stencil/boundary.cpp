#include "modules/stencil/boundary.hpp"

namespace seiche::stencil {

template <class T>
Boundary<T> fixed_value(T value) {
  return boundary_rule<T>(KOKKOS_LAMBDA(StructuredField<T>, const EdgePoint&) { return value; });
}

template <class T>
Boundary<T> zero_gradient() {
  return boundary_rule<T>(
      KOKKOS_LAMBDA(StructuredField<T> field, const EdgePoint& p) { return field(p.nearest); });
}

template <class T>
Boundary<T> mirrored(T sign) {
  return boundary_rule<T>(KOKKOS_LAMBDA(StructuredField<T> field, const EdgePoint& p) {
    return sign * field(p.mirror);
  });
}

template Boundary<float> mirrored(float);
template Boundary<double> mirrored(double);
template Boundary<float> fixed_value(float);
template Boundary<double> fixed_value(double);
template Boundary<float> zero_gradient();
template Boundary<double> zero_gradient();

}  // namespace seiche::stencil
