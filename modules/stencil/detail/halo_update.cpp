#include "modules/stencil/detail/halo_update.hpp"

#include <algorithm>

#include "core/parallel/block_halo.hpp"
#include "modules/stencil/detail/walls.hpp"

namespace seiche::stencil::detail {
namespace {

template <class T>
Exchange<T>& exchange_for(const FieldState<T>& field, Reach reach) {
  auto& known = field.exchanges->by_reach;
  for (auto& [known_reach, exchange] : known) {
    if (known_reach == reach) return exchange;
  }
  const DomainState& domain = *field.domain;
  return known
      .emplace_back(reach, halo_map(domain.comm, domain.blocks, reach, field.memory.view.stride_j))
      .second;
}

void note_update(Ledger& ledger, const void* exchange, Reach reach, double bytes) {
  auto known = std::ranges::find(ledger.updates, exchange, &Ledger::Updates::exchange);
  if (known == ledger.updates.end()) known = ledger.updates.insert(known, {exchange, reach});
  known->sent += bytes;
  ++known->count;
  known->most_at_once = std::max(known->most_at_once, bytes);
}

/// A field that lacks i or j is small and seldom changes, so its halo goes through the host.
template <class T>
void update_line(FieldState<T>& field) {
  const DomainState& domain = *field.domain;
  if (!field.own_halo) {
    const std::vector<T> whole = gather_whole(field);
    const Offset size = along(field.axes, domain.blocks.grid().size, 1);
    const Box all = field.stored;
    std::vector<T> values = download(field.memory.view, all);
    for (int n = 0; n < std::ssize(values); ++n) {
      const Offset local{n % all.size().i, n / all.size().i % all.size().j,
                         n / (all.size().i * all.size().j)};
      const Offset p = along(field.axes, domain.blocks.wrapped(domain.block.low + all.low + local));
      if (domain.blocks.contains(p)) values[n] = whole[p.i + size.i * (p.j + size.j * p.k)];
    }
    upload(field.memory.view, all, values);
  }
  field.fresh = domain.blocks.stored(field.halo);
  apply_rules(field, field.fresh);
}

}  // namespace

template <class T>
std::vector<T> gather_whole(const FieldState<T>& field) {
  const DomainState& domain = *field.domain;
  const Offset own = field.interior.size();
  const Offset first = along(field.axes, domain.block.low);
  const Offset size = along(field.axes, domain.blocks.grid().size, 1);
  std::vector<double> whole(std::size_t{1} * size.i * size.j * own.k);
  if (first == domain.block.low) {  // of the ranks that hold the same values, one gives them
    const std::vector<T> values = download(field.memory.view, field.interior);
    for (int row = 0; row < own.j * own.k; ++row) {
      const std::int64_t place =
          first.i + size.i * (first.j + row % own.j + std::int64_t{size.j} * (row / own.j));
      std::copy_n(values.begin() + std::int64_t{row} * own.i, own.i, whole.begin() + place);
    }
  }
  domain.comm.reduce(whole, Communicator::Reduction::sum);
  return {whole.begin(), whole.end()};
}

template <class T>
void HaloUpdate<T>::require(FieldState<T>& field, Reach reach) {
  reach = field.domain->blocks.stored(hull(reach.horizontal(), {}));
  if (covers(field.fresh, reach)) return;
  if (!has(field.axes, Axes::i) || !has(field.axes, Axes::j)) return update_line(field);
  // A boundary rule may read as far inside as it writes outside, which on a narrow block is in the
  // halo of the other side.
  if (std::ranges::any_of(field.walls,
                          [](const Wall<T>& wall) { return static_cast<bool>(wall.rule); })) {
    reach = field.domain->blocks.stored(field.halo);
  }
  auto batch = std::find_if(batches_.begin(), batches_.end(), [&](const Batch& known) {
    return known.fields.front()->exchanges == field.exchanges;
  });
  if (batch == batches_.end()) batch = batches_.insert(batch, Batch{});
  batch->reach = hull(batch->reach, hull(reach, field.fresh));
  if (std::find(batch->fields.begin(), batch->fields.end(), &field) == batch->fields.end()) {
    batch->fields.push_back(&field);
  }
}

template <class T>
Reach HaloUpdate<T>::reach() const {
  Reach all{};
  for (const Batch& batch : batches_) all = hull(all, batch.reach);
  return all;
}

template <class T>
void HaloUpdate<T>::start() {
  for (const Batch& batch : batches_) {
    std::vector<Entries<T>> columns;
    double bytes = 0;
    for (const FieldState<T>* field : batch.fields) {
      const StructuredField<T>& view = field->memory.view;
      columns.push_back({&view(batch.reach.low), field->interior.high.k, 1, view.stride_k});
      bytes += 1.0 * sizeof(T) * field->interior.high.k;
    }
    Exchange<T>& exchange = exchange_for(*batch.fields.front(), batch.reach);
    note_update(batch.fields.front()->domain->ledger, &exchange, batch.reach, bytes);
    pending_.push_back(exchange.start(columns));
  }
}

template <class T>
void HaloUpdate<T>::finish() {
  for (auto& pending : pending_) pending.finish();
  for (const Batch& batch : batches_) {
    for (FieldState<T>* field : batch.fields) {
      apply_rules(*field, batch.reach);
      field->fresh = batch.reach;
      ++field->domain->traffic.halo_updates;
    }
  }
}

template std::vector<float> gather_whole(const FieldState<float>&);
template std::vector<double> gather_whole(const FieldState<double>&);
template class HaloUpdate<float>;
template class HaloUpdate<double>;

}  // namespace seiche::stencil::detail
