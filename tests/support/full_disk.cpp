// Preloaded, it limits the size of files once MPI has started. MPICH cannot start under such a
// limit, because its shared memory is files too.
#include <sys/resource.h>

#include <cstdlib>

extern "C" int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided);

extern "C" int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const int status = PMPI_Init_thread(argc, argv, required, provided);
  const rlim_t room = std::strtoull(std::getenv("ROOM_ON_DISK"), nullptr, 10);
  const rlimit limit{room, room};
  setrlimit(RLIMIT_FSIZE, &limit);
  return status;
}
