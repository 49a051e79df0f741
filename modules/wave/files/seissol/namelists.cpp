#include "modules/wave/files/seissol/namelists.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::wave::seissol {
namespace {

struct NamelistWord {
  std::string text;
  bool quoted = false;

  bool is(std::string_view mark) const { return !quoted && text == mark; }
};

/// Up to a comment. A slash is a word only by itself, since names of files may lack their quotes.
std::vector<NamelistWord> words_of(std::string_view line, const std::string& where) {
  std::vector<NamelistWord> words;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t,"), line.size()));
    if (line.empty() || line[0] == '!') return words;
    const bool quoted = line[0] == '\'' || line[0] == '"';
    const std::size_t end = quoted           ? line.find(line[0], 1)
                            : line[0] == '=' ? 1
                                             : std::min(line.find_first_of(" \t,=!"), line.size());
    if (end == std::string_view::npos) throw InputError("{}: a quote is left open", where);
    words.push_back({std::string(quoted ? line.substr(1, end - 1) : line.substr(0, end)), quoted});
    line.remove_prefix(end + (quoted ? 1 : 0));
  }
}

std::string full_name(const Namelists::Entry& entry) {
  return to_lower(entry.group + "." + entry.key);
}

}  // namespace

Namelists::Namelists(const std::filesystem::path& path) : path_(path) {
  const TextFile file(path, max_bytes);
  std::string group;
  int line = 0;
  for (std::string_view rest = file.text(); !rest.empty();) {
    const std::string_view text = trim(take_line(rest));
    const std::string where = formatted("{}:{}", path, ++line);
    if (group.empty() && !text.starts_with('&')) {
      // Fortran passes over what stands between the groups, but a setting there is a mistake.
      if (text.find('=') >= text.find_first_of("!#")) continue;
      throw InputError("{}: this setting is in no group; put it between &Name and /", where);
    }
    const std::vector<NamelistWord> words = words_of(text, where);
    for (std::size_t w = 0; w < words.size();) {
      const auto ends_group = [&](std::size_t i) {
        return words[i].is("/") || (!words[i].quoted && to_lower(words[i].text) == "&end");
      };
      const auto is_key = [&](std::size_t i) {
        return i + 1 < words.size() && words[i + 1].is("=");
      };
      if (ends_group(w)) {
        group.clear();
        ++w;
      } else if (words[w].text.starts_with('&') && words[w].text.size() > 1) {
        if (!group.empty()) throw InputError("{}: &{} is still open; end it with /", where, group);
        group = words[w++].text.substr(1);
      } else if (is_key(w) && !group.empty()) {
        Entry entry{group, words[w].text, {}, line};
        for (w += 2; w < words.size() && !is_key(w) && !ends_group(w); ++w)
          entry.values.push_back(words[w].text);
        add(std::move(entry));
      } else {
        throw InputError("{}: expected Key = value within a group, found '{}'", where,
                         words[w].text);
      }
    }
  }
  if (!group.empty())
    throw InputError("{}: &{} has no closing /; is the file cut off?", path, group);
}

void Namelists::add(Entry entry) {
  constexpr std::size_t most_entries = 2000;
  const auto twin = std::ranges::find(entries_, full_name(entry), full_name);
  if (entries_.size() == most_entries)
    throw InputError("{}: it has more than {} settings", path_, most_entries);
  if (twin == entries_.end()) return entries_.push_back(std::move(entry));
  if (twin->values != entry.values)
    throw InputError("{}: line {} gives it another value; keep one", where(entry), twin->line);
}

Namelists::Entry* Namelists::find(const std::string& name) {
  const auto entry = std::ranges::find(entries_, asked_.emplace_back(to_lower(name)), full_name);
  if (entry == entries_.end()) return nullptr;
  entry->used = true;
  return &*entry;
}

bool Namelists::has(const std::string& name) { return find(name) != nullptr; }

std::string Namelists::text(const std::string& name, const std::optional<std::string>& fallback) {
  if (const Entry* const entry = find(name)) return std::string(trim(join(entry->values, " ")));
  if (!fallback) fail(name, "this setting is required; add it");
  return *fallback;
}

double Namelists::number(const std::string& name, std::optional<double> fallback) {
  if (fallback && !has(name)) return *fallback;
  const std::optional<double> value = parse_number(text(name));
  if (!value || !std::isfinite(*value))
    fail(name, formatted("expected one number, with a decimal point; found '{}'", text(name)));
  return *value;
}

double Namelists::positive(const std::string& name, std::optional<double> fallback) {
  const double value = number(name, fallback);
  if (!(value > 0)) fail(name, "expected a number above zero");
  return value;
}

int Namelists::integer(const std::string& name, std::optional<int> fallback) {
  const double value = number(name, fallback);
  if (value != std::round(value) || std::abs(value) > 1e9) fail(name, "expected a whole number");
  return static_cast<int>(value);
}

bool Namelists::flag(const std::string& name, bool fallback) {
  const std::string word = to_lower(text(name, ""));
  if (is_one_of(word, {".true.", "true", "t"})) return true;
  return !is_one_of(word, {".false.", "false", "f"}) && integer(name, fallback ? 1 : 0) > 0;
}

std::vector<double> Namelists::numbers(const std::string& name) {
  std::vector<double> values;
  for (const NamelistWord& word : words_of(text(name, ""), where(name))) {
    const std::optional<double> value = parse_number(word.text);
    if (!value || !std::isfinite(*value)) fail(name, formatted("'{}' is no number", word.text));
    values.push_back(*value);
  }
  return values;
}

std::filesystem::path Namelists::input_file(const std::string& name) {
  std::filesystem::path file = find_beside(path_, text(name));
  if (!std::filesystem::is_regular_file(file)) fail(name, formatted("there is no file {}", file));
  return file;
}

std::string Namelists::where(const Entry& entry) const {
  return formatted("{}:{}: &{} {}", path_, entry.line, entry.group, entry.key);
}

std::string Namelists::where(const std::string& name) {
  if (const Entry* const entry = find(name)) return where(*entry);
  const std::size_t dot = name.find('.');
  return formatted("{}: &{} {}", path_, name.substr(0, dot), name.substr(dot + 1));
}

void Namelists::fail(const std::string& name, const std::string& problem) {
  throw InputError("{}: {}", where(name), problem);
}

std::filesystem::path find_beside(const std::filesystem::path& file, const std::string& name) {
  const std::filesystem::path beside = file.parent_path() / name;
  std::error_code ignored;
  return !std::filesystem::exists(beside, ignored) && std::filesystem::exists(name, ignored)
             ? std::filesystem::path(name)
             : beside;
}

}  // namespace seiche::wave::seissol
