#include "core/base/value_coding.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

struct TypeFacts {
  NcType type;
  int integer_bits;
  bool is_signed;
  double default_fill;  // what unwritten places hold; bytes may use their whole range
};

constexpr std::array<TypeFacts, 10> numeric_types{{
    {NcType::int8, 8, true, missing},
    {NcType::uint8, 8, false, missing},
    {NcType::int16, 16, true, NC_FILL_SHORT},
    {NcType::uint16, 16, false, NC_FILL_USHORT},
    {NcType::int32, 32, true, NC_FILL_INT},
    {NcType::uint32, 32, false, NC_FILL_UINT},
    {NcType::int64, 64, true, static_cast<double>(NC_FILL_INT64)},
    {NcType::uint64, 64, false, static_cast<double>(NC_FILL_UINT64)},
    {NcType::float32, 0, true, NC_FILL_FLOAT},
    {NcType::float64, 0, true, NC_FILL_DOUBLE},
}};

/// Some writers store these numbers as text.
std::vector<double> numbers_of(const NcVariable& variable, const std::string& name) {
  const auto spelled = parse_number(trim(variable.text_attribute(name).value_or("")));
  return spelled ? std::vector{*spelled} : variable.numeric_attribute(name);
}

double number_of(const NcVariable& variable, const std::string& name, double fallback) {
  const std::vector<double> numbers = numbers_of(variable, name);
  return numbers.empty() ? fallback : numbers[0];
}

}  // namespace

ValueCoding::ValueCoding(const NcVariable& variable, const std::string& units)
    : where_(variable.where()),
      fills_(numbers_of(variable, "missing_value")),
      valid_min_(-infinity),
      valid_max_(infinity),
      unpack_{number_of(variable, "scale_factor", 1), number_of(variable, "add_offset", 0)} {
  const auto* facts = std::ranges::find(numeric_types, variable.type(), &TypeFacts::type);
  if (facts == numeric_types.end()) throw InputError("{}: it does not hold plain numbers", where_);
  integer_bits_ = facts->integer_bits;
  is_signed_ = facts->is_signed;
  if (is_signed_ && to_lower(variable.text_attribute("_Unsigned").value_or("")) == "true") {
    unsigned_wrap_ = integer_bits_ > 0 ? std::ldexp(1.0, integer_bits_) : 0;
  }
  fills_.push_back(number_of(variable, "_FillValue", facts->default_fill));

  // Files give the valid range of packed data in either scale, so it is no safe guide for them.
  if (unpack_.scale == 1 && unpack_.offset == 0 && unsigned_wrap_ == 0) {
    const std::vector<double> range = numbers_of(variable, "valid_range");
    valid_min_ = range.size() == 2 ? range[0] : number_of(variable, "valid_min", -infinity);
    valid_max_ = range.size() == 2 ? range[1] : number_of(variable, "valid_max", infinity);
  }
  if (facts->type == NcType::float32) {  // whose attributes are often doubles
    for (double& fill : fills_) fill = static_cast<float>(fill);
    valid_min_ = static_cast<float>(valid_min_);
    valid_max_ = static_cast<float>(valid_max_);
  }

  const std::string own(trim(variable.text_attribute("units").value_or("")));
  if (units.empty() || own.empty()) return;
  const auto conversion = find_conversion(own, units);
  if (!conversion) {
    throw InputError("{}: it is in '{}', which does not convert to {}; correct its units", where_,
                     own, units);
  }
  unpack_ = {unpack_.scale * conversion->scale, (*conversion)(unpack_.offset)};
}

void ValueCoding::decode(std::span<double> numbers) const {
  for (const double fill : fills_) {
    for (double& number : numbers) number = number == fill ? missing : number;
  }
  if (valid_min_ > -infinity || valid_max_ < infinity) {
    for (double& number : numbers) {
      number = number < valid_min_ || number > valid_max_ ? missing : number;
    }
  }
  if (unsigned_wrap_ > 0) {
    for (double& number : numbers) number += number < 0 ? unsigned_wrap_ : 0;
  }
  if (unpack_.scale != 1 || unpack_.offset != 0) {
    std::ranges::transform(numbers, numbers.begin(), unpack_);
  }
}

void ValueCoding::encode(std::span<double> values) const {
  for (std::size_t i = 0; i < values.size() && (valid_min_ > -infinity || valid_max_ < infinity);
       ++i) {
    const double number = (values[i] - unpack_.offset) / unpack_.scale;
    const double nearest = std::clamp(number, valid_min_, std::max(valid_min_, valid_max_));
    if (std::abs(number - nearest) > 1e-7 * std::abs(nearest)) {
      throw RunFailure(
          "{}: {} is outside its valid range, and would be read as missing; bound the variable, or "
          "remove the range from the file",
          where_, values[i]);
    }
    if (number != nearest) values[i] = unpack_(nearest);  // it was outside by rounding
  }
  if (integer_bits_ == 0 && unpack_.scale == 1 && unpack_.offset == 0) return;
  const double count = std::ldexp(1.0, integer_bits_);
  const double least = is_signed_ && unsigned_wrap_ == 0 ? -count / 2 : 0;
  for (double& value : values) {
    double number = (value - unpack_.offset) / unpack_.scale;
    if (integer_bits_ > 0) {
      number = std::round(number);
      const bool outside = number < least || number >= least + count;
      if (unsigned_wrap_ > 0 && number >= count / 2) number -= count;
      if (outside || std::ranges::count(fills_, number) > 0) {
        throw RunFailure("{}: its {}-bit integers cannot hold {}; unpack the file first", where_,
                         integer_bits_, value);
      }
    }
    value = number;
  }
}

std::vector<double> read_decoded(const NcVariable& variable, const Slab& slab,
                                 const std::string& units) {
  const ValueCoding coding(variable, units);
  std::vector<double> values = variable.read<double>(slab);
  coding.decode(values);
  return values;
}

}  // namespace seiche
