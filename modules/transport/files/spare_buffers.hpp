// Memory for large records, which costs the system as much to clear as it costs to unpack them.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/host_loops.hpp"

namespace seiche::transport {

/// Any thread may use it.
class SpareBuffers {
 public:
  /// Of that many values, which are left over from its last use. `what` is named if memory is
  /// short.
  std::vector<double> take(const std::string& what, std::size_t count) {
    std::unique_lock lock(guard_);
    const auto spare = std::ranges::find(spares_, count, std::ranges::size);
    if (spare == spares_.end()) {
      lock.unlock();
      return large_vector<double>(what, count);
    }
    std::vector<double> buffer = std::move(*spare);
    spares_.erase(spare);
    return buffer;
  }

  /// Keeps a few, and none so small that the allocator would keep it too.
  void give_back(std::vector<double> buffer) {
    constexpr std::size_t least_values = 1 << 22;
    const std::lock_guard lock(guard_);
    if (buffer.size() >= least_values && std::ssize(spares_) <= host_threads() / 4)
      spares_.push_back(std::move(buffer));
  }

 private:
  std::mutex guard_;
  std::vector<std::vector<double>> spares_;
};

}  // namespace seiche::transport
