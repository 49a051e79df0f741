#include "core/base/detail/allowances.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <set>

namespace seiche::detail {
namespace {

template <class Function>
Function* loaded_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// None unless OpenMP binds its threads. Any library of the process may have brought OpenMP.
std::set<int> cores_of_openmp_places() {
  const auto places = loaded_function<int()>("omp_get_num_places");
  const auto count = loaded_function<int(int)>("omp_get_place_num_procs");
  const auto list = loaded_function<void(int, int*)>("omp_get_place_proc_ids");
  const auto binds = loaded_function<int()>("omp_get_proc_bind");
  std::set<int> cores;
  if (places == nullptr || binds() == 0) return cores;
  for (int place = 0; place < places(); ++place) {
    std::vector<int> own(count(place));
    list(place, own.data());
    cores.insert(own.begin(), own.end());
  }
  return cores;
}

}  // namespace

std::optional<double> kernel_figure(const std::filesystem::path& path, const std::string& label) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

std::vector<ControlGroup> control_groups(const std::string& controller,
                                         const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream listed(root / "proc/self/cgroup");
  // A line is NUMBER:CONTROLLER,CONTROLLER:/GROUP.
  for (std::string line; std::getline(listed, line);) {
    const std::size_t slash = line.find('/');
    std::string controllers = line.substr(0, slash);
    std::ranges::replace(controllers, ':', ',');
    const bool unified = line.starts_with("0::");
    if (!unified && controllers.find(',' + controller + ',') == std::string::npos) continue;
    const std::filesystem::path top = root / "sys/fs/cgroup" / (unified ? "" : controller);
    for (std::filesystem::path group = line.substr(slash + 1);; group = group.parent_path()) {
      groups.push_back({top / group, unified});
      if (group.empty()) break;
    }
  }
  return groups;
}

double cpu_quota(const std::filesystem::path& root) {
  double least = std::numeric_limits<double>::infinity();
  for (const auto& [folder, unified] : control_groups("cpu", root)) {
    double quota = 0;  // "max" or -1 without one
    double period = 0;
    if (unified) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      quota = kernel_figure(folder / "cpu.cfs_quota_us").value_or(0);
      period = kernel_figure(folder / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) least = std::min(least, quota / period);
  }
  return least;
}

std::vector<int> allowed_cores() {
  // With OMP_PROC_BIND, libgomp has bound this thread to one core before `main`.
  std::set<int> cores = cores_of_openmp_places();
  cpu_set_t allowed{};
  if (cores.empty() && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed)) cores.insert(core);
    }
  }
  return {cores.begin(), cores.end()};
}

}  // namespace seiche::detail
