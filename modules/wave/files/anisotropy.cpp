// A [[material]] with up to 21 elastic constants.
#include <algorithm>
#include <cmath>

#include "core/base/table.hpp"
#include "modules/wave/files/settings.hpp"

namespace seiche::wave {
namespace {

/// Calls visit(n, i, j) for the constants in the order of Anisotropy::stiffness.
template <class Visit>
void for_each_constant(const Visit& visit) {
  for (int i = 0, n = 0; i < 6; ++i) {
    for (int j = i; j < 6; ++j) visit(n++, i, j);
  }
}

std::string constant_key(int i, int j) { return formatted("c{}{}", i + 1, j + 1); }

/// Six rows of six numbers, in Voigt's order.
void read_stiffness_table(const std::filesystem::path& file, Anisotropy& anisotropy) {
  std::vector<Column> columns;
  for (const char* name : {"xx", "yy", "zz", "yz", "xz", "xy"})
    columns.push_back({.name = name, .unit = "Pa"});
  const Table table(file, columns, Table::Header::optional);
  if (table.rows() != 6)
    throw InputError("{}: expected 6 rows of stiffness, found {}", file, table.rows());
  double largest = 0;
  for_each_constant(
      [&](int /*n*/, int i, int j) { largest = std::max(largest, std::abs(table.number(i, j))); });
  // Diamond has 1080 GPa, and no solid so few Pa.
  const double scale = table.heading_unit(0).empty() && largest < 2000 ? 1e9 : 1;
  for_each_constant([&](int n, int i, int j) {
    const double value = table.number(i, j);
    if (std::abs(value - table.number(j, i)) > 1e-4 * largest) {
      throw InputError(
          "{}: {} is {:g}, but {} is {:g}; the table must be symmetric, with its rows in the order "
          "xx, yy, zz, yz, xz, xy",
          table.where(j), constant_key(i, j), value, constant_key(j, i), table.number(j, i));
    }
    anisotropy.stiffness[n] = scale * value;
    anisotropy.stiffness[n].where = file;
  });
}

}  // namespace

std::optional<Anisotropy> read_anisotropy(const ParameterReader& read, const Section& section) {
  const std::vector<std::string> keys = section.keys();
  const bool listed = std::ranges::any_of(keys, [](const std::string& key) {
    return key.size() == 3 && key[0] == 'c' && is_digit(key[1]) && is_digit(key[2]);
  });
  if (!listed && !section.has("stiffness")) return std::nullopt;
  for (const std::string& key : keys) {
    if (is_one_of(key, {"vp", "vs", "vp_vs", "table", "grid"}) || (listed && key == "stiffness"))
      section.fail(key, "give c11 to c66, or stiffness, or the speeds, and only one of these");
  }
  Anisotropy anisotropy{.density = read(section, "density", "kg/m3")};
  if (section.kind("stiffness") == Section::Kind::text) {
    read_stiffness_table(section.input_file("stiffness"), anisotropy);
    return anisotropy;
  }
  const Section constants = listed ? section : section.section("stiffness");
  for_each_constant([&](int n, int i, int j) {
    if (i != j && constants.has(constant_key(j, i)))
      constants.fail(constant_key(j, i), formatted("give it as {} alone", constant_key(i, j)));
    anisotropy.stiffness[n] = read(constants, constant_key(i, j), "Pa", i == j ? Parameter() : 0);
  });
  return anisotropy;
}

}  // namespace seiche::wave
