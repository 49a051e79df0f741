#include "core/base/detail/table_layout.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::detail {
namespace {

constexpr std::string_view separators = "\t;,| ";
constexpr std::size_t max_title_lines = 1000;
constexpr std::size_t max_wrapped_bytes = 1000;
constexpr std::size_t max_header_bytes = 1 << 20;

/// A # that is part of a word (C#), or a number sign (Well #3), begins no comment.
bool could_begin_comment(std::string_view line, std::size_t at) {
  return at > 0 && (at + 1 == line.size() || !is_digit(line[at + 1])) &&
         (is_digit(line[at - 1]) || separators.find(line[at - 1]) != std::string_view::npos);
}

/// Between blanks, "vp (km/s)" and "density [kg m-3]" are one heading each.
void attach_brackets(Cells& cells) {
  Cells joined;
  bool open = false;
  for (const std::string_view cell : cells) {
    if (!joined.empty() && (open || cell.find_first_of("([") == 0)) {
      joined.back() = {joined.back().begin(), cell.end()};
    } else {
      joined.push_back(cell);
    }
    if (const std::size_t last = cell.find_last_of("([)]"); last != std::string_view::npos)
      open = cell[last] == '(' || cell[last] == '[';
  }
  cells = joined;
}

/// A line that may be the header.
struct Candidate {
  TableLayout layout;
  bool complete = false;  ///< it names every required column
  bool comment = false;
  int matches = 0;

  auto merit() const { return std::tuple(complete, !comment, matches); }
};

/// Whether the column is there, or another of its group.
bool is_given(std::size_t column, const std::vector<Column>& columns,
              const std::vector<Heading>& headings) {
  const std::string& group = columns[column].group;
  for (std::size_t c = 0; c < columns.size() && !group.empty(); ++c) {
    if (columns[c].group == group && headings[c].place >= 0) return true;
  }
  return headings[column].place >= 0;
}

/// The line as a header, with the separator that serves it best.
Candidate read_as_header(std::string_view line, const std::vector<Column>& columns) {
  Candidate best;
  std::string_view names = line.substr(0, max_header_bytes);
  const bool comment = trim(names).find_first_of("#%!") == 0;
  if (comment) {
    names = trim(names.substr(std::min(names.find_first_not_of("#%! \t"), names.size())));
    std::string_view rest = names;
    if (take_word(rest).ends_with(':')) names = rest;  // "# Columns: x y z"
  }
  names = names.substr(0, names.find(" # "));
  for (const char separator : separators) {
    if (separator == ' ' && best.complete) break;  // blanks then lie within headings
    Candidate one{{.header_line = line, .separator = separator}, true, comment};
    TableLayout& layout = one.layout;
    layout.split(names, layout.header);
    if (separator == ' ') attach_brackets(layout.header);
    layout.headings = match_headings(layout.header, columns);
    layout.width = layout.header.size();
    // Beside pandas' index, a lone column may bear any name.
    if (columns.size() == 1 && layout.width == 2 && layout.header[0].empty())
      layout.headings[0].place = 1;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const int place = layout.headings[c].place;
      one.matches += place >= 0 ? 1 : 0;
      one.complete =
          one.complete && (!columns[c].required || is_given(c, columns, layout.headings));
      layout.needed = std::max<std::size_t>(layout.needed, place + 1);
    }
    if (one.matches > 0 && one.merit() > best.merit()) best = std::move(one);
  }
  return best;
}

/// Whether the cells are a number and a word, where the header has a word and then a number.
bool is_shifted(const Cells& cells, const std::vector<Heading>& headings,
                const std::vector<Column>& columns) {
  int agreeing = 0;
  for (std::size_t c = 0; c < columns.size(); ++c)
    agreeing += headings[c].place == (columns[c].unit.empty() ? 0 : 1) ? 1 : 0;
  return agreeing == 2 && parse_integer(cells[0]) && !is_number(cells[1]) && is_number(cells[2]);
}

/// Whether the line is a row under the header. If so, settles how rows are laid out: NumPy writes
/// the header as it is given, whatever separates the cells.
bool adopt_row(TableLayout& header, std::string_view line, const std::vector<Column>& columns) {
  Cells cells;
  for (const char separator : header.separator + std::string(separators)) {
    TableLayout layout = header;
    layout.separator = separator;
    if (separator == ' ') layout.needed = layout.width;
    layout.split(line, cells);
    // Without quotes, the rows' names are numbers that shift the words, or a count between blanks.
    if (cells.size() == layout.width + 1) {
      layout.counted = !is_shifted(cells, layout.headings, columns);
      const bool count = (separator == ' ' || separator == '\t') && is_one_of(cells[0], {"0", "1"});
      layout.row_names =
          line.starts_with('"') ? layout.header_line.starts_with('"') : count || !layout.counted;
    }
    if (layout.row_names) cells.erase(cells.begin());
    if (separator == ' ' && !cells.empty() && cells[0].find_last_of(",;") == cells[0].size() - 1)
      continue;
    const bool own = separator == header.separator;
    if (!layout.fits(cells) || (!own && cells.size() != layout.width)) {
      if (own && cells.size() > 1 && (separator != ' ' || cells.size() == layout.width)) break;
      continue;
    }
    header = std::move(layout);
    return true;
  }
  return false;
}

std::optional<TableLayout> read_as_first_row(std::string_view line,
                                             const std::vector<Column>& columns,
                                             const std::vector<std::vector<int>>& orders) {
  Cells cells;
  for (const char separator : separators) {
    for (const std::vector<int>& order : orders) {
      TableLayout layout{.headings = std::vector<Heading>(columns.size()),
                         .separator = separator,
                         .width = order.size(),
                         .needed = order.size()};
      layout.split(line, cells);
      bool fits = !cells.empty() && cells.size() == order.size() && is_number(cells.back());
      for (int place = 0; fits && place < std::ssize(order); ++place) {
        layout.headings[order[place]].place = place;
        fits = columns[order[place]].unit.empty() || is_number(cells[place]);
      }
      if (fits) return layout;
    }
  }
  return std::nullopt;
}

/// Rows typed by hand mix tabs and blanks, even if the first has only tabs.
void allow_blanks_among_tabs(TableLayout& layout) {
  TableLayout blanks = layout;
  blanks.separator = ' ';
  bool needed = false;
  Cells cells;
  for (std::string_view rest = layout.body; layout.separator == '\t' && !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (is_remark(line)) continue;
    if (!blanks.split(line, cells) || cells.size() != layout.width) return;
    needed = needed || (layout.split(line, cells) && cells.size() != layout.width);
  }
  if (needed) layout.separator = ' ';
}

/// Without a first line that only counts the rows, or gives the two sizes of their grid.
std::string_view without_count(std::string_view text) {
  std::string_view body = text;
  std::string_view sizes = take_line(body);
  const auto first = parse_integer(take_word(sizes));
  const auto second = trim(sizes).empty() ? 1 : parse_integer(trim(sizes));
  if (!first || !second) return text;
  double rows = 0;
  for (std::string_view rest = body; !rest.empty();) rows += is_remark(take_line(rest)) ? 0 : 1;
  return rows == static_cast<double>(*first) * static_cast<double>(*second) ? body : text;
}

/// Whether a comment says nothing against the order and the units of a file without a header.
bool agrees(const TableLayout& comment, const TableLayout& plain,
            const std::vector<Column>& columns) {
  std::vector<std::pair<int, int>> places;
  for (std::size_t c = 0; c < plain.headings.size(); ++c) {
    const Heading& heading = comment.headings[c];
    if (heading.place < 0) continue;
    if (plain.headings[c].place < 0 || !heading.unit.empty()) return false;
    for (const std::string_view word : comment.header) {
      const auto unit =
          word == "in" ? std::nullopt : find_conversion(unit_in(word), columns[c].unit);
      if (unit && !unit->agrees_with({})) return false;
    }
    places.emplace_back(heading.place, plain.headings[c].place);
  }
  std::ranges::sort(places);
  return std::ranges::is_sorted(places, {}, &std::pair<int, int>::second);
}

}  // namespace

bool TableLayout::split(std::string_view line, Cells& cells) const {
  cells.clear();
  std::size_t begin = 0;
  bool quoted = false;
  bool commented = false;
  for (std::size_t i = 0; i <= line.size() && !commented; ++i) {
    if (i < line.size()) {
      // In a cell that does not begin with one, a quote is a letter, as in 5" pipe.
      if (line[i] == '"' && trim(line.substr(begin, i + 1 - begin)).starts_with('"'))
        quoted = !quoted;
      if (quoted) continue;
      if (line[i] == '#' && width > 0) {
        const std::size_t before =
            cells.size() + (trim(line.substr(begin, i - begin)).empty() ? 0 : 1);
        commented = before >= needed + (row_names ? 1 : 0) && could_begin_comment(line, i);
      }
      if (!commented && line[i] != separator && (separator != ' ' || line[i] != '\t')) continue;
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

bool TableLayout::fits(const Cells& cells) const {
  const auto holds_number = [&](const Heading& heading) {
    return heading.place >= 0 && heading.place < std::ssize(cells) &&
           is_number(cells[heading.place]);
  };
  return (separator == ' ' ? cells.size() == width : cells.size() <= width) &&
         std::ranges::any_of(headings, holds_number);
}

TableLayout find_layout(const std::filesystem::path& path, std::string_view text,
                        const std::vector<Column>& columns,
                        const std::vector<std::vector<int>>& orders) {
  if (!orders.empty() && orders[0].size() > 2) text = without_count(text);
  // Of the lines that name the columns, the header is the best that a row below it fits.
  std::vector<Candidate> candidates;
  Candidate best;
  std::optional<TableLayout> plain;  // the file read without a header
  bool titled = false;
  bool settled = false;
  std::string_view rest = text;
  for (std::size_t count = 0; count < max_title_lines && !rest.empty() && !settled; ++count) {
    const std::string_view from_here = rest;
    const std::string_view line = take_line(rest);
    Candidate header = read_as_header(line, columns);
    header.layout.body = rest;
    // A spreadsheet's headings may be wrapped within their quotes.
    std::string_view wrapped = line;
    for (std::string_view below = rest; std::ranges::count(wrapped, '"') % 2 == 1 &&
                                        !below.empty() && wrapped.size() < max_wrapped_bytes;) {
      wrapped = {wrapped.begin(), take_line(below).end()};
      if (std::ranges::count(wrapped, '"') % 2 == 1) continue;
      if (Candidate whole = read_as_header(wrapped, columns);
          whole.merit() > header.merit() && whole.complete) {
        header = std::move(whole);
        header.layout.body = rest = below;
      }
    }
    // Below the first row, a comment is only a comment.
    if (header.matches > 0 && !(plain && header.comment)) {
      if (header.merit() >= best.merit()) best = header;
      if (header.complete) candidates.push_back(header);
    }
    if (header.complete || is_remark(line)) continue;
    for (Candidate& candidate : candidates) {
      if (!adopt_row(candidate.layout, line, columns)) continue;
      if (!settled || candidate.merit() >= best.merit()) best = candidate;
      settled = true;
    }
    // Titles could be a header in other words, unless there is but one column.
    if (!plain && (!titled || columns.size() == 1)) {
      plain = read_as_first_row(line, columns, orders);
      if (plain) plain->body = columns.size() == 1 ? from_here : text;
    }
    titled = true;
  }
  if (plain && !settled) {
    allow_blanks_among_tabs(*plain);
    if (!best.complete || columns.size() == 1) return *plain;
    if (best.comment && agrees(best.layout, *plain, columns)) return *plain;
    if (best.comment) {
      throw InputError(
          "{}: the comment '{}' names columns or units, but does not fit the rows; write a header "
          "with one heading for each cell, as in 'x (km)'",
          path, best.layout.header_line.substr(0, 80));
    }
  }
  if (best.matches > 0 && (best.complete || !best.comment))
    refuse_near_misses(path, best.layout.header, columns, best.layout.headings);
  if (best.complete) return best.layout;
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (column.required) names.push_back(column.name);
  }
  throw InputError("{}: no line names the columns {}; add such a header", path, join(names));
}

bool is_remark(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) {
    return line.empty() || line.starts_with("```") ||
           (line.find_first_not_of("-=+|: \t") == std::string_view::npos &&
            line.find_first_of("-=") != line.find_last_of("-="));
  }
  for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  return true;
}

std::optional<double> parse_decimal(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return parse_number(text);
  std::string respelled(text);
  std::ranges::replace(respelled, ',', '.');
  return parse_number(respelled);
}

}  // namespace seiche::detail
