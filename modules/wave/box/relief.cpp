#include "modules/wave/box/meshed_box.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

Relief::Relief(const Communicator& comm, const MeshedBox& box, std::vector<Vec3> columns) {
  for (Vec3& column : columns) {
    for (const int axis : {0, 1})
      column[axis] = std::clamp(column[axis], box.inner.low[axis], box.inner.high[axis]);
    column.z = box.inner.high.z;
  }
  const auto name = [&](std::size_t h) {
    return h + 1 == box.horizons.size() ? "the topography" : "an interface";
  };
  for (const Horizon& horizon : box.horizons) {
    heights_.push_back(horizon.height ? sample_at(comm, horizon.height, columns, name(flat_.size()))
                                      : std::vector<double>());
    flat_.push_back(horizon.z);
  }
  ErrorTally too_low;
  for (std::size_t h = 1; h < flat_.size() && comm.is_root(); ++h) {
    if (heights_[h].empty() && heights_[h - 1].empty()) continue;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (horizon(i, h) > horizon(i, h - 1)) continue;
      too_low.add([&] {
        return formatted("{} falls to {:g} m at {}, below the {}layer's base at {:g} m", name(h),
                         horizon(i, h), to_string(columns[i]), h + 1 == flat_.size() ? "top " : "",
                         horizon(i, h - 1));
      });
    }
  }
  too_low.refuse(comm, "lower that interface or the bottom of the box");
}

double Relief::height(std::size_t column, double flat_z) const {
  if (flat_z <= flat_.front()) return flat_z;
  const std::size_t h = std::ranges::lower_bound(flat_, flat_z) - flat_.begin();
  if (h == flat_.size()) return horizon(column, h - 1) + (flat_z - flat_.back());
  if (heights_[h].empty() && heights_[h - 1].empty()) return flat_z;
  const double base = horizon(column, h - 1);
  return base + (flat_z - flat_[h - 1]) / (flat_[h] - flat_[h - 1]) * (horizon(column, h) - base);
}

double Relief::flat_height(std::size_t column, double z) const {
  if (z <= flat_.front()) return z;
  for (std::size_t h = 1; h < flat_.size(); ++h) {
    if (z > horizon(column, h)) continue;
    if (heights_[h].empty() && heights_[h - 1].empty()) return z;
    const double base = horizon(column, h - 1);
    return flat_[h - 1] + (z - base) / (horizon(column, h) - base) * (flat_[h] - flat_[h - 1]);
  }
  return flat_.back() + (z - horizon(column, flat_.size() - 1));
}

}  // namespace seiche::wave
