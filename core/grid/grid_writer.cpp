#include "core/grid/grid_writer.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "core/base/gridded.hpp"
#include "core/parallel/background_writer.hpp"
#include "core/parallel/shared_file.hpp"

namespace seiche {
namespace {

constexpr GlobalIndex values_of_grouped_levels = 1 << 20;
constexpr GlobalIndex most_points_at_once = 1 << 22;
/// Shorter writes cost a parallel file system more than they gain.
constexpr GlobalIndex least_values_of_a_writer = 1 << 16;

/// The shares go to ranks that lie far apart, and so on many hosts. The first is the root's.
int rank_of_share(const Communicator& comm, int shares, int share) {
  return static_cast<int>(even_share(comm.size(), shares, share).begin);
}

/// Empty for a rank that has none.
IndexRange own_share(const Communicator& comm, IndexRange places, int shares) {
  const int share = even_share_owner(comm.size(), shares, comm.rank());
  if (rank_of_share(comm, shares, share) != comm.rank()) return {};
  const IndexRange own = even_share(places.size(), shares, share);
  return {places.begin + own.begin, places.begin + own.end};
}

const NcVariable* as_stored(const NcVariable& variable) { return &variable; }

const NcVariable* as_stored(const GriddedVariable& variable) {
  return variable.is_plain() ? &variable.variable() : nullptr;
}

std::vector<std::size_t> shape_of(const NcVariable& variable) {
  std::vector<std::size_t> shape;
  for (const NcDimension& dimension : variable.dimensions()) shape.push_back(dimension.size);
  return shape;
}

std::vector<std::size_t> shape_of(const GriddedVariable& variable) {
  return {variable.time().size, variable.z().size, variable.y().size, variable.x().size};
}

template <class T>
void write_box(const NcVariable& variable, std::span<T> values, const Slab& box) {
  variable.write(values.data(), box);
}

void write_box(const GriddedVariable& variable, std::span<double> values, const Slab& box) {
  const auto along = [&](int axis) {
    const auto begin = static_cast<GlobalIndex>(box.start[axis]);
    return IndexRange{begin, begin + static_cast<GlobalIndex>(box.count[axis])};
  };
  variable.write(values, {along(0), along(1), along(2), along(3)});
}

/// Those of the whole, then of each dimension, of which one must be `record_size`.
std::vector<std::size_t> strides_of(const std::vector<std::size_t>& shape,
                                    std::size_t record_size) {
  std::vector<std::size_t> strides(shape.size() + 1, 1);
  for (std::size_t d = shape.size(); d-- > 0;) strides[d] = strides[d + 1] * shape[d];
  if (std::ranges::count(strides, record_size) == 0) {
    throw std::logic_error("a variable does not have the shape of the grid that is written to it");
  }
  return strides;
}

/// Writes values that follow one another in the variable from the place `first` on, as few boxes.
/// The first dimension may grow.
template <class Variable, class T>
void write_run(const Variable& variable, std::size_t record_size, std::size_t first,
               std::span<T> values) {
  const std::vector<std::size_t> shape = shape_of(variable);
  const std::vector<std::size_t> strides = strides_of(shape, record_size);
  while (!values.empty()) {
    Slab box;
    std::size_t size = 0;  // known at the slowest dimension along which whole steps can be taken
    for (std::size_t d = 0; d < shape.size(); ++d) {
      const std::size_t stride = strides[d + 1];
      box.start.push_back(d == 0 ? first / stride : first / stride % shape[d]);
      box.count.push_back(size > 0 ? shape[d] : 1);
      if (size > 0 || first % stride != 0 || values.size() < stride) continue;
      box.count[d] = values.size() / stride;
      if (d > 0) box.count[d] = std::min(box.count[d], shape[d] - box.start[d]);
      size = box.count[d] * stride;
    }
    size = std::max<std::size_t>(size, 1);  // a scalar
    write_box(variable, values.first(size), box);
    first += size;
    values = values.subspan(size);
  }
}

}  // namespace

ResultFile::ResultFile(Context& context, std::string name, const std::string& title,
                       const std::function<void(const NcFile&)>& define)
    : context_(context), name_(std::move(name)) {
  on_root(context.comm(), [&] { define(file_.emplace(context.create_netcdf(name_, title))); });
}

std::optional<NcVariable> ResultFile::variable(const std::string& name) const {
  return file_ ? std::optional(file_->variable(name)) : std::nullopt;
}

void ResultFile::publish() {
  on_root(context_.comm(), [&] { context_.publish(name_, file_.value()); });
}

void ResultFile::publish(BackgroundWriter& background, Publication when) && {
  background.start([result = std::make_shared<ResultFile>(std::move(*this)), when] {
    result->context_.publish(result->name_, result->file_.value(), when);
  });
}

GridWriter::GridWriter(const Communicator& comm, const std::vector<IndexRange>& own,
                       BackgroundWriter* background)
    : comm_(comm), background_(background) {
  for (const IndexRange& points : own) {
    if (!runs_.empty() && runs_.back().points.end == points.begin) {
      runs_.back().points.end = points.end;
    } else if (points.size() > 0) {
      runs_.push_back({points, own_points_});
    }
    own_points_ += points.size();
  }
  std::ranges::sort(runs_, {}, [](const Run& run) { return run.points.begin; });
  points_ = comm.sum(own_points_);
}

GlobalIndex GridWriter::levels_at_once(int ranks) const {
  return ceil_div(values_of_grouped_levels * ranks, std::max<GlobalIndex>(points_, 1));
}

template <class T>
std::vector<T> GridWriter::values_of(const Source<T>& source, IndexRange levels) const {
  std::vector<T> values = source(levels);
  if (std::ssize(values) != levels.size() * own_points_) {
    throw std::logic_error("a rank's values do not fit its points");
  }
  return values;
}

template <class T>
std::vector<T> GridWriter::sort_into_shares(const std::vector<T>& values, IndexRange places,
                                            int shares) const {
  std::vector<std::vector<IndexRange>> parts(comm_.size());
  std::vector<std::vector<T>> packed(comm_.size());
  const auto send = [&](IndexRange run, const T* next) {
    for (GlobalIndex first = run.begin, end = 0; first < run.end;
         next += end - first, first = end) {
      const int share = even_share_owner(places.size(), shares, first - places.begin);
      const int rank = rank_of_share(comm_, shares, share);
      end = std::min(run.end, places.begin + even_share(places.size(), shares, share).end);
      parts[rank].push_back({first, end});
      packed[rank].insert(packed[rank].end(), next, next + (end - first));
    }
  };
  for (GlobalIndex k = places.begin / points_; k * points_ < places.end; ++k) {
    const IndexRange points{places.begin - k * points_, places.end - k * points_};
    auto run = std::ranges::upper_bound(runs_, points.begin, {},
                                        [](const Run& one) { return one.points.end; });
    for (; run != runs_.end() && run->points.begin < points.end; ++run) {
      const GlobalIndex first = std::max(run->points.begin, points.begin);
      send({k * points_ + first, k * points_ + std::min(run->points.end, points.end)},
           &values[k * own_points_ + run->offset + first - run->points.begin]);
    }
  }
  parts = comm_.all_to_all(std::move(parts));
  packed = comm_.all_to_all(std::move(packed));
  if (comm_.size() == 1) return std::move(packed[0]);
  const IndexRange own = own_share(comm_, places, shares);
  std::vector<T> ordered(own.size());
  for (int rank = 0; rank < comm_.size(); ++rank) {
    for (const T* next = packed[rank].data(); const IndexRange& part : parts[rank]) {
      std::copy_n(next, part.size(), &ordered[part.begin - own.begin]);
      next += part.size();
    }
  }
  return ordered;
}

template <class T, class Variable>
bool GridWriter::write_together(const std::optional<Variable>& variable, GlobalIndex levels,
                                const Source<T>& source, std::size_t record) const {
  const auto writers_of = [&](GlobalIndex values) {
    return static_cast<int>(
        std::clamp<GlobalIndex>(values / least_values_of_a_writer, 1, comm_.size()));
  };
  const GlobalIndex record_size = levels * points_;
  if (writers_of(record_size) == 1) return false;
  if (background_ != nullptr) background_->wait();
  const GlobalIndex start = static_cast<GlobalIndex>(record) * record_size;
  const NcVariable* plain = nullptr;
  std::optional<StoredValues> stored;
  on_root(comm_, [&] {
    strides_of(shape_of(variable.value()), record_size);
    plain = as_stored(variable.value());
    if (plain != nullptr) stored = reserve_stored(*plain, start + record_size);
    // NetCDF refuses what lies beyond the end.
    if (stored && start + record_size > static_cast<GlobalIndex>(plain->size())) stored.reset();
  });
  if (!comm_.any(stored.has_value())) return false;
  const StoredValues target = from_root(comm_, stored.value_or(StoredValues{}));
  SharedFile file(comm_, plain != nullptr ? plain->file_path() : "", SharedFile::Access::write);
  const GlobalIndex step = levels_at_once(comm_.size());
  for (GlobalIndex k = 0; k < levels; k += step) {
    const IndexRange group{k, std::min(k + step, levels)};
    const std::vector<T> values = values_of(source, group);
    const GlobalIndex all = group.size() * points_;
    const GlobalIndex most = most_points_at_once * comm_.size();
    for (GlobalIndex first = 0; first < all; first += most) {
      const IndexRange places{first, std::min(first + most, all)};
      const int writers = writers_of(places.size());
      file.write<T>(target, start + k * points_ + own_share(comm_, places, writers).begin,
                    sort_into_shares(values, places, writers),
                    /*keep_at_nan=*/std::is_same_v<Variable, GriddedVariable>);
    }
  }
  file.close();
  on_root(comm_, [&] { forget_buffered(*plain); });
  return true;
}

template <class T, class Variable>
void GridWriter::write(const std::optional<Variable>& variable, GlobalIndex levels,
                       const Source<T>& source, std::size_t record) const {
  if (write_together(variable, levels, source, record)) return;
  const GlobalIndex record_size = levels * points_;
  const bool in_order = comm_.size() == 1 && runs_.size() == 1;
  for (GlobalIndex k = 0; k < levels; k += levels_at_once(1)) {
    const IndexRange group{k, std::min(k + levels_at_once(1), levels)};
    std::vector<T> values = values_of(source, group);
    const GlobalIndex all = group.size() * points_;
    const GlobalIndex step = in_order ? all : most_points_at_once;
    for (GlobalIndex first = 0; first < all; first += step) {
      const IndexRange places{first, std::min(first + step, all)};
      auto job = [variable, record_size, place = record * record_size + k * points_ + first,
                  ordered = in_order ? std::exchange(values, {})
                                     : sort_into_shares(values, places, 1)]() mutable {
        write_run(variable.value(), record_size, place, std::span(ordered));
      };
      if (background_ != nullptr) {
        background_->start(std::move(job), sizeof(T) * places.size());
      } else {
        on_root(comm_, std::move(job));
      }
    }
  }
}

void GridWriter::collect(GlobalIndex levels, const Source<double>& source,
                         std::span<double> whole) const {
  for (GlobalIndex k = 0; k < levels; ++k) {
    const std::vector<double> values = values_of(source, {k, k + 1});
    for (GlobalIndex first = 0; first < points_; first += most_points_at_once) {
      const auto part =
          sort_into_shares(values, {first, std::min(first + most_points_at_once, points_)}, 1);
      if (!whole.empty()) std::ranges::copy(part, &whole[k * points_ + first]);
    }
  }
}

template void GridWriter::write(const std::optional<NcVariable>&, GlobalIndex, const Source<float>&,
                                std::size_t) const;
template void GridWriter::write(const std::optional<NcVariable>&, GlobalIndex,
                                const Source<double>&, std::size_t) const;
template void GridWriter::write(const std::optional<NcVariable>&, GlobalIndex,
                                const Source<std::int64_t>&, std::size_t) const;
template void GridWriter::write(const std::optional<NcVariable>&, GlobalIndex, const Source<char>&,
                                std::size_t) const;
template void GridWriter::write(const std::optional<GriddedVariable>&, GlobalIndex,
                                const Source<double>&, std::size_t) const;

}  // namespace seiche
