// Takes the place of miniseed.cpp where libmseed 2 is not installed.
#include "modules/wave/adjoint/files/traces.hpp"

namespace seiche::wave::adjoint {

TraceFile read_miniseed(const std::filesystem::path& path) {
  throw InputError(
      "{}: this build reads no miniSEED; install libmseed 2 and build again, or convert the file "
      "to SAC",
      path);
}

}  // namespace seiche::wave::adjoint
