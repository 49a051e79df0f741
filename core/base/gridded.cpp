#include "core/base/gridded.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/base/deflated_chunks.hpp"
#include "core/base/error.hpp"
#include "core/base/file_turn.hpp"
#include "core/base/host_loops.hpp"
#include "core/base/stored_size.hpp"
#include "core/base/text.hpp"

namespace seiche {
namespace {

constexpr std::size_t longest_axis = std::size_t{1} << 28;
constexpr std::size_t values_worth_sharing = 1 << 16;

/// Calls body(begin, end) for runs of the items, which hold `values` together.
template <class Body>
void share_if_large(std::size_t items, std::size_t values, const Body& body) {
  const std::size_t runs = std::min(items, values / values_worth_sharing);
  if (runs < 2) return body(0, items);
  for_each_on_host(static_cast<std::int64_t>(runs),
                   [&](std::size_t run) { body(items * run / runs, items * (run + 1) / runs); });
}

void require_readable(const NcFile& file, const NcVariable& coordinate) {
  if (coordinate.size() > longest_axis) {
    throw InputError("{}: an axis may have at most {} nodes", coordinate.where(), longest_axis);
  }
  require_stored(file, coordinate);
}

void orient(GridAxis& axis, const NcVariable& coordinate, bool keep_direction) {
  std::vector<double>& values = axis.values;
  const bool descending = values.back() < values.front();
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(descending ? values[i] < values[i - 1] : values[i] > values[i - 1])) {
      throw InputError("{}: {} follows {} at index {}; an axis must rise or fall throughout",
                       coordinate.where(), values[i], values[i - 1], i);
    }
  }
  axis.reversed = descending && !keep_direction;
  if (axis.reversed) std::ranges::reverse(values);
}

GridAxis read_axis(const NcFile& file, const DimensionRole& known, bool keep_direction) {
  GridAxis axis{
      .name = known.dimension.name, .size = known.dimension.size, .path = known.dimension.path};
  if (!known.coordinate || known.role == AxisRole::time) return axis;
  const NcVariable& coordinate = *known.coordinate;
  require_readable(file, coordinate);
  axis.units = trim(coordinate.text_attribute("units").value_or(""));
  axis.values = read_decoded(coordinate);
  axis.positive_down = known.role == AxisRole::z && is_positive_down(coordinate);
  auto& values = axis.values;
  if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) {
    values.clear();  // declared, but never written
    return axis;
  }
  if (known.role == AxisRole::x && is_longitude(coordinate)) {
    axis.period = 360;
    for (std::size_t i = 1; i < values.size() && values.size() > 2; ++i) {
      values[i] -= 360 * std::round((values[i] - values[i - 1]) / 360);
    }
  }
  orient(axis, coordinate, keep_direction);
  return axis;
}

}  // namespace

GriddedVariable::GriddedVariable(const NcFile& file, const std::string& name,
                                 const GriddedOptions& options)
    : path_(file.path()),
      variable_(options.member.empty() ? file.variable(name)
                                       : file.variable(name).member(options.member)),
      coding_(variable_, options.units),
      roles_(find_axis_roles(file, variable_)),
      time_coordinates_(file, variable_, roles_) {
  for (const DimensionRole& known : roles_.dimensions) {
    if (known.role == AxisRole::none) continue;
    axes_.at(static_cast<int>(known.role)) = read_axis(file, known, options.keep_directions);
  }
  const std::vector<NcVariable>& terms = time_coordinates_.terms();
  for (const NcVariable& term : terms) require_readable(file, term);
  GridAxis& time = axes_[static_cast<int>(AxisRole::time)];
  time.values = time_coordinates_.values();
  if (time.values.empty()) return;
  orient(time, terms.back(), options.keep_directions);
  time_units_ = time_coordinates_.units();
  time.units = time_units_ ? "s" : terms[0].text_attribute("units").value_or("");
}

GriddedVariable::Ranges GriddedVariable::resolve(const GridWindow& window) const {
  const std::array given{window.time, window.z, window.y, window.x};
  Ranges ranges;
  for (std::size_t a = 0; a < ranges.size(); ++a) {
    const auto size = static_cast<GlobalIndex>(axes_[a].size);
    ranges[a] = given[a].value_or(IndexRange{0, size});
    if (ranges[a].begin < 0 || ranges[a].size() < 0 || ranges[a].end > size) {
      throw InputError("{}: the indices {} to {} are outside an axis of length {}",
                       variable_.where(), ranges[a].begin, ranges[a].end - 1, size);
    }
  }
  return ranges;
}

std::size_t GriddedVariable::size(const GridWindow& window) const {
  std::size_t count = 1;
  for (const IndexRange& range : resolve(window)) count *= range.size();
  return count;
}

Slab GriddedVariable::slab_of(const Ranges& ranges) const {
  Slab slab;
  for (const DimensionRole& known : roles_.dimensions) {
    const bool ignored = known.role == AxisRole::none;
    const IndexRange range = ignored ? IndexRange{0, 1} : ranges[static_cast<int>(known.role)];
    const bool reversed = !ignored && axis(known.role).reversed;
    slab.start.push_back(reversed ? known.dimension.size - range.end : range.begin);
    slab.count.push_back(range.size());
  }
  return slab;
}

bool GriddedVariable::is_in_our_order() const {
  std::vector<DimensionRole> known = dimensions();
  std::erase_if(known, [](const DimensionRole& one) { return one.dimension.size == 1; });
  return std::ranges::count(known, AxisRole::none, &DimensionRole::role) == 0 &&
         std::ranges::is_sorted(known, {}, &DimensionRole::role) &&
         std::ranges::none_of(axes_, &GridAxis::reversed);
}

void GriddedVariable::reorder(const Ranges& ranges, std::span<double> values, bool to_file) const {
  // The place in the file's order is origin + the sum over our axes of index × step.
  std::array<GlobalIndex, 4> steps{};
  GlobalIndex origin = 0;
  GlobalIndex stride = 1;
  for (auto known = roles_.dimensions.rbegin(); known != roles_.dimensions.rend(); ++known) {
    if (known->role == AxisRole::none) continue;
    const auto a = static_cast<int>(known->role);
    steps[a] = axes_[a].reversed ? -stride : stride;
    if (axes_[a].reversed) origin += stride * (ranges[a].size() - 1);
    stride *= ranges[a].size();
  }
  bool same_order = true;
  stride = 1;
  for (int a = 3; a >= 0; stride *= ranges[a--].size()) {
    same_order = same_order && (ranges[a].size() == 1 || steps[a] == stride);
  }
  if (same_order) return;

  const GlobalIndex length = ranges[3].size();
  const GlobalIndex rows = ranges[2].size();
  // Most files of the atmosphere differ only in running from north to south.
  if (steps[3] == 1 && steps[2] == -length && origin == (rows - 1) * length &&
      ranges[0].size() == 1 && (ranges[1].size() == 1 || steps[1] == rows * length)) {
    share_if_large(ranges[1].size(), values.size(), [&](GlobalIndex begin, GlobalIndex end) {
      for (GlobalIndex plane = begin; plane < end; ++plane) {
        const auto row = [&](GlobalIndex j) {
          return values.begin() + (plane * rows + j) * length;
        };
        for (GlobalIndex j = 0; j < rows / 2; ++j)
          std::swap_ranges(row(j), row(j + 1), row(rows - 1 - j));
      }
    });
    return;
  }
  const std::vector<double> source(values.begin(), values.end());
  share_if_large(values.size() / length, values.size(), [&](GlobalIndex begin, GlobalIndex end) {
    for (GlobalIndex row = begin; row < end; ++row) {
      const GlobalIndex plane = row / ranges[2].size();
      GlobalIndex stored = origin + plane / ranges[1].size() * steps[0] +
                           plane % ranges[1].size() * steps[1] + row % ranges[2].size() * steps[2];
      for (GlobalIndex ours = row * length; ours < (row + 1) * length; ++ours, stored += steps[3]) {
        values[to_file ? stored : ours] = source[to_file ? ours : stored];
      }
    }
  });
}

void GriddedVariable::read_slab(Slab slab, std::span<double> values, bool alone,
                                std::size_t first_dimension) const {
  for (std::size_t d = first_dimension; d < dimensions().size(); ++d) {
    const NcDimension& dimension = dimensions()[d].dimension;
    if (dimension.summed.empty()) continue;
    // A sum is missing only where all its terms are. Of ECMWF's versions the first counts alone.
    const bool add = dimension.name != ecmwf_versions;
    std::vector<double> term = large_vector<double>(variable_.where(), values.size());
    std::ranges::fill(values, std::nan(""));
    for (const std::size_t index : dimension.summed) {
      slab.start[d] = index;
      read_slab(slab, term, alone, d + 1);
      std::ranges::transform(values, term, values.begin(), [add](double sum, double value) {
        if (std::isnan(sum)) return value;
        return add && !std::isnan(value) ? sum + value : sum;
      });
    }
    return;
  }
  const auto chunks =
      values.size() >= values_worth_sharing && variable_.is_compressed()
          ? DeflatedChunks::fetch(path_, variable_.path(), variable_.dimensions(), slab, alone)
          : std::nullopt;
  if (!chunks) variable_.read(values.data(), slab);
  const FilePause pause;
  if (chunks) {
    return for_each_on_host(static_cast<std::int64_t>(chunks->count()), [&](std::size_t chunk) {
      chunks->unpack(chunk, values, [&](std::span<double> row) { coding_.decode(row); });
    });
  }
  share_if_large(values.size(), values.size(), [&](std::size_t begin, std::size_t end) {
    coding_.decode(values.subspan(begin, end - begin));
  });
}

void GriddedVariable::read(std::span<double> values, const GridWindow& window) const {
  if (values.size() != size(window)) throw std::logic_error("a window does not fit its buffer");
  if (values.empty()) return;
  const Ranges ranges = resolve(window);
  read_slab(slab_of(ranges), values, window.alone);
  const FilePause pause;
  reorder(ranges, values, false);
}

std::vector<double> GriddedVariable::read(const GridWindow& window) const {
  std::vector<double> values = [where = variable_.where(), count = size(window)] {
    const FilePause pause;
    return large_vector<double>(where, count);
  }();
  read(values, window);
  return values;
}

void GriddedVariable::write(std::span<double> values, const GridWindow& window) const {
  if (values.size() != size(window)) throw std::logic_error("a window does not fit its buffer");
  if (values.empty()) return;
  const Ranges ranges = resolve(window);
  const Slab slab = slab_of(ranges);
  require_no_sum(variable_, roles_);
  reorder(ranges, values, true);
  coding_.make_room(variable_, values);
  coding_.encode(values);
  if (std::ranges::count_if(values, [](double value) { return std::isnan(value); }) > 0) {
    const std::vector<double> stored = variable_.read<double>(slab);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) values[i] = stored[i];
    }
  }
  variable_.write(values.data(), slab);
}

}  // namespace seiche
