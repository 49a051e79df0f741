// A grid shared among ranks, and the maker of its fields.
#pragma once

#include <optional>
#include <tuple>

#include "core/layout/block_decomposition.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/stencil/field.hpp"

namespace seiche {
class ReproducibleSums;
}

namespace seiche::stencil {

struct DomainOptions {
  StructuredGrid grid;
  int halo = 3;     ///< Of the fields that ask for no other
  int ranks_i = 0;  ///< Blocks along i; zero leaves it to the library
};

/// What the stencils of a domain have done on this rank.
struct Traffic {
  double bytes = 0;               ///< Of the fields that each call reads and writes, counted once
  std::int64_t halo_updates = 0;  ///< One for each stale field
  std::int64_t calls = 0;
};

/// An array that someone else owns, in device memory, with i varying fastest: in Fortran,
/// a(1-h:ni+h, 1-h:nj+h, nk).
template <class T>
struct ForeignArray {
  T* first = nullptr;  ///< The halo's first corner
  Reach halo{};
  int stride_j = 0, stride_k = 0;  ///< Zero for an array without gaps
};

namespace detail {

template <class T>
struct SharedResources {
  std::vector<std::pair<Reach, std::shared_ptr<HaloExchanges<T>>>> exchanges;  ///< By halo
  std::vector<std::pair<Reach, AllocatedField<T>>> temporaries;
  std::vector<AllocatedField<T>> planes;  ///< For the sums or extremes of columns
  std::vector<std::shared_ptr<FieldState<T>>> scratch;
};

/// What a domain has allocated and exchanged, in terms that hold for any block of its grid.
struct Ledger {
  struct Fields {
    Axes axes;
    Reach halo;
    int value_bytes;
    int count = 0;
  };
  /// In bytes for each column of the halo.
  struct Updates {
    const void* exchange;
    Reach reach;
    double sent = 0;
    double most_at_once = 0;
    int count = 0;
  };
  std::vector<Fields> fields;
  std::vector<Updates> updates;
};

struct DomainState {
  Communicator comm;
  BlockDecomposition blocks;
  Box block;
  Traffic traffic{};
  Ledger ledger{};
  std::tuple<SharedResources<float>, SharedResources<double>> resources{};
  std::shared_ptr<ReproducibleSums> sums{};
};

/// The domain's spare field of this number, shaped like `like` but with this halo. It has no
/// boundaries, and its values are undefined.
template <class T>
FieldState<T>& scratch_like(const FieldState<T>& like, Reach halo, int number);

}  // namespace detail

/// Copies share the grid. Making fields is collective, though it sends no message.
class Domain {
 public:
  Domain(const Communicator& comm, const DomainOptions& options);

  const Communicator& comm() const { return state_->comm; }
  const BlockDecomposition& blocks() const { return state_->blocks; }
  Offset global_size() const { return blocks().grid().size; }
  /// This rank's points, in global indices.
  Box block() const { return state_->block; }
  const Traffic& traffic() const { return state_->traffic; }

  /// The halo of the fields that ask for no other.
  Reach halo() const { return halo_; }

  /// A field of zeros.
  template <class T = double, Axes axes = Axes::ijk, On on = On::layers>
  Field<T, axes, on> field(const std::string& name, std::optional<Reach> halo = {}) const {
    return Field<T, axes, on>(make<T>(name, axes, on, {nullptr, halo.value_or(halo_)}, false));
  }

  /// Zeros on the nk + 1 interfaces.
  template <class T = double>
  InterfaceField<T> interfaces(const std::string& name, std::optional<Reach> halo = {}) const {
    return field<T, Axes::ijk, On::interfaces>(name, halo);
  }

  /// Fields named `name`[0], `name`[1], ...
  template <class T = double>
  TracerFields<T> tracers(const std::string& name, int count,
                          std::optional<Reach> halo = {}) const {
    TracerFields<T> all;
    for (int n = 0; n < count; ++n)
      all.push_back(field<T>(name + "[" + std::to_string(n) + "]", halo));
    return all;
  }

  /// A field that works in place on the array, which must outlive it.
  template <class T = double, Axes axes = Axes::ijk, On on = On::layers>
  Field<T, axes, on> wrap(const std::string& name, const ForeignArray<T>& array) const {
    return Field<T, axes, on>(make<T>(name, axes, on, array, true));
  }

  detail::DomainState& state() const { return *state_; }

 private:
  template <class T>
  std::shared_ptr<detail::FieldState<T>> make(const std::string& name, Axes axes, On on,
                                              const ForeignArray<T>& array, bool foreign) const;

  std::shared_ptr<detail::DomainState> state_;
  Reach halo_;
};

}  // namespace seiche::stencil
