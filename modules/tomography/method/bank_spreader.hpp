// Orders the entries of a slice of column_patches.hpp for a GPU's shared memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "modules/tomography/method/column_patches.hpp"

namespace seiche::tomography::detail {

/// A column of a patch, and where the numbers of its rows begin in the patch's list of them.
struct PatchColumn {
  std::int32_t column;
  std::int32_t length;
  std::int32_t first;
};

/// Half a warp reads shared memory at once, and waits where two rows lie in the same bank.
inline constexpr int banks = 16;

/// Deals out the entries of a half warp's columns so that few meet in a bank.
class BankSpreader {
 public:
  BankSpreader(std::span<const PatchColumn> columns, const std::vector<std::uint16_t>& numbers) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      Queues& own = queues_[c];
      own.left = columns[c].length;
      own.first = c == 0 ? 0 : queues_[c - 1].first + columns[c - 1].length;
      next_.resize(own.first + own.left);
      for (int k = 0; k < own.left; ++k) {
        const int bank = numbers[columns[c].first + k] % banks;
        next_[own.first + k] =
            static_cast<std::int16_t>(own.filled >> bank & 1 ? own.heads[bank] : -1);
        own.heads[bank] = static_cast<std::int16_t>(k);
        own.filled |= 1U << bank;
        ++waiting_[bank];
      }
    }
  }

  void begin_access() { once_ = twice_ = 0; }

  /// Which entry of column `c` fills the first of its `places` left, or -1 for none.
  int take(int c, int places) {
    Queues& own = queues_[c];
    unsigned choice = own.filled & ~once_;
    if (choice == 0 && own.left < places && twice_ == 0) return -1;
    if (choice == 0) choice = own.filled & ~twice_;
    if (choice == 0 && own.left < places) return -1;
    if (choice == 0) choice = own.filled;
    int best = 0;  // the longest queue, and its bank in the lowest digits
    for (; choice != 0; choice &= choice - 1) {
      best = std::max(best, waiting_[std::countr_zero(choice)] * banks + std::countr_zero(choice));
    }
    const int bank = best % banks;
    const int entry = own.heads[bank];
    own.heads[bank] = next_[own.first + entry];
    if (own.heads[bank] < 0) own.filled &= ~(1U << bank);
    --own.left;
    --waiting_[bank];
    twice_ |= once_ & 1U << bank;
    once_ |= 1U << bank;
    return entry;
  }

 private:
  /// A column's entries, in a linked list for each bank.
  struct Queues {
    std::array<std::int16_t, banks> heads;
    unsigned filled;  ///< a bit for each bank
    int left;
    int first;  ///< in next_
  };

  std::array<Queues, banks> queues_{};
  std::vector<std::int16_t> next_;
  std::array<int, banks> waiting_{};
  unsigned once_ = 0;  // the banks that this access has met, and those that it has met twice
  unsigned twice_ = 0;
};

}  // namespace seiche::tomography::detail
