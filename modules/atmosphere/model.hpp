// What a run needs of a model.
#pragma once

#include <string>
#include <vector>

#include "core/checkpoint/simulation.hpp"
#include "modules/stencil/domain.hpp"

namespace seiche::atmosphere {

/// Where on a cell a variable lies.
enum class Place : std::uint8_t { centre, west_face, south_face, lower_face };

/// A variable of the history file.
struct Variable {
  std::string name;
  std::string long_name;
  std::string units;
  std::string standard_name;
  Place place = Place::centre;
  stencil::AnyField<double> field;
};

/// A number of the history file that describes the whole grid.
struct Total {
  std::string name;
  std::string long_name;
  std::string units;
  double value = 0;
};

/// All functions are collective.
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  virtual const stencil::Domain& domain() const = 0;

  /// `number` counts the steps since the start of the first run.
  virtual void step(double dt, std::int64_t number) = 0;

  /// The longest stable step for the present state, in seconds; zero if the state is not finite.
  virtual double stable_step() = 0;

  /// In kg; for shallow water the volume, in m3.
  virtual double total_mass() = 0;

  /// The fields that a restart must restore.
  virtual std::vector<stencil::AnyField<double>> prognostic_fields() const = 0;
  /// A number that it must restore too, if there is one.
  virtual double* running_sum() { return nullptr; }

  /// Variables that never change, and those that do. Each list holds until the next call.
  virtual std::vector<Variable> constant_variables() { return {}; }
  virtual std::vector<Variable> variables() = 0;
  virtual std::vector<Total> totals() = 0;
};

/// A model with a fixed step, from time zero. Its state is the prognostic fields, a column a row.
class ModelSimulation final : public Simulation {
 public:
  ModelSimulation(Model& model, double dt) : model_(model), dt_(dt) {}

  double time() const override { return static_cast<double>(steps_) * dt_; }
  void step() override { model_.step(dt_, steps_++); }
  void save(const StateWriter& state) override;
  void restore(const StateReader& state) override;

 private:
  Model& model_;
  double dt_;
  std::int64_t steps_ = 0;
};

/// The global indices of this rank's columns, in the order (j, i).
std::vector<GlobalIndex> column_ids(Box block, Offset global_size);

}  // namespace seiche::atmosphere
