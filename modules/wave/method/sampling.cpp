#include "modules/wave/method/sampling.hpp"

namespace seiche::wave {

std::vector<double> sample(const Communicator& comm, const Parameter& parameter,
                           const std::vector<Place>& places, const std::string& key,
                           Allowed allowed) {
  const std::string& name = parameter.where.empty() ? key : parameter.where;
  if (!parameter.given()) throw InputError("{} is missing", key);
  std::vector<double> values = parameter.callback
                                   ? parameter.callback(places)
                                   : std::vector<double>(places.size(), parameter.constant);
  collectively(comm, [&] {
    if (values.size() == places.size()) return;
    throw InputError("{} gave {} values for {} points", name, values.size(), places.size());
  });
  const auto fits = [allowed](double value) {
    if (allowed == Allowed::any_number) return !std::isnan(value);
    if (allowed == Allowed::not_negative_or_infinite) return value >= 0;
    return std::abs(value) < 1e18 && (allowed == Allowed::finite || value > 0 ||
                                      (value == 0 && allowed != Allowed::positive));
  };
  constexpr const char* wanted[] = {"a finite number", "a number above zero", "zero or more",
                                    "zero or more", "a number"};
  ErrorTally::among(values.size(), [&](std::size_t i, ErrorTally& wrong) {
    if (fits(values[i])) return;
    wrong.add([&] {
      return formatted("{} is {:g} at {}", name, values[i], to_string(places[i].position));
    });
  }).refuse(comm, formatted("expected {}", wanted[static_cast<int>(allowed)]));
  return values;
}

}  // namespace seiche::wave
