// SeisSol's parameter file: Fortran namelists, whose names ignore letter case.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace seiche::wave::seissol {

/// Settings are named as "Group.Key". Getters throw an InputError that names the line, and without
/// a fallback require the setting.
class Namelists {
 public:
  static constexpr std::uint64_t max_bytes = 1 << 20;

  struct Entry {
    std::string group;  ///< as written
    std::string key;
    std::vector<std::string> values;
    int line = 0;
    bool used = false;
  };

  explicit Namelists(const std::filesystem::path& path);

  bool has(const std::string& name);
  std::string text(const std::string& name, const std::optional<std::string>& fallback = {});
  /// Finite.
  double number(const std::string& name, std::optional<double> fallback = {});
  double positive(const std::string& name, std::optional<double> fallback = {});
  int integer(const std::string& name, std::optional<int> fallback = {});
  bool flag(const std::string& name, bool fallback);
  /// None if the setting is absent. They may stand within quotes.
  std::vector<double> numbers(const std::string& name);
  /// The existing file that a setting names.
  std::filesystem::path input_file(const std::string& name);
  const std::filesystem::path& path() const { return path_; }

  std::string where(const std::string& name);
  std::string where(const Entry& entry) const;
  [[noreturn]] void fail(const std::string& name, const std::string& problem);

  const std::vector<Entry>& entries() const { return entries_; }
  /// The names that getters have been given, in lower case.
  const std::vector<std::string>& asked() const { return asked_; }

 private:
  void add(Entry entry);
  Entry* find(const std::string& name);

  std::filesystem::path path_;
  std::vector<Entry> entries_;
  std::vector<std::string> asked_;
};

/// The file of this name beside `file`, or else in the working folder if it is only there.
std::filesystem::path find_beside(const std::filesystem::path& file, const std::string& name);

}  // namespace seiche::wave::seissol
