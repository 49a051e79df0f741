// What the compiler records when it runs a stencil on tracing values: the stages, and the
// arithmetic and reads that each consists of.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/layout/box.hpp"
#include "modules/stencil/tuning.hpp"

namespace seiche::stencil::detail {

/// Not constexpr on purpose: a trace that gets here ends the compilation, and the compiler quotes
/// the line with the sentence.
inline void mistake(const char* /*sentence*/) {}

/// A vector that can outlive constant evaluation.
template <class T, int capacity>
struct List {
  T items[capacity]{};  // std::array halves the speed of constexpr code
  int size = 0;

  constexpr int add(const T& item) {
    if (size == capacity) {
      mistake("This stencil is too large for one call of apply: split it in two.");
    }
    items[size] = item;
    return size++;
  }
  constexpr T& operator[](int n) { return items[n]; }
  constexpr const T& operator[](int n) const { return items[n]; }
  constexpr const T* begin() const { return items; }
  constexpr const T* end() const { return items + size; }
};

inline constexpr int max_nodes = 2048;
inline constexpr int max_quantities = 256;
inline constexpr int max_scalars = 64;
inline constexpr int none = -1;

/// A loop that takes more turns gives NaN, so that bad data cannot hang a kernel.
inline constexpr int max_turns = 10000;

/// The scalars that describe the grid; a stencil's own follow. Where an axis is periodic its walls
/// are infinitely far away, and where it is not its period is zero.
inline constexpr int levels_scalar = 0;
inline constexpr int first_wall_scalar = 1;    ///< West, east, south, north
inline constexpr int first_period_scalar = 5;  ///< Along i, along j
inline constexpr int grid_scalars = 7;

/// What a guard at the column's ends has in place of a side.
inline constexpr int column_ends = 4;

enum class Op : std::uint8_t {
  // Leaves.
  constant,
  scalar,
  level,
  position,    // the index along i or j in the whole grid; `source` is 0 or 1
  read,        // in a program: a read from a field in memory
  read_cache,  // in programs only
  // Reads anywhere in a column of the quantity `source`.
  gather,  // its value at level a
  search,  // the level at which it passes a
  // The parts of a loop at one point.
  carried,  // a variable, which starts as a
  update,   // variable a becomes b; c is the update before
  loop,     // runs the updates a while b is positive
  result,   // variable b after loop a
  // In programs only: a, combined with what the field `source` has gathered on lower levels.
  running_sum,
  running_maximum,
  running_minimum,
  // Arithmetic.
  add,
  subtract,
  multiply,
  divide,
  multiply_add,
  negate,
  absolute,
  square_root,
  exponential,
  logarithm,
  power,  // a to the b; c is the logarithm of a, which several powers may share
  hyperbolic_tangent,
  sine,
  cosine,
  floor,
  if_less,        // a < b ? c : d
  if_less_equal,  // a <= b ? c : d
};

/// In units of one addition.
constexpr int cost(Op op) {
  if (op == Op::divide || op == Op::square_root || op == Op::gather) return 10;
  if (op >= Op::exponential && op <= Op::cosine) return 60;
  if (op == Op::search || op == Op::loop) return 60;
  return op <= Op::read_cache || op == Op::negate ? 0 : 1;
}

constexpr bool reads_quantity(Op op) {
  return op == Op::read || op == Op::gather || op == Op::search;
}

/// How a value depends on the level, as bits.
using Traits = std::uint8_t;
inline constexpr Traits varies_in_k = 1;
inline constexpr Traits ends_at_last_level = 2;   ///< It comes from a forward sweep
inline constexpr Traits ends_at_first_level = 4;  ///< It comes from a backward sweep or a solve

struct Node {
  Op op = Op::constant;
  int a = none, b = none, c = none, d = none;  ///< Operands
  int source = none;                           ///< What a leaf reads; the side that a choice guards
  Offset offset{};
  double constant = 0;
  bool uniform = false;  ///< The same at all points, so the host works it out before the launch
  /// At so many levels from the first and the last, the value depends on a read beyond the column.
  /// -1 says that it is good on the last interface too.
  int undefined_below = 0, undefined_above = -1;
  Traits traits = 0;

  friend constexpr bool operator==(const Node&, const Node&) = default;
};

enum class Role : std::uint8_t {
  input,
  stage,
  column_feed,    ///< What a sweep or a solve reads
  forward,        ///< A recurrence from level 0 up
  backward,       ///< A recurrence from the last level down
  solve,          ///< A tridiagonal solve by cyclic reduction, in place in its feed
  table,          ///< What a stage reads at computed levels
  loop_state,     ///< The variables of a loop over whole columns
  loop_next,      ///< Their values after a turn
  loop_end,       ///< Copies those to the variables; its last quantity says where to go on
  column_result,  ///< What later stages see of a sweep, a solve or a loop
  outputs,
};

/// Quantities that are computed together and kept in the same way.
struct Group {
  Role role = Role::stage;
  Cache cache = Cache::automatic;
  int first = 0, count = 0;  ///< Its quantities
  int state = none;          ///< For the end of a loop: the first of its variables
  bool in_loop = false;
};

/// What an output keeps of the values of a column.
enum class Keep : std::uint8_t { all, first_level, last_level, sum, maximum, minimum };

constexpr bool is_reduction(Keep keep) { return keep >= Keep::sum; }

struct QuantityRecord {
  int root = none;  ///< The node that defines it; none for an input
  Axes axes = Axes::ijk;
  int extra = 0;  ///< Levels beyond the grid's: 1 on interfaces
  Keep keep = Keep::all;
  bool between_steps = false;  ///< A state between the steps of `Repeated`
};

/// A group comes after all groups that it reads, and the outputs are the last.
struct Graph {
  List<Node, max_nodes> nodes;
  List<QuantityRecord, max_quantities> quantities;
  List<Group, max_quantities> groups;
  int inputs = 0;  ///< Fields; they are the first quantities and the first groups
  int scalars = grid_scalars;
  int loops = 0;
  int min_levels = 1;  ///< One-sided formulas at the ends need a column this tall
  bool cyclic_reduction = false;
  bool reads_beyond_column = false;
  bool gathers = false;
  bool lists_outputs = false;  ///< It records no stencil, only the kinds of a call's outputs

  constexpr int add(Node node) {
    if (node.a != none) {
      node.uniform = node.op >= Op::add;
      for (const int operand : {node.a, node.b, node.c, node.d}) {
        if (operand != none) {
          const Node& from = nodes.items[operand];
          node.uniform = node.uniform && from.uniform;
          node.undefined_below = std::max(node.undefined_below, from.undefined_below);
          node.undefined_above = std::max(node.undefined_above, from.undefined_above);
          node.traits |= from.traits;
        }
      }
    }
    return nodes.add(node);
  }

  constexpr int add_constant(double value) { return add({.constant = value, .uniform = true}); }

  constexpr int add_read(int quantity, Offset offset) {
    const QuantityRecord& record = quantities[quantity];
    Node node{.op = Op::read, .source = quantity, .offset = along(record.axes, offset)};
    if (!has(record.axes, Axes::k)) return add(node);
    const Node root = record.root == none ? Node{.traits = varies_in_k} : nodes[record.root];
    node.undefined_below = std::max(0, root.undefined_below - node.offset.k);
    node.undefined_above =
        std::max(-1, std::max(root.undefined_above, -record.extra) + node.offset.k);
    node.traits = root.traits;
    return add(node);
  }

  /// Makes a group of the quantities from `first` on, and returns `first`.
  constexpr int close_group(Role role, Cache cache, int first) {
    groups.add({role, cache, first, quantities.size - first});
    return first;
  }

  constexpr void require_whole_column(int node, int extra) {
    reads_beyond_column = reads_beyond_column || nodes[node].undefined_below > 0 ||
                          nodes[node].undefined_above > -extra;
  }

  /// Gives the reads at computed levels under a node tables of their own, from quantity `first` on.
  constexpr void add_tables(int n, int first, List<bool, max_nodes>& visited) {
    if (n == none || visited[n]) return;
    visited[n] = true;
    Node& node = nodes[n];
    for (const int operand : {node.a, node.b, node.c, node.d}) add_tables(operand, first, visited);
    if (node.op != Op::gather && node.op != Op::search) return;
    const int read = add_read(node.source, node.offset);
    const int extra = quantities[node.source].extra;
    require_whole_column(read, extra);
    int table = first;
    while (table < quantities.size && !(nodes[quantities[table].root] == nodes[read])) ++table;
    if (table == quantities.size) quantities.add({.root = read, .extra = extra});
    node.source = table;
    node.offset = {};
  }

  /// Call it with the formulas of a group, before the group is closed.
  constexpr void close_tables(const auto& roots) {
    if (!gathers) return;
    const int first = quantities.size;
    List<bool, max_nodes> visited;
    for (const int root : roots) add_tables(root, first, visited);
    if (quantities.size > first) close_group(Role::table, Cache::tile, first);
  }
};

}  // namespace seiche::stencil::detail
