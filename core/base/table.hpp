#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/detail/table_layout.hpp"
#include "core/base/text.hpp"

namespace seiche {

/// A text table as people, spreadsheets, R and pandas save it; docs/running.md lists the forms.
/// Columns are addressed by their position in the list given to the constructor.
class Table {
 public:
  enum class Header { required, optional };
  /// One of `count` runs of rows that take about as many bytes each, for ranks that share a file.
  struct Part {
    int index;
    int count;
  };
  static constexpr std::uint64_t max_bytes = std::uint64_t{4} << 30;

  /// With Header::optional, a file without a header holds just the required columns, in order, or
  /// else those that one of `orders` lists: the one with as many columns as the file.
  Table(const std::filesystem::path& path, std::vector<Column> columns,
        Header header = Header::required, std::vector<std::vector<int>> orders = {},
        Part part = {0, 1});
  /// Unlike a Part, reads little but its own run of the bytes, so the file must have a header, and
  /// not be compressed. The runs hold what the whole would if none throws and all have the same
  /// `conclusions`. Their messages miscount the lines, so take those from the whole.
  static Table run_of(const std::filesystem::path& path, const std::vector<Column>& columns,
                      int part, int parts);
  /// What has been inferred from the rows about how to read them.
  std::string conclusions() const;

  std::size_t rows() const { return lines_.size(); }
  /// Every part keeps the file's first row, so in all but one its own rows begin at 1.
  std::size_t first_own_row() const { return part_.index > 0 ? 1 : 0; }
  bool has(int column) const { return layout_.headings[column].place >= 0; }
  /// The name or alias that the column's heading matched; empty if there is none.
  const std::string& heading(int column) const { return layout_.headings[column].name; }
  /// The whole heading, as the file has it.
  std::string_view written_heading(int column) const;
  /// The unit that the file names for the column, as written; empty if there is none.
  const std::string& heading_unit(int column) const { return layout_.headings[column].unit; }
  /// From the numbers in the file to those that `number` returns.
  UnitConversion conversion(int column) const { return conversions_[column]; }
  /// Whether the column's numbers come in its `other_unit`.
  bool in_other_unit(int column) const;

  /// Empty for an empty cell or an absent column.
  std::string text(std::size_t row, int column) const;
  /// Whether the cell is empty, absent, NA or the like.
  bool is_missing(std::size_t row, int column) const;
  /// In the column's unit. Throws unless the cell holds a finite number within `bounds`.
  double number(std::size_t row, int column, Interval bounds = {}) const;
  /// NaN for a missing value; throws for other words.
  double number_or_nan(std::size_t row, int column) const;

  /// "file:line", to begin a message.
  std::string where(std::size_t row) const;

 private:
  Table(std::filesystem::path path, TextFile file, std::vector<Column> columns, Header header,
        std::vector<std::vector<int>> orders, Part part);
  void read_rows();
  bool take_units(std::string_view line);
  void add_row(detail::Cells& cells, std::string_view line, std::size_t line_number);
  void take_unit_cells(const detail::Cells& cells);
  void note_marks(std::string_view text);
  UnitConversion named_conversion(int column) const;
  UnitConversion bare_conversion(int column) const;
  std::string_view cell(std::size_t row, int column) const {
    return cells_[row * columns_.size() + column];
  }
  [[noreturn]] void fail(std::size_t row, int column, std::string_view problem) const;

  std::filesystem::path path_;
  TextFile file_;
  std::vector<Column> columns_;
  Part part_;
  detail::TableLayout layout_;
  std::vector<UnitConversion> conversions_;
  bool decimal_commas_ = false;     // some cell can only be read with one
  bool decimal_points_ = false;     // likewise
  char thousands_mark_ = 0;         // as some cell with both marks has it
  std::int64_t next_row_name_ = 0;  // if they are a count
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> lines_;
};

}  // namespace seiche
