#include "modules/earth/files/taup.hpp"

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::earth::detail {
namespace {

using TaupRow = std::array<double, 6>;

/// NaN stands for what it leaves out. Nothing for a line that does not begin with a number.
std::optional<TaupRow> parse_taup_row(std::string_view line, const std::string& where) {
  TaupRow row;
  row.fill(Material::unknown);
  std::size_t count = 0;
  for (std::string_view word; !(word = take_word(line)).empty(); ++count) {
    const auto value = parse_number(word);
    if (!value && count == 0 && !is_digit(word[0])) return std::nullopt;
    if (!value || count == row.size()) {
      throw InputError("{}: expected three to six numbers between blanks, found '{}'", where,
                       word.substr(0, 40));
    }
    row[count] = *value;
  }
  if (count == 0) return std::nullopt;
  if (std::abs(row[0]) < 1e5 && row[1] >= 0.02 && row[1] <= 100 && row[2] >= 0 && row[2] <= 100 &&
      !(row[3] > 100))
    return row;
  throw InputError("{}: expected depth in km, vp and vs in km/s, and perhaps density in g/cm3",
                   where);
}

}  // namespace

bool is_taup_model(const std::filesystem::path& path) {
  return matches(to_lower(path.filename().string()), "*.tvel *.nd *.tvel.gz *.nd.gz");
}

DepthModel read_taup_model(const std::filesystem::path& path, const DepthModelOptions& options) {
  const TextFile file(path, std::uint64_t{1} << 26);
  const bool titled = matches(to_lower(path.filename().string()), "*.tvel *.tvel.gz");
  DepthModel model;
  std::string_view rest = file.text();
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    line = trim(line.substr(0, std::min({line.find('#'), line.find("//"), line.find("/*")})));
    // A .tvel file's two titles may begin with digits.
    if (titled && number <= 2 &&
        line.find_first_not_of("0123456789.+- \t") != std::string_view::npos)
      continue;
    const std::string where = formatted("{}:{}", path, number);
    const std::optional<TaupRow> row = parse_taup_row(line, where);
    if (!row) continue;  // the name of a discontinuity
    const auto [depth, vp, vs, density, qp, qs] = *row;
    if (!model.depths.empty() && 1000 * depth < model.depths.back())
      throw InputError("{}: the depth is less than in the row above; list the model downwards",
                       where);
    model.depths.push_back(1000 * depth);
    model.materials.push_back({1000 * vp, 1000 * vs, 1000 * density, qp, qs});
  }
  if (model.depths.size() < 2) throw InputError("{}: expected two rows or more", path);

  for (const auto& [name, property] :
       {std::pair{"density", &Material::density}, {"Qp", &Material::qp}, {"Qs", &Material::qs}}) {
    const auto given = [column = property](const Material& material) {
      return material.*column > 0;
    };
    const auto lacking = [column = property](const Material& material) {
      return std::isnan(material.*column);
    };
    if (options.speeds_only || std::ranges::none_of(model.materials, given)) {
      for (Material& material : model.materials) material.*property = Material::unknown;
    } else if (const auto gap = std::ranges::find_if(model.materials, lacking);
               gap != model.materials.end()) {
      throw InputError(
          "{}: the row at {:g} km has no {}, as others do; give it in all rows or none", path,
          model.depths[gap - model.materials.begin()] / 1000, name);
    }
  }
  return model;
}

}  // namespace seiche::earth::detail
