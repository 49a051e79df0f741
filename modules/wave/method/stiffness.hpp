// The set-up of anisotropy. Across a face with the normal n, the impedance is
//   Z = sqrt(density Gamma),   Gamma[i][k] = C[i][j][k][l] n[j] n[l].
#pragma once

#include "modules/wave/method/domain.hpp"

namespace seiche::wave {

/// Collective. At each place, the isotropic material with the rock's fastest and slowest speeds,
/// which set its elements' sizes and steps. Refuses a stiffness that is not positive definite.
std::vector<Material> envelopes_of(const Communicator& comm, const MaterialRule& rule,
                                   const std::vector<Place>& places);

/// Collective. Gives the rule those as its material, for a box to be meshed by.
void stand_in_for_anisotropy(const Communicator& comm, MaterialRule& rule);

/// Collective. (cell, AnisotropicRow), for isotropic cells too.
std::vector<double> anisotropic_constants_of(const Domain& domain,
                                             const std::vector<MaterialRule>& rules);

}  // namespace seiche::wave
