// One library operator and the fields of a file that it is applied to.
#pragma once

#include <filesystem>

#include "core/parallel/context.hpp"
#include "modules/stencil/operators/library.hpp"

namespace seiche::stencil {

struct JobInput {
  std::string variable;
  Reach stored_halo;  ///< What the file holds around the domain
  Reach halo;         ///< With what the boundary supplies
};

struct Job {
  const LibraryOperator* op = nullptr;
  std::filesystem::path file;
  Selection selection;
  std::vector<JobInput> inputs;
  std::vector<double> parameters;
  StructuredGrid grid;
  std::string boundary;
  double boundary_value = 0;
  bool single_precision = false;
};

/// Collective. Reads the settings and the shapes of the fields, and refuses a halo that is too
/// narrow.
Job read_job(Context& context);

template <class T>
struct JobFields {
  /// Zeros, with the job's halos and boundaries.
  JobFields(const Job& job, const Domain& domain)
      : result(domain.field<T>(job.op->output, Reach{})) {
    for (const JobInput& input : job.inputs) {
      Field<T>& field = inputs.emplace_back(domain.field<T>(input.variable, input.halo));
      if (job.boundary == "file") field.set_boundaries({});  // the values that will be read
      if (job.boundary == "fixed") field.set_boundaries(fixed_value<T>(job.boundary_value));
      if (job.boundary == "zero_gradient") field.set_boundaries(zero_gradient<T>());
    }
  }
  void compute(const Job& job, const Domain& domain) {
    (*job.op)(domain, result, inputs, job.parameters);
  }

  std::vector<Field<T>> inputs;
  Field<T> result;
};

std::vector<RankLoad> predict_loads(const Job& job, int ranks);

/// Collective. Reads this rank's part of each input.
template <class T>
JobFields<T> read_inputs(const Job& job, const Domain& domain);

}  // namespace seiche::stencil
