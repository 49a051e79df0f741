// A run of a table's rows, so that ranks can share the reading of a large one.
#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/index.hpp"
#include "core/base/table.hpp"

namespace seiche {

Table Table::run_of(const std::filesystem::path& path, const std::vector<Column>& columns, int part,
                    int parts) {
  constexpr std::size_t bytes_of_sample = 1 << 16;
  const MappedFile file(path, max_bytes);
  const std::string_view all = file.bytes();
  const auto next_line = [&](std::size_t byte) {
    return std::min(all.find('\n', byte), all.size() - 1) + 1;
  };
  const auto table_of = [&](std::string text) {
    return Table(path, TextFile(path, std::move(text)), columns, Header::required, {}, {0, 1});
  };
  const Table sample = table_of(std::string(all.substr(0, next_line(bytes_of_sample))));
  if (sample.rows() == 0) throw InputError("{}: no row is near its beginning", path);
  std::string_view body = all;
  for (std::size_t line = 1; line < sample.lines_[0]; ++line) take_line(body);
  const std::size_t top = all.size() - body.size();
  const IndexRange share = even_share(std::ssize(body), parts, part);
  const std::size_t begin = part == 0 ? top : next_line(top + share.begin);
  return table_of(std::string(all.substr(0, top))
                      .append(all.substr(begin, next_line(top + share.end) - begin)));
}

std::string Table::conclusions() const {
  std::string text =
      formatted("{} {} {} {} {} {}", static_cast<int>(layout_.separator), layout_.width,
                layout_.row_names, decimal_commas_, decimal_points_, int{thousands_mark_});
  for (int c = 0; c < std::ssize(columns_); ++c) {
    text += formatted("\n{} {} {} {}", layout_.headings[c].place, heading_unit(c),
                      conversions_[c].scale, conversions_[c].offset);
  }
  return text;
}

}  // namespace seiche
