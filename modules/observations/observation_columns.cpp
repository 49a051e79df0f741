// observations.nc, of which each rank writes its own run.
#include <algorithm>
#include <cmath>

#include "core/grid/grid_writer.hpp"
#include "modules/observations/report.hpp"
#include "modules/observations/tables.hpp"

namespace seiche::observations {
namespace {

std::string describe_types(const ObservationSet& set) {
  std::string lines;
  for (std::size_t t = 0; t < std::min(set.types.size(), set.descriptions.size()); ++t) {
    lines += formatted("{}\t{}\t{}\n", set.types[t], set.descriptions[t].units,
                       set.descriptions[t].standard_name);
  }
  return lines;
}

template <class Field>
std::vector<double> column_of(const ObservationSet& set, const Field& field) {
  std::vector<double> values(set.list.size());
  std::ranges::transform(set.list, values.begin(), field);
  return values;
}

}  // namespace

int dart_code(const Diagnostics& diagnostics, std::size_t index) {
  const Outcome outcome = diagnostics.outcomes[index];
  const bool posterior_failed = is_used(outcome) && std::isnan(diagnostics.posterior.mean[index]);
  return name_of(outcome).dart_code + (posterior_failed ? 2 : 0);
}

ObservationColumns::ObservationColumns(const std::optional<NcFile>& file, const ObservationSet& set)
    : file_(file), set_(set), comm_(set.ranks()) {
  own_.begin = comm_.sum_before(std::ssize(set.list));
  own_.end = own_.begin + std::ssize(set.list);
  const GlobalIndex all = comm_.max(own_.end);
  on_root(comm_, [&] {
    file.value().global().set_attribute("format_version", std::vector{1.0}, NcType::int32);
    file.value().add_dimension("observation", all);
  });
}

template <class T>
void ObservationColumns::add(const std::string& name, NcType type, const std::vector<T>& values,
                             const Description& describe, const NcDimension& inner) const {
  std::optional<NcVariable> variable;
  on_root(comm_, [&] {
    const NcFile& file = file_.value();
    std::vector<std::string> dimensions{"observation"};
    if (!inner.name.empty()) {
      if (!file.find_dimension(inner.name)) file.add_dimension(inner.name, inner.size);
      dimensions.push_back(inner.name);
    }
    const NcVariable added = file.add_variable(name, type, dimensions).skip_fill();
    if (type == NcType::float64) added.set_attribute("_FillValue", std::vector{missing});
    describe(added);
    variable = added;
  });
  const auto each = static_cast<GlobalIndex>(inner.size);
  GridWriter(comm_, {{each * own_.begin, each * own_.end}}).write(variable, values);
}

template void ObservationColumns::add(const std::string&, NcType, const std::vector<double>&,
                                      const Description&, const NcDimension&) const;
template void ObservationColumns::add(const std::string&, NcType, const std::vector<std::int64_t>&,
                                      const Description&, const NcDimension&) const;

void ObservationColumns::add(const std::string& name, const std::vector<double>& values,
                             const std::string& meaning, const std::string& units) const {
  add(name, NcType::float64, values,
      [&](const NcVariable& variable) { variable.describe(meaning, units); });
}

void ObservationColumns::add_outcomes(const Diagnostics& diagnostics) const {
  std::vector<std::int64_t> numbers(diagnostics.outcomes.size());
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<std::int64_t>(diagnostics.outcomes[i]);
  add("outcome", NcType::int8, numbers, [](const NcVariable& variable) {
    std::vector<double> flag_values;
    std::vector<std::string> meanings;
    for (const OutcomeName& name : outcome_names) {
      flag_values.push_back(static_cast<double>(meanings.size()));
      meanings.emplace_back(name.word);
    }
    variable.describe("what became of the observation", "")
        .set_attribute("flag_values", flag_values, NcType::int8)
        .set_attribute("flag_meanings", join(meanings, " "));
  });
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = dart_code(diagnostics, i);
  add("dart_qc", NcType::int8, numbers, [](const NcVariable& variable) {
    variable.describe("the outcome as DART's quality control code", "");
  });
}

void ObservationColumns::add_places() const {
  const auto x = [](const Observation& observation) { return observation.place.x; };
  const auto y = [](const Observation& observation) { return observation.place.y; };
  if (set_.geometry == Geometry::sphere) {
    add("lon", NcType::float64, column_of(set_, x), [](const NcVariable& variable) {
      variable.describe("longitude", "degrees_east", "longitude");
    });
    add("lat", NcType::float64, column_of(set_, y), [](const NcVariable& variable) {
      variable.describe("latitude", "degrees_north", "latitude");
    });
  } else {
    add("x", column_of(set_, x), "x", set_.geometry == Geometry::plane ? "m" : "1");
    if (set_.geometry == Geometry::plane) add("y", column_of(set_, y), "y", "m");
  }
  for (const VerticalColumn& column : vertical_columns) {
    const auto has_it = [&](const Observation& observation) {
      return observation.place.vertical == column.vertical;
    };
    const auto z = [&](const Observation& observation) {
      if (!has_it(observation)) return missing;
      return column.vertical == Vertical::surface ? 1 : observation.place.z;
    };
    if (comm_.any(std::ranges::any_of(set_.list, has_it)))
      add(column.name, column_of(set_, z), column.name, column.units);
  }
  const auto has_elevation = [](const Observation& one) { return !std::isnan(one.elevation); };
  if (comm_.any(std::ranges::any_of(set_.list, has_elevation))) {
    add("elevation", column_of(set_, &Observation::elevation),
        "the station's height above sea level", "m");
  }
}

void ObservationColumns::add_diagnostics(const Diagnostics& diagnostics, bool dated) const {
  std::size_t length = 1;
  for (const std::string& type : set_.types) length = std::max(length, type.size());
  std::vector<char> letters(set_.list.size() * length);
  for (std::size_t i = 0; i < set_.list.size(); ++i)
    set_.types[set_.list[i].type].copy(&letters[i * length], length);
  const auto describe_type = [](const NcVariable& variable) {
    variable.describe("type of observation", "").set_attribute("_Encoding", "utf-8");
  };
  add("type", NcType::character, letters, describe_type, {"type_length", length});
  add_places();
  add("time", NcType::float64, column_of(set_, &Observation::time), [&](const NcVariable& time) {
    time.describe("time", dated ? "seconds since 1601-01-01 00:00:00" : "s")
        .set_attribute("calendar", dated ? "proleptic_gregorian" : "none");
  });
  add("value", NcType::float64, column_of(set_, &Observation::value), [&](const NcVariable& value) {
    value.describe("observed value", "")
        .set_attribute(descriptions_attribute, describe_types(set_));
  });
  add("error_variance", column_of(set_, &Observation::error_variance), "variance of its error");
  add("quality", column_of(set_, &Observation::quality), "the provider's quality flag");
  add_outcomes(diagnostics);
  for (const std::string stage : {"prior", "posterior"}) {
    const Estimates& estimates = stage == "prior" ? diagnostics.prior : diagnostics.posterior;
    add(stage + "_mean", estimates.mean, stage + " estimate");
    if (comm_.any(!estimates.spread.empty()))
      add(stage + "_spread", estimates.spread, "standard deviation of the " + stage + " ensemble");
  }
}

}  // namespace seiche::observations
