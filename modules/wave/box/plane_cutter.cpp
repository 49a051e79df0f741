#include "modules/wave/box/plane_cutter.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace seiche::wave {
namespace {

/// Elements of the body-centred cubic mesh have a thinness of 8, and those on its walls 12.
constexpr double tolerated_thinness = 20;
/// In a node's sizes.
constexpr double snapping_reach = 0.3;
constexpr double longest_mended_edge = 1.9;

bool has_node(const PlaneCutter::Element& element, int node) {
  return std::ranges::find(element, node) != element.end();
}

PlaneCutter::Element with_node(PlaneCutter::Element element, int old_node, int new_node) {
  std::ranges::replace(element, old_node, new_node);
  return element;
}

bool is_too_long(const PlaneCutter::Node& a, const PlaneCutter::Node& b) {
  return norm(a.position - b.position) > longest_mended_edge * std::max(a.size, b.size);
}

}  // namespace

PlaneCutter::PlaneCutter(std::vector<Node> nodes, std::vector<Element> elements,
                         std::vector<Vec3> normals)
    : nodes_(std::move(nodes)),
      elements_(std::move(elements)),
      normals_(std::move(normals)),
      around_(nodes_.size()) {
  for (int e = 0; e < std::ssize(elements_); ++e) {
    if (shape(elements_[e]).signed_volume() < 0) std::swap(elements_[e][0], elements_[e][1]);
    for (const int node : elements_[e]) around_[node].push_back(e);
  }
}

Tetrahedron PlaneCutter::shape(const Element& element) const {
  Tetrahedron shape;
  for (int c = 0; c < 4; ++c) shape.corners[c] = nodes_[element[c]].position;
  return shape;
}

std::vector<PlaneCutter::Element> PlaneCutter::elements() const {
  std::vector<Element> left = elements_;
  std::erase_if(left, [](const Element& element) { return element[0] == gone; });
  return left;
}

double PlaneCutter::thinness(const Element& element) const {
  const Tetrahedron corners = shape(element);
  if (!(corners.signed_volume() > 0)) return std::numeric_limits<double>::infinity();
  double size = Bounds::far;
  for (const int node : element) size = std::min(size, nodes_[node].size);
  double sum = 0;
  for (const Vec3& slope : corners.gradients()) sum += dot(slope, slope);
  return size * size * sum;
}

double PlaneCutter::worst_at(int node) const {
  double worst = 0;
  for (const int e : around_[node]) worst = std::max(worst, thinness(elements_[e]));
  return worst;
}

// Unlike the worst alone it is smooth, so a search along the axes does not stall.
double PlaneCutter::penalty_at(int node) const {
  double sum = 0;
  for (const int e : around_[node]) {
    const double thin = thinness(elements_[e]);
    sum += thin * thin * thin * thin;
  }
  return sum;
}

Vec3 PlaneCutter::freedom(const Node& node, Vec3 direction) const {
  const auto within_cuts = [&](Vec3 vector) {
    for (int axis = 0; axis < 3; ++axis) vector[axis] = node.on_cut[axis] ? 0 : vector[axis];
    return vector;
  };
  direction = within_cuts(direction);
  std::vector<Vec3> barred;
  for (std::size_t p = 0; p < normals_.size(); ++p) {
    if ((node.slanting >> p & 1) == 0) continue;
    Vec3 normal = within_cuts(normals_[p]);
    for (const Vec3& other : barred) normal = normal - dot(normal, other) * other;
    if (norm(normal) < 1e-9) continue;
    normal = barred.emplace_back(normalized(normal));
    direction = direction - dot(direction, normal) * normal;
  }
  return direction;
}

std::vector<int> PlaneCutter::neighbours(int node) const {
  std::vector<int> found;
  for (const int e : around_[node])
    found.insert(found.end(), elements_[e].begin(), elements_[e].end());
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::erase(found, node);
  return found;
}

void PlaneCutter::snap(int node, int axis, double coordinate) {
  Node& at = nodes_[node];
  const double gap = coordinate - at.position[axis];
  if (std::abs(gap) > snapping_reach * at.size || around_[node].empty()) return;
  if (std::abs(gap) < 1e-7 * at.size) {
    at.position[axis] = coordinate;
    at.on_cut[axis] = true;
    return;
  }
  Vec3 way;
  way[axis] = 1;
  way = freedom(at, way);
  if (std::abs(gap) * norm(way) >= 1.5 * snapping_reach * at.size * way[axis]) return;
  // A cut so near the node would leave elements about this thin.
  const double allowed =
      std::max(1.5 * worst_at(node), std::min(2 * std::pow(at.size / gap, 2), 400.0));
  const Vec3 before = at.position;
  at.position = before + gap / way[axis] * way;
  at.position[axis] = coordinate;
  if (worst_at(node) <= allowed) {
    at.on_cut[axis] = true;
  } else {
    at.position = before;
  }
}

void PlaneCutter::split(int a, int b, int axis, double coordinate) {
  const Node& low = nodes_[a];
  const Node& high = nodes_[b];
  const double share =
      (coordinate - low.position[axis]) / (high.position[axis] - low.position[axis]);
  Node between{low.position + share * (high.position - low.position),
               share < 0.5 ? low.size : high.size,
               static_cast<std::uint8_t>(low.slanting & high.slanting)};
  for (int d = 0; d < 3; ++d)
    between.on_cut[d] =
        d == axis || (low.on_cut[d] && high.on_cut[d] && low.position[d] == high.position[d]);
  between.position[axis] = coordinate;
  const auto middle = static_cast<int>(nodes_.size());
  nodes_.push_back(between);
  around_.emplace_back();
  for (const int e : around_[a]) {
    if (!has_node(elements_[e], b)) continue;
    const Element upper = with_node(elements_[e], a, middle);
    elements_[e] = with_node(elements_[e], b, middle);
    std::erase(around_[b], e);
    around_[middle].push_back(e);
    for (const int node : upper) around_[node].push_back(static_cast<int>(elements_.size()));
    elements_.push_back(upper);
  }
}

void PlaneCutter::remove(int element) {
  for (const int node : elements_[element]) std::erase(around_[node], element);
  elements_[element].fill(gone);
}

void PlaneCutter::cut(int axis, double coordinate, Keep keep) {
  const auto height = [&](int node) { return nodes_[node].position[axis] - coordinate; };
  std::vector<std::pair<double, int>> near;
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (const double gap = std::abs(height(node)) / nodes_[node].size; gap <= snapping_reach)
      near.emplace_back(gap, node);
  }
  std::ranges::sort(near);
  for (const auto& [gap, node] : near) snap(node, axis, coordinate);

  std::vector<std::tuple<double, int, int>> crossing;  // the longest first
  for (const Element& element : elements_) {
    for (int i = 0; i < 16 && element[0] != gone; ++i) {
      const int a = element[i / 4];
      const int b = element[i % 4];
      if (height(a) < 0 && height(b) > 0)
        crossing.emplace_back(-norm(nodes_[a].position - nodes_[b].position), a, b);
    }
  }
  std::ranges::sort(crossing);
  crossing.erase(std::unique(crossing.begin(), crossing.end()), crossing.end());
  for (const auto& [length, a, b] : crossing) split(a, b, axis, coordinate);

  const auto outside = [&](int node) {
    return keep == Keep::below ? height(node) > 0 : height(node) < 0;
  };
  for (int e = 0; e < std::ssize(elements_) && keep != Keep::both_sides; ++e) {
    if (elements_[e][0] != gone && std::ranges::any_of(elements_[e], outside)) remove(e);
  }
}

// All planes are flat, so elements that stay right side out still fill the same space.
bool PlaneCutter::merge(int node) {
  const Node& from = nodes_[node];
  const std::vector<int> others = neighbours(node);
  double best = 0.9 * worst_at(node);
  int target = gone;
  for (const int other : others) {
    const Node& to = nodes_[other];
    bool allowed = (from.slanting & ~to.slanting) == 0;
    for (int axis = 0; axis < 3; ++axis)
      allowed = allowed && (!from.on_cut[axis] ||
                            (to.on_cut[axis] && to.position[axis] == from.position[axis]));
    if (!allowed || std::ranges::any_of(others, [&](int n) { return is_too_long(to, nodes_[n]); }))
      continue;
    double worst = 0;
    for (const int e : around_[node]) {
      if (worst < best && !has_node(elements_[e], other))
        worst = std::max(worst, thinness(with_node(elements_[e], node, other)));
    }
    if (worst > 0 && worst < best) std::tie(best, target) = std::pair{worst, other};
  }
  if (target == gone) return false;
  for (const int e : std::vector(around_[node])) {
    if (has_node(elements_[e], target)) {
      remove(e);
    } else {
      elements_[e] = with_node(elements_[e], node, target);
      around_[target].push_back(e);
    }
  }
  around_[node].clear();
  return true;
}

void PlaneCutter::move(int node) {
  Node& at = nodes_[node];
  const std::vector<int> others = neighbours(node);
  const auto long_edges = [&] {
    return std::ranges::count_if(others, [&](int n) { return is_too_long(at, nodes_[n]); });
  };
  const auto too_long = long_edges();
  double best = penalty_at(node);
  for (const double step : {0.2, 0.1, 0.1, 0.04, 0.01}) {
    for (int trial = 0; trial < 6; ++trial) {
      Vec3 way;
      way[trial / 2] = trial % 2 == 0 ? 1 : -1;
      way = freedom(at, way);
      if (norm(way) < 0.1) continue;
      const Vec3 before = at.position;
      at.position = before + step * at.size * way;
      const double penalty = penalty_at(node);
      if (penalty < best && long_edges() <= too_long) {
        best = penalty;
      } else {
        at.position = before;
      }
    }
  }
}

void PlaneCutter::mend() {
  constexpr int rounds = 8;
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> worst(nodes_.size());
    for (const Element& element : elements_) {
      if (element[0] == gone) continue;
      const double thin = thinness(element);
      for (const int node : element) worst[node] = std::max(worst[node], thin);
    }
    std::vector<int> poor;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (worst[node] > tolerated_thinness && !nodes_[node].pinned) poor.push_back(node);
    }
    std::ranges::stable_sort(poor, std::greater(), [&](int node) { return worst[node]; });
    for (const int node : poor) {
      if (worst_at(node) > tolerated_thinness && !merge(node)) move(node);
    }
  }
}

}  // namespace seiche::wave
