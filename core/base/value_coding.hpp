#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/base/netcdf.hpp"
#include "core/base/units.hpp"

namespace seiche {

/// How the numbers stored in a NetCDF variable stand for values: fill values, the valid range,
/// packing and units.
class ValueCoding {
 public:
  /// Values are given in `units`, unless that is empty or the variable names none. Throws
  /// InputError if its own do not convert.
  explicit ValueCoding(const NcVariable& variable, const std::string& units = "");

  /// In place. What is missing becomes NaN.
  void decode(std::span<double> numbers) const;
  /// The inverse, for values that are not NaN. Throws RunFailure for one that the variable's type
  /// and packing cannot hold.
  void encode(std::span<double> values) const;

  /// Whether any value is stored as it is, in floating point.
  bool is_plain() const;
  bool needs_room_for(std::span<const double> values) const;
  /// Widens the variable's packing, about the same middle, or its valid range, and follows it.
  /// What was missing stays so.
  void make_room(const NcVariable& variable, std::span<const double> values);

 private:
  /// The least power of two by which the step of packed integers must grow for them to hold these
  /// values; 1 if there is no need, or if that would cost more than half of their bits.
  double widening_for(std::span<const double> values) const;
  /// The valid range, stretched to the stored numbers of these values.
  std::array<double, 2> range_for(std::span<const double> values) const;
  void widen_packing(const NcVariable& variable, double factor) const;
  double integer_count() const;
  /// Before any wrapping into a signed type.
  double least_integer() const;

  std::string where_;
  std::string units_;
  std::vector<double> fills_;
  double valid_min_;
  double valid_max_;
  int integer_bits_ = 0;  // zero for floating point
  bool is_signed_ = true;
  bool is_packed_ = false;
  double unsigned_wrap_ = 0;  // added to negative numbers, under the attribute _Unsigned
  UnitConversion unpack_;
};

/// A slab's values in the file's order, decoded.
std::vector<double> read_decoded(const NcVariable& variable, const Slab& slab = {},
                                 const std::string& units = "");

}  // namespace seiche
