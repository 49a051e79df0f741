#include "modules/atmosphere/model.hpp"

namespace seiche::atmosphere {

std::vector<GlobalIndex> column_ids(Box block, Offset global_size) {
  std::vector<GlobalIndex> ids;
  for (GlobalIndex j = block.low.j; j < block.high.j; ++j) {
    for (int i = block.low.i; i < block.high.i; ++i) ids.push_back(i + j * global_size.i);
  }
  return ids;
}

void ModelSimulation::save(const StateWriter& state) {
  state.scalar("steps", static_cast<double>(steps_));
  if (const double* const sum = model_.running_sum()) state.scalar("running_sum", *sum);
  const std::vector<GlobalIndex> ids =
      column_ids(model_.domain().block(), model_.domain().global_size());
  for (const stencil::AnyField<double>& field : model_.prognostic_fields()) {
    const std::size_t levels = field.interior().high.k;
    const std::vector<double> values = field.values();
    state.array(field.name() + ".columns", ids, levels,
                [&](std::size_t first, std::size_t count, double* rows) {
                  for (std::size_t column = first; column < first + count; ++column) {
                    for (std::size_t k = 0; k < levels; ++k) {
                      *rows++ = values[column + k * ids.size()];
                    }
                  }
                });
  }
}

void ModelSimulation::restore(const StateReader& state) {
  const std::vector<GlobalIndex> ids =
      column_ids(model_.domain().block(), model_.domain().global_size());
  for (stencil::AnyField<double>& field : model_.prognostic_fields()) {
    const std::size_t levels = field.interior().high.k;
    std::vector<double> values(ids.size() * levels);
    state.array(field.name() + ".columns", ids, levels, [&](std::size_t column, const double* row) {
      for (std::size_t k = 0; k < levels; ++k) values[column + k * ids.size()] = row[k];
    });
    field.assign(values);
  }
  steps_ = static_cast<std::int64_t>(state.scalar("steps"));
  if (double* const sum = model_.running_sum()) *sum = state.scalar("running_sum");
}

}  // namespace seiche::atmosphere
