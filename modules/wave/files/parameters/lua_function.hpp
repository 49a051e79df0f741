// A user's function of numbers, in Lua with its mathematics only: no files, commands, strings,
// randomness or further code.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace seiche::wave {

class LuaFunction {
 public:
  /// For one call.
  static constexpr int max_instructions = 1'000'000;
  static constexpr std::size_t max_memory = std::size_t{64} << 20;

  /// An expression in the `arguments`, or statements that return a number. Both makers throw an
  /// InputError that begins with `where` if the text is not Lua.
  static LuaFunction formula(const std::string& text, const std::vector<std::string>& arguments,
                             const std::string& where);
  /// Statements that define a function f, which takes a table of the `arguments`, by name and
  /// by number, and returns a table of the `results`.
  static LuaFunction of_tables(const std::string& text, const std::vector<std::string>& arguments,
                               const std::vector<std::string>& results, const std::string& where);

  /// From `count` rows of arguments to as many rows of results, on the host's threads. An error,
  /// or a result that is no number, gives an InputError that names the arguments.
  std::vector<double> operator()(std::size_t count, std::span<const double> arguments) const;

 private:
  class Interpreter;

  LuaFunction() = default;
  /// `source` returns the function. Gives Lua's complaint, if it has one.
  std::string compile(const std::string& source);

  std::string bytecode_;
  std::vector<std::string> arguments_;
  std::vector<std::string> results_;
  std::string where_;
};

}  // namespace seiche::wave
