#include "modules/stencil/domain.hpp"

#include <algorithm>

#include "modules/stencil/detail/halo_update.hpp"

namespace seiche::stencil {
namespace {

template <class T>
StructuredField<T> view_of(const std::string& name, const ForeignArray<T>& array, Box stored) {
  const Offset size = stored.size();
  const GlobalIndex row = array.stride_j != 0 ? array.stride_j : size.i;
  const GlobalIndex level = array.stride_k != 0 ? array.stride_k : row * size.j;
  // Rows may also lie within levels, as in an array a(i, k, j).
  const bool nested = (row >= size.i && (size.k == 1 || level >= row * size.j)) ||
                      (level >= size.i && row >= level * size.k);
  if (array.first == nullptr || !nested) {
    throw InputError(
        "the array for {} is null, or its strides are too small for {} x {} x {} points", name,
        size.i, size.j, size.k);
  }
  to_local(std::max(row * size.j, level * size.k), "points of the field " + name);
  StructuredField<T> view{array.first, size.j == 1 ? 0 : static_cast<int>(row),
                          size.k == 1 ? 0 : static_cast<int>(level)};
  view.origin = &view(-stored.low);
  return view;
}

template <class T>
std::shared_ptr<detail::HaloExchanges<T>> shared_exchanges(detail::DomainState& domain,
                                                           Reach halo) {
  auto& known = std::get<detail::SharedResources<T>>(domain.resources).exchanges;
  for (const auto& [known_halo, exchanges] : known) {
    if (known_halo == halo) return exchanges;
  }
  return known.emplace_back(halo, std::make_shared<detail::HaloExchanges<T>>()).second;
}

void note_field(detail::Ledger& ledger, detail::Ledger::Fields kind) {
  auto known = std::ranges::find_if(ledger.fields, [&](const detail::Ledger::Fields& other) {
    return other.axes == kind.axes && other.halo == kind.halo &&
           other.value_bytes == kind.value_bytes;
  });
  if (known == ledger.fields.end()) known = ledger.fields.insert(known, kind);
  ++known->count;
}

template <class T>
void allocate(detail::FieldState<T>& field) {
  field.memory = allocate_field<T>(field.name, field.stored);
  field.exchanges = shared_exchanges<T>(*field.domain, field.halo);
  const Reach all = field.halo + Reach{{}, {0, 0, detail::extra_levels(field.on)}};
  note_field(field.domain->ledger, {field.axes, all, sizeof(T)});
}

}  // namespace

template <class T>
detail::FieldState<T>& detail::scratch_like(const FieldState<T>& like, Reach halo, int number) {
  DomainState& domain = *like.domain;
  auto& pool = std::get<SharedResources<T>>(domain.resources).scratch;
  for (std::size_t n = 0;; ++n) {
    if (n == pool.size()) {
      // The domain owns the field, so the field must not own the domain.
      pool.push_back(std::make_shared<FieldState<T>>(
          FieldState<T>{.name = like.name,
                        .domain = {std::shared_ptr<void>(), &domain},
                        .axes = like.axes,
                        .on = like.on,
                        .halo = halo,
                        .interior = like.interior,
                        .stored = grown(like.interior, domain.blocks.stored(halo))}));
      allocate(*pool.back());
    }
    FieldState<T>& field = *pool[n];
    if (field.axes != like.axes || field.on != like.on || field.halo != halo || number-- > 0)
      continue;
    field.name = like.name;
    field.walls = {};
    field.fresh = {};
    return field;
  }
}

template detail::FieldState<float>& detail::scratch_like(const FieldState<float>&, Reach, int);
template detail::FieldState<double>& detail::scratch_like(const FieldState<double>&, Reach, int);

Domain::Domain(const Communicator& comm, const DomainOptions& options)
    : halo_(halo_of(options.halo)) {
  const BlockDecomposition blocks(options.grid, comm.size(), options.ranks_i);
  state_ = std::make_shared<detail::DomainState>(
      detail::DomainState{comm, blocks, blocks.block(comm.rank())});
}

template <class T>
std::shared_ptr<detail::FieldState<T>> Domain::make(const std::string& name, Axes axes, On on,
                                                    const ForeignArray<T>& array,
                                                    bool foreign) const {
  if (!covers(array.halo, {}) || array.halo != array.halo.horizontal()) {
    throw InputError("the halo of {} must lie around the block in i and j, with none in k", name);
  }
  auto field = std::make_shared<detail::FieldState<T>>();
  field->name = name;
  field->domain = state_;
  field->axes = axes;
  field->on = on;
  field->halo = {along(axes, array.halo.low), along(axes, array.halo.high)};
  field->interior = {{}, along(axes, block().size() + Offset{0, 0, detail::extra_levels(on)}, 1)};
  field->stored = grown(field->interior, blocks().stored(field->halo));
  if (foreign) {
    field->memory.view = view_of(name, array, grown(field->interior, field->halo));
    if (blocks().is_slice()) field->memory.view.stride_j = 0;
    field->exchanges = std::make_shared<detail::HaloExchanges<T>>();
    field->own_halo = true;
    for (detail::Wall<T>& wall : field->walls) wall.source = detail::WallSource::values;
  } else {
    allocate(*field);
  }
  return field;
}

template std::shared_ptr<detail::FieldState<float>> Domain::make(const std::string&, Axes, On,
                                                                 const ForeignArray<float>&,
                                                                 bool) const;
template std::shared_ptr<detail::FieldState<double>> Domain::make(const std::string&, Axes, On,
                                                                  const ForeignArray<double>&,
                                                                  bool) const;

}  // namespace seiche::stencil
