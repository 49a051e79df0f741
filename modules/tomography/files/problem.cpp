#include "modules/tomography/files/problem.hpp"

#include <algorithm>
#include <cmath>

#include "modules/earth/files/tables.hpp"
#include "modules/tomography/files/matrix_file.hpp"
#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {
namespace {

/// S waves get this speed in a fluid, in m/s, so that no first arrival crosses one.
constexpr double fluid_speed = 20;

/// A model with only one speed is taken to be for the picks' wave.
VelocityProfile profile_of(const earth::DepthModel& model, earth::Wave wave) {
  const earth::Material& any = model.materials[0];
  const bool shear = std::isnan(any.vp) || (wave == earth::Wave::s && !std::isnan(any.vs));
  VelocityProfile profile;
  const auto add = [&](double depth, const earth::Material& material) {
    const VelocityNode node{depth, shear ? std::max(material.vs, fluid_speed) : material.vp};
    // Rays would run along a fast sheet that has no thickness.
    if (profile.size() > 1 && depth == profile[profile.size() - 2].depth) profile.pop_back();
    if (profile.empty() || node != profile.back()) profile.push_back(node);
  };
  for (std::size_t row = 0; row < model.depths.size(); ++row) {
    if (model.layered && row > 0) add(model.depths[row], model.materials[row - 1]);
    add(model.depths[row], model.materials[row]);
  }
  return profile;
}

}  // namespace

void read_survey(const std::filesystem::path& picks_file, const std::filesystem::path& model_file,
                 TravelTimes& survey, int part, int parts) {
  const ModelGrid& grid = survey.grid;
  const double slight_depth = (grid.axes[2].end - grid.axes[2].begin) / 100;
  const earth::DepthModel model =
      earth::read_depth_model(model_file, {.speeds_only = true, .slight_depth = slight_depth});
  earth::Picks picks =
      earth::read_picks(picks_file, {.in_degrees = grid.geometry != Geometry::plane,
                                     .need_times = !survey.checkerboard,
                                     .slight_depth = slight_depth,
                                     .part = part,
                                     .parts = parts});
  survey.picks_in_parts = true;
  const VelocityProfile& profile = survey.velocity_model = profile_of(model, picks.wave);
  if (profile.size() > max_profile_nodes) {
    throw InputError("{}: the model has {} rows, if a layer counts as two; the limit is {}",
                     model_file, profile.size(), max_profile_nodes);
  }
  for (const Pick& pick : picks.list) {
    for (const double depth : {pick.source[2], pick.receiver[2]}) {
      if (velocity_at(profile, depth) > fluid_speed || !model.at(depth).is_fluid()) continue;
      throw InputError(
          "{}: an S wave ends at a depth of {:g} m, where {} has a fluid; remove that layer, or "
          "correct the depth",
          picks_file, depth, model_file);
    }
  }
  survey.picks = std::move(picks.list);
}

Problem read_problem(const Communicator& comm, const Settings& settings) {
  // Sizes and small files come first, so that a mistake shows before the kernel has been read.
  Problem problem;
  problem.names = {settings.matrix, settings.data, settings.data_weights, settings.travel_times,
                   settings.velocity_model};
  MatrixSize size;
  if (settings.survey) {
    TravelTimes& survey = problem.equations.emplace<TravelTimes>(*settings.survey);
    collectively(comm, [&] {
      read_survey(settings.travel_times, settings.velocity_model, survey, comm.rank(), comm.size());
    });
    size = {count_picks(comm, survey), survey.grid.cells()};
  } else {
    const MatrixHeading kernel = read_matrix_heading(comm, settings.matrix);
    require_credible_size(kernel);
    size = kernel.size;
    require_memory_for_vectors(comm, size, settings.options, false);
  }
  const std::string rows_name =
      formatted("rows of {}", settings.survey ? settings.travel_times : settings.matrix);
  const std::string columns_name =
      settings.survey ? "cells of the grid" : formatted("columns of {}", settings.matrix);
  if (!settings.damping_matrix.empty()) {
    const MatrixHeading damping = read_matrix_heading(comm, settings.damping_matrix);
    if (damping.size.columns != size.columns) {
      throw InputError("{}: there are {} columns for the {} {}; the sizes must match",
                       damping.where, damping.size.columns, size.columns, columns_name);
    }
    require_credible_size(damping);
  }
  auto* const system = std::get_if<LinearSystem>(&problem.equations);
  if (system != nullptr) system->data = read_vector(comm, settings.data, size.rows, rows_name);
  if (!settings.data_weights.empty()) {
    problem.data_weights = read_vector(comm, settings.data_weights, size.rows, rows_name);
  }
  if (!settings.starting_model.empty()) {
    problem.starting_model = read_vector(comm, settings.starting_model, size.columns, columns_name);
  }
  if (system != nullptr) {
    system->matrix = read_matrix(comm, settings.matrix, settings.options.column_cost);
  }
  if (!settings.damping_matrix.empty()) {
    problem.damping_matrix = read_matrix(comm, settings.damping_matrix, default_column_cost);
  }
  return problem;
}

}  // namespace seiche::tomography
