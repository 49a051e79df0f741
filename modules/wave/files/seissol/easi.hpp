// Models in the YAML language of easi, SeisSol's library: a tree of components, each of which
// accepts a point or not, maps its named values to others, and hands them to the first of its
// children that accepts them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "modules/wave/parameter.hpp"

namespace seiche::wave::seissol {

using Names = std::vector<std::string>;

/// Some points on their way through a model.
struct Query {
  /// A row for each point, and a column for each name of the component that gets them.
  std::vector<double> values;
  std::vector<int> groups;

  std::size_t size() const { return groups.size(); }
};

struct Component {
  /// "file:line: !Tag".
  std::string where;
  /// Both in the order of their characters' codes.
  Names inputs;
  Names outputs;
  /// Of a point's inputs. If not set, it accepts all.
  std::function<bool(int group, const double* values)> accepts = {};
  /// Gives a row of outputs for each point. If not set, they are its inputs.
  std::function<std::vector<double>(const Query&)> map = {};
  std::vector<Component> children = {};
  /// Of a Switch: the parameters that each child gives.
  std::vector<Names> branches = {};
  /// Of a ConstantMap: its outputs.
  std::vector<double> constants = {};

  /// What it, or any of its descendants, gives in the end.
  std::set<std::string> supplies() const;
  /// The parameter's value, if it is plainly the same everywhere.
  std::optional<double> constant(const std::string& name) const;
  /// A row of the `wanted` parameters for each point.
  std::vector<double> evaluate(const Query& query, const Names& wanted) const;
};

/// What reading a model has found, beside its components.
struct ModelNotes {
  /// Its own comes first.
  std::vector<std::filesystem::path> files;
  /// Those that any GroupFilter names.
  std::set<int> groups;
  std::vector<std::string> warnings;
};

class Model {
 public:
  /// Of each file, and of all that one model includes.
  static constexpr std::uint64_t max_bytes = std::uint64_t{16} << 20;
  static constexpr int max_depth = 64;
  static constexpr int max_components = 100'000;

  /// A grid's file need not exist until it is needed.
  explicit Model(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return notes_.files.front(); }
  const ModelNotes& notes() const { return notes_; }
  bool gives(const std::string& name) const { return supplied_.contains(name); }
  std::optional<double> constant(const std::string& name) const { return root_->constant(name); }
  /// Throws unless it gives all the `names`, which `purpose` needs.
  void require(const Names& names, const std::string& purpose) const;

  /// A row of the parameters for each place. Not collective.
  std::vector<double> evaluate(const std::vector<Place>& places, const Names& names) const;
  /// These, for the solver. When it asks for one, the model is evaluated for all, and the others
  /// are kept until it asks for them at the same places.
  std::map<std::string, Parameter> parameters(const Communicator& comm, const Names& names) const;

 private:
  std::shared_ptr<const Component> root_;
  ModelNotes notes_;
  std::set<std::string> supplied_;
};

Component read_components(const std::filesystem::path& path, ModelNotes& notes);

/// The body of a FunctionMap's function, which is in a small language like C.
std::string lua_of_function(const std::string& body, const Names& inputs, const std::string& where);
/// What that Lua calls a variable.
std::string lua_name(const std::string& name);

/// These complete a component that has its `where` and `inputs`.
void make_asagi(const std::filesystem::path& file, const std::string& variable,
                const Names& parameters, bool nearest, Component& component, ModelNotes& notes);
void make_scec_file(const std::filesystem::path& file, bool nearest, Component& component);
void make_optimal_stress(const std::map<std::string, double>& constants, Component& component);
void make_andersonian_stress(const std::map<std::string, double>& constants, Component& component);

/// Where `name` stands among the `names`, or else their count.
std::size_t place_of(const Names& names, const std::string& name);
Names sorted(Names names);

}  // namespace seiche::wave::seissol
