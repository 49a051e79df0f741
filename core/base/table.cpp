#include "core/base/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.hpp"

namespace seiche {
namespace {

constexpr std::string_view separators = "\t;,| ";
constexpr std::size_t max_title_lines = 1000;
constexpr std::size_t max_lines_in_a_row = 100;

/// Cuts a line at the separators outside quotes. A blank separator stands for any run of blanks.
/// False if a quote is left open.
bool split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  std::size_t begin = 0;
  bool quoted = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      // In a cell that does not begin with one, a quote is a letter, as in 5" pipe.
      if (line[i] == '"' && trim(line.substr(begin, i + 1 - begin)).starts_with('"'))
        quoted = !quoted;
      if (quoted || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    }
    std::string_view cell = trim(line.substr(begin, i - begin));
    begin = i + 1;
    if (cell.empty() && separator == ' ') continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return !quoted;
}

/// A row that begins with a spreadsheet's error value is data, and must not be dropped unseen.
bool is_comment(std::string_view line) {
  for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  return line.starts_with('#');
}

struct Heading {
  std::string name;
  std::string unit;
};

Heading parse_heading(std::string_view cell) {
  Heading heading;
  if (const std::size_t bracket = cell.find_first_of("(["); bracket != std::string_view::npos) {
    heading.unit = to_lower(trim(cell.substr(bracket + 1, cell.size() - bracket - 2)));
    cell = trim(cell.substr(0, bracket));
  }
  heading.name = to_lower(cell);
  std::ranges::replace_if(
      heading.name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return heading;
}

bool listed(const std::vector<std::string>& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether the text reads as one to three digits, the mark, and a group of thousands.
bool could_group_thousands(std::string_view text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t place = text.find(mark);
  return place >= 1 && place <= 3 && text.size() == place + 4 && text[0] != '0' &&
         parse_integer(text.substr(place + 1));
}

std::optional<double> parse_with_decimal_comma(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return std::nullopt;
  std::string respelled(text);
  std::ranges::replace(respelled, ',', '.');
  return parse_number(respelled);
}

}  // namespace

Table::Table(const std::filesystem::path& path, std::vector<Column> columns, Header header,
             std::vector<std::vector<int>> layouts)
    : path_(path),
      file_(path, max_bytes),
      columns_(std::move(columns)),
      places_(columns_.size(), -1),
      headings_(columns_.size()),
      units_(columns_.size()) {
  std::string_view rest = file_.text();
  if (rest.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError("{}: this is not UTF-8 text; save the table as CSV in UTF-8", path_);
  }
  std::size_t line_number = 0;
  // A header anywhere near the top wins over reading the first lines as data.
  for (std::string_view top = rest; width_ == 0 && !top.empty() && line_number < max_title_lines;) {
    ++line_number;
    if (take_header(take_line(top))) rest = top;
  }
  if (width_ == 0) line_number = 0;
  layouts.emplace_back();
  for (int c = 0; c < std::ssize(columns_); ++c) {
    if (columns_[c].required) layouts.back().push_back(c);
  }

  std::vector<std::string_view> cells;
  while (!rest.empty() && (width_ > 0 || header == Header::optional)) {
    std::string_view line = take_line(rest);
    const std::size_t first_line = ++line_number;
    if (trim(line).empty() || is_comment(trim(line))) continue;
    if (width_ == 0 && !take_headerless_row(line, layouts)) break;
    while (!split_cells(line, separator_, cells)) {
      if (rest.empty() || ++line_number >= first_line + max_lines_in_a_row) {
        throw InputError("{}:{}: a quote is not closed; add the other, or remove it", path_,
                         first_line);
      }
      line = {line.begin(), take_line(rest).end()};
    }
    if (!cells.empty()) add_row(cells, first_line);
  }
  if (width_ == 0) {
    std::vector<std::string> names;
    for (const Column& column : columns_) {
      if (column.required) names.push_back(column.name);
    }
    throw InputError("{}: no line names the columns {}; add such a header", path_, join(names));
  }
}

bool Table::take_header(std::string_view line) {
  line = trim(line).starts_with('#') ? trim(trim(line).substr(1)) : line;
  std::vector<std::string_view> cells;
  for (const char separator : separators) {
    split_cells(line, separator, cells);
    std::vector<std::vector<int>> matches(columns_.size());
    bool complete = true;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      for (std::size_t place = 0; place < cells.size(); ++place) {
        const std::string name = parse_heading(cells[place]).name;
        if (name == columns_[c].name || listed(columns_[c].aliases, name)) {
          matches[c].push_back(static_cast<int>(place));
        }
      }
      complete = complete && !(columns_[c].required && matches[c].empty());
    }
    if (!complete) continue;

    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (matches[c].empty()) continue;
      if (matches[c].size() > 1) {
        throw InputError("{}: the columns '{}' and '{}' both give {}; remove or rename one", path_,
                         cells[matches[c][0]], cells[matches[c][1]], columns_[c].name);
      }
      places_[c] = matches[c][0];
      headings_[c] = parse_heading(cells[places_[c]]).name;
      units_[c] = parse_heading(cells[places_[c]]).unit;
      const std::vector<std::string>& accepted = columns_[c].units;
      if (!units_[c].empty() && !accepted.empty() && !listed(accepted, units_[c])) {
        throw InputError("{}: the column '{}' must be in {}; convert it", path_, cells[places_[c]],
                         accepted[0]);
      }
    }
    separator_ = separator;
    width_ = cells.size();
    return true;
  }
  return false;
}

bool Table::take_headerless_row(std::string_view line,
                                const std::vector<std::vector<int>>& layouts) {
  std::vector<std::string_view> cells;
  for (const char separator : separators) {
    split_cells(line, separator, cells);
    const auto layout = std::ranges::find(layouts, cells.size(), &std::vector<int>::size);
    if (layout == layouts.end() || cells.empty()) continue;
    if (!parse_number(cells.back()) && !parse_with_decimal_comma(cells.back())) continue;
    for (const int column : *layout) places_[column] = static_cast<int>(width_++);
    separator_ = separator;
    return true;
  }
  return false;
}

void Table::add_row(const std::vector<std::string_view>& cells, std::size_t line) {
  // Between blanks an empty cell cannot be seen, so a short row would shift its columns.
  if (cells.size() > width_ || (separator_ == ' ' && cells.size() < width_)) {
    throw InputError(
        "{}:{}: the row has {} cells where {} are expected; quote cells that hold the separator",
        path_, line, cells.size(), width_);
  }
  for (const int place : places_) {
    const std::string_view text = place >= 0 && place < std::ssize(cells) ? cells[place] : "";
    decimal_commas_ =
        decimal_commas_ || (parse_with_decimal_comma(text) && !could_group_thousands(text, ','));
    decimal_points_ = decimal_points_ || (text.find('.') != std::string_view::npos &&
                                          !could_group_thousands(text, '.') && parse_number(text));
    cells_.push_back(text);
  }
  lines_.push_back(line);
}

std::string Table::text(std::size_t row, int column) const {
  std::string text(cell(row, column));
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos;) text.erase(at++, 1);
  return text;
}

double Table::number_or_nan(std::size_t row, int column) const {
  const std::string_view text = cell(row, column);
  // Semicolons come from places where a point may group thousands.
  const bool doubtful_points = decimal_commas_ || (separator_ == ';' && !decimal_points_);
  if ((doubtful_points && could_group_thousands(text, '.')) ||
      (!decimal_commas_ && could_group_thousands(text, ','))) {
    fail(row, column, "could hold a decimal mark or thousands; write plain numbers, as in 1234.5");
  }
  if (const auto value = parse_number(text)) return *value;
  if (const auto value = parse_with_decimal_comma(text)) return *value;
  if (!listed({"", "na", "n/a", "#n/a", "null", "none", "-"}, to_lower(text))) {
    fail(row, column, "is not a number; write plain numbers, as in 1234.5");
  }
  return std::numeric_limits<double>::quiet_NaN();
}

double Table::number(std::size_t row, int column) const {
  const double value = number_or_nan(row, column);
  if (!std::isfinite(value)) fail(row, column, "must be a finite number");
  return value;
}

std::string Table::where(std::size_t row) const { return formatted("{}:{}", path_, lines_[row]); }

void Table::fail(std::size_t row, int column, std::string_view problem) const {
  throw InputError("{}: {} '{}' {}", where(row), columns_[column].name,
                   cell(row, column).substr(0, 80), problem);
}

}  // namespace seiche
