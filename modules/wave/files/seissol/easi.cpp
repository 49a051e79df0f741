#include "modules/wave/files/seissol/easi.hpp"

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"

namespace seiche::wave::seissol {
namespace {

/// From rows of `given` into the same columns of rows of `wanted`.
void copy_columns(const std::vector<double>& from, const Names& given, std::vector<double>& to,
                  const Names& wanted) {
  for (std::size_t g = 0; g < given.size(); ++g) {
    const std::size_t w = place_of(wanted, given[g]);
    for (std::size_t row = 0; w < wanted.size() && row < to.size() / wanted.size(); ++row)
      to[row * wanted.size() + w] = from[row * given.size() + g];
  }
}

void require_given(const Component& component, const Names& given, const Names& wanted) {
  for (const std::string& name : wanted) {
    if (place_of(given, name) == given.size())
      throw InputError("{}: it must give {}, but gives only {}", component.where, name,
                       join(given));
  }
}

[[noreturn]] void refuse_point(const std::string& where, const Names& names, const Query& query,
                               std::size_t row) {
  Names point;
  for (std::size_t n = 0; n < names.size(); ++n)
    point.push_back(formatted("{} = {:g}", names[n], query.values[row * names.size() + n]));
  throw InputError("{}: no component accepts the point {} in group {}; add one for it", where,
                   join(point), query.groups[row]);
}

std::vector<double> evaluate_switch(const Component& component, const Query& query,
                                    const Names& wanted) {
  Names all;
  for (const Names& branch : component.branches)
    all.insert(all.end(), branch.begin(), branch.end());
  require_given(component, all, wanted);
  std::vector<double> result(query.size() * wanted.size());
  for (std::size_t c = 0; c < component.children.size(); ++c) {
    Names part = component.branches[c];
    std::erase_if(part, [&](const auto& name) { return place_of(wanted, name) == wanted.size(); });
    if (!part.empty())
      copy_columns(component.children[c].evaluate(query, part), part, result, wanted);
  }
  return result;
}

/// `query` holds the component's outputs.
std::vector<double> hand_to_children(const Component& component, const Query& query,
                                     const Names& wanted) {
  const std::vector<Component>& children = component.children;
  if (!children[0].accepts) return children[0].evaluate(query, wanted);
  const std::size_t width = component.outputs.size();
  std::vector<std::vector<std::size_t>> rows(children.size());
  for (std::size_t row = 0; row < query.size(); ++row) {
    const auto child = std::ranges::find_if(children, [&](const Component& c) {
      return !c.accepts || c.accepts(query.groups[row], &query.values[row * width]);
    });
    if (child == children.end()) refuse_point(component.where, component.outputs, query, row);
    rows[child - children.begin()].push_back(row);
  }
  std::vector<double> result(query.size() * wanted.size());
  for (std::size_t c = 0; c < children.size(); ++c) {
    Query part;
    for (const std::size_t row : rows[c]) {
      std::copy_n(&query.values[row * width], width, std::back_inserter(part.values));
      part.groups.push_back(query.groups[row]);
    }
    const std::vector<double> found = children[c].evaluate(part, wanted);
    for (std::size_t i = 0; i < rows[c].size(); ++i)
      std::copy_n(&found[i * wanted.size()], wanted.size(), &result[rows[c][i] * wanted.size()]);
  }
  return result;
}

/// What has been evaluated for the solver, and not yet been asked for.
struct PendingColumns {
  std::vector<Place> places;
  std::map<std::string, std::vector<double>> columns;

  std::vector<double> take(const Model& model, const Names& names, const std::string& name,
                           const std::vector<Place>& asked) {
    if (!columns.contains(name) || asked != places) {
      const std::vector<double> rows = model.evaluate(asked, names);
      for (const std::string& each : names) {
        columns[each].resize(asked.size());
        copy_columns(rows, names, columns[each], {each});
      }
      places = asked;
    }
    std::vector<double> values = std::move(columns.extract(name).mapped());
    if (columns.empty()) places = std::vector<Place>();
    return values;
  }
};

}  // namespace

std::size_t place_of(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) - names.begin();
}

Names sorted(Names names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::set<std::string> Component::supplies() const {
  std::set<std::string> names;
  if (children.empty()) names.insert(outputs.begin(), outputs.end());
  for (std::size_t c = 0; c < children.size(); ++c) {
    for (const std::string& name : children[c].supplies()) {
      if (branches.empty() || place_of(branches[c], name) < branches[c].size()) names.insert(name);
    }
  }
  return names;
}

std::optional<double> Component::constant(const std::string& name) const {
  if (children.empty()) {
    const std::size_t place = place_of(outputs, name);
    return place < constants.size() ? std::optional(constants[place]) : std::nullopt;
  }
  for (std::size_t c = 0; c < branches.size(); ++c) {
    if (place_of(branches[c], name) < branches[c].size()) return children[c].constant(name);
  }
  return branches.empty() && !children[0].accepts ? children[0].constant(name) : std::nullopt;
}

std::vector<double> Component::evaluate(const Query& query, const Names& wanted) const {
  if (query.size() == 0) return {};
  if (!branches.empty()) return evaluate_switch(*this, query, wanted);
  const Query mapped = map ? Query{map(query), query.groups} : Query{};
  const Query& own = map ? mapped : query;
  if (!children.empty()) return hand_to_children(*this, own, wanted);
  require_given(*this, outputs, wanted);
  std::vector<double> result(query.size() * wanted.size());
  copy_columns(own.values, outputs, result, wanted);
  return result;
}

Model::Model(const std::filesystem::path& path) {
  root_ = std::make_shared<const Component>(read_components(path, notes_));
  supplied_ = root_->supplies();
}

void Model::require(const Names& names, const std::string& purpose) const {
  Names missing = names;
  std::erase_if(missing, [&](const std::string& name) { return gives(name); });
  if (!missing.empty())
    throw InputError("{}: {} needs {}, which the model lacks", path(), purpose, join(missing));
}

std::vector<double> Model::evaluate(const std::vector<Place>& places, const Names& names) const {
  constexpr std::size_t batch = 1 << 18;  // bounds the memory of the steps in between
  auto result = large_vector<double>("a model's values", places.size() * names.size());
  for (std::size_t first = 0; first < places.size(); first += batch) {
    Query query;
    for (std::size_t i = first; i < std::min(first + batch, places.size()); ++i) {
      const Vec3& at = places[i].position;
      query.values.insert(query.values.end(), {at.x, at.y, at.z});
      query.groups.push_back(places[i].group);
    }
    std::ranges::copy(root_->evaluate(query, names), &result[first * names.size()]);
  }
  return result;
}

std::map<std::string, Parameter> Model::parameters(const Communicator& comm,
                                                   const Names& names) const {
  Names varying = sorted(names);
  std::erase_if(varying, [&](const std::string& name) { return constant(name).has_value(); });
  const auto pending = std::make_shared<PendingColumns>();
  std::map<std::string, Parameter> parameters;
  for (const std::string& name : names) {
    Parameter& parameter = parameters[name];
    parameter.where = formatted("{}: {}", path(), name);
    parameter.constant = constant(name).value_or(Parameter::unset);
    if (parameter.given()) continue;
    parameter.callback = [=, model = *this](const std::vector<Place>& places) {
      std::vector<double> values;
      collectively(comm, [&] { values = pending->take(model, varying, name, places); });
      return values;
    };
  }
  return parameters;
}

}  // namespace seiche::wave::seissol
