// The winds of a backward run. The adjoint of transport, in the product that the air's mass
// weights, is transport by the opposite flux in falling time.
#include "modules/transport/kernels/air.hpp"

namespace seiche::transport {
namespace {

template <class T>
void negate(const Array<T>& values) {
  auto* const numbers = reinterpret_cast<double*>(values.data());
  for_each_index(
      "seiche::transport::reverse_winds", values.size() * lanes_in<T, double>,
      KOKKOS_LAMBDA(std::int64_t i) { numbers[i] = -numbers[i]; });
}

class ReversedWinds : public WindsOnMesh {
 public:
  ReversedWinds(std::shared_ptr<WindsOnMesh> forward, double end)
      : forward_(std::move(forward)), end_(end) {}

  const AirFlow& at(const Mesh& mesh, double time) override {
    const AirFlow& flow = forward_->at(mesh, end_ - time);
    negate(flow.flux.values());
    negate(flow.correction);
    return flow;
  }

  double read(const Mesh& mesh, double time) override { return forward_->read(mesh, end_ - time); }

 private:
  std::shared_ptr<WindsOnMesh> forward_;
  double end_;
};

}  // namespace

void reverse_winds(WindSource& winds, double end) {
  winds.on_mesh = [forward = winds.on_mesh, end](ArrayList& list, const SubdomainSizes& n,
                                                 const FieldShape& shape) {
    return std::make_shared<ReversedWinds>(forward(list, n, shape), end);
  };
}

}  // namespace seiche::transport
