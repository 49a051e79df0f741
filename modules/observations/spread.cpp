#include "modules/observations/spread.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <map>
#include <tuple>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/index.hpp"
#include "modules/observations/tables.hpp"

namespace seiche::observations {
namespace {

/// Bytes that travel between ranks. `Packer` and `Unpacker` take the same values in the same order.
struct Packer {
  std::vector<char>& bytes;

  template <class T>
  void operator()(const T& value) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      const auto* const first = reinterpret_cast<const char*>(&value);
      bytes.insert(bytes.end(), first, first + sizeof value);
    } else {
      (*this)(static_cast<std::uint32_t>(value.size()));
      for (const auto& item : value) (*this)(item);
    }
  }
};

struct Unpacker {
  std::span<const char> bytes;

  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes = bytes.subspan(sizeof value);
    } else {
      std::uint32_t size = 0;
      (*this)(size);
      value.resize(size);
      for (auto& item : value) (*this)(item);
    }
  }
};

template <class Transfer, class One>
void transfer_observation(Transfer& transfer, One& one) {
  std::apply([&](auto&... fields) { (transfer(fields), ...); },
             std::tie(one.place, one.value, one.error_variance, one.quality, one.time, one.type,
                      one.identity, one.priors, one.metadata, one.elevation));
}

/// One set that a rank has read. All ranks know of it, but only its reader has its observations.
struct Piece {
  int file = 0;
  int part = 0;
  int parts = 1;
  int number = 0;  ///< among the part's sets; in the end, among the file's
  int reader = 0;
  GlobalIndex size = 0;
  std::string conclusions = {};
  ObservationSet set = {};

  template <class Transfer>
  void transfer_outline(Transfer&& transfer) {
    std::array counts{set.descriptions.size(), set.copies.size(), set.flags.size()};
    std::apply([&](auto&... fields) { (transfer(fields), ...); },
               std::tie(file, part, parts, number, reader, size, conclusions, set.types,
                        set.value_units, counts));
    set.descriptions.resize(counts[0]);
    set.copies.resize(counts[1]);
    set.flags.resize(counts[2]);
    for (TypeDescription& type : set.descriptions) {
      for (std::string* text : {&type.units, &type.standard_name, &type.error_units})
        transfer(*text);
    }
    for (std::vector<Series>* columns : {&set.copies, &set.flags}) {
      for (Series& column : *columns) transfer(column.name);
    }
  }
};

/// Collective. All ranks' pieces, of which this rank's keep their observations.
std::vector<Piece> announce(const Communicator& comm, std::vector<Piece> own) {
  std::vector<char> bytes;
  for (Piece& piece : own) piece.transfer_outline(Packer{bytes});
  bytes = comm.concatenate(bytes);
  for (Unpacker unpack{bytes}; !unpack.bytes.empty();) {
    Piece piece;
    piece.transfer_outline(unpack);
    if (piece.reader != comm.rank()) own.push_back(std::move(piece));
  }
  return own;
}

class Reading {
 public:
  Reading(const Communicator& comm, std::span<const std::filesystem::path> paths, Geometry geometry)
      : comm_(comm), paths_(paths), geometry_(geometry), parts_(paths.size()) {}

  /// In the order of the whole list.
  std::vector<Piece> pieces() {
    count_parts();
    std::vector<Piece> pieces = read_parts();
    for (Piece& piece : read_whole_files()) pieces.push_back(std::move(piece));
    const auto in_file = [](const Piece& p) { return std::tuple(p.file, p.part, p.number); };
    std::ranges::sort(pieces, {}, in_file);
    // A table has a set for each unit, in the order of their first rows.
    std::map<std::pair<int, std::string>, int> numbers;
    for (Piece& piece : pieces) {
      if (piece.parts == 1) continue;
      piece.number =
          numbers.try_emplace({piece.file, piece.set.value_units}, numbers.size()).first->second;
    }
    std::ranges::stable_sort(pieces, {},
                             [](const Piece& p) { return std::pair(p.file, p.number); });
    return pieces;
  }

 private:
  void count_parts() {
    constexpr std::uintmax_t least_bytes = 1 << 20;
    std::vector<std::uintmax_t> sizes;
    for (std::size_t f = 0; comm_.is_root() && f < paths_.size(); ++f) {
      std::error_code unreadable;  // which reading it reports
      const std::uintmax_t size = std::filesystem::file_size(paths_[f], unreadable);
      sizes.push_back(unreadable ? 0 : size);
    }
    comm_.broadcast(sizes);
    const std::uintmax_t all = std::reduce(sizes.begin(), sizes.end());
    const std::uintmax_t share = std::max(all / comm_.size(), least_bytes);
    for (std::size_t f = 0; f < paths_.size(); ++f)
      parts_[f] = std::clamp<std::int64_t>((sizes[f] + share / 2) / share, 1, comm_.size());
  }

  bool takes_next_task() { return tasks_++ % comm_.size() == comm_.rank(); }

  void add(std::vector<Piece>& pieces, const Piece& task, std::vector<ObservationSet> sets) const {
    for (int n = 0; n < std::ssize(sets); ++n) {
      pieces.push_back({task.file, task.part, task.parts, n, comm_.rank(), std::ssize(sets[n].list),
                        task.conclusions, std::move(sets[n])});
    }
  }

  /// Files whose parts fail or disagree are left to be read whole, which gives their true result.
  std::vector<Piece> read_parts() {
    std::vector<Piece> pieces;
    collectively(comm_, [&] {
      for (int file = 0; file < std::ssize(paths_); ++file) {
        const auto parts = static_cast<int>(parts_[file]);
        for (int part = 0; part < parts && parts > 1; ++part) {
          if (!takes_next_task()) continue;
          auto table = read_table_part(paths_[file], geometry_, part, parts);
          if (!table) parts_[file] = 1;
          if (table)
            add(pieces,
                {.file = file, .part = part, .parts = parts, .conclusions = table->conclusions},
                std::move(table->sets));
        }
      }
    });
    comm_.reduce(parts_, Communicator::Reduction::min);
    pieces = announce(comm_, std::move(pieces));
    std::map<int, std::string> conclusions;
    for (const Piece& piece : pieces) {
      if (conclusions.try_emplace(piece.file, piece.conclusions).first->second != piece.conclusions)
        parts_[piece.file] = 1;
    }
    std::erase_if(pieces, [&](const Piece& piece) { return parts_[piece.file] == 1; });
    return pieces;
  }

  std::vector<Piece> read_whole_files() {
    std::vector<Piece> pieces;
    std::exception_ptr fault;
    auto faulty = static_cast<int>(paths_.size());
    for (int file = 0; file < std::ssize(paths_); ++file) {
      if (parts_[file] > 1 || !takes_next_task() || fault) continue;
      try {
        add(pieces, {file}, read_observation_file(paths_[file], geometry_));
      } catch (const Error&) {
        fault = std::current_exception();
        faulty = file;
      }
    }
    const int first = comm_.min(faulty);
    collectively(comm_, [&] {
      if (fault && faulty == first) std::rethrow_exception(fault);
    });
    return announce(comm_, std::move(pieces));
  }

  Communicator comm_;
  std::span<const std::filesystem::path> paths_;
  Geometry geometry_;
  std::vector<std::int64_t> parts_;  // by file
  std::int64_t tasks_ = 0;
};

/// The places in a piece of those observations that a rank is to hold.
IndexRange part_for(IndexRange share, GlobalIndex first, GlobalIndex size) {
  return {std::clamp<GlobalIndex>(share.begin - first, 0, size),
          std::clamp<GlobalIndex>(share.end - first, 0, size)};
}

void keep_only(ObservationSet& set, IndexRange kept) {
  const auto cut = [&]<class T>(std::vector<T>& items) {
    if (kept.size() == std::ssize(items)) return;
    items = std::vector<T>(std::move_iterator(items.begin() + kept.begin),
                           std::move_iterator(items.begin() + kept.end));
  };
  cut(set.list);
  for (Series& column : set.copies) cut(column.values);
  for (Series& column : set.flags) cut(column.values);
}

template <class Transfer>
void transfer_rows(Transfer&& transfer, ObservationSet& set, IndexRange rows) {
  for (GlobalIndex i = rows.begin; i < rows.end; ++i) {
    transfer_observation(transfer, set.list[i]);
    for (Series& column : set.copies) transfer(column.values[i]);
    for (Series& column : set.flags) transfer(column.values[i]);
  }
}

/// Collective. Leaves each piece with the observations that lie in this rank's run.
void share_out(const Communicator& comm, std::vector<Piece>& pieces) {
  GlobalIndex total = 0;
  for (const Piece& piece : pieces) total += piece.size;
  const auto share_of = [&](int rank) { return even_share(total, comm.size(), rank); };
  std::vector<std::vector<char>> messages(comm.size());
  for (GlobalIndex first = 0; Piece & piece : pieces) {
    for (int rank = 0; rank < comm.size() && piece.reader == comm.rank(); ++rank) {
      if (rank == comm.rank()) continue;
      transfer_rows(Packer{messages[rank]}, piece.set, part_for(share_of(rank), first, piece.size));
    }
    if (piece.reader == comm.rank())
      keep_only(piece.set, part_for(share_of(comm.rank()), first, piece.size));
    first += piece.size;
  }
  messages = comm.all_to_all(std::move(messages));
  std::vector<Unpacker> from;
  from.reserve(messages.size());
  for (const std::vector<char>& message : messages) from.push_back({message});
  for (GlobalIndex first = 0; Piece & piece : pieces) {
    const GlobalIndex count = part_for(share_of(comm.rank()), first, piece.size).size();
    first += piece.size;
    if (piece.reader == comm.rank()) continue;
    piece.set.list.resize(count);
    for (Series& column : piece.set.copies) column.values.resize(count);
    for (Series& column : piece.set.flags) column.values.resize(count);
    transfer_rows(from[piece.reader], piece.set, {0, count});
  }
}

}  // namespace

ObservationSet read_spread(const Communicator& comm, std::span<const std::filesystem::path> paths,
                           Geometry geometry) {
  std::vector<Piece> pieces = Reading(comm, paths, geometry).pieces();
  share_out(comm, pieces);
  std::size_t own = 0;
  for (const Piece& piece : pieces) own += piece.set.list.size();
  ObservationSet all{.geometry = geometry, .spread_over = comm};
  std::pair last{-1, -1};
  for (Piece& piece : pieces) {
    ObservationSet& set = piece.set;
    // Every rank has every source, though it may hold none of its observations.
    if (piece.size > 0) set.sources = {set.source_of_all(paths[piece.file].string())};
    all.append(std::move(set));
    all.list.reserve(all.list.empty() ? 0 : own);
    const std::pair key{piece.file, piece.number};
    if (piece.size == 0 || std::exchange(last, key) != key) continue;
    Source later = std::move(all.sources.back());
    all.sources.pop_back();
    Source& source = all.sources.back();
    source.end = later.end;
    for (auto& type : later.types) {
      if (std::ranges::count(source.types, type.first, &decltype(later.types)::value_type::first) ==
          0)
        source.types.push_back(std::move(type));
    }
  }
  return all;
}

ObservationSet own_run(const Communicator& comm, const ObservationSet& whole) {
  const IndexRange own = even_share(std::ssize(whole.list), comm.size(), comm.rank());
  ObservationSet run{.geometry = whole.geometry,
                     .types = whole.types,
                     .list = {whole.list.begin() + own.begin, whole.list.begin() + own.end},
                     .sources = whole.all_sources(),
                     .spread_over = comm};
  for (Source& source : run.sources)
    source.end = part_for({0, static_cast<GlobalIndex>(source.end)}, own.begin, own.size()).end;
  return run;
}

}  // namespace seiche::observations
