#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace seiche::testing {

/// The bytes that this process has read from files and written to them so far, as Linux counts.
struct FileTraffic {
  std::int64_t read = 0;
  std::int64_t written = 0;

  static FileTraffic now() {
    FileTraffic traffic;
    std::string label;
    std::ifstream("/proc/self/io") >> label >> traffic.read >> label >> traffic.written;
    return traffic;
  }

  template <class Work>
  static FileTraffic of(const Work& work) {
    const FileTraffic before = now();
    work();
    const FileTraffic after = now();
    return {after.read - before.read, after.written - before.written};
  }

  /// Some kernels and sandboxes do not count.
  static bool is_counted() { return now().read > 0; }
};

}  // namespace seiche::testing
