#include "core/grid/restart.hpp"

#include <algorithm>
#include <bit>
#include <iomanip>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/paths.hpp"
#include "core/base/text.hpp"
#include "core/grid/detail/catalogue.hpp"
#include "core/grid/detail/restart_rules.hpp"
#include "core/parallel/shared_copy.hpp"

namespace seiche {
namespace {

namespace fs = std::filesystem;
using detail::RestartRule;
using detail::RestartStep;

/// What the `*` of `pattern` stands for in `name`; nothing if that does not fit.
std::optional<std::string> stem_of(std::string_view pattern, const std::string& name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos)
    return name == pattern ? std::optional<std::string>("") : std::nullopt;
  if (name.size() < pattern.size() || !name.starts_with(pattern.substr(0, star)) ||
      !name.ends_with(pattern.substr(star + 1))) {
    return std::nullopt;
  }
  return name.substr(star, name.size() + 1 - pattern.size());
}

std::string with_stem(std::string_view pattern, const std::string& stem) {
  std::string name(pattern);
  const std::size_t star = name.find('*');
  return star == std::string::npos ? name : name.replace(star, 1, stem);
}

/// `changed` says of each variable whether it is non-negative, and gains the steps' targets.
std::vector<RestartStep> plan_steps(const StateFile& state, std::map<std::string, bool>& changed) {
  std::vector<RestartStep> steps;
  std::set<std::string> settled;  // others have been derived from these
  const std::string_view family = detail::Catalogue(state, {}).family().name;
  const auto has = [&](const std::string& name) { return state.has(name); };
  for (const RestartRule& rule : detail::restart_rules()) {
    if (rule.family != family) continue;
    std::set<std::string> stems;
    for (const auto& [name, non_negative] : changed) {
      for (const std::string_view input : rule.inputs) {
        if (const auto stem = stem_of(input, name)) stems.insert(*stem);
      }
    }
    for (const std::string& stem : stems) {
      RestartStep step{&rule, with_stem(rule.target, stem), {}};
      for (const std::string_view input : rule.inputs)
        step.inputs.push_back(with_stem(input, stem));
      const bool taken = changed.contains(step.target) || settled.contains(step.target);
      if ((taken && !rule.method->overrides) || !has(step.target) ||
          !std::ranges::all_of(step.inputs, has) || !rule.method->fits(step, state)) {
        continue;
      }
      const auto source = changed.find(step.inputs[0]);
      step.non_negative = source != changed.end() && source->second;
      changed.emplace(step.target, step.non_negative);
      settled.insert(step.inputs.begin(), step.inputs.end());
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

/// As FMS writes it: the sum of the values' bit patterns, modulo 2^64, in hexadecimal.
std::string fms_checksum(const NcVariable& variable) {
  Slab plane;
  for (const NcDimension& dimension : variable.dimensions()) plane.count.push_back(dimension.size);
  const std::vector<std::size_t> shape = plane.count;
  const std::size_t outer = std::max<std::size_t>(shape.size(), 2) - 2;
  plane.start.resize(shape.size());
  std::fill_n(plane.count.begin(), outer, 1);
  variable.cache_record_chunks();
  std::uint64_t sum = 0;
  for (std::size_t n = 0, planes = variable.size() / variable.size(plane); n < planes; ++n) {
    for (std::size_t d = outer, rest = n; d-- > 0; rest /= shape[d])
      plane.start[d] = rest % shape[d];
    if (variable.type() == NcType::float32) {
      for (const float value : variable.read<float>(plane))
        sum += std::bit_cast<std::int32_t>(value);
    } else {
      for (const double value : variable.read<double>(plane))
        sum += std::bit_cast<std::uint64_t>(value);
    }
  }
  std::ostringstream text;  // `formatted` would give it a sign
  text << std::hex << std::uppercase << std::setw(16) << sum;
  return text.str();
}

/// A checksum that the prior does not bear out was made by another rule, such as one that leaves
/// out land. It is removed, and the model then checks nothing.
void renew_checksum(const NcVariable& prior, const NcVariable& posterior) {
  const auto digits = [](const std::string& text) {
    return to_lower(trim(text.substr(std::min(text.find_first_not_of(" 0"), text.size()))));
  };
  if (digits(prior.text_attribute("checksum").value_or("")) == digits(fms_checksum(prior))) {
    posterior.set_attribute("checksum", fms_checksum(posterior));
  } else {
    posterior.remove_attribute("checksum");
  }
}

}  // namespace

std::vector<std::string> distinct_names(const std::vector<fs::path>& files) {
  std::vector<fs::path> names(files.size());
  std::vector<fs::path> rest;
  rest.reserve(files.size());
  for (const fs::path& file : files) rest.push_back(plain_path(file));
  while ((names[0].empty() || std::set(names.begin(), names.end()).size() < names.size()) &&
         std::ranges::any_of(rest, &fs::path::has_filename)) {
    for (std::size_t m = 0; m < names.size(); ++m) {
      names[m] = names[m].empty() ? rest[m].filename() : rest[m].filename() / names[m];
      rest[m] = rest[m].parent_path();
    }
  }
  return {names.begin(), names.end()};
}

void copy_state(const StatePaths& paths, std::span<const fs::path> copies) {
  for (std::size_t i = 0; i < copies.size(); ++i) copy_alone(paths.files[i], copies[i]);
}

RestartRules::RestartRules(const StateFile& state, std::span<const StateVariable> updated,
                           bool dependents) {
  std::map<std::string, bool> changed;
  for (const StateVariable& variable : updated) {
    state.require_one_holder(variable.name);
    changed[variable.name] = variable.non_negative;
    const RestartStep step{&detail::rounding_rule, variable.name, {variable.name}};
    if (variable.non_negative && step.rule->method->fits(step, state)) steps_.push_back(step);
  }
  if (dependents) std::ranges::move(plan_steps(state, changed), std::back_inserter(steps_));
  for (const auto& [name, non_negative] : changed) {
    if (state.holder(name).variable(name).text_attribute("checksum")) checksummed_.push_back(name);
  }
}

std::vector<std::pair<std::string, std::string>> RestartRules::describe() const {
  std::vector<std::pair<std::string, std::string>> lines;
  for (const RestartStep& step : steps_) {
    lines.emplace_back(step.target,
                       formatted(step.rule->method->description, join(step.inputs, " and ")));
  }
  return lines;
}

void RestartRules::apply(const StatePaths& prior, const std::vector<fs::path>& copies) const {
  if (!steps_.empty()) {
    const StateFile before(prior);
    const StateFile after = StateFile::open_to_update(prior.with_files(copies));
    for (const RestartStep& step : steps_) step.rule->method->apply(step, before, after);
    after.close();
  }
  if (checksummed_.empty()) return;
  const StateFile before(StatePaths{prior.files});  // a checksum knows of no selection
  const StateFile after = StateFile::open_to_update({copies});
  for (const std::string& name : checksummed_)
    renew_checksum(before.holder(name).variable(name), after.holder(name).variable(name));
  after.close();
}

}  // namespace seiche
