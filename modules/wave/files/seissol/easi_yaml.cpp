// From easi's YAML to components.
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/wave/files/parameters/lua_function.hpp"
#include "modules/wave/files/seissol/easi.hpp"
#include "modules/wave/files/seissol/namelists.hpp"

namespace seiche::wave::seissol {
namespace {

using Numbers = std::vector<double>;

/// A node with its file, for messages.
struct Yaml {
  YAML::Node node;
  std::filesystem::path file;

  std::string where() const { return formatted("{}:{}", file, node.Mark().line + 1); }
  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError("{}: {}", where(), problem);
  }
  bool has(const char* key) const { return node.IsMap() && node[key].IsDefined(); }
  Yaml operator[](const char* key) const {
    if (!has(key)) fail(formatted("{} needs the key '{}'", node.Tag(), key));
    return {node[key], file};
  }
  std::string text() const {
    if (!node.IsScalar()) fail("expected a name or a number");
    return node.Scalar();
  }
  double number() const {
    std::string word = to_lower(text());
    if (word.ends_with(".inf")) word.erase(word.size() - 4, 1);
    const std::optional<double> value = parse_number(word);
    if (!value || std::isnan(*value)) fail(formatted("expected a number, found '{}'", text()));
    return *value;
  }
  /// Those of a list, or else itself.
  std::vector<Yaml> items() const {
    if (!node.IsSequence()) return {*this};
    std::vector<Yaml> found;
    for (const YAML::Node& item : node) found.push_back({item, file});
    return found;
  }
  std::vector<std::pair<Yaml, Yaml>> pairs() const {
    if (!node.IsMap()) fail("expected lines of the form `name: value`");
    std::vector<std::pair<Yaml, Yaml>> found;
    for (const auto& pair : node) found.push_back({{pair.first, file}, {pair.second, file}});
    return found;
  }
  Names names() const {
    Names found;
    for (const Yaml& item : items()) found.push_back(item.text());
    if (found.empty()) fail("expected one name or more");
    return found;
  }
  /// With a `count`, exactly so many.
  Numbers numbers(std::size_t count = 0) const {
    Numbers found;
    for (const Yaml& item : items()) found.push_back(item.number());
    if (count > 0 && found.size() != count)
      fail(formatted("expected {} numbers, found {}", count, found.size()));
    return found;
  }
  /// Of two entries with one name, the last counts.
  template <class Read>
  auto by_name(const Read& read) const {
    std::map<std::string, std::invoke_result_t<Read, const Yaml&>> found;
    for (const auto& [key, value] : pairs())
      found.insert_or_assign(key.text(), std::invoke(read, value));
    if (found.empty()) fail("expected one entry or more");
    return found;
  }
};

template <class Value>
Names keys_of(const std::map<std::string, Value>& entries) {
  Names names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(entry.first);
  return names;
}

/// A map in which each output is compute(entry, the point's inputs).
template <class Entry, class Compute>
void map_by_entries(const std::map<std::string, Entry>& entries, const Compute& compute,
                    Component& component) {
  component.outputs = keys_of(entries);
  component.map = [=, width = component.inputs.size()](const Query& query) {
    Numbers rows;
    rows.reserve(query.size() * entries.size());
    for (std::size_t row = 0; row < query.size(); ++row) {
      for (const auto& entry : entries)
        rows.push_back(compute(entry.second, &query.values[row * width]));
    }
    return rows;
  };
}

void require_inputs(const Component& component, const Names& needed) {
  if (needed == component.inputs) return;
  throw InputError("{}: it is written for {}, but gets {}", component.where, join(needed),
                   join(component.inputs));
}

void read_constant_map(const Yaml& yaml, Component& component) {
  const auto values = yaml["map"].by_name(&Yaml::number);
  map_by_entries(
      values, [](double value, const double* /*inputs*/) { return value; }, component);
  for (const auto& entry : values) component.constants.push_back(entry.second);
}

void read_affine_map(const Yaml& yaml, Component& component) {
  auto rows =
      yaml["matrix"].by_name([&](const Yaml& row) { return row.numbers(component.inputs.size()); });
  const auto shifts = yaml["translation"].by_name(&Yaml::number);
  if (shifts.size() != rows.size())
    yaml.fail("the translation needs an entry for each row of the matrix");
  auto shift = shifts.begin();
  for (auto& row : rows) row.second.push_back(shift++->second);
  const auto product = [](const Numbers& row, const double* inputs) {
    return std::inner_product(row.begin(), row.end() - 1, inputs, 0.0) + row.back();
  };
  map_by_entries(rows, product, component);
}

void read_polynomial_map(const Yaml& yaml, Component& component) {
  if (component.inputs.size() != 1) yaml.fail("a polynomial takes one input; put a map before it");
  const auto horner = [](const Numbers& coefficients, const double* input) {
    double sum = 0;
    for (const double coefficient : coefficients) sum = sum * *input + coefficient;
    return sum;
  };
  map_by_entries(yaml["map"].by_name([](const Yaml& list) { return list.numbers(); }), horner,
                 component);
}

void read_function_map(const Yaml& yaml, Component& component) {
  Names arguments = component.inputs;
  std::ranges::transform(arguments, arguments.begin(), lua_name);
  const auto functions = yaml["map"].by_name([&](const Yaml& body) {
    const std::string where = body.where() + ": !FunctionMap";
    return LuaFunction::formula(lua_of_function(body.text(), component.inputs, where), arguments,
                                where);
  });
  component.outputs = keys_of(functions);
  component.map = [functions](const Query& query) {
    Numbers rows(query.size() * functions.size());
    std::size_t column = 0;
    for (const auto& entry : functions) {
      const Numbers values = entry.second(query.size(), query.values);
      for (std::size_t i = 0; i < values.size(); ++i)
        rows[i * functions.size() + column] = values[i];
      ++column;
    }
    return rows;
  };
}

void read_lua_map(const Yaml& yaml, Component& component) {
  component.outputs = sorted(yaml["returns"].names());
  const auto function = LuaFunction::of_tables(yaml["function"].text(), component.inputs,
                                               component.outputs, component.where);
  component.map = [function](const Query& query) { return function(query.size(), query.values); };
}

void read_cuboid_filter(const Yaml& yaml, Component& component) {
  const auto limits = yaml["limits"].by_name([](const Yaml& ends) { return ends.numbers(2); });
  require_inputs(component, keys_of(limits));
  component.accepts = [limits](int /*group*/, const double* value) {
    return std::ranges::all_of(limits, [&](const auto& entry) {
      const double x = *value++;
      return x >= entry.second[0] && x <= entry.second[1];
    });
  };
}

void read_sphere_filter(const Yaml& yaml, Component& component) {
  const auto centre = yaml["centre"].by_name(&Yaml::number);
  require_inputs(component, keys_of(centre));
  component.accepts = [centre, radius = yaml["radius"].number()](int /*group*/,
                                                                 const double* value) {
    double square = 0;
    for (const auto& entry : centre) square += std::pow(*value++ - entry.second, 2);
    return square <= radius * radius;
  };
}

/// Its place among the `choices`.
std::size_t read_interpolation(const Yaml& yaml, const Names& choices) {
  const std::size_t choice = place_of(choices, to_lower(yaml.text()));
  if (choice == choices.size()) yaml.fail(formatted("expected one of {}", join(choices)));
  return choice;
}

/// `axis` gives the one coordinate along which the layers lie.
void read_layers(const Yaml& yaml, const Component& axis, Component& component) {
  const std::set<std::string> coordinate = axis.supplies();
  if (coordinate.size() != 1) yaml["map"].fail("the map of a LayeredModel must give one value");
  const Names parameters = yaml["parameters"].names();
  const std::size_t kind = read_interpolation(yaml["interpolation"], {"lower", "upper", "linear"});
  std::map<double, Numbers> nodes;
  for (const auto& [at, values] : yaml["nodes"].pairs()) {
    if (kind == 2 && std::isinf(at.number())) at.fail("linear layers need finite nodes");
    nodes[at.number()] = values.numbers(parameters.size());
  }
  if (nodes.empty()) yaml["nodes"].fail("expected one node or more");
  component.outputs = sorted(parameters);
  std::vector<std::size_t> columns;
  for (const std::string& name : component.outputs) columns.push_back(place_of(parameters, name));
  component.accepts = axis.accepts;
  component.map = [=](const Query& query) {
    Numbers rows;
    rows.reserve(query.size() * columns.size());
    for (const double x : axis.evaluate(query, {*coordinate.begin()})) {
      auto upper = nodes.lower_bound(x);
      const auto lower = upper == nodes.begin() ? upper : std::prev(upper);
      if (upper == nodes.end()) upper = lower;
      for (const std::size_t c : columns) {
        const double low = lower->second[c];
        const double high = upper->second[c];
        rows.push_back(
            kind == 0 || low == high ? low
            : kind == 1              ? high
                        : std::lerp(low, high, (x - lower->first) / (upper->first - lower->first)));
      }
    }
    return rows;
  };
}

class ComponentReader {
 public:
  explicit ComponentReader(ModelNotes& notes) : notes_(notes) {}

  Component read_file(const std::filesystem::path& path, const Names& inputs, int depth) {
    const TextFile file(notes_.files.emplace_back(path), Model::max_bytes);
    if ((bytes_ += file.text().size()) > 8 * Model::max_bytes)
      throw InputError("{}: the model includes more than {} MiB of text", notes_.files[0],
                       Model::max_bytes >> 17);
    std::string text;
    for (std::string_view rest = file.text(); !rest.empty();) text.append(take_line(rest)) += '\n';
    try {
      return read({YAML::Load(text), path}, inputs, depth);
    } catch (const YAML::Exception& error) {
      const bool odd_blanks =
          text.find('\t') != std::string::npos || text.find("\u00A0") != std::string::npos;
      throw InputError("{}:{}: this is not valid YAML: {}{}", path, error.mark.line + 1, error.msg,
                       odd_blanks ? "; replace its tabs and no-break spaces by blanks" : "");
    }
  }

 private:
  Component read(const Yaml& yaml, const Names& inputs, int depth) {
    if (depth > Model::max_depth)
      yaml.fail(formatted("components nest deeper than {}; does a file include itself?",
                          Model::max_depth));
    if (++count_ > Model::max_components)
      yaml.fail(formatted("the model has more than {} components", Model::max_components));
    const std::string tag = yaml.node.Tag();
    if (tag == "!Include") {
      const std::filesystem::path path = find_beside(yaml.file, yaml.text());
      if (!std::filesystem::is_regular_file(path))
        yaml.fail(formatted("there is no file {}", path));
      return read_file(path, inputs, depth + 1);
    }
    Component component{yaml.where() + ": " + tag, inputs, inputs};
    if (tag == "!Switch") {
      read_switch(yaml, component, depth);
    } else if (tag == "!LayeredModel") {
      read_layers(yaml, read(yaml["map"], inputs, depth + 1), component);
    } else {
      read_own_part(yaml, component, depth);
      if (!yaml.has("components")) return component;
      for (const Yaml& child : yaml["components"].items())
        component.children.push_back(read(child, component.outputs, depth + 1));
    }
    return component;
  }

  void read_switch(const Yaml& yaml, Component& component, int depth) {
    std::set<std::string> taken;
    for (const auto& [key, child] : yaml.pairs()) {
      for (const std::string& name : component.branches.emplace_back(sorted(key.names()))) {
        if (!taken.insert(name).second)
          key.fail(formatted("{} is in two branches; keep one", name));
      }
      component.children.push_back(read(child, component.inputs, depth + 1));
    }
  }

  void read_own_part(const Yaml& yaml, Component& component, int depth) {
    static const std::map<std::string, void (*)(const Yaml&, Component&)> simple = {
        {"!AffineMap", read_affine_map},
        {"!AxisAlignedCuboidalDomainFilter", read_cuboid_filter},
        {"!ConstantMap", read_constant_map},
        {"!FunctionMap", read_function_map},
        {"!LuaMap", read_lua_map},
        {"!PolynomialMap", read_polynomial_map},
        {"!SphericalDomainFilter", read_sphere_filter}};
    const std::string tag = yaml.node.Tag();
    const auto grid_file = [&] {
      return notes_.files.emplace_back(find_beside(yaml.file, yaml["file"].text()));
    };
    const auto nearest = [&] {
      return yaml.has("interpolation") &&
             read_interpolation(yaml["interpolation"], {"linear", "nearest"}) == 1;
    };
    const auto constants = [&] {
      return yaml.has("constants") ? yaml["constants"].by_name(&Yaml::number)
                                   : std::map<std::string, double>();
    };
    if (const auto found = simple.find(tag); found != simple.end()) {
      found->second(yaml, component);
    } else if (tag == "!GroupFilter") {
      const Numbers groups = yaml["groups"].numbers();
      for (const double group : groups) {
        if (group != std::round(group) || std::abs(group) > 1e9)
          yaml["groups"].fail("expected whole numbers");
        notes_.groups.insert(static_cast<int>(group));
      }
      component.accepts = [groups](int group, const double* /*values*/) {
        return std::ranges::find(groups, group) != groups.end();
      };
    } else if (tag == "!EvalModel") {
      component.outputs = sorted(yaml["parameters"].names());
      component.map = [model = read(yaml["model"], component.inputs, depth + 1),
                       wanted = component.outputs](const Query& query) {
        return model.evaluate(query, wanted);
      };
    } else if (tag == "!ASAGI") {
      make_asagi(grid_file(), yaml.has("var") ? yaml["var"].text() : "data",
                 yaml["parameters"].names(), nearest(), component, notes_);
    } else if (tag == "!SCECFile") {
      make_scec_file(grid_file(), nearest(), component);
    } else if (tag == "!OptimalStress") {
      make_optimal_stress(constants(), component);
    } else if (tag == "!AndersonianStress") {
      make_andersonian_stress(constants(), component);
    } else if (tag != "!Any" && tag != "!IdentityMap") {
      yaml.fail(tag.size() > 1
                    ? formatted("the component {} is not one that Seiche reads", tag)
                    : "expected a component, which begins with a tag such as !ConstantMap");
    }
  }

  ModelNotes& notes_;
  std::uint64_t bytes_ = 0;
  int count_ = 0;
};

}  // namespace

Component read_components(const std::filesystem::path& path, ModelNotes& notes) {
  return ComponentReader(notes).read_file(path, {"x", "y", "z"}, 0);
}

}  // namespace seiche::wave::seissol
