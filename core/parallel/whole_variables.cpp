#include "core/parallel/whole_variables.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/deflated_chunks.hpp"
#include "core/base/error.hpp"
#include "core/base/gridded.hpp"
#include "core/base/host_threads.hpp"

namespace seiche {
namespace {

enum class Purpose { read, write };

/// A variable whose chunks are in memory.
struct FetchedVariable {
  std::span<double> values;
  ValueCoding coding;
  DeflatedChunks chunks;
};

GriddedVariable as_gridded(const NcFile& file, const WholeVariable& whole) {
  GriddedVariable variable(file, whole.name, {.units = whole.units, .keep_directions = true});
  if (variable.size() != whole.values.size()) {
    throw InputError("{}: it has {} values where {} are expected", variable.variable().where(),
                     variable.size(), whole.values.size());
  }
  return variable;
}

/// Calls `otherwise`, with no file open, for each variable that is not stored as DeflatedChunks
/// needs, or whose coding cannot hold the values to be written.
std::vector<FetchedVariable> fetch_deflated(
    std::span<const WholeVariable> variables, Purpose purpose,
    const std::function<void(const WholeVariable&)>& otherwise) {
  std::vector<FetchedVariable> fetched;
  std::optional<NcFile> file;
  for (const WholeVariable& whole : variables) {
    if (!file || file->path() != whole.path) file = NcFile::open(whole.path, whole.selection);
    const GriddedVariable gridded = as_gridded(*file, whole);
    const NcVariable& stored = gridded.variable();
    const ValueCoding coding(stored, whole.units);
    const bool fits = purpose == Purpose::read || !coding.needs_room_for(whole.values);
    auto chunks = fits && gridded.is_in_our_order()
                      ? DeflatedChunks::fetch(whole.path, stored.path(), stored.dimensions())
                      : std::nullopt;
    if (chunks) {
      fetched.push_back({whole.values, coding, std::move(*chunks)});
    } else {
      file.reset();
      otherwise(whole);
    }
  }
  return fetched;
}

/// Shares `work(variable, part)` among the threads, for the first `parts(variable)` of each.
void for_each_part(std::vector<FetchedVariable>& variables,
                   const std::function<std::size_t(const FetchedVariable&)>& parts,
                   const std::function<void(FetchedVariable&, std::size_t)>& work) {
  std::vector<std::pair<FetchedVariable*, std::size_t>> tasks;
  for (FetchedVariable& variable : variables) {
    for (std::size_t part = 0; part < parts(variable); ++part) tasks.emplace_back(&variable, part);
  }
  for_each_on_host(std::ssize(tasks),
                   [&](std::int64_t i) { work(*tasks[i].first, tasks[i].second); });
}

std::size_t count_chunks(const FetchedVariable& variable) { return variable.chunks.count(); }

void recode(std::vector<FetchedVariable>& variables,
            void (ValueCoding::*step)(std::span<double>) const) {
  constexpr std::size_t run = 1 << 14;  // which stays in the cache
  for_each_part(
      variables,
      [](const FetchedVariable& one) { return ceil_div(one.values.size(), std::size_t{run}); },
      [step](FetchedVariable& one, std::size_t part) {
        const std::span<double> rest = one.values.subspan(part * run);
        (one.coding.*step)(rest.first(std::min(std::size_t{run}, rest.size())));
      });
}

}  // namespace

void read_whole(std::span<const WholeVariable> variables) {
  auto fetched = fetch_deflated(variables, Purpose::read, [](const WholeVariable& whole) {
    const NcFile file = NcFile::open(whole.path, whole.selection);
    as_gridded(file, whole).read(whole.values);
  });
  for_each_part(fetched, count_chunks, [](FetchedVariable& one, std::size_t chunk) {
    one.chunks.unpack(chunk, one.values);
  });
  recode(fetched, &ValueCoding::decode);
}

void write_whole(std::span<const WholeVariable> variables) {
  auto fetched = fetch_deflated(variables, Purpose::write, [](const WholeVariable& whole) {
    NcFile file = NcFile::open_to_update(whole.path, whole.selection);
    as_gridded(file, whole).write(whole.values);
    file.close();
  });
  recode(fetched, &ValueCoding::encode);
  for_each_part(fetched, count_chunks, [](FetchedVariable& one, std::size_t chunk) {
    one.chunks.pack(chunk, one.values);
  });
  for (const FetchedVariable& one : fetched) one.chunks.store();
}

}  // namespace seiche
