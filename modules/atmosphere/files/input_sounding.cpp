// The `input_sounding` of WRF and CM1. Its first row has the pressure (hPa), theta (K) and the
// vapour's mixing ratio (g/kg) at the height 0. Each further row has a height (m), theta, the
// mixing ratio, u and v (m/s). Like those models, it ignores what follows on a line.

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/table.hpp"
#include "modules/atmosphere/files/sounding_file.hpp"

namespace seiche::atmosphere::detail {
namespace {

/// The numbers with which the line begins, for the separator that gives most.
std::vector<double> leading_numbers(std::string_view line) {
  line = line.substr(0, line.find_first_of("!#"));
  std::vector<double> most;
  seiche::detail::Cells cells;
  for (const char separator : separators) {
    seiche::detail::TableLayout{.separator = separator}.split(line, cells);
    std::vector<double> numbers;
    for (std::string_view cell : cells) {
      if (cell.ends_with(',')) cell.remove_suffix(1);
      const auto number = seiche::detail::parse_decimal(cell);
      if (!number) break;
      numbers.push_back(*number);
    }
    if (numbers.size() > most.size()) most = numbers;
  }
  return most;
}

struct Row {
  std::size_t line;
  std::vector<double> numbers;
};

/// From the first with three numbers or more. Titles may stand above it, but no table's header.
std::vector<Row> rows_of(std::string_view text) {
  std::vector<Row> rows;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    if (rows.empty() && !seiche::detail::is_remark(line) && is_sounding_header(line)) break;
    Row row{number, leading_numbers(line)};
    const bool holds_digits = std::ranges::any_of(line.substr(0, line.find('!')), is_digit);
    // The headings of the columns may stand below the first row.
    const bool heading = rows.size() == 1 && row.numbers.empty() && !line.empty() &&
                         std::isalpha(static_cast<unsigned char>(line[0])) != 0;
    if (rows.empty() ? row.numbers.size() >= 3
                     : holds_digits && !heading && !seiche::detail::is_remark(line))
      rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::optional<MeasuredSounding> read_input_sounding(const std::filesystem::path& path,
                                                    std::string_view text) {
  const std::vector<Row> rows = rows_of(text);
  if (rows.size() < 2) return {};
  if (rows[0].numbers.size() != 3 || rows[1].numbers.size() <= 3) {
    if (path.filename() != "input_sounding") return {};
    throw InputError(
        "{}:{}: expected a row of three numbers, for the surface, and then rows of five", path,
        rows[0].line);
  }

  MeasuredSounding sounding;
  for (const auto& [line, numbers] : rows) {
    const std::string where = formatted("{}:{}", path, line);
    const bool first = line == rows[0].line;
    const auto wanted = first ? 3 : 5;
    if (std::ssize(numbers) < wanted ||
        !std::all_of(numbers.begin(), numbers.begin() + wanted,
                     [](double number) { return std::abs(number) < 1e6; })) {
      throw InputError("{}: expected {}", where,
                       first ? "three numbers: the surface's pressure, theta and mixing ratio"
                             : "five numbers: a height, theta, a mixing ratio, u and v");
    }
    const double height = first ? 0 : numbers[0];
    const double vapour = numbers[2] / 1000;
    require_possible(where, numbers[1], vapour, first ? 0 : numbers[3], first ? 0 : numbers[4]);
    if (line == rows[1].line && height == 0) sounding = {};  // it replaces the surface's row
    if (!sounding.theta.heights.empty() && height <= sounding.theta.heights.back()) {
      throw InputError("{}: the height {:g} m is not above the one before it, {:g} m", where,
                       height, sounding.theta.heights.back());
    }
    sounding.theta.add(height, numbers[1]);
    sounding.vapour.add(height, vapour);
    if (first) continue;
    sounding.wind.u.add(height, numbers[3]);
    sounding.wind.v.add(height, numbers[4]);
  }
  const std::vector<double>& surface = rows[0].numbers;
  if (surface[0] < 300 || surface[0] > 1200) {
    throw InputError("{}:{}: the surface pressure is {:g}; give it in hPa", path, rows[0].line,
                     surface[0]);
  }
  sounding.pressure = 100 * surface[0];
  return sounding;
}

}  // namespace seiche::atmosphere::detail
