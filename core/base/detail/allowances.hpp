// What Linux lets this process use: its cores, and the limits of its control groups.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace seiche::detail {

/// The number after `label` in one of the kernel's files, or with no label the first.
std::optional<double> kernel_figure(const std::filesystem::path& path,
                                    const std::string& label = "");

struct ControlGroup {
  std::filesystem::path folder;
  bool unified;  ///< of version 2, whose files have other names
};

/// This process's groups for a controller such as "memory", and those above them. `root` holds
/// proc/ and sys/.
std::vector<ControlGroup> control_groups(const std::string& controller,
                                         const std::filesystem::path& root = "/");

/// The cores' worth of time that the control groups allow, as a container's --cpus sets it;
/// infinite without a quota.
double cpu_quota(const std::filesystem::path& root = "/");

/// The cores that this process's threads may run on, in order.
std::vector<int> allowed_cores();

}  // namespace seiche::detail
