#include "core/base/value_coding.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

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

/// In whichever attributes the variable has for it.
void set_valid_range(const NcVariable& variable, std::array<double, 2> range) {
  for (const std::string& name : variable.attribute_names()) {
    if (name == "valid_range") variable.set_attribute(name, {range[0], range[1]}, variable.type());
    if (name == "valid_min") variable.set_attribute(name, {range[0]}, variable.type());
    if (name == "valid_max") variable.set_attribute(name, {range[1]}, variable.type());
  }
}

}  // namespace

ValueCoding::ValueCoding(const NcVariable& variable, const std::string& units)
    : where_(variable.where()),
      units_(units),
      fills_(numbers_of(variable, "missing_value")),
      valid_min_(-infinity),
      valid_max_(infinity),
      unpack_{number_of(variable, "scale_factor", 1), number_of(variable, "add_offset", 0)} {
  const auto* facts = std::ranges::find(numeric_types, variable.type(), &TypeFacts::type);
  if (facts == numeric_types.end()) throw InputError("{}: it does not hold plain numbers", where_);
  integer_bits_ = facts->integer_bits;
  is_signed_ = facts->is_signed;
  is_packed_ = integer_bits_ > 0 && unpack_.scale != 1;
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

bool ValueCoding::is_plain() const {
  return integer_bits_ == 0 && unpack_.scale == 1 && unpack_.offset == 0 &&
         valid_min_ == -infinity && valid_max_ == infinity;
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
  if (valid_min_ > -infinity || valid_max_ < infinity) {  // which rounding may have crossed
    for (double& value : values) {
      const double number = (value - unpack_.offset) / unpack_.scale;
      if (number < valid_min_) value = unpack_(valid_min_);
      if (number > valid_max_) value = unpack_(valid_max_);
    }
  }
  if (integer_bits_ == 0 && unpack_.scale == 1 && unpack_.offset == 0) return;
  const double count = integer_count();
  const double least = least_integer();
  const auto stored_as = [&](double whole) {
    return unsigned_wrap_ > 0 && whole >= count / 2 ? whole - count : whole;
  };
  const auto is_taken = [&](double whole) {
    return whole < least || whole >= least + count ||
           std::ranges::count(fills_, stored_as(whole)) > 0;
  };
  for (double& value : values) {
    double number = (value - unpack_.offset) / unpack_.scale;
    if (integer_bits_ > 0) {
      double whole = std::round(number);
      if (is_packed_ && is_taken(whole)) whole += number < whole ? -1 : 1;  // a fill in mid-range
      number = stored_as(whole);
      if (is_taken(whole)) {
        throw RunFailure("{}: its {}-bit integers cannot hold {}; unpack the file first", where_,
                         integer_bits_, value);
      }
    }
    value = number;
  }
}

double ValueCoding::integer_count() const { return std::ldexp(1.0, integer_bits_); }

double ValueCoding::least_integer() const {
  return is_signed_ && unsigned_wrap_ == 0 ? -integer_count() / 2 : 0;
}

double ValueCoding::widening_for(std::span<const double> values) const {
  if (!is_packed_) return 1;
  const double middle = least_integer() + integer_count() / 2;
  const auto fits = [&](double value, double factor) {
    const double whole = std::round(((value - unpack_.offset) / unpack_.scale - middle) / factor);
    const double room = integer_count() / 2 - std::abs(whole + 0.5);  // fills lie at the ends
    const double stored = whole + middle - (whole >= 0 ? unsigned_wrap_ : 0);
    return !(room < 0 || (room < 3 && std::ranges::count(fills_, stored) > 0));
  };
  double factor = 1;
  for (const double value : values) {
    while (!fits(value, factor)) {
      factor *= 2;
      if (factor * factor > integer_count()) return 1;
    }
  }
  return factor;
}

std::array<double, 2> ValueCoding::range_for(std::span<const double> values) const {
  std::array range{valid_min_, valid_max_};
  if (valid_min_ == -infinity && valid_max_ == infinity) return range;
  const auto beyond = [](double excess, double end) { return excess > 1e-7 * std::abs(end); };
  for (const double value : values) {
    double number = (value - unpack_.offset) / unpack_.scale;
    if (integer_bits_ > 0) number = std::round(number);
    if (beyond(valid_min_ - number, valid_min_)) range[0] = std::min(range[0], number);
    if (beyond(number - valid_max_, valid_max_)) range[1] = std::max(range[1], number);
  }
  return range;
}

bool ValueCoding::needs_room_for(std::span<const double> values) const {
  return widening_for(values) > 1 || range_for(values) != std::array{valid_min_, valid_max_};
}

void ValueCoding::widen_packing(const NcVariable& variable, double factor) const {
  const double middle = least_integer() + integer_count() / 2;
  const double scale = factor * unpack_.scale;
  const double offset = unpack_(middle) - middle * scale;
  // The attributes' type is that in which other programs unpack.
  const bool single = static_cast<float>(scale) == scale && static_cast<float>(offset) == offset;
  const NcType type = single ? NcType::float32 : NcType::float64;
  variable.set_attribute("scale_factor", {scale}, type).set_attribute("add_offset", {offset}, type);
  for (const std::string& name : variable.attribute_names()) {
    if (matches(name, "valid_range valid_min valid_max")) variable.remove_attribute(name);
  }
}

void ValueCoding::make_room(const NcVariable& variable, std::span<const double> values) {
  if (!is_packed_ && !needs_room_for(values)) return;
  *this = ValueCoding(variable, units_);  // another writer may have made room since
  if (!needs_room_for(values)) return;
  const ValueCoding old(variable);
  if (is_packed_) {
    old.widen_packing(variable, widening_for(values));
  } else {
    set_valid_range(variable, range_for(values));
  }
  const ValueCoding wider(variable);
  const std::vector<NcDimension> dimensions = variable.dimensions();
  Slab part{std::vector<std::size_t>(dimensions.size()), {}};
  for (const NcDimension& dimension : dimensions) part.count.push_back(dimension.size);
  const std::size_t parts = dimensions.size() > 2 ? std::exchange(part.count[0], 1) : 1;
  for (std::size_t index = 0; index < parts; ++index) {
    if (parts > 1) part.start[0] = index;
    const std::vector<double> stored = variable.read<double>(part);
    std::vector<double> numbers = stored;
    old.decode(numbers);
    wider.encode(numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!std::isnan(numbers[i])) continue;
      const bool admitted = stored[i] >= wider.valid_min_ && stored[i] <= wider.valid_max_ &&
                            (stored[i] < old.valid_min_ || stored[i] > old.valid_max_);
      numbers[i] = admitted ? fills_.back() : stored[i];
    }
    if (numbers != stored) variable.write(numbers, part);
  }
  *this = ValueCoding(variable, units_);
}

std::vector<double> read_decoded(const NcVariable& variable, const Slab& slab,
                                 const std::string& units) {
  const ValueCoding coding(variable, units);
  std::vector<double> values = variable.read<double>(slab);
  coding.decode(values);
  return values;
}

}  // namespace seiche
