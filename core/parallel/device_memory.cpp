#include "core/parallel/device_memory.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/format.hpp"

namespace seiche {

void require_device_memory(const Communicator& comm, double bytes) {
  struct Need {
    double bytes;
    int first_rank_on_device;
  };
  const Placement& placement = session_placement();
  double together = 0;
  int asking = 0;
  for (const Need& need : comm.all_gather(Need{bytes, placement.first_rank_on_device})) {
    if (need.first_rank_on_device != placement.first_rank_on_device) continue;
    together += need.bytes;
    ++asking;
  }
  // Ranks outside `comm` are taken to need as much as those inside.
  if (asking < placement.ranks_on_device) together = together / asking * placement.ranks_on_device;
  collectively(comm, [&] {
    const auto require = [](const std::string& who, double needed, double free) {
      if (needed <= free) return;
      throw SystemError(
          "out of memory: {} {} and {} are free; `check --ranks N` predicts the need on more nodes "
          "or GPUs",
          who, format_bytes(needed), format_bytes(free));
    };
    require("a rank needs", bytes, free_device_memory());
    require(formatted("the {} ranks of a {} need", placement.ranks_on_device,
                      device_is_gpu() ? "GPU" : "node"),
            together, free_shared_device_memory());
  });
}

void require_host_memory_on_each_rank(const Communicator& comm, const std::string& what,
                                      double bytes) {
  require_host_memory(what, bytes);
  const int ranks = std::min(session_placement().ranks_on_node, comm.size());
  require_free_memory(what, bytes * ranks, free_shared_host_memory);
}

}  // namespace seiche
