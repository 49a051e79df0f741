#include "modules/wave/files/parameters/lua_function.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <lua.hpp>
#include <memory>

#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "core/base/text.hpp"

namespace seiche::wave {
namespace {

/// Lua's stack and its registers hold this many with room to spare.
constexpr std::size_t max_lua_values = 100;

template <double (*Function)(double)>
int call_unary(lua_State* lua) {
  lua_pushnumber(lua, Function(luaL_checknumber(lua, 1)));
  return 1;
}

template <double (*Function)(double, double)>
int call_binary(lua_State* lua) {
  lua_pushnumber(lua, Function(luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)));
  return 1;
}

/// Those of C that Lua lacks, or has in some builds only.
constexpr auto more_mathematics = std::to_array<luaL_Reg>({{"acosh", call_unary<std::acosh>},
                                                           {"asinh", call_unary<std::asinh>},
                                                           {"atanh", call_unary<std::atanh>},
                                                           {"cbrt", call_unary<std::cbrt>},
                                                           {"cosh", call_unary<std::cosh>},
                                                           {"erf", call_unary<std::erf>},
                                                           {"erfc", call_unary<std::erfc>},
                                                           {"expm1", call_unary<std::expm1>},
                                                           {"log10", call_unary<std::log10>},
                                                           {"log1p", call_unary<std::log1p>},
                                                           {"log2", call_unary<std::log2>},
                                                           {"round", call_unary<std::round>},
                                                           {"sinh", call_unary<std::sinh>},
                                                           {"tanh", call_unary<std::tanh>},
                                                           {"atan2", call_binary<std::atan2>},
                                                           {"hypot", call_binary<std::hypot>},
                                                           {"pow", call_binary<std::pow>},
                                                           {nullptr, nullptr}});

/// Returns all that a user's code can see. Without pcall, that code cannot ignore a limit.
constexpr std::string_view lua_environment = R"(
  math.random, math.randomseed = nil, nil
  local seen = {}
  for name, value in pairs(math) do seen[name] = value end
  for _, name in ipairs{"math", "assert", "error", "ipairs", "next", "pairs", "select", "tonumber",
                        "tostring", "type"} do seen[name] = _G[name] end
  seen.table = {insert = table.insert, remove = table.remove, sort = table.sort,
                unpack = table.unpack}
  return seen)";

std::string advice_on(const std::string& text) {
  for (const auto& [found, advice] : {std::pair{"**", "; Lua writes a power with ^"},
                                      {"!=", "; Lua writes ~= for !="},
                                      {"&&", "; Lua writes `and` for &&"},
                                      {"||", "; Lua writes `or` for ||"},
                                      {"?", "; Lua writes `c and a or b` for c ? a : b"}}) {
    if (text.find(found) != std::string::npos) return advice;
  }
  return "";
}

}  // namespace

/// Lua's errors are long jumps, so all that may raise one runs under lua_pcall.
class LuaFunction::Interpreter {
 public:
  Interpreter() : lua_(luaL_newstate(), lua_close) {
    if (!lua_) throw std::bad_alloc();
    lua_setallocf(lua(), allocate, this);
  }
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() = default;

  lua_State* lua() const { return lua_.get(); }

  bool load(std::string_view code, const char* mode) const {
    return luaL_loadbufferx(lua(), code.data(), code.size(), "=line ", mode) == LUA_OK;
  }
  bool call(int arguments, int results) {
    taken_ = 0;
    lua_sethook(lua(), interrupt, LUA_MASKCOUNT, max_instructions);
    return lua_pcall(lua(), arguments, results, 0) == LUA_OK;
  }
  /// Leaves the function that `bytecode` returns on the stack.
  bool start(const std::string& bytecode) {
    if (lua_checkstack(lua(), 2 * max_lua_values) == 0 || !load(bytecode, "b")) return false;
    lua_pushcfunction(lua(), make_environment);
    return call(0, 1) && lua_setupvalue(lua(), -2, 1) != nullptr && call(0, 1);
  }
  /// After a failure.
  std::string complaint() const {
    std::string text = lua_type(lua(), -1) == LUA_TSTRING ? lua_tostring(lua(), -1) : "an error";
    if (text == "not enough memory")
      return formatted("it takes more than {} MiB of memory", max_memory >> 20);
    if (text.starts_with("line :")) text.erase(5, 1);
    return text;
  }

 private:
  static int make_environment(lua_State* lua) {
    luaL_requiref(lua, "_G", luaopen_base, 1);
    luaL_requiref(lua, "table", luaopen_table, 1);
    luaL_requiref(lua, "math", luaopen_math, 1);
    luaL_setfuncs(lua, more_mathematics.data(), 0);
    luaL_loadstring(lua, lua_environment.data());
    lua_call(lua, 0, 1);
    return 1;
  }
  static void interrupt(lua_State* lua, lua_Debug* /*event*/) {
    luaL_error(lua, "it takes more than %d steps; look for an endless loop", max_instructions);
  }
  /// What one call takes and frees again is limited too, since copying is no instruction.
  static void* allocate(void* owner, void* block, std::size_t old_size, std::size_t size) {
    Interpreter& self = *static_cast<Interpreter*>(owner);
    const auto growth =
        static_cast<std::int64_t>(size) - static_cast<std::int64_t>(block ? old_size : 0);
    constexpr auto most = static_cast<std::int64_t>(max_memory);
    if (growth > 0 && (self.held_ + growth > most || (self.taken_ += growth) > 4 * most))
      return nullptr;
    self.held_ += growth;
    if (size > 0) return std::realloc(block, size);
    std::free(block);
    return nullptr;
  }

  std::int64_t held_ = 0;
  std::int64_t taken_ = 0;
  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
};

std::string LuaFunction::compile(const std::string& source) {
  if (std::max(arguments_.size(), results_.size()) > max_lua_values)
    return formatted("it has more than {} arguments or results", max_lua_values);
  const Interpreter compiler;
  if (!compiler.load(source, "t")) return compiler.complaint();
  bytecode_.clear();
  const auto append = [](lua_State* /*lua*/, const void* bytes, std::size_t size, void* code) {
    if (size > 0) static_cast<std::string*>(code)->append(static_cast<const char*>(bytes), size);
    return 0;
  };
  lua_dump(compiler.lua(), append, &bytecode_, 0);
  Interpreter trial;
  if (!trial.start(bytecode_)) return trial.complaint();
  return lua_isfunction(trial.lua(), -1) ? "" : "it ends too early";
}

LuaFunction LuaFunction::formula(const std::string& text, const std::vector<std::string>& arguments,
                                 const std::string& where) {
  LuaFunction function;
  function.arguments_ = arguments;
  function.results_ = {""};
  function.where_ = where;
  const auto attempt = [&](const std::string& body) {
    return function.compile(formatted("return function({}) {}\nend", join(arguments), body));
  };
  std::string complaint = attempt("return (" + text + "\n)");
  if (!complaint.empty() && text.find("return") != std::string::npos) complaint = attempt(text);
  if (complaint.empty()) return function;
  throw InputError("{}: this is neither a Lua expression nor statements with `return` ({}){}",
                   where, complaint, advice_on(text));
}

LuaFunction LuaFunction::of_tables(const std::string& text,
                                   const std::vector<std::string>& arguments,
                                   const std::vector<std::string>& results,
                                   const std::string& where) {
  LuaFunction function;
  function.arguments_ = arguments;
  function.results_ = results;
  function.where_ = where;
  std::vector<std::string> names;
  std::vector<std::string> entries;
  for (const std::string& argument : arguments) {
    names.push_back(formatted("a{}", names.size()));
    entries.push_back(formatted("{1}, [ [=[{0}]=] ] = {1}", argument, names.back()));
  }
  std::vector<std::string> values;
  values.reserve(results.size());
  for (const std::string& result : results) values.push_back(formatted("r[ [=[{}]=] ]", result));
  // On the text's first line, so that Lua counts its lines as they are.
  const std::string complaint = function.compile(formatted(
      "local assert, type = assert, type; {}\n;local f = assert(f, 'it defines no function f') "
      "return function({}) local r = f{{{}}} assert(type(r) == 'table', 'f returns no table') "
      "return {} end",
      text, join(names), join(entries), join(values)));
  if (!complaint.empty()) throw InputError("{}: {}{}", where, complaint, advice_on(text));
  return function;
}

std::vector<double> LuaFunction::operator()(std::size_t count,
                                            std::span<const double> arguments) const {
  const int inputs = static_cast<int>(arguments_.size());
  const int outputs = static_cast<int>(results_.size());
  auto results = large_vector<double>("a function's values", count * outputs);
  const auto refuse = [&](std::size_t row, const std::string& reason) {
    std::vector<std::string> place;
    place.reserve(inputs);
    for (int a = 0; a < inputs; ++a)
      place.push_back(formatted("{} = {:g}", arguments_[a], arguments[row * inputs + a]));
    throw InputError("{}: at {}: {}", where_, join(place), reason);
  };
  for_each_run_on_host(count, [&](std::size_t begin, std::size_t end) {
    Interpreter interpreter;
    lua_State* const lua = interpreter.lua();
    if (!interpreter.start(bytecode_)) refuse(begin, interpreter.complaint());
    for (std::size_t row = begin; row < end; ++row) {
      lua_pushvalue(lua, -1);
      for (int a = 0; a < inputs; ++a) lua_pushnumber(lua, arguments[row * inputs + a]);
      if (!interpreter.call(inputs, outputs)) refuse(row, interpreter.complaint());
      for (int r = 0; r < outputs; ++r) {
        const bool is_number = lua_type(lua, r - outputs) == LUA_TNUMBER;
        const double value = results[row * outputs + r] = lua_tonumber(lua, r - outputs);
        if (is_number && !std::isnan(value)) continue;
        refuse(row, formatted("it gives {}{}, where a number is needed",
                              is_number ? "NaN" : luaL_typename(lua, r - outputs),
                              results_[r].empty() ? "" : " for " + results_[r]));
      }
      lua_pop(lua, outputs);
    }
  });
  return results;
}

}  // namespace seiche::wave
