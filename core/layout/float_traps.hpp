#pragma once

#include <cfenv>

namespace seiche {

/// While it lives, floating-point exceptions raise no signal, in this thread or in those that run
/// kernels. Seiche marks missing values with NaN, which a program that traps could not compare. The
/// program gets back its traps, and its flags as they were.
class HeldFloatTraps {
 public:
  HeldFloatTraps();
  HeldFloatTraps(const HeldFloatTraps&) = delete;
  HeldFloatTraps& operator=(const HeldFloatTraps&) = delete;
  ~HeldFloatTraps();

 private:
  bool trapping_;
  std::fenv_t saved_{};
};

}  // namespace seiche
