// One small mesh in each of Gmsh's formats.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "core/base/format.hpp"

namespace seiche::wave::fixtures {

struct MshFormat {
  bool blocks = false;  // 4.1, or else 2.2
  bool binary = false;
  bool embedded = false;  // 4.2, with blocks
};

/// Appends values as text or as bytes.
struct MshWriter {
  bool binary;
  std::string text = {};

  template <class T>
  MshWriter& put(std::initializer_list<T> values) {
    for (const T& value : values) {
      text += binary ? std::string(reinterpret_cast<const char*>(&value), sizeof value)
                     : formatted("{} ", value);
    }
    return *this;
  }
  void end_line() { text += binary ? "" : "\n"; }
};

inline constexpr std::array<std::array<double, 3>, 5> two_cell_nodes = {
    {{0, 0, 0}, {1000, 0, 0}, {0, 1000, 0}, {0, 0, -3000}, {1500, 1500, -3000}}};
inline constexpr std::array<std::array<int, 3>, 6> two_cell_skin = {
    {{1, 2, 3}, {1, 2, 4}, {1, 3, 4}, {2, 3, 5}, {2, 4, 5}, {3, 4, 5}}};

inline void write_lists(MshWriter& out) {
  out.text += "$Nodes\n5\n";
  int tag = 0;
  for (const auto& [x, y, z] : two_cell_nodes) out.put({++tag}).put({x, y, z}).end_line();
  out.text += "\n$EndNodes\n$Elements\n10\n";
  const auto add = [&](int type, int group, std::initializer_list<int> corners) {
    ++tag;
    if (out.binary) {
      out.put({type, 1, 2, tag});
    } else {
      out.put({tag, type, 2});
    }
    out.put({group, 1}).put(corners).end_line();
  };
  for (const auto& [a, b, c] : two_cell_skin) add(2, 105, {a, b, c});
  for (const int group : {9, 1}) add(4, group, {1, 2, 3, 4});
  for (const int group : {9, 1}) add(4, group, {2, 3, 4, 5});
}

inline void write_blocks(MshWriter& out, bool embedded) {
  using Long = std::int64_t;
  const std::initializer_list<double> bounds = {0, 0, 0, 1, 1, 1};
  out.text += "$Entities\n";
  out.put<Long>({0, 0, 1, 1}).end_line();
  out.put({1}).put(bounds).put<Long>({1}).put({105}).put<Long>({0}).end_line();
  if (embedded) out.put<Long>({0}).end_line();
  out.put({1}).put(bounds).put<Long>({2}).put({9, 1}).put<Long>({1}).put({-1}).end_line();
  if (embedded) out.put<Long>({1}).put({2, 1}).end_line();
  out.text += "\n$EndEntities\n$Nodes\n";
  out.put<Long>({1, 5, 1, 5}).put({2, 1, 1}).put<Long>({5, 1, 2, 3, 4, 5}).end_line();
  for (const auto& [x, y, z] : two_cell_nodes) out.put({x, y, z, 0.25, 0.5}).end_line();
  out.text += "\n$EndNodes\n$Elements\n";
  out.put<Long>({2, 8, 1, 8}).put({2, 1, 2}).put<Long>({6}).end_line();
  Long tag = 0;
  for (const auto& [a, b, c] : two_cell_skin) out.put<Long>({++tag, a, b, c}).end_line();
  out.put({3, 1, 4}).put<Long>({2, 7, 1, 2, 3, 4, 8, 2, 3, 4, 5}).end_line();
}

/// Two tetrahedra with an absorbing skin. Both lie in the volumes 9 and 1, which is called "rock".
inline std::string two_cell_msh(MshFormat format) {
  MshWriter out{format.binary};
  out.text = formatted("$MeshFormat\n{} {} 8\n",
                       format.embedded ? "4.2"
                       : format.blocks ? "4.1"
                                       : "2.2",
                       format.binary);
  if (format.binary) out.put({1}).text += "\n";
  out.text += "$EndMeshFormat\n$PhysicalNames\n1\n3 1 \"rock\"\n$EndPhysicalNames\n";
  format.blocks ? write_blocks(out, format.embedded) : write_lists(out);
  return out.text + "\n$EndElements\n$Comments\nnone\n$EndComments\n";
}

}  // namespace seiche::wave::fixtures
