#include "modules/wave/adjoint/method/node_model.hpp"

#include <numeric>

#include "core/base/host_loops.hpp"

namespace seiche::wave::adjoint {

NodeModel::NodeModel(GriddedModel grid) : grid_(std::move(grid)) {
  constexpr double most_nodes = 1e9;
  double count = 1;
  for (const std::vector<double>& axis : grid_.axes) {
    if (axis.size() < 2 || std::ranges::adjacent_find(axis, std::greater_equal()) != axis.end())
      throw InputError("grid: each axis needs two nodes or more, in ascending order");
    count *= static_cast<double>(axis.size());
  }
  if (count != static_cast<double>(grid_.nodes.size()) || count > most_nodes) {
    throw InputError("grid: expected a material for each of its {:.0f} nodes, and at most {:g}",
                     count, most_nodes);
  }
}

void NodeModel::serve(MaterialRule& rule) {
  rule.extended = [this](const std::vector<Vec3>& points) { return sample(points); };
  rule.sample = [this, given = rule.sample](const std::vector<Vec3>& points) {
    if (given) given(points);
    return sample(points);
  };
  rule.by_height = false;
}

std::vector<Material> NodeModel::sample(std::vector<Vec3> points) {
  if (grid_.to_axes) grid_.to_axes(points);
  auto materials = large_vector<Material>("the model's samples", points.size());
  if (watched_ != nullptr) watched_->resize(points.size());
  for_each_item_on_host(points.size(), [&](std::size_t i) {
    Place place{};
    for (int a = 2; a >= 0; --a) {
      const std::vector<double>& axis = grid_.axes[a];
      const auto above = std::upper_bound(axis.begin() + 1, axis.end() - 1, points[i][a]);
      place.corner =
          static_cast<std::int32_t>(place.corner * axis.size() + (above - 1 - axis.begin()));
      place.shares[a] = static_cast<float>(
          std::clamp((points[i][a] - above[-1]) / (above[0] - above[-1]), 0.0, 1.0));
    }
    Material m{0, 0, 0, 0, 0};
    for_each_corner(place, [&](std::size_t node, double weight) {
      const Material& n = grid_.nodes[node];
      m = {m.vp + weight * n.vp, m.vs + weight * n.vs, m.density + weight * n.density,
           m.qp + weight * n.qp, m.qs + weight * n.qs};
    });
    // So that a Q which is the same everywhere stays so, and is fitted once.
    m.qp = static_cast<float>(m.qp);
    m.qs = static_cast<float>(m.qs);
    materials[i] = m;
    if (watched_ != nullptr) (*watched_)[i] = place;
  });
  return materials;
}

std::vector<Material> NodeModel::trace(const Communicator& comm, const MaterialRule& rule,
                                       const std::vector<Vec3>& points,
                                       std::vector<Place>& places) {
  watched_ = &places;
  std::vector<Material> materials = sample_rule(comm, rule, points, Coverage::extended);
  watched_ = nullptr;
  return materials;
}

Transfer::Transfer(const Communicator& comm, NodeModel& model, const MaterialRule& rule, int number,
                   const Pieces& pieces)
    : model_(model) {
  std::vector<Vec3> points;
  points.reserve(pieces.points.size());
  for (std::size_t p = 0; p < pieces.rules.size(); ++p) {
    for (std::size_t i = pieces.starts[p]; i < pieces.starts[p + 1] && pieces.rules[p] == number;
         ++i) {
      points.push_back(pieces.points[i]);
      pieces_.push_back(static_cast<std::uint32_t>(p));
    }
  }
  const std::vector<Material> found = model.trace(comm, rule, points, places_);
  factors_.resize(points.size());
  for_each_item_on_host(points.size(), [&](std::size_t first) {
    if (first > 0 && pieces_[first - 1] == pieces_[first]) return;
    const std::size_t count = pieces.starts[pieces_[first] + 1] - pieces.starts[pieces_[first]];
    for (const int k : {by_vp, by_vs, by_density}) {
      // Slownesses are averaged, and densities.
      const auto averaged = [&](std::size_t i) {
        const double value = found[first + i].*properties[k];
        return k == by_density || value == 0 ? value : 1 / value;
      };
      double sum = 0;
      for (std::size_t i = 0; i < count; ++i) sum += averaged(i);
      for (std::size_t i = 0; i < count && sum > 0; ++i) {
        factors_[first + i][k] =
            static_cast<float>((k == by_density ? 1 : averaged(i) * averaged(i)) / sum);
        factors_[first + i][illuminated] = 1.0F / static_cast<float>(count);
      }
    }
  });
}

std::vector<double> Transfer::to_nodes(KernelValue which, const double* values,
                                       std::size_t stride) const {
  const std::vector<Material>& nodes = model_.grid().nodes;
  std::vector<double> sums(nodes.size());
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const double value = factors_[i][which] * values[pieces_[i] * stride];
    model_.for_each_corner(places_[i],
                           [&](std::size_t node, double weight) { sums[node] += weight * value; });
  }
  for (std::size_t n = 0; n < sums.size() && which != illuminated; ++n) {
    if (sums[n] != 0) sums[n] *= nodes[n].*properties[which];
  }
  return sums;
}

Smoother::Smoother(const GriddedModel& grid, const Vec3& widths) {
  for (int a = 0; a < 3; ++a) {
    const std::vector<double>& axis = grid.axes[a];
    const double width = std::max(widths[a] / grid.metres[a], 1e-100);
    std::vector<double> sums;
    for (const double at : axis) {
      const auto first = std::ranges::lower_bound(axis, at - 3.5 * width);
      Band& row =
          rows_[0][a].emplace_back(Band{static_cast<std::size_t>(first - axis.begin()), {}});
      for (auto other = first; other != axis.end() && *other <= at + 3.5 * width; ++other)
        row.weights.push_back(std::exp(-std::pow((*other - at) / width, 2) / 2));
      sums.push_back(std::reduce(row.weights.begin(), row.weights.end()));
    }
    rows_[1][a] = rows_[0][a];
    for (std::size_t i = 0; i < axis.size(); ++i) {
      for (std::size_t k = 0; k < rows_[0][a][i].weights.size(); ++k) {
        rows_[0][a][i].weights[k] /= sums[i];
        rows_[1][a][i].weights[k] /= sums[rows_[1][a][i].first + k];
      }
    }
  }
}

void Smoother::apply(std::span<double> values, bool transposed) const {
  std::size_t stride = 1;
  for (const std::vector<Band>& rows : rows_[transposed ? 1 : 0]) {
    const std::vector<double> given(values.begin(), values.end());
    for_each_item_on_host(values.size(), [&](std::size_t n) {
      const std::size_t i = n / stride % rows.size();
      const double* const first = &given[n - (i - rows[i].first) * stride];
      double sum = 0;
      for (std::size_t k = 0; k < rows[i].weights.size(); ++k)
        sum += rows[i].weights[k] * first[k * stride];
      values[n] = sum;
    });
    stride *= rows.size();
  }
}

}  // namespace seiche::wave::adjoint
