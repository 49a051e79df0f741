#include "core/layout/device.hpp"

#include <dlfcn.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "core/layout/crowding.hpp"
#include "core/layout/pack.hpp"

namespace seiche {
namespace {

Placement placement_of_session;

#ifdef KOKKOS_ENABLE_CUDA
/// CUDA, OpenACC and OpenMP all choose a card by making its context current. Only the driver tells
/// that from the runtime's default of card 0.
bool program_has_chosen_gpu() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  void* context = nullptr;
  if (const auto current = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"))) {
    current(&context);
  }
  dlclose(driver);
  return context != nullptr;
}
#endif

}  // namespace

Gpu choose_gpu([[maybe_unused]] int rank_on_node, [[maybe_unused]] bool keep_chosen) {
  Gpu gpu;
#ifdef KOKKOS_ENABLE_CUDA
  const bool chosen = keep_chosen && program_has_chosen_gpu();
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return gpu;  // the DeviceSession says so
  gpu.index = rank_on_node % count;
  if (chosen) cudaGetDevice(&gpu.index);
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, gpu.index);
  std::copy_n(properties.uuid.bytes, gpu.uuid.size(), gpu.uuid.begin());
#endif
  return gpu;
}

struct DeviceSession::Running {
  std::jthread watch = detail::watch_for_crowding();
};

DeviceSession::DeviceSession(const Placement& placement) {
  placement_of_session = placement;
  const char* const threads = std::getenv("OMP_NUM_THREADS");
  detail::set_host_cores(threads != nullptr ? std::atoi(threads) : placement.cores);
  if (Kokkos::is_initialized()) return;
  std::vector<std::string> words = {"seiche", "--kokkos-disable-warnings"};
#ifdef KOKKOS_ENABLE_OPENMP
  if (threads == nullptr) omp_set_num_threads(placement.cores);
#endif
#ifdef KOKKOS_ENABLE_CUDA
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess) {
    throw SystemError("this build needs an NVIDIA GPU ({}); the openmp preset runs without one",
                      cudaGetErrorString(status));
  }
  words.push_back(formatted("--kokkos-device-id={}", placement.gpu));
#endif
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  int count = static_cast<int>(words.size());
  Kokkos::initialize(count, arguments.data());
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos 3 sets every kernel that it does not launch itself to give up its first-level cache.
  cudaDeviceSetCacheConfig(cudaFuncCachePreferNone);
#endif
  running_ = std::make_unique<Running>();
}

DeviceSession::~DeviceSession() {
  if (!running_) return;
  running_.reset();
  Kokkos::finalize();
}

void wait_for_device() { Kokkos::fence(); }

bool device_is_gpu() { return on_gpu; }

std::string describe_device() {
#ifdef KOKKOS_ENABLE_CUDA
  return Device().cuda_device_prop().name;
#else
  const int threads = Device().concurrency();
  return formatted("{} thread{} with {}", threads, threads == 1 ? "" : "s",
                   simd_bytes > 0 ? formatted("{}-bit SIMD", 8 * simd_bytes) : "no SIMD");
#endif
}

const Placement& session_placement() { return placement_of_session; }

double free_device_memory() {
#ifdef KOKKOS_ENABLE_CUDA
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return static_cast<double>(free);
#else
  return free_host_memory();
#endif
}

double free_shared_device_memory() {
  return on_gpu ? free_device_memory() : free_shared_host_memory();
}

double device_memory_share() {
  const double share = free_shared_device_memory() / ranks_sharing_device();
  return on_gpu ? share : std::min(share, free_under_process_limits());
}

}  // namespace seiche
