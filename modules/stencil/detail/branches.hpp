// A phase's instructions, and their division into branches: the bodies of loops, and the costly
// work that only one side of a choice needs, which a pack skips if none of its lanes takes that
// side.
#pragma once

#include <bit>

#include "modules/stencil/detail/graph.hpp"

namespace seiche::stencil::detail {

inline constexpr int max_instructions = 4096;

/// The capacity of a program of at most so many instructions. Spare room costs a compiler time, and
/// nvcc much memory.
constexpr int capacity_for(int instructions) {
  return std::min(max_instructions, static_cast<int>(std::bit_ceil(instructions + 16U)));
}

/// Instruction n puts its result in register n.
struct Instruction {
  Op op = Op::constant;
  int a = none, b = none, c = none, d = none;  ///< Registers
  int source = 0;                              ///< A field, a slot of the cache or a scalar
  Offset offset{};
  int extra = 0;               ///< The source's levels beyond the grid's
  bool may_overshoot = false;  ///< The read may lie above the source's last level
  bool holds_inside = false;   ///< A guard that can fail only near the column's ends
  bool varies_in_i = true;
  double constant = 0;
  int first_branch = 0, second_branch = 0;  ///< A loop's body, or the sides of a choice; 0 for none

  friend constexpr bool operator==(const Instruction&, const Instruction&) = default;
};

struct Store {
  int value = 0;   ///< A register
  int target = 0;  ///< A field, a slot of the cache or a scalar
  Offset offset{};
  bool cached = false;
  Keep keep = Keep::all;
  int extra = 0;
  bool may_overshoot = false;
};

/// A range of a program's `order`.
struct Branch {
  int begin = 0, end = 0;
};

template <int capacity>
struct Program {
  static constexpr int parts = std::min(capacity, max_quantities);

  List<Instruction, capacity> code;
  List<int, capacity> order;     ///< The instructions, branch by branch
  List<Branch, parts> branches;  ///< The first is the trunk
  List<Store, parts> stores;
  List<int, parts> prefetches;  ///< The reads that touch a row of a field first
  bool reads_many_rows = false;
};

inline constexpr int least_skipped_work = 40;

template <int capacity>
constexpr void keep_straight(Program<capacity>& program) {
  for (int n = 0; n < program.code.size; ++n) program.order.items[program.order.size++] = n;
  program.branches.add({0, program.code.size});
}

/// Puts each instruction in the innermost place that holds all its uses. Place 0 is the trunk, and
/// places 2n + 1 and 2n + 2 are the sides, or the body, of instruction n.
template <int capacity>
class BranchFinder {
 public:
  constexpr explicit BranchFinder(Program<capacity>& program) : program_(program) {
    for (const Store& store : program.stores) use(store.value, 0);
    for (int n = program.code.size - 1; n >= 0; --n) pass_on(n);
    for (int n = 0; n < program.code.size; ++n) {
      work_[place_[n]] += cost(program.code[n].op) + work_[2 * n + 1] + work_[2 * n + 2];
    }
    program.branches.add({});
    for (int n = program.code.size - 1; n >= 0; --n) {
      Instruction& now = program.code[n];
      const auto open = [&](int place) {
        const bool own =
            work_[place] >= least_skipped_work || (now.op == Op::loop && place % 2 == 1);
        branch_[place] = own ? program.branches.add({}) : branch_[place_[n]];
        return own ? branch_[place] : 0;
      };
      now.first_branch = open(2 * n + 1);
      now.second_branch = open(2 * n + 2);
    }
    for (int branch = 0; branch < program.branches.size; ++branch) {
      const int begin = program.order.size;
      for (int n = 0; n < program.code.size; ++n) {
        if (used_.items[n] && branch_.items[place_.items[n]] == branch) program.order.add(n);
      }
      program.branches[branch] = {begin, program.order.size};
    }
  }

 private:
  constexpr void pass_on(int n) {
    const Instruction& now = program_.code[n];
    const int here = place_[n];
    if (!used_[n] || now.op == Op::carried) return;
    if (now.op == Op::loop) {
      use(now.a, 2 * n + 1);
      use(now.b, 2 * n + 1);
      for (int update = now.a; update != none; update = program_.code[update].c) {
        use(program_.code[program_.code[update].a].a, here);
      }
      return;
    }
    const bool choice = now.op >= Op::if_less;
    use(now.a, here);
    use(now.b, here);
    use(now.c, choice ? 2 * n + 1 : here);
    use(now.d, choice ? 2 * n + 2 : here);
  }

  constexpr void use(int n, int place) {
    if (n == none) return;
    int known = used_[n] ? place_[n] : place;
    // A place lies within those of later instructions only.
    while (known != place && known != 0 && place != 0) {
      int& inner = known < place ? known : place;
      inner = place_[(inner - 1) / 2];
    }
    place_[n] = known == place ? place : 0;
    used_[n] = true;
  }

  Program<capacity>& program_;
  List<bool, capacity> used_;
  List<int, capacity> place_;
  List<int, 2 * capacity + 1> work_;
  List<int, 2 * capacity + 1> branch_;
};

template <int capacity>
constexpr void arrange_branches(Program<capacity>& program) {
  int costly = 0;
  for (const Instruction& now : program.code) costly += cost(now.op) > 1 ? cost(now.op) : 0;
  if (costly < least_skipped_work) return keep_straight(program);
  [[maybe_unused]] const BranchFinder<capacity> finder(program);
}

}  // namespace seiche::stencil::detail
