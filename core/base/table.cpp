#include "core/base/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/index.hpp"

namespace seiche {
namespace {

using detail::Cells;
using detail::Heading;
using detail::is_number;
using detail::is_remark;
using detail::parse_decimal;

constexpr std::size_t max_lines_in_a_row = 100;

/// Whether the text reads as one to three digits, the mark, and a group of thousands.
bool could_group_thousands(std::string_view text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t place = text.find(mark);
  return place >= 1 && place <= 3 && text.size() == place + 4 && text[0] != '0' &&
         parse_integer(text.substr(place + 1));
}

/// A number with its thousands set off, as in 1,234.5, 1.234,5 and 1'234.
std::optional<double> parse_grouped(std::string_view text) {
  const std::size_t first = std::min(text.find_first_not_of("+-0123456789"), text.size());
  if (first == 0 || first > (is_digit(text[0]) ? 3 : 4)) return std::nullopt;
  for (const std::string_view mark : {",", ".", "'", "\u00A0", "\u202F"}) {
    std::string plain(text.substr(0, first));
    std::string_view rest = text.substr(first);
    while (rest.starts_with(mark) && rest.size() >= mark.size() + 3 &&
           std::ranges::all_of(rest.substr(mark.size(), 3), is_digit)) {
      plain += rest.substr(mark.size(), 3);
      rest.remove_prefix(mark.size() + 3);
    }
    if (plain.size() == first) continue;
    if (rest.empty()) return parse_number(plain);
    if (rest.find_first_of(".,") != 0 || rest.starts_with(mark)) break;
    return parse_number(plain + "." + std::string(rest.substr(1)));
  }
  return std::nullopt;
}

/// Tells a row whose first cell begins with # from one that has been commented out. The # belongs
/// to the cell if every row has one, or if it is a number sign and no other row begins with a
/// number.
class HashRows {
 public:
  explicit HashRows(const detail::TableLayout& layout) : layout_(layout) {}

  bool is_row(std::string_view line) {
    line = trim(line);
    if (line.size() < 2 || line[0] != '#' || trim(line.substr(1, 1)).empty()) return false;
    if (!layout_.split(line, cells_) || cells_.size() < layout_.needed || !layout_.fits(cells_))
      return false;
    for (std::string_view rest = layout_.body; !surveyed_ && !numbered_ && !rest.empty();) {
      const std::string_view other = trim(take_line(rest));
      if (is_remark(other)) continue;
      plain_rows_ = true;
      numbered_ = other.find_first_of("0123456789+-.") == 0;
    }
    surveyed_ = true;
    return !plain_rows_ || (is_digit(line[1]) && !numbered_);
  }

 private:
  const detail::TableLayout& layout_;
  Cells cells_;
  bool surveyed_ = false;
  bool plain_rows_ = false;
  bool numbered_ = false;
};

/// Puts the cells of a short row under the headings with which they end, if the header is padded
/// to columns of fixed width and every cell has such a heading.
void align_with_header(Cells& cells, std::string_view line, const detail::TableLayout& layout) {
  Cells aligned;
  auto cell = cells.begin();
  for (const std::string_view heading : layout.header) {
    const std::string_view before(layout.header_line.begin(), heading.begin());
    if (!before.ends_with("  ")) return;
    const bool below = cell != cells.end() &&
                       cell->end() - line.begin() == heading.end() - layout.header_line.begin();
    aligned.push_back(below ? *cell++ : "");
  }
  if (cell == cells.end()) cells = aligned;
}

bool is_missing_mark(std::string_view text) {
  return text.size() <= 4 && is_one_of(to_lower(text), {"", "na", "n/a", "#n/a", "<na>", "nan",
                                                        "nat", "null", "none", "-", "--"});
}

bool converts(const Column& column) { return !column.unit.empty() && column.unit != any_unit; }

const std::string& default_unit(const Column& column) {
  return column.bare_unit.empty() ? column.unit : column.bare_unit;
}

}  // namespace

Table::Table(const std::filesystem::path& path, std::vector<Column> columns, Header header,
             std::vector<std::vector<int>> orders, Part part)
    : Table(path, TextFile(path, max_bytes), std::move(columns), header, std::move(orders), part) {}

Table::Table(std::filesystem::path path, TextFile file, std::vector<Column> columns, Header header,
             std::vector<std::vector<int>> orders, Part part)
    : path_(std::move(path)),
      file_(std::move(file)),
      columns_(std::move(columns)),
      part_(part),
      conversions_(columns_.size()) {
  orders.emplace_back();
  for (int c = 0; c < std::ssize(columns_); ++c) {
    if (columns_[c].required) orders.back().push_back(c);
  }
  if (header == Header::required) orders.clear();
  layout_ = detail::find_layout(path_, file_.text(), columns_, orders);
  read_rows();
  for (int c = 0; c < std::ssize(columns_); ++c) {
    const Heading& heading = layout_.headings[c];
    if (heading.rival < 0) continue;
    throw InputError("{}: the columns '{}' and '{}' both give {}; remove or rename one", path_,
                     layout_.header[heading.place], layout_.header[heading.rival],
                     columns_[c].name);
  }
  for (int c = 0; c < std::ssize(columns_); ++c) {
    if (!has(c) || !converts(columns_[c])) continue;
    conversions_[c] = heading_unit(c).empty() ? bare_conversion(c) : named_conversion(c);
  }
}

void Table::read_rows() {
  std::size_t line_number = 0;
  for (std::string_view top(file_.text().begin(), layout_.body.begin()); !top.empty();
       take_line(top))
    ++line_number;
  HashRows hash_rows(layout_);
  Cells cells;
  bool below_header = !layout_.header.empty();
  for (std::string_view rest = layout_.body; !rest.empty();) {
    std::string_view line = take_line(rest);
    const std::size_t first_line = ++line_number;
    if (below_header && take_units(line)) continue;
    // Files that were joined repeat their header, and its byte-order mark.
    if (line.starts_with("\uFEFF")) line.remove_prefix(3);
    if ((is_remark(line) && !hash_rows.is_row(line)) || line == layout_.header_line) continue;
    while (!layout_.split(line, cells)) {
      if (rest.empty() || ++line_number >= first_line + max_lines_in_a_row) {
        throw InputError("{}:{}: a quote is not closed; add the other, or remove it", path_,
                         first_line);
      }
      line = {line.begin(), take_line(rest).end()};
    }
    if (!cells.empty()) add_row(cells, line, first_line);
    below_header = false;
    const IndexRange own = even_share(std::ssize(layout_.body), part_.count, part_.index);
    if (!cells.empty() && rows() > 1 && !own.contains(line.data() - layout_.body.data())) {
      lines_.pop_back();
      cells_.resize(cells_.size() - columns_.size());
    }
  }
}

/// Takes a row of units below the header, as ERDDAP and data loggers write one.
bool Table::take_units(std::string_view line) {
  Cells cells;
  layout_.split(trim(line).starts_with('#') ? trim(line).substr(1) : line, cells);
  if (layout_.separator == ' ' && cells.size() < layout_.width) {  // blanks hide the empty cells
    std::vector<int> places;
    for (int c = 0; c < std::ssize(columns_); ++c) {
      if (has(c) && converts(columns_[c])) places.push_back(layout_.headings[c].place);
    }
    if (places.size() != cells.size()) return false;
    std::ranges::sort(places);
    const Cells units = std::exchange(cells, Cells(layout_.width));
    for (std::size_t k = 0; k < places.size(); ++k) cells[places[k]] = units[k];
  }
  if (cells.size() > layout_.width) return false;
  cells.resize(layout_.width);
  std::vector<Heading> headings = layout_.headings;
  bool named = false;
  for (int c = 0; c < std::ssize(columns_); ++c) {
    if (!has(c) || columns_[c].unit.empty()) continue;
    const std::string unit = detail::unit_in(cells[headings[c].place]);
    if (unit.empty() || unit == "-") continue;
    if (!converts(columns_[c]) && unit != "1" && is_number(unit)) return false;
    if (converts(columns_[c])) {
      if (is_number(unit) ? unit != columns_[c].unit : !detail::conversion_for(unit, columns_[c]))
        return false;
    }
    named = named || (!is_number(unit) && !is_missing_mark(unit) && is_unit(unit));
    headings[c].second_unit = std::exchange(headings[c].unit, unit);
  }
  if (named) layout_.headings = headings;
  return named;
}

void Table::add_row(Cells& cells, std::string_view line, std::size_t line_number) {
  if (layout_.row_names) {
    const auto count = parse_integer(cells[0]);
    const bool skips = layout_.counted && rows() > 0 && count != next_row_name_;
    if (!line.starts_with('"') && (!count || skips)) {
      throw InputError("{}:{}: the rows have a cell more than the header; name every column", path_,
                       line_number);
    }
    next_row_name_ = count.value_or(0) % max_bytes + 1;
    cells.erase(cells.begin());
  }
  if (layout_.separator == ' ' && cells.size() < layout_.width)
    align_with_header(cells, line, layout_);
  // Between blanks an empty cell cannot be seen, so a short row would shift its columns.
  if (layout_.separator == ' ' && cells.size() < layout_.width) {
    const bool suspect_header = rows() == 0 && !layout_.header.empty();
    throw InputError("{}:{}: the row has {} cells where {} are expected; {}write NA in empty cells",
                     path_, line_number, cells.size(), layout_.width,
                     suspect_header ? "blanks separate the headings too, so join the words of "
                                      "each, as in top_depth, or "
                                    : "");
  }
  if (cells.size() > layout_.width) {
    throw InputError(
        "{}:{}: the row has {} cells where {} are expected; quote cells that hold the separator",
        path_, line_number, cells.size(), layout_.width);
  }
  // R quotes every word but its missing value.
  const bool from_r = layout_.header_line.starts_with('"');
  for (const Heading& heading : layout_.headings) {
    const int place = heading.place;
    std::string_view text = place >= 0 && place < std::ssize(cells) ? cells[place] : "";
    if (from_r && text == "NA" && (text.data() == line.data() || *(text.data() - 1) != '"'))
      text = "";
    note_marks(text);
    cells_.push_back(text);
  }
  lines_.push_back(line_number);
  take_unit_cells(cells);
}

/// A column such as depth_unit does for its own what a unit in the heading would.
void Table::take_unit_cells(const Cells& cells) {
  for (int c = 0; c < std::ssize(columns_); ++c) {
    Heading& heading = layout_.headings[c];
    if (heading.unit_place < 0 || heading.unit_place >= std::ssize(cells)) continue;
    const std::string_view unit = cells[heading.unit_place];
    if (!converts(columns_[c]) || unit == heading.unit || is_missing_mark(unit)) continue;
    const auto between = find_conversion(unit, heading.unit);
    if (!heading.unit.empty() && (!between || !between->agrees_with({}))) {
      fail(rows() - 1, c,
           formatted("is in '{}', but its column in '{}'; give it one unit throughout",
                     unit.substr(0, 80), heading.unit));
    }
    heading.unit = unit;
  }
}

void Table::note_marks(std::string_view text) {
  const std::size_t comma = text.find(',');
  const std::size_t point = text.find('.');
  const bool has_comma = comma != std::string_view::npos;
  const bool has_point = point != std::string_view::npos;
  if (has_comma && has_point) {
    if (parse_grouped(text)) thousands_mark_ = text[std::min(comma, point)];
  } else if (has_comma && !decimal_commas_) {
    decimal_commas_ = !could_group_thousands(text, ',') && is_number(text);
  } else if (has_point && !decimal_points_) {
    decimal_points_ = !could_group_thousands(text, '.') && is_number(text);
  }
}

UnitConversion Table::named_conversion(int column) const {
  const Column& wanted = columns_[column];
  const Heading& heading = layout_.headings[column];
  const std::string_view written = written_heading(column).substr(0, 80);
  const auto conversion = detail::conversion_for(heading.unit, wanted);
  if (!conversion) {
    throw InputError("{}: the column '{}' is in '{}', which does not convert to {}{}", path_,
                     written, heading.unit, wanted.unit,
                     wanted.other_unit.empty() ? "" : " or " + wanted.other_unit);
  }
  if (!heading.second_unit.empty()) {
    const auto between = find_conversion(heading.second_unit, heading.unit);
    if (!between || !between->agrees_with({}))
      throw InputError("{}: the heading '{}' names two units; keep one", path_, written);
  }
  if (conversion->scale < 0) {
    double highest = -std::numeric_limits<double>::infinity();
    for (std::size_t row = 0; row < rows(); ++row)
      highest = std::max(highest, number_or_nan(row, column));
    if (highest < 0 && std::isfinite(highest)) {
      throw InputError(
          "{}: the column '{}' counts west or south, yet is all negative; head it '{} (degrees)' "
          "if the signs say the same",
          path_, written, heading.name);
    }
  }
  return *conversion;
}

UnitConversion Table::bare_conversion(int column) const {
  const Column& wanted = columns_[column];
  const UnitConversion usual = find_conversion(default_unit(wanted), wanted.unit).value();
  std::vector<std::string> readings = {default_unit(wanted)};
  bool named = false;    // some other heading names a unit
  bool unusual = false;  // and not its default
  for (int c = 0; c < std::ssize(columns_); ++c) {
    if (heading_unit(c).empty() || !converts(columns_[c]) || in_other_unit(c)) continue;
    named = true;
    const auto from_default = find_conversion(heading_unit(c), default_unit(columns_[c]));
    // Degrees west say nothing about the other columns.
    if (!from_default || UnitConversion{std::abs(from_default->scale)}.agrees_with({})) continue;
    unusual = true;
    if (find_conversion(columns_[c].unit, wanted.unit)) readings.push_back(heading_unit(c));
  }
  if (!named || (readings.size() == 1 && wanted.customary_unit.empty())) return usual;

  double largest = 0;
  for (std::size_t row = 0; row < rows(); ++row) {
    const double size = std::abs(number_or_nan(row, column));
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  if (largest == 0 || (!unusual && wanted.largest.holds(usual(largest)))) return usual;
  readings.push_back(wanted.customary_unit);
  std::optional<UnitConversion> chosen;
  std::string chosen_unit;
  for (const std::string& reading : readings) {
    const auto conversion = find_conversion(reading, wanted.unit);
    if (!conversion || !wanted.largest.holds((*conversion)(largest))) continue;
    if (chosen && !chosen->agrees_with(*conversion)) {
      throw InputError(
          "{0}: the column {1} has no unit, beside others that have one, and could be in {2} or "
          "{3}; head it '{1} ({2})' or '{1} ({3})'",
          path_, heading(column), chosen_unit, reading);
    }
    chosen = conversion;
    chosen_unit = reading;
  }
  return chosen.value_or(usual);
}

std::string_view Table::written_heading(int column) const {
  return has(column) && !layout_.header.empty() ? layout_.header[layout_.headings[column].place]
                                                : "";
}

bool Table::in_other_unit(int column) const {
  return !heading_unit(column).empty() && !columns_[column].other_unit.empty() &&
         !find_conversion(heading_unit(column), columns_[column].unit);
}

std::string Table::text(std::size_t row, int column) const {
  std::string text(cell(row, column));
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos;) text.erase(at++, 1);
  return text;
}

bool Table::is_missing(std::size_t row, int column) const {
  return is_missing_mark(cell(row, column));
}

double Table::number_or_nan(std::size_t row, int column) const {
  const std::string_view text = cell(row, column);
  // 1,234.5 shows what 1,500 means, unless another cell is 1,5.
  const bool grouping =
      thousands_mark_ == ',' ? !decimal_commas_ : thousands_mark_ == '.' && !decimal_points_;
  if (grouping && could_group_thousands(text, thousands_mark_)) {
    if (const auto value = parse_grouped(text)) return conversions_[column](*value);
  }
  // Semicolons come from places where a point may group thousands.
  const bool doubtful_points = decimal_commas_ || (layout_.separator == ';' && !decimal_points_);
  if ((doubtful_points && could_group_thousands(text, '.')) ||
      (!decimal_commas_ && could_group_thousands(text, ','))) {
    fail(row, column, "could hold a decimal mark or thousands; write plain numbers, as in 1234.5");
  }
  if (const auto value = parse_decimal(text)) return conversions_[column](*value);
  if (const auto value = parse_grouped(text)) return conversions_[column](*value);
  if (!is_missing(row, column))
    fail(row, column, "is not a number; write plain numbers, as in 1234.5");
  return std::numeric_limits<double>::quiet_NaN();
}

double Table::number(std::size_t row, int column, Interval bounds) const {
  const double value = number_or_nan(row, column);
  if (!std::isfinite(value)) fail(row, column, "must be a finite number");
  if (!bounds.holds(value)) {
    const Column& wanted = columns_[column];
    fail(
        row, column,
        formatted("lies outside {:g} to {:g} {}; check it, and the unit in its heading", bounds.low,
                  bounds.high, in_other_unit(column) ? wanted.other_unit : wanted.unit));
  }
  return value;
}

std::string Table::where(std::size_t row) const { return formatted("{}:{}", path_, lines_[row]); }

void Table::fail(std::size_t row, int column, std::string_view problem) const {
  throw InputError("{}: {} '{}' {}", where(row), columns_[column].name,
                   cell(row, column).substr(0, 80), problem);
}

}  // namespace seiche
