#include "modules/stencil/field.hpp"

#include <stdexcept>

#include "core/base/host_threads.hpp"
#include "modules/stencil/detail/walls.hpp"
#include "modules/stencil/domain.hpp"

namespace seiche::stencil {

template <class T>
detail::FieldState<T>& AnyField<T>::state() const {
  if (!state_) throw std::logic_error("a field was used before a Domain had made it");
  return *state_;
}

// A swap is three moves, of which the last two each fill the variable that the other's value left.
template <class T>
AnyField<T>& AnyField<T>::operator=(AnyField&& other) noexcept {
  const auto former = state_ ? nullptr : moved_.lock();
  state_ = other.release();
  moved_.reset();
  if (!former || !state_ || former == state_) return *this;
  if (former->replaced == state_.get()) {
    former->replaced = nullptr;
    detail::keep_walls_in_place(*former, *state_);
  } else {
    state_->replaced = former.get();
  }
  return *this;
}

template <class T>
void AnyField<T>::fill(const std::function<double(Offset)>& value) {
  fill_box(value, with_halo());
  for (detail::Wall<T>& wall : state_->walls) {
    wall.source = wall.rule ? wall.source : detail::WallSource::values;
  }
}

template <class T>
void AnyField<T>::fill_interior(const std::function<double(Offset)>& value) {
  fill_box(value, interior());
}

template <class T>
void AnyField<T>::fill_box(const std::function<double(Offset)>& value, Box box) {
  const detail::DomainState& domain = *state().domain;
  const Offset size = box.size();
  std::vector<T> all(box.points());
  const auto fill_row = [&](int row) {
    const Offset first = domain.block.low + box.low + Offset{0, row % size.j, row / size.j};
    for (int i = 0; i < size.i; ++i) {
      const Offset point = first + Offset{i, 0, 0};
      const Offset global = domain.blocks.contains(point) ? point : domain.blocks.wrapped(point);
      all[std::int64_t{row} * size.i + i] = static_cast<T>(value(along(state_->axes, global)));
    }
  };
  const int rows = size.j * size.k;
  const int tasks = std::min<std::int64_t>(rows, 1 + box.points() / 16384);
  for_each_on_host(tasks, [&](std::int64_t task) {
    const IndexRange share = even_share(rows, tasks, static_cast<int>(task));
    for (GlobalIndex row = share.begin; row < share.end; ++row) fill_row(static_cast<int>(row));
  });
  assign(all, box);
}

template <class T>
void AnyField<T>::assign(const std::vector<T>& values, Box box) {
  if (!covers({with_halo().low, with_halo().high}, {box.low, box.high})) {
    throw std::invalid_argument("values were assigned beyond the halo of " + name());
  }
  upload(view(), box, values);
  detail::note_assignment(*state_, box);
}

template <class T>
void AnyField<T>::set_boundary(Side side, const Boundary<T>& boundary) {
  state().walls.at(static_cast<std::size_t>(side)) = {
      boundary ? detail::WallSource::rule : detail::WallSource::values, boundary};
  mark_changed();
}

template <class T>
void AnyField<T>::set_boundaries(const Boundary<T>& boundary) {
  for (const Side side : {Side::west, Side::east, Side::south, Side::north})
    set_boundary(side, boundary);
}

template class AnyField<float>;
template class AnyField<double>;

}  // namespace seiche::stencil
