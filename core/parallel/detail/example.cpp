#include "core/parallel/detail/example.hpp"

#include <map>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/run_file.hpp"

namespace seiche::detail {
namespace {

namespace fs = std::filesystem;

/// The source of each file to be written.
using Copies = std::map<fs::path, fs::path>;

/// The build folder and an installation both keep share/ beside bin/.
Section cases_of(const std::string& application) {
  const fs::path prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
  const fs::path catalogue = prefix / "share/seiche/examples/cases.toml";
  if (fs::exists(catalogue)) {
    const Section all = RunFile::read(catalogue).root();
    if (all.has(application)) return all.section(application);
  }
  throw InputError("{} has no examples in {}", application, catalogue.parent_path());
}

Copies plan_copies(const Section& example, const fs::path& folder) {
  const fs::path run_file = example.input_file("run_file");
  const fs::path home = run_file.parent_path();
  Copies copies{{folder / "run.toml", run_file}};
  if (!example.has("files")) return copies;
  for (const std::string& name : example.texts("files")) {
    if (!fs::is_directory(home / name)) {
      copies[folder / name] = home / name;
      continue;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(home / name)) {
      copies[folder / name / entry.path().filename()] = entry.path();
    }
  }
  return copies;
}

void copy_all_or_none(const Copies& copies) {
  for (const auto& [target, source] : copies) {
    if (fs::exists(fs::symlink_status(target))) {
      throw InputError("{} exists, so nothing was written; name a new folder", target);
    }
  }
  std::vector<fs::path> written;
  for (const auto& [target, source] : copies) {
    std::error_code error;
    fs::create_directories(target.parent_path(), error);
    if (!error) fs::copy_file(source, target, error);
    if (!error) fs::permissions(target, fs::perms::owner_write, fs::perm_options::add, error);
    if (error != std::errc::file_exists) written.push_back(target);
    if (error) {
      std::error_code ignored;
      for (const fs::path& path : written) fs::remove(path, ignored);
      throw SystemError("cannot copy {} to {}: {}", source, target, error.message());
    }
  }
}

}  // namespace

std::string write_example(const std::string& application, std::string name,
                          const fs::path& folder) {
  if (folder.empty()) throw InputError("the folder's name is empty; name a new folder");
  const Section cases = cases_of(application);
  const std::vector<std::string> names = cases.keys();
  if (name.empty()) {
    name = (folder / "").parent_path().filename();
    if (!cases.has(name)) name = names.front();
  }
  if (!cases.has(name)) {
    throw InputError("{} has no example '{}'; choose from {}", application, name, join(names));
  }
  const Section example = cases.section(name);
  copy_all_or_none(plan_copies(example, folder));
  return formatted("Wrote the example {} (of {}). Run it with\n  {} {} {}", name, join(names),
                   application, example.text("command", "run"), folder / "run.toml");
}

}  // namespace seiche::detail
