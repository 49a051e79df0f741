#include "core/layout/side_copy.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace seiche {

SideCopy::SideCopy()
    : buffer_(Kokkos::view_alloc("side copy", Kokkos::WithoutInitializing), on_gpu ? 1 << 19 : 0) {}

void SideCopy::operator()(double* device, std::span<const double> values) const {
#ifdef KOKKOS_ENABLE_CUDA
  cudaStream_t stream = nullptr;
  cudaError_t status = cudaSetDevice(Device().cuda_device());
  if (status == cudaSuccess) status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (std::size_t done = 0; done < values.size() && status == cudaSuccess;
       done += buffer_.size()) {
    const std::size_t count = std::min(buffer_.size(), values.size() - done);
    std::copy_n(values.data() + done, count, buffer_.data());
    status = cudaMemcpyAsync(device + done, buffer_.data(), count * sizeof(double),
                             cudaMemcpyHostToDevice, stream);
    if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  }
  if (stream != nullptr) cudaStreamDestroy(stream);
  if (status != cudaSuccess)
    throw SystemError("a copy to the GPU failed: {}", cudaGetErrorString(status));
#else
  std::ranges::copy(values, device);
#endif
}

}  // namespace seiche
