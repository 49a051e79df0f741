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

inline int value_bytes(const Job& job) {
  return job.single_precision ? sizeof(float) : sizeof(double);
}
/// Of the inputs and the result.
double bytes_per_point(const Job& job);

/// Collective. Reads this rank's part of each input.
template <class T>
std::vector<Field<T>> read_inputs(const Job& job, const Domain& domain);

}  // namespace seiche::stencil
