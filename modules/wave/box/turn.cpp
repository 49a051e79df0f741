#include "modules/wave/box/turn.hpp"

#include <numbers>

#include "core/base/host_loops.hpp"

namespace seiche::wave {
namespace {

/// The same field after the turn whose inverse is `back`.
template <class Value>
void turn_sampler(Sampler<Value>& sampler, const Turn& back) {
  if (!sampler) return;
  sampler = [given = std::move(sampler), back](std::vector<Vec3> points) {
    for_each_item_on_host(points.size(), [&](std::size_t i) { points[i] = back.point(points[i]); });
    return given(points);
  };
}

}  // namespace

Turn::Turn(const Problem& problem) {
  const Box* const box = std::get_if<Box>(&problem.mesh);
  if (box == nullptr) return;
  if (!(std::abs(box->azimuth) <= 360))
    problem.refuse("mesh.box.azimuth", "expected degrees, from -360 to 360");
  centre_ = {(box->x[0] + box->x[1]) / 2, (box->y[0] + box->y[1]) / 2, 0};
  cosine_ = std::cos(box->azimuth * std::numbers::pi / 180);
  sine_ = std::sin(box->azimuth * std::numbers::pi / 180);
}

Turn Turn::inverse() const {
  Turn back = *this;
  back.sine_ = -sine_;
  return back;
}

earth::Tensor Turn::tensor(const earth::Tensor& t) const {
  enum { xx, yy, zz, xy, yz, xz };
  const Vec3 on_x = vector({t[xx], t[xy], t[xz]});
  const Vec3 on_y = vector({t[xy], t[yy], t[yz]});
  const Vec3 first = cosine_ * on_x + sine_ * on_y;
  const Vec3 second = cosine_ * on_y - sine_ * on_x;
  return {first.x, second.y, t[zz], first.y, second.z, first.z};
}

void Turn::apply(Problem& problem) const {
  if (is_none()) return;
  for (PointSource& source : problem.sources.points) {
    source.position = point(source.position);
    source.force = vector(source.force);
    source.tensor = tensor(source.tensor);
  }
  for (Receiver& receiver : problem.receivers.list) {
    receiver.position = point(receiver.position);
    receiver.compass.east = vector(receiver.compass.east);
    receiver.compass.north = vector(receiver.compass.north);
  }
  for (MaterialRule& rule : problem.materials) {
    turn_sampler(rule.sample, inverse());
    turn_sampler(rule.extended, inverse());
  }
  Box& box = std::get<Box>(problem.mesh);
  turn_sampler(box.topography, inverse());
  for (Sampler<double>& surface : box.curved_interfaces) turn_sampler(surface, inverse());
}

void Turn::apply(Seismograms& seismograms) const {
  if (is_none()) return;
  // The components of each quantity follow one another.
  std::vector<Channel>& channels = seismograms.channels;
  for (std::size_t c = 0; c < channels.size(); ++c) {
    const std::string& name = channels[c].name;
    const bool is_tensor = name == "sxx";
    if (!is_tensor && (name.starts_with('s') || !name.ends_with('x'))) continue;
    for (std::size_t i = 0; i < channels[c].values.size(); ++i) {
      const auto value = [&](std::size_t component) -> double& {
        return channels[c + component].values[i];
      };
      if (is_tensor) {
        const earth::Tensor t =
            tensor({value(0), value(1), value(2), value(3), value(4), value(5)});
        for (std::size_t k = 0; k < t.size(); ++k) value(k) = t[k];
      } else {
        const Vec3 v = vector({value(0), value(1), 0});
        value(0) = v.x;
        value(1) = v.y;
      }
    }
  }
}

void Turn::apply(SnapshotMesh& mesh) const {
  if (is_none()) return;
  mesh.position = [given = std::move(mesh.position), turn = *this](std::size_t piece, int point) {
    return turn.point(given(piece, point));
  };
}

void Turn::apply(std::vector<float>& records, bool with_tensor) const {
  if (is_none()) return;
  const std::size_t before = with_tensor ? 6 : 0;
  for_each_item_on_host(records.size() / (before + 3), [&](std::size_t i) {
    float* const t = &records[i * (before + 3)];
    if (with_tensor) std::ranges::copy(tensor({t[0], t[1], t[2], t[3], t[4], t[5]}), t);
    const Vec3 v = vector({t[before], t[before + 1], 0});
    t[before] = static_cast<float>(v.x);
    t[before + 1] = static_cast<float>(v.y);
  });
}

}  // namespace seiche::wave
