// A filter, set up for one batch of observations and ready to update any local ensemble.
#pragma once

#include <functional>
#include <utility>

#include "modules/ensemble/kernels/local_ensemble.hpp"
#include "modules/ensemble/method/observation_batch.hpp"

namespace seiche::ensemble {

/// Changes the members, and any adaptive inflation. Needs the prior mean. A value's result does not
/// depend on the subdomain that it is in, and one out of reach keeps every bit.
using Filter = std::function<void(LocalEnsemble& local)>;

/// These do all the work that involves the observations alone. Given their posterior estimates, a
/// serial filter changes only the adaptive posterior inflation. Collective if the batch has a
/// relay. The filter is null if the batch is empty.
Filter make_serial_filter(SharedBatch batch, const Layout& layout, const FilterOptions& options,
                          Stage stage = Stage::prior);
Filter make_letkf(SharedBatch given, int members, int stride);

inline Filter make_filter(SharedBatch batch, const Layout& layout, const FilterOptions& options) {
  return options.method == Method::letkf
             ? make_letkf(std::move(batch), layout.members, options.stride)
             : make_serial_filter(std::move(batch), layout, options);
}

/// These list what the LETKF holds for so many observations, beside their locations, and what it
/// adds while it updates a subdomain with so many sets of layers.
void list_letkf(ArrayList& list, std::size_t observations, int members);
void list_letkf_workspace(ArrayList& list, const Subdomain& subdomain, std::int64_t sets,
                          int members, int stride);

}  // namespace seiche::ensemble
