// Parameters that follow from others, point by point.
#pragma once

#include <algorithm>

#include "modules/wave/parameter.hpp"

namespace seiche::wave {

/// change(value). A constant stays one.
template <class Change>
Parameter changed(Parameter parameter, const Change& change) {
  if (!parameter.callback) {
    parameter.constant = change(parameter.constant);
    return parameter;
  }
  parameter.callback = [change, inner = parameter.callback](const std::vector<Place>& places) {
    std::vector<double> values = inner(places);
    std::ranges::transform(values, values.begin(), change);
    return values;
  };
  return parameter;
}

/// combine(a, b, place), under the name of `a`.
template <class Combine>
Parameter combined(const Parameter& a, const Parameter& b, const Combine& combine) {
  const auto callback = [=](const std::vector<Place>& places) {
    const auto values_of = [&](const Parameter& parameter) {
      return parameter.callback ? parameter.callback(places)
                                : std::vector(places.size(), parameter.constant);
    };
    std::vector<double> values = values_of(a);
    const std::vector<double> others = values_of(b);
    for (std::size_t i = 0; i < places.size(); ++i)
      values[i] = combine(values[i], others[i], places[i]);
    return values;
  };
  return Parameter(callback, a.where);
}

}  // namespace seiche::wave
