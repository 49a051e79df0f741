#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/text.hpp"
#include "core/checkpoint/checkpoint_file.hpp"
#include "core/checkpoint/detail/ending.hpp"
#include "core/checkpoint/detail/striped_file.hpp"
#include "core/parallel/routing.hpp"

namespace seiche {

/// A row of the file, and its id or its place among those wanted.
struct KeyedRow {
  GlobalIndex key;
  GlobalIndex row;
};

namespace {

CheckpointHeader header_of(const NcFile& file) {
  const auto number = [&](const char* name) {
    const std::vector<double> values = file.global().numeric_attribute(name);
    return values.empty() ? 0 : values[0];
  };
  return {static_cast<int>(number("checkpoint_format")), number("time"),
          file.global().text_attribute("problem").value_or("")};
}

struct StoredArray {
  GlobalIndex rows = 0;
  GlobalIndex ids_byte = 0;  ///< where they begin in the file
  GlobalIndex values_byte = 0;
};

StoredArray find_array(const NcFile& file, const std::string& name, std::size_t width,
                       GlobalIndex file_bytes) {
  const NcVariable values = file.variable(name);
  const auto shape = values.dimensions();
  if (shape.size() != 2 || shape[1].size != width) {
    throw InputError("{}: its rows do not have the {} values that this run needs", values.where(),
                     width);
  }
  const auto first_byte = [&](const NcVariable& variable, NcType type, std::size_t count) {
    if (count == 0) return GlobalIndex{0};
    const std::optional<StoredValues> stored = find_stored(variable);
    if (!stored || stored->type != type || stored->swapped || variable.size() != count ||
        stored->first_byte < 0 || stored->record_values > (file_bytes - stored->first_byte) / 8) {
      throw InputError(
          "{}: it is not stored as Seiche wrote it; delete the file to resume from the one before",
          variable.where());
    }
    return stored->first_byte;
  };
  const std::string keyed_by = shape[0].name.substr(0, shape[0].name.rfind("_row"));
  return {static_cast<GlobalIndex>(shape[0].size),
          first_byte(file.variable(keyed_by + "_id"), NcType::int64, shape[0].size),
          first_byte(values, NcType::float64, values.size())};
}

/// Collective. The row of each of `ids`, or -1. Each rank takes a share of the stored ids, and they
/// meet the wanted ones at a rank that follows from the id.
std::vector<GlobalIndex> find_rows(const Communicator& comm, StripedFile& file,
                                   const StoredArray& array, const std::vector<GlobalIndex>& ids) {
  const IndexRange share = even_share(array.rows, comm.size(), comm.rank());
  const IndexRange bytes{array.ids_byte + 8 * share.begin, array.ids_byte + 8 * share.end};
  std::vector<KeyedRow> directory(share.size());
  {
    const std::vector<char> stored = file.fetch({&bytes, 1});
    for (GlobalIndex i = 0; i < share.size(); ++i) {
      directory[i].row = share.begin + i;
      std::memcpy(&directory[i].key, &stored[8 * i], 8);
    }
  }
  const auto keeper = [&](GlobalIndex id) {  // Fibonacci hashing, as ids may have any stride
    return (static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15 >> 32) % comm.size();
  };
  directory =
      route(comm, std::move(directory), [&](const KeyedRow& entry) { return keeper(entry.key); });
  std::ranges::sort(directory, {}, &KeyedRow::key);
  return ask(comm, ids, keeper, [&](GlobalIndex id) {
    const auto found = std::ranges::lower_bound(directory, id, {}, &KeyedRow::key);
    return found != directory.end() && found->key == id ? found->row : GlobalIndex{-1};
  });
}

}  // namespace

void read_or_pass_over(const Communicator& comm, const std::function<void()>& read) {
  try {
    on_root(comm, read);
  } catch (const InputError& damage) {
    throw DamagedCheckpoint(damage.what());
  }
}

struct CheckpointReader::State {
  Communicator comm;
  std::filesystem::path path;
  GlobalIndex bytes = 0;
  std::unique_ptr<StripedFile> stripes = {};
  std::optional<NcFile> file = {};  // on the root
  std::set<std::string, std::less<>> names = {};

  /// The rows that the last array was asked for, in the file's order. The next often has the same.
  GlobalIndex last_ids_byte = -1;
  std::vector<GlobalIndex> last_ids = {};
  std::vector<KeyedRow> wanted = {};

  /// Bytes come first, because HDF5 trusts what it reads. Format 1 has only HDF5's own checks.
  CheckpointHeader open() {
    detail::CheckpointEnding ending;
    on_root(comm, [&] { ending = detail::read_checkpoint_ending(path); });
    comm.broadcast(ending.checksum_line);
    bytes = from_root(comm, ending.bytes);
    stripes = std::make_unique<StripedFile>(comm, path, bytes);
    const bool summed = !ending.checksum_line.empty();
    bool whole = summed && ending.checksum_line == detail::checksum_line(stripes->checksum());
    CheckpointHeader header;
    std::string listing;
    read_or_pass_over(comm, [&] {
      if (whole || !summed) header = header_of(file.emplace(NcFile::open(path)));
      if (!summed) whole = header.format == 1 || header.format > CheckpointHeader::latest_format;
      if (!whole) throw InputError("{}: the file is damaged: it does not match its checksum", path);
      for (const NcVariable& variable : file->variables()) listing += variable.name() + "\n";
    });
    comm.broadcast(listing);
    for (std::string_view rest = listing; !rest.empty();) names.emplace(take_line(rest));
    comm.broadcast(header.problem);
    return {from_root(comm, header.format), from_root(comm, header.time), header.problem};
  }

  void look_up(const std::string& name, const StoredArray& array,
               std::span<const GlobalIndex> ids) {
    if (!comm.any(array.ids_byte != last_ids_byte || !std::ranges::equal(ids, last_ids))) return;
    last_ids_byte = -1;
    last_ids.assign(ids.begin(), ids.end());
    const std::vector<GlobalIndex> rows = find_rows(comm, *stripes, array, last_ids);
    collectively(comm, [&] {
      const auto lost = std::ranges::find(rows, -1);
      if (lost == rows.end()) return;
      throw InputError(
          "{}: variable '{}' has no row for index {}; delete the file to resume from the one "
          "before",
          path, name, ids[lost - rows.begin()]);
    });
    wanted.resize(ids.size());
    for (GlobalIndex i = 0; i < std::ssize(ids); ++i) wanted[i] = {i, rows[i]};
    std::ranges::sort(wanted, {}, &KeyedRow::row);
    last_ids_byte = array.ids_byte;
  }
};

CheckpointReader::CheckpointReader(const Communicator& comm, const std::filesystem::path& path)
    : state_(std::make_shared<State>(State{comm, path})), header_(state_->open()) {}

const std::filesystem::path& CheckpointReader::path() const { return state_->path; }

bool CheckpointReader::has(const std::string& name) const { return state_->names.contains(name); }

std::vector<double> CheckpointReader::list(const std::string& name) const {
  std::vector<double> values;
  on_root(state_->comm, [&] { values = state_->file.value().variable(name).read<double>(); });
  state_->comm.broadcast(values);
  return values;
}

void CheckpointReader::array(const std::string& name, std::span<const GlobalIndex> ids,
                             std::size_t width, const RowSink& rows) const {
  constexpr std::size_t values_at_once = std::size_t{1} << 20;
  State& state = *state_;
  const Communicator& comm = state.comm;
  StoredArray array;
  on_root(comm, [&] { array = find_array(state.file.value(), name, width, state.bytes); });
  array = from_root(comm, array);
  state.look_up(name, array, ids);

  const auto row_bytes = static_cast<GlobalIndex>(sizeof(double) * width);
  const std::size_t batch = std::max<std::size_t>(values_at_once / (width + 2), 1);
  const std::size_t most = comm.max(ids.size());
  std::vector<double> row(width);
  for (std::size_t first = 0; first < most; first += batch) {
    auto part = std::span(state.wanted).subspan(std::min(first, ids.size()));
    part = part.first(std::min(batch, part.size()));
    std::vector<IndexRange> ranges;
    for (const KeyedRow& wanted : part) {
      const GlobalIndex begin = array.values_byte + wanted.row * row_bytes;
      if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
      ranges.back().end += row_bytes;
    }
    const std::vector<char> bytes = state.stripes->fetch(ranges);
    collectively(comm, [&] {
      for (const char* next = bytes.data(); const KeyedRow& wanted : part) {
        std::copy_n(next, row_bytes, reinterpret_cast<char*>(row.data()));
        rows(wanted.key, row.data());
        next += row_bytes;
      }
    });
  }
}

}  // namespace seiche
