#include <algorithm>
#include <numeric>
#include <utility>

#include "core/checkpoint/checkpoint_file.hpp"
#include "core/checkpoint/checksum.hpp"
#include "core/checkpoint/detail/ending.hpp"
#include "core/parallel/context.hpp"
#include "core/parallel/shared_file.hpp"

namespace seiche {
namespace {

constexpr std::size_t block_values = std::size_t{1} << 21;
constexpr std::size_t block_fields = 4;

template <class T>
std::span<const char> bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

/// Each time that NetCDF turns from defining variables to writing them it visits them all, so
/// variables wait until some rank has a block of values.
struct CheckpointWriter::State {
  /// A rank's run of a variable's values, all of 8 bytes.
  struct Part {
    std::string variable;
    std::size_t total;  ///< of all ranks
    std::size_t first;
    /// Calls its argument with the values, in runs.
    std::function<void(const std::function<void(std::span<const char>)>&)> produce;
  };

  Communicator comm;
  std::filesystem::path path;
  std::string problem;
  std::optional<NcFile> file = {};                       // on the root
  std::vector<std::function<void()>> definitions = {};   // likewise
  std::vector<std::function<void()>> small_writes = {};  // likewise
  std::vector<Part> parts = {};
  std::size_t waiting_values = 0;        // of the rank that has most
  std::vector<IndexRange> written = {};  // by the ranks, as parts
  FileChecksum checksum = {};

  /// The array whose ids the next may share.
  std::string last_name = {};
  std::vector<GlobalIndex> last_ids = {};
  std::size_t last_width = 0;

  void define(std::function<void()> work) {
    if (file) definitions.push_back(std::move(work));
  }

  template <class T>
  void write_on_root(const std::string& name, std::vector<T> values) {
    if (!file || values.empty()) return;
    small_writes.emplace_back(
        [this, name, values = std::move(values)] { file->variable(name).write(values); });
  }

  template <class T>
  void hold(const std::string& name, std::size_t total, std::size_t first, std::vector<T> values) {
    parts.push_back({name, total, first, [values = std::move(values)](const auto& take) {
                       take(bytes_of<T>(values));
                     }});
  }

  void write_waiting() {
    std::erase_if(parts, [](const Part& part) { return part.total == 0; });
    std::vector<GlobalIndex> first_bytes;
    on_root(comm, [&] {
      for (const auto& work : std::exchange(definitions, {})) work();
      for (const auto& work : std::exchange(small_writes, {})) work();
      std::vector<NcVariable> variables;
      for (const Part& part : parts) variables.push_back(file->variable(part.variable));
      for (const std::optional<StoredValues>& stored : reserve_stored(variables)) {
        if (!stored) throw SystemError("{}: cannot write; is the disk full?", path);
        first_bytes.push_back(stored->first_byte);
      }
    });
    comm.broadcast(first_bytes);
    SharedFile shared(comm, path, SharedFile::Access::write);
    for (std::size_t p = 0; p < parts.size(); ++p) {
      const auto byte_of = [&](std::size_t value) {
        return first_bytes[p] + static_cast<GlobalIndex>(sizeof(double) * value);
      };
      written.push_back({byte_of(0), byte_of(parts[p].total)});
      GlobalIndex next = byte_of(parts[p].first);
      parts[p].produce([&](std::span<const char> bytes) {
        shared.write(next, bytes);
        checksum.add(next, bytes);
        next += std::ssize(bytes);
      });
    }
    parts.clear();
    waiting_values = 0;
    shared.close();
  }

  /// The variables that say which rows an array has, and where this rank's begin.
  void add_ids(const std::string& name, std::size_t rows, std::size_t first_row) {
    const std::size_t block_rows = std::max<std::size_t>(block_values / (last_width + 1), 1);
    std::vector<std::int64_t> blocks;
    for (std::size_t first = 0; first < last_ids.size(); first += block_rows) {
      const auto ids =
          std::span(last_ids).subspan(first, std::min(block_rows, last_ids.size() - first));
      const auto [least, greatest] = std::ranges::minmax(ids);
      blocks.insert(blocks.end(), {static_cast<std::int64_t>(first_row + first), std::ssize(ids),
                                   least, greatest});
    }
    blocks = comm.gather(blocks);
    define([this, name, rows, width = last_width, count = blocks.size() / block_fields] {
      file->add_dimension(name + "_row", rows);
      file->add_dimension(name + "_value", width);
      file->add_dimension(name + "_block", count);
      file->add_variable(name + "_id", NcType::int64, {name + "_row"}).skip_fill();
      file->add_variable(name + "_blocks", NcType::int64, {name + "_block", "block_field"});
    });
    write_on_root(name + "_blocks", std::move(blocks));
    hold(name + "_id", rows, first_row, last_ids);
  }

  /// Only the root reads anything back: what NetCDF has put between the parts.
  void append_ending() {
    GlobalIndex end = 0;
    on_root(comm, [&] {
      file->close();
      end = static_cast<GlobalIndex>(file_size(path));
    });
    SharedFile shared(comm, path, SharedFile::Access::write);
    const std::string lines = detail::problem_lines(problem);
    if (comm.is_root()) {
      written.push_back({end, end});
      std::ranges::sort(written, {}, &IndexRange::begin);
      for (GlobalIndex next = 0; const IndexRange& part : written) {
        checksum.add(shared, {next, part.begin});
        next = part.end;
      }
      checksum.add(end, lines);
    }
    const std::uint32_t whole = checksum.over_ranks(comm, comm.max(end) + std::ssize(lines));
    if (comm.is_root()) shared.write(end, lines + detail::checksum_line(whole));
    shared.close();
  }
};

CheckpointWriter::CheckpointWriter(const Communicator& comm, const std::filesystem::path& path,
                                   const CheckpointHeader& header)
    : state_(std::make_shared<State>(State{comm, path, header.problem})) {
  on_root(comm, [&] {
    const NcFile& file = state_->file.emplace(NcFile::create(path));
    file.global()
        .set_attribute("checkpoint_format", {static_cast<double>(header.format)}, NcType::int32)
        .set_attribute("source", formatted("Seiche {}", version()))
        .set_attribute("time", std::vector{header.time})
        .set_attribute("problem", header.problem);
    file.add_dimension("block_field", block_fields);
  });
}

void CheckpointWriter::list(const std::string& name, const std::vector<double>& values) const {
  state_->define([&file = state_->file, name, size = values.size()] {
    file->add_dimension(name + "_value", size);
    file->add_variable(name, NcType::float64, {name + "_value"});
  });
  if (state_->file) state_->write_on_root(name, values);
}

void CheckpointWriter::array(const std::string& name, std::span<const GlobalIndex> ids,
                             std::size_t width, const RowSource& rows) const {
  State& state = *state_;
  const std::vector<std::size_t> counts = state.comm.all_gather(ids.size());
  const std::size_t total = std::reduce(counts.begin(), counts.end());
  const std::size_t first_row = std::reduce(counts.begin(), counts.begin() + state.comm.rank());
  if (state.comm.any(state.last_name.empty() || width != state.last_width ||
                     !std::ranges::equal(ids, state.last_ids))) {
    state.last_name = name;
    state.last_ids.assign(ids.begin(), ids.end());
    state.last_width = width;
    state.add_ids(name, total, first_row);
    state.waiting_values += std::ranges::max(counts);
  }
  state.define([&file = state.file, name, keys = state.last_name] {
    file->add_variable(name, NcType::float64, {keys + "_row", keys + "_value"}).skip_fill();
  });

  state.waiting_values += std::ranges::max(counts) * width;
  if (state.waiting_values < block_values) {
    std::vector<double> values(ids.size() * width);
    if (!ids.empty()) rows(0, ids.size(), values.data());
    return state.hold(name, total * width, first_row * width, std::move(values));
  }
  const auto in_blocks = [&](const auto& take) {
    const std::size_t block_rows = std::max<std::size_t>(block_values / (width + 1), 1);
    std::vector<double> values;
    for (std::size_t first = 0; first < ids.size(); first += block_rows) {
      const std::size_t count = std::min(block_rows, ids.size() - first);
      values.resize(count * width);
      rows(first, count, values.data());
      take(bytes_of<double>(values));
    }
  };
  state.parts.push_back({name, total * width, first_row * width, in_blocks});
  state.write_waiting();
}

void CheckpointWriter::close() {
  state_->write_waiting();
  state_->append_ending();
}

}  // namespace seiche
