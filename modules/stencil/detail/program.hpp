// The code of one phase, made at compile time: stages that live in registers are
// expanded at each offset, and nothing is loaded or computed twice.
#pragma once

#include "modules/stencil/detail/branches.hpp"
#include "modules/stencil/detail/plan.hpp"

namespace seiche::stencil::detail {

/// `nodes` is the size of the graph.
template <int capacity, int nodes>
class Assembler {
 public:
  constexpr Assembler(const Graph& graph, const Plan& plan) : graph_(graph), plan_(plan) {}

  /// Computes a group on all the rows and levels that a thread takes.
  constexpr Program<capacity> phase(int g) {
    const Group& group = graph_.groups[g];
    const Offset block{1, plan_.kernels[plan_.groups[g].kernel].rows, plan_.groups[g].depth};
    const int reach = plan_.kernels[plan_.groups[g].kernel].level_reach;
    inside_ = {{0, 0, -reach}, {0, 0, reach - plan_.extra + block.k - 1}};
    extra_ = plan_.groups[g].extra;
    if (plan_.groups[g].long_chains) interleaved_ = block;
    for (int n = 0; n < block.j * block.k; ++n) {
      const Offset at{0, n % block.j, n / block.j};
      leading_ = n == 0;
      for (int q = group.first; q < group.first + group.count; ++q) {
        const QuantityPlan& quantity = plan_.quantities[q];
        const bool cached = quantity.slot != none;
        if (!quantity.used) continue;
        const QuantityRecord& record = graph_.quantities[q];
        int result = value(record.root, at);
        if (is_reduction(record.keep)) {
          const Op op = record.keep == Keep::sum       ? Op::running_sum
                        : record.keep == Keep::maximum ? Op::running_maximum
                                                       : Op::running_minimum;
          result = emit({.op = op, .a = result, .source = quantity.field, .offset = at});
        }
        program_.stores.add({result, cached ? quantity.slot : quantity.field, at, cached,
                             record.keep, record.extra, at.k + extra_ > record.extra});
      }
    }
    program_.reads_many_rows = block.k > 1 && !plan_.kernels[plan_.groups[g].kernel].columns;
    find_prefetches(block);
    arrange_branches(program_);
    return program_;
  }

  /// Computes, from the scalar arguments, the scalars that the kernels use.
  constexpr Program<capacity> uniforms() {
    on_host_ = true;
    for (int n = 0; n < plan_.uniforms.size; ++n) {
      program_.stores.add({value(plan_.uniforms[n], {}), n});
    }
    keep_straight(program_);
    return program_;
  }

 private:
  static constexpr int buckets = capacity < 512 ? 61 : 509;
  static constexpr int hash(int a, int b, Offset at) {
    return (4099 + a * 31 + b * 17 + at.i * 7 + at.j * 61 + at.k * 131) % buckets;
  }

  /// Of each field, the last rows and levels that are read, as many as a block has.
  constexpr void find_prefetches(Offset block) {
    List<int, capacity> reads;
    for (int n = 0; n < program_.code.size; ++n) {
      const Instruction& read = program_.code.items[n];
      if (read.op == Op::read && read.varies_in_i &&
          (read.source >= graph_.inputs || has(graph_.quantities[read.source].axes, Axes::k))) {
        reads.add(n);
      }
    }
    for (const int n : reads) {
      const Instruction& read = program_.code.items[n];
      const auto comes_first = [&](int m) {
        const Instruction& other = program_.code.items[m];
        if (other.source != read.source) {
          return false;
        }
        const Offset lead = other.offset - read.offset;
        // Rows far ahead of the point lie in the next band of tiles, which no level has visited.
        const bool far_ahead = program_.reads_many_rows && read.offset.j > 1;
        return (lead.k >= block.k && !far_ahead) ||
               (lead.k == 0 && (lead.j >= block.j || (lead.j == 0 && m < n)));
      };
      if (std::none_of(reads.begin(), reads.end(), comes_first)) {
        program_.prefetches.add(n);
      }
    }
  }

  /// The register that holds a node's value at an offset.
  constexpr int value(int n, Offset at) {
    if (n == none) {
      return none;
    }
    const Node& node = graph_.nodes.items[n];
    if (node.op == Op::constant) {
      return emit({.constant = node.constant});
    }
    if (node.uniform && !on_host_) {
      const int* found = std::find(plan_.uniforms.begin(), plan_.uniforms.end(), n);
      return emit({.op = Op::scalar, .source = static_cast<int>(found - plan_.uniforms.begin())});
    }
    if (node.op == Op::scalar) {
      return emit({.op = Op::scalar, .source = node.source});
    }
    if (node.op == Op::level) {
      return emit({.op = Op::level, .offset = {0, 0, at.k + node.offset.k}});
    }
    if (node.op == Op::position) {
      const Offset there = along(node.source == 0 ? Axes::i : Axes::j, at + node.offset);
      return emit({.op = Op::position, .source = node.source, .offset = there});
    }
    if (node.op == Op::read) {
      return read(node.source, at + node.offset);
    }
    for (int e = last_expansion_.items[n]; e != 0; e = expansions_.items[e - 1].previous) {
      if (expansions_.items[e - 1].at == at) {
        return expansions_.items[e - 1].value;
      }
    }
    Instruction made{node.op, value(node.a, at), value(node.b, at), value(node.c, at),
                     value(node.d, at)};
    if (node.op == Op::gather || node.op == Op::search) {
      made.source = plan_.quantities[node.source].slot;
      made.extra = graph_.quantities[node.source].extra;
    } else if (node.op == Op::carried) {  // each copy of a loop has variables of its own
      made.source = node.source;
      made.offset = at;
    } else if (node.op >= Op::if_less && node.source == column_ends) {
      const int rise = at.k + node.offset.k;
      made.holds_inside = rise >= inside_.low.k && rise <= inside_.high.k;
    }
    const int result = emit(made);
    last_expansion_.items[n] = 1 + expansions_.add({at, result, last_expansion_.items[n]});
    if (leading_) {
      leading_ = false;
      for (int m = 1; m < interleaved_.j * interleaved_.k; ++m) {
        value(n, at + Offset{0, m % interleaved_.j, m / interleaved_.j});
      }
      leading_ = true;
    }
    return result;
  }

  constexpr int read(int q, Offset at) {
    const QuantityPlan& quantity = plan_.quantities.items[q];
    const QuantityRecord& record = graph_.quantities.items[q];
    if (quantity.slot != none) {
      const int extra = std::max(extra_, record.extra);
      return emit({.op = Op::read_cache,
                   .source = quantity.slot,
                   .offset = at,
                   .extra = extra,
                   .may_overshoot = at.k + extra_ > extra});
    }
    if (quantity.field != none) {
      return emit({.op = Op::read,
                   .source = quantity.field,
                   .offset = along(record.axes, at),
                   .extra = record.extra,
                   .may_overshoot = has(record.axes, Axes::k) && at.k + extra_ > record.extra,
                   .varies_in_i = has(record.axes, Axes::i)});
    }
    return value(record.root, at);
  }

  /// Adds an instruction, unless the program has it already.
  constexpr int emit(const Instruction& instruction) {
    int& last =
        last_in_bucket_
            .items[hash(instruction.a + instruction.source, instruction.b, instruction.offset)];
    for (int n = last; n != 0; n = previous_in_bucket_.items[n - 1]) {
      if (program_.code.items[n - 1] == instruction) {
        return n - 1;
      }
    }
    const int n = program_.code.add(instruction);
    previous_in_bucket_.items[n] = last;
    last = n + 1;
    return n;
  }

  struct Expansion {
    Offset at{};
    int value = 0;
    int previous = 0;
  };

  const Graph& graph_;
  const Plan& plan_;
  bool on_host_ = false;
  int extra_ = 0;
  Reach inside_{};  ///< The levels that a block away from the column's ends is sure to have
  /// The points whose operations alternate, so that one's fill the other's waits.
  Offset interleaved_{1, 1, 1};
  bool leading_ = false;
  Program<capacity> program_;
  // Two hash tables as linked lists; a link is an index plus one, so that zero ends the list.
  List<Expansion, 2 * capacity> expansions_;
  List<int, nodes> last_expansion_;
  List<int, buckets> last_in_bucket_;
  List<int, capacity> previous_in_bucket_;
};

}  // namespace seiche::stencil::detail
