#include "modules/wave/method/brick_tree.hpp"

#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {
namespace {

/// Edges come in doublings, so one is left this much too long rather than halved.
constexpr double slack = 1.2;
constexpr int samples = 4096;
/// A brick of twelve elements with so much longer edges has as many as one of six.
constexpr double body_centred_scale = 1.26;

}  // namespace

BrickTree::BrickTree(const MeshedBox& box, int ranks)
    : inner_(box.inner), size_within_(box.size_within) {
  // The edge that causes most of the work is met exactly, and others within a doubling.
  const std::vector<double> edges = sampled_edges();
  const Vec3 size = box.inner.high - box.inner.low;
  double cells = 0;
  for (const double edge : edges)
    cells += 12 * size.x * size.y * size.z / samples / std::pow(edge, 3);
  require_host_memory("the mesh", cells / ranks * sizeof(Cell));
  double work = 0;
  for (const double edge : edges) work += std::pow(edge, -4);
  auto usual = edges.begin();
  for (double left = work / 2; (left -= std::pow(*usual, -4)) > 0;) ++usual;
  double finest = std::min(*usual, box.inner.diagonal());
  for (const double least = wanted_edge(box.inner); finest > slack * least;) finest /= 2;
  for (const int axis : {0, 1}) place_columns(axis, finest, *usual, edges.back());
  place_rows(box.horizons);
  divide_all();
}

BrickTree::BrickTree(Vec3 step, int half, Sizes size_within)
    : inner_{-half * step, half * step},
      size_within_(std::move(size_within)),
      runs_{half, half, half},
      horizons_{0, half, 2 * half} {
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = -half; i <= half; ++i) planes_[axis].push_back(i * step[axis]);
  }
  divide_all();
}

void BrickTree::divide_all() {
  Brick whole{};
  for (int axis = 0; axis < 3; ++axis)
    whole.high[axis] = static_cast<int>(planes_[axis].size()) - 1;
  nodes_.push_back({whole});
  divide(0);
}

// Beside much smaller bricks, sizes double one step at a time.
double BrickTree::wanted_edge(const Bounds& region) const {
  const auto within = [&](double margin) {
    const Vec3 inset = 1e-4 * (region.high - region.low);
    Bounds wide = region.widened(Vec3{margin, margin, margin} - inset);
    for (int axis = 0; axis < 3; ++axis) {
      wide.low[axis] = std::max(wide.low[axis], inner_.low[axis]);
      wide.high[axis] = std::min(wide.high[axis], inner_.high[axis]);
    }
    return body_centred_scale * size_within_(wide);
  };
  double edge = std::min(within(0), inner_.diagonal());
  while (edge > 2.1 * within(0.4 * edge)) edge *= 0.8;
  return edge;
}

std::vector<double> BrickTree::sampled_edges() const {
  const Vec3 size = inner_.high - inner_.low;
  std::vector<double> edges;
  for (int n = 0; n < samples; ++n) {
    Vec3 point = inner_.low;
    // Evenly spread, on the lattice of the generalized golden ratio.
    for (int axis = 0; axis < 3; ++axis)
      point[axis] += size[axis] * std::fmod(0.5 + n * std::pow(0.8191725134, axis + 1), 1);
    edges.push_back(body_centred_scale * size_within_({point, point}));
  }
  std::ranges::sort(edges);
  return edges;
}

void BrickTree::place_columns(int axis, double finest, double usual, double longest) {
  const double low = inner_.low[axis];
  const double high = inner_.high[axis];
  const double needed = (high - low) / finest;
  const auto count_in = [&](int run) { return run * std::ceil(0.97 * needed / run); };
  int& run = runs_[axis];
  for (run = 256; run > 1 && count_in(run) > 1.1 * needed;) run /= 2;
  // Bricks of the usual edge are all alike, and pair up if longer ones are wanted.
  const double even =
      std::min(slack * longest >= 2 * usual ? 2 * usual : usual, (high - low) / 1.5);
  while (2 * run * finest <= 1.01 * even) run *= 2;
  const auto count = static_cast<int>(count_in(run));
  for (int i = 0; i < count; ++i) planes_[axis].push_back(low + (high - low) * i / count);
  planes_[axis].push_back(high);
}

// Between two horizons, each row holds an equal share of the integral of 1 / wanted edge.
void BrickTree::place_rows(const std::vector<Horizon>& horizons) {
  std::vector<double>& planes = planes_[2];
  planes = {horizons[0].z};
  horizons_ = {0};
  for (std::size_t h = 1; h < horizons.size(); ++h) {
    const double top = horizons[h].z;
    std::vector<double> heights = {planes.back()};
    std::vector<double> rows_below = {0};
    Bounds slice = inner_;
    for (double step = 1e-3 * (top - planes.back()); heights.back() < top;) {
      slice.low.z = heights.back();
      slice.high.z = top - slice.low.z < 1.5 * step ? top : slice.low.z + step;
      const double edge = wanted_edge(slice);
      heights.push_back(slice.high.z);
      rows_below.push_back(rows_below.back() + (slice.high.z - slice.low.z) / edge);
      step = edge / 8;
    }
    const int rows = std::max(1, static_cast<int>(std::ceil(0.9 * rows_below.back())));
    const int count = std::max(rows, static_cast<int>(std::lround(rows_below.back())));
    for (int k = 1; k < count; ++k) {
      const double share = rows_below.back() * k / count;
      const std::size_t i = std::ranges::lower_bound(rows_below, share) - rows_below.begin();
      planes.push_back(
          std::lerp(heights[i - 1], heights[i],
                    (share - rows_below[i - 1]) / (rows_below[i] - rows_below[i - 1])));
    }
    horizons_.push_back(static_cast<int>(planes.size()));
    planes.push_back(top);
  }
}

BrickTree::Place BrickTree::cuts_of(const Brick& brick) const {
  const auto first = std::ranges::upper_bound(horizons_, brick.low[2]);
  const auto last = std::ranges::lower_bound(horizons_, brick.high[2]);
  if (first < last) return {0, 0, first[(last - first) / 2]};

  const Bounds region{position(brick.low), position(brick.high)};
  Vec3 lengths = region.high - region.low;
  for (int axis = 0; axis < 3; ++axis) {
    if (brick.high[axis] - brick.low[axis] == 1) lengths[axis] = 0;
  }
  Place cuts{};
  if (lengths == Vec3{}) return cuts;
  // A short axis waits until the long ones have caught up, when its part may want less.
  const double limit =
      std::max(slack * wanted_edge(region), 0.6 * std::max({lengths.x, lengths.y, lengths.z}));
  for (int axis = 0; axis < 3; ++axis) {
    const int count = brick.high[axis] - brick.low[axis];
    const int unit = count > runs_[axis] ? runs_[axis] : 1;
    if (lengths[axis] > limit) cuts[axis] = brick.low[axis] + count / unit / 2 * unit;
  }
  return cuts;
}

void BrickTree::divide(std::size_t node) {
  const Brick brick = nodes_[node].brick;
  const Place cuts = cuts_of(brick);
  if (cuts == Place{}) return bricks_.push_back(brick);
  if (nodes_.size() + 8 > nodes_.capacity())
    require_host_memory("the mesh", 3.0 * sizeof(Node) * static_cast<double>(nodes_.size()));
  const std::size_t first = nodes_.size();
  nodes_.push_back({brick});
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = first, end = nodes_.size(); i < end && cuts[axis] > 0; ++i) {
      Node upper = nodes_[i];
      upper.brick.low[axis] = nodes_[i].brick.high[axis] = cuts[axis];
      nodes_.push_back(upper);
    }
  }
  nodes_[node].first_child = first;
  nodes_[node].children = static_cast<int>(nodes_.size() - first);
  for (int child = 0; child < nodes_[node].children; ++child) divide(first + child);
}

void BrickTree::collect(std::size_t node, const Brick& brick, std::vector<Brick>& found) const {
  const Node& at = nodes_[node];
  for (int axis = 0; axis < 3; ++axis) {
    if (at.brick.low[axis] > brick.high[axis] || at.brick.high[axis] < brick.low[axis]) return;
  }
  if (at.children == 0) found.push_back(at.brick);
  for (int child = 0; child < at.children; ++child) collect(at.first_child + child, brick, found);
}

std::vector<BrickTree::Brick> BrickTree::touching(const Brick& brick) const {
  std::vector<Brick> found;
  collect(0, brick, found);
  return found;
}

}  // namespace seiche::wave
