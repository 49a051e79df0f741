// The language of a FunctionMap has assignments, if and else, return, and C's expressions. Word by
// word it becomes Lua, whose operators bind alike and whose compiler finds what else is wrong.
#include <algorithm>
#include <cctype>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/wave/files/seissol/easi.hpp"

namespace seiche::wave::seissol {
namespace {

bool is_name_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_numeral(std::string_view word) {
  return !word.empty() && (is_digit(word[0]) || word[0] == '.');
}

/// Each with the ends of the lines before it, so that Lua counts the same lines.
struct FunctionWord {
  std::string text;
  std::string breaks;
};

std::vector<FunctionWord> split_function(std::string_view body) {
  std::vector<FunctionWord> words;
  std::string breaks;
  while (!body.empty()) {
    if (body.starts_with("//") || body[0] == '#') {
      body.remove_prefix(std::min(body.find('\n'), body.size()));
      continue;
    }
    std::size_t size = is_one_of(body.substr(0, 2), {"==", "!=", "<=", ">=", "&&", "||"}) ? 2 : 1;
    const bool numeral = is_numeral(body);
    while ((numeral || is_name_part(body[0])) && size < body.size()) {
      const char c = body[size];
      const bool exponent =
          (c == '+' || c == '-') && (body[size - 1] == 'e' || body[size - 1] == 'E');
      if (!is_name_part(c) && !(numeral && (c == '.' || exponent))) break;
      ++size;
    }
    if (body[0] == '\n') breaks += '\n';
    if (!trim(body.substr(0, size)).empty() && body[0] != '\n')
      words.push_back({std::string(body.substr(0, size)), std::exchange(breaks, "")});
    body.remove_prefix(size);
  }
  return words;
}

}  // namespace

std::string lua_name(const std::string& name) {
  const bool reserved =
      is_one_of(name, {"and",      "break",  "do",   "elseif", "end",   "false", "for",
                       "function", "goto",   "in",   "local",  "math",  "nil",   "not",
                       "or",       "repeat", "then", "true",   "until", "while"});
  return reserved ? name + "_" : name;
}

std::string lua_of_function(const std::string& body, const Names& inputs,
                            const std::string& where) {
  static const std::map<std::string, std::string> simple = {
      {"if", "if"}, {"{", "then"}, {"}", "end"}, {"!=", "~="}, {"&&", "and"}, {"||", "or"}};
  const std::vector<FunctionWord> words = split_function(body);
  const auto word = [&](std::size_t w) { return w < words.size() ? words[w].text : ""; };
  Names known = inputs;
  std::string locals;
  std::string lua;
  bool returning = false;
  for (std::size_t w = 0; w < words.size(); ++w) {
    const std::string text = word(w);
    lua += words[w].breaks + " ";
    if (text == "}" && word(w + 1) == "else" && is_one_of(word(w + 2), {"if", "{"})) {
      lua += words[w + 1].breaks + words[w + 2].breaks + (word(w + 2) == "if" ? "elseif" : "else");
      w += 2;
    } else if (simple.contains(text)) {
      lua += simple.at(text);
    } else if (text == "return" || (text == ";" && returning)) {
      lua += (returning = text == "return") ? "do return" : "end";
    } else if (is_numeral(text)) {
      // Lua's integers would wrap around.
      lua += std::ranges::all_of(text, is_digit) ? text + ".0" : text;
    } else if (text == "+" &&
               (w == 0 || is_one_of(word(w - 1), {"return", "=", "(", ",", "*", "/", "+", "-", "<",
                                                  ">", "<=", ">=", "=="}))) {
      continue;  // Lua has no sign for it
    } else if (!is_name_part(text[0])) {
      lua += text;
    } else if (word(w + 1) == "(") {
      lua += "math." + text;
    } else {
      if (place_of(known, text) == known.size()) {
        if (word(w + 1) != "=")
          throw InputError("{}: the variable '{}' is not known; there are {}", where, text,
                           join(known));
        locals += formatted("local {} ", lua_name(known.emplace_back(text)));
      }
      lua += lua_name(text);
    }
  }
  if (lua.find("do return") == std::string::npos)
    throw InputError("{}: the function has no `return`", where);
  return locals + ";" + lua + (returning ? " end" : "");
}

}  // namespace seiche::wave::seissol
