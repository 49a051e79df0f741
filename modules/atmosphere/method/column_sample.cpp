#include "modules/atmosphere/method/column_sample.hpp"

#include <limits>
#include <numbers>

#include "modules/atmosphere/model.hpp"

namespace seiche::atmosphere {
namespace {

constexpr GlobalIndex most_cells = 1 << 18;

Offset column_at(GlobalIndex id, Offset size) {
  return {static_cast<int>(id % size.i), static_cast<int>(id / size.i), 0};
}

/// The first column in which `rank` is least.
GlobalIndex first_with_least(const stencil::Domain& domain,
                             const std::function<double(Offset)>& rank) {
  const Offset size = domain.global_size();
  const auto rank_of = [&](GlobalIndex id) { return rank(column_at(id, size)); };
  const GlobalIndex own = std::ranges::min(column_ids(domain.block(), size), {}, rank_of);
  const bool least = rank_of(own) == domain.comm().min(rank_of(own));
  return domain.comm().min(least ? own : std::numeric_limits<GlobalIndex>::max());
}

}  // namespace

ColumnSample::ColumnSample(stencil::Domain domain, const Heights& height)
    : domain_(std::move(domain)) {
  const Offset size = domain_.global_size();
  const GlobalIndex all = GlobalIndex{size.i} * size.j;
  const GlobalIndex count = std::min(all, most_cells / size.k);
  for (GlobalIndex n = 0; n < count; ++n) {
    // One from each run of columns, at a place that falls in step with no pattern of the state.
    const GlobalIndex first = n * all / count;
    const GlobalIndex length = (n + 1) * all / count - first;
    const double place = std::fmod(static_cast<double>(n) * std::numbers::phi, 1);
    ids_.push_back(first + static_cast<GlobalIndex>(place * static_cast<double>(length)));
  }
  if (count < all) {
    ids_.push_back(first_with_least(domain_, height));
    ids_.push_back(first_with_least(domain_, [&](Offset p) { return -height(p); }));
  }
  heights_ = gather(height);
}

std::vector<double> ColumnSample::gather(const std::function<double(Offset)>& value) const {
  const int levels = domain_.global_size().k;
  std::vector<double> all(ids_.size() * levels);
  for (std::size_t n = 0; n < ids_.size(); ++n) {
    const Offset column = column_at(ids_[n], domain_.global_size());
    if (overlap(domain_.block(), {column, column + Offset{1, 1, 1}}).empty()) continue;
    for (int k = 0; k < levels; ++k) all[n * levels + k] = value({column.i, column.j, k});
  }
  domain_.comm().reduce(all, Communicator::Reduction::sum);  // exact: one rank has each
  return all;
}

Columns ColumnSample::of(const stencil::Field<>& field) const {
  const std::vector<double> own = field.values();
  const std::vector<double> values = gather(dense_field(own.data(), domain_.block()));
  const std::ptrdiff_t levels = domain_.global_size().k;
  Columns columns;
  for (std::ptrdiff_t first = 0; first < std::ssize(values); first += levels) {
    columns.push_back({{heights_.begin() + first, heights_.begin() + first + levels},
                       {values.begin() + first, values.begin() + first + levels}});
  }
  return columns;
}

}  // namespace seiche::atmosphere
