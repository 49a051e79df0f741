// A rank's part of a field, which knows whether its halo is up to date.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "modules/stencil/boundary.hpp"
#include "modules/stencil/vertical.hpp"

namespace seiche::stencil {

namespace detail {

struct DomainState;

/// The exchanges of all fields that are laid out alike.
template <class T>
struct HaloExchanges;

/// Where the halo beyond a wall gets its values, from the weakest claim to the strongest.
enum class WallSource : std::uint8_t { unknown, borrowed_rule, values, rule };

template <class T>
struct Wall {
  WallSource source = WallSource::unknown;  ///< The same on all ranks
  Boundary<T> rule{};
  bool assigned = false;  ///< This rank has been given values for it
};

template <class T>
struct FieldState {
  std::string name;
  std::shared_ptr<DomainState> domain;
  Axes axes = Axes::ijk;
  On on = On::layers;
  Reach halo{};
  Reach fresh{};          ///< The part of the halo that is up to date
  bool own_halo = false;  ///< It lacks i or j, and the user has set its halo
  Box interior{};
  Box stored{};                    ///< With the halo
  AllocatedField<T> memory{};      ///< The storage is empty if the user owns the values
  std::array<Wall<T>, 4> walls{};  ///< By Side
  std::shared_ptr<HaloExchanges<T>> exchanges{};
  const FieldState* replaced = nullptr;  ///< Halfway through a swap
};

}  // namespace detail

/// What fields have in common, whatever their axes. Copies share the values. All ranks must change
/// a field together, since they must agree on when its halo is exchanged.
template <class T>
class AnyField {
 public:
  AnyField() = default;
  explicit AnyField(std::shared_ptr<detail::FieldState<T>> state) : state_(std::move(state)) {}
  AnyField(const AnyField&) = default;
  AnyField& operator=(const AnyField&) = default;
  ~AnyField() = default;
  /// When two fields are swapped and only one has a boundary on some side, its variable keeps it.
  AnyField(AnyField&& other) noexcept : state_(other.release()) {}
  AnyField& operator=(AnyField&& other) noexcept;

  const std::string& name() const { return state().name; }
  /// The points that this rank owns, in its own indices. An axis that the field lacks has one.
  Box interior() const { return state().interior; }
  Box with_halo() const { return state().stored; }

  /// Sets all points, the halo too, from a function of the global point. It runs on the host, on
  /// several threads at once.
  void fill(const std::function<double(Offset)>& value);
  void fill_interior(const std::function<double(Offset)>& value);
  /// Values in the order (k, j, i): of the interior, or of a box in this rank's indices.
  void assign(const std::vector<T>& values) { assign(values, interior()); }
  void assign(const std::vector<T>& values, Box box);
  std::vector<T> values() const { return download(view(), interior()); }

  /// For kernels of one's own that read the field.
  StructuredField<T> view() const { return state().memory.view; }
  /// Call it when anything but `apply` and the functions above has changed the values, or when a
  /// boundary rule would now give others.
  void mark_changed() { state().fresh = {}; }

  void set_boundary(Side side, const Boundary<T>& boundary);
  void set_boundaries(const Boundary<T>& boundary);

  detail::FieldState<T>& state() const;

 private:
  void fill_box(const std::function<double(Offset)>& value, Box box);
  std::shared_ptr<detail::FieldState<T>> release() noexcept {
    moved_ = state_;
    return std::move(state_);
  }

  std::shared_ptr<detail::FieldState<T>> state_;
  std::weak_ptr<detail::FieldState<T>> moved_;  // what it held until it was moved from
};

/// Made by a Domain. T is float or double.
template <class T = double, Axes axes = Axes::ijk, On on = On::layers>
class Field : public AnyField<T> {
  static_assert(on == On::layers || has(axes, Axes::k), "A field on interfaces varies along k.");

 public:
  using AnyField<T>::AnyField;
};

template <class T = double>
using Surface = Field<T, Axes::ij>;
template <class T = double>
using Profile = Field<T, Axes::k>;
template <class T = double>
using InterfaceField = Field<T, Axes::ijk, On::interfaces>;
/// A field with a fourth index. `apply` runs a stencil for each in turn.
template <class T = double>
using TracerFields = std::vector<Field<T>>;

extern template class AnyField<float>;
extern template class AnyField<double>;

}  // namespace seiche::stencil
