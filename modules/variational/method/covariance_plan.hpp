// What the covariance would take of a rank, for `check`. Only the searches for paths can give the
// numbers of nodes and weights, so these are those of open water. Land lowers them, and a rough
// floor raises them.
#pragma once

#include <memory>

#include "core/layout/array_list.hpp"
#include "modules/variational/method/families.hpp"

namespace seiche::variational {

class CovariancePlan {
 public:
  /// It does not look at the backgrounds.
  explicit CovariancePlan(const Problem& problem);

  /// Counts the device's arrays, and returns the bytes that the host holds beside them.
  double count(ArrayList& list, const Partition& partition, std::span<const Row> rows,
               const Jacobian& jacobian) const;
  /// The multiplications of one iteration: to and from the observed columns, and down the nodes.
  double products(const Partition& partition, std::span<const Row> rows,
                  const Jacobian& jacobian) const;
  /// Of the nodes that a rank shares, in one iteration.
  double message_bytes(const Partition& partition) const;

 private:
  struct Part {
    StencilSizes sizes;  ///< of the whole grid
    bool has_own_stencils = false;
    int planes = 0;
    int modes = 0;  ///< of its family's control vector, if it is the first of the family
  };

  /// The share of a variable's columns that the rank gives increments for.
  double share_of(const Partition& partition, const Variable& variable) const;
  double nodes_of(const Partition& partition, int variable) const;

  const Problem& problem_;
  std::vector<Part> parts_;                  // for each variable
  std::unique_ptr<Problem> second_problem_;  // these two, if there is a second scale
  std::unique_ptr<CovariancePlan> second_;
};

}  // namespace seiche::variational
