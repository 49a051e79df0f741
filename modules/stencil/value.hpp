// The numbers that a stencil computes with. They hold no data: arithmetic on them is recorded while
// the stencil compiles, and the library builds its kernels from the record.
#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>

#include "modules/stencil/detail/graph.hpp"

namespace seiche::stencil {

namespace detail {
template <class...>
inline constexpr bool never = false;
}

struct Condition;
class Quantity;

/// A number at a grid point, or a scalar argument. Plain numbers and comparisons convert to it.
class Value {
 public:
  constexpr Value(double constant = 0) : constant_(constant) {}
  constexpr Value(detail::Graph* graph, int node) : graph_(graph), node_(node) {}
  /// 1 where it holds, and 0 elsewhere.
  constexpr Value(const Condition& condition);
  constexpr Value(const Value&) = default;
  constexpr Value(Value&&) = default;
  constexpr ~Value() = default;
  constexpr Value& operator=(const Value&) & = default;
  constexpr Value& operator=(Value&&) & = default;

  template <class T>
  constexpr void operator=(const T& /*value*/) && {
    static_assert(detail::never<T>,
                  "A stencil cannot write to a field: return the new values as a stage, and name "
                  "the field as an output of apply.");
  }

  /// Each function of <cmath> has an overload for this type, and nothing else asks for it.
  template <std::same_as<long double> T>
  constexpr operator T() const {
    static_assert(detail::never<T>,
                  "The functions of std:: cannot take a stencil's values: leave out std::, and "
                  "write exp(a(p)).");
    return 0;
  }

  template <class T>
  requires std::is_arithmetic_v<T> &&(!std::same_as<T, long double>)constexpr explicit operator T()
      const {
    static_assert(!std::same_as<T, bool>,
                  "A value is no condition: compare it, as in where(mask(p) > 0., a, b).");
    static_assert(std::same_as<T, bool>,
                  "A Value cannot become a plain number: keep it a Value, and use floor to make it "
                  "whole.");
    return {};
  }

  template <class... T>
  constexpr Value operator()(const T&... /*point*/) const {
    static_assert(detail::never<T...>,
                  "A number is the same at all points: write dt, not dt(p). If it should be a "
                  "field, see the order of the arguments of apply.");
    return *this;
  }

  /// Stands in for a value until the stage that uses it has found its graph.
  static constexpr Value pending(detail::Graph* graph = nullptr) { return {graph, pending_node}; }

  template <std::same_as<Value>... Operands>
  static constexpr Value record(detail::Op op, const Operands&... operands) {
    detail::Graph* graph = nullptr;
    ((graph = operands.graph_ != nullptr ? operands.graph_ : graph), ...);
    if (graph == nullptr || (operands.is_pending() || ...)) {
      return pending(graph);
    }
    return {graph, graph->add(detail::Node{op, operands.node_in(*graph)...})};
  }

  constexpr Value& operator+=(const Value& other) & { return *this = sum(*this, other); }
  constexpr Value& operator-=(const Value& other) & { return *this = difference(*this, other); }
  constexpr Value& operator*=(const Value& other) & { return *this = product(*this, other); }
  constexpr Value& operator/=(const Value& other) & { return *this = quotient(*this, other); }
  constexpr Value operator+() const { return *this; }
  constexpr Value operator-() const {
    return is_constant() ? Value(-constant_) : record(detail::Op::negate, *this);
  }

  // A product is fused into the sum that it feeds here and nowhere else, so that the rounding is
  // the same wherever in a tile, and on whichever rank, a point lies.
  static constexpr Value sum(const Value& a, const Value& b) {
    if (a.is_constant() && b.is_constant()) return a.constant_ + b.constant_;
    if (b.is_product()) return record(detail::Op::multiply_add, b.factor(0), b.factor(1), a);
    return a.is_product() ? sum(b, a) : record(detail::Op::add, a, b);
  }
  static constexpr Value difference(const Value& a, const Value& b) {
    if (b.is_product()) return record(detail::Op::multiply_add, -b.factor(0), b.factor(1), a);
    return a.is_product() || b.is_constant() ? sum(a, -b) : record(detail::Op::subtract, a, b);
  }
  static constexpr Value product(const Value& a, const Value& b) {
    if (a.is_constant() && b.is_constant()) return a.constant_ * b.constant_;
    return a.is(1) ? b : b.is(1) ? a : record(detail::Op::multiply, a, b);
  }
  static constexpr Value quotient(const Value& a, const Value& b) {
    if (a.is_constant() && b.is_constant()) return a.constant_ / b.constant_;
    return b.is(1) ? a : record(detail::Op::divide, a, b);
  }

  constexpr detail::Graph* graph() const { return graph_; }
  constexpr bool is_pending() const { return node_ == pending_node; }
  constexpr bool is_constant() const { return node_ == detail::none; }
  constexpr bool is(double number) const { return is_constant() && constant_ == number; }
  constexpr double constant() const { return constant_; }
  constexpr int node_in(detail::Graph& graph) const {
    if (is_pending()) {
      detail::mistake("A function of constants alone cannot be recorded: work it out in double.");
    }
    return is_constant() ? graph.add_constant(constant_) : node_;
  }

 private:
  static constexpr int pending_node = -2;

  constexpr bool is_product() const {
    return node_ >= 0 && graph_->nodes.items[node_].op == detail::Op::multiply &&
           !graph_->nodes.items[node_].uniform;
  }
  constexpr Value factor(int which) const {
    const detail::Node& product = graph_->nodes.items[node_];
    return {graph_, which == 0 ? product.a : product.b};
  }

  detail::Graph* graph_ = nullptr;
  int node_ = detail::none;
  double constant_ = 0;
};

/// The outcome of a comparison, for `where`.
struct Condition {
  detail::Op test = detail::Op::if_less;
  Value left, right;

  template <std::same_as<bool> Bool>
  constexpr operator Bool() const {
    static_assert(detail::never<Bool>,
                  "A stencil cannot branch on data: write where(condition, a, b) in place of if, "
                  "?: and std::max.");
    return false;
  }
};

constexpr Value where(const Condition& condition, const Value& then, const Value& otherwise) {
  const auto& [test, left, right] = condition;
  if (left.is_constant() && right.is_constant()) {
    const bool equal = test == detail::Op::if_less_equal && left.is(right.constant());
    return equal || left.constant() < right.constant() ? then : otherwise;
  }
  return Value::record(test, left, right, then, otherwise);
}

template <class T>
requires(!std::same_as<T, Condition>) constexpr Value
    where(const T& /*condition*/, const Value& then, const Value& /*otherwise*/) {
  static_assert(detail::never<T>,
                "The first argument of where is a comparison of values, as in mask(p) > 0.; for a "
                "choice that is known while compiling, use if.");
  return then;
}

constexpr Value::Value(const Condition& condition) : Value(where(condition, 1., 0.)) {}

// The operators are templates so that a plain number needs no conversion: nvcc drops the
// parentheses around a converted operand, and hands the host's compiler 1 - a * x for (1 - a) * x.
// A Quantity is let in so that its conversion can say what is wrong.
template <class T>
concept Recorded =
    std::same_as<T, Value> || std::same_as<T, Condition> || std::same_as<T, Quantity>;
template <class T>
concept Operand = Recorded<T> || std::is_convertible_v<T, Value>;
template <class A, class B>
concept ValueOperands = (Recorded<A> || Recorded<B>)&&Operand<A>&& Operand<B>;

template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator+(const A& a, const B& b) { return Value::sum(a, b); }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator-(const A& a, const B& b) { return Value::difference(a, b); }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator*(const A& a, const B& b) { return Value::product(a, b); }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator/(const A& a, const B& b) { return Value::quotient(a, b); }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator<(const A& a, const B& b) {
  return {detail::Op::if_less, Value(a), Value(b)};
}
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator<=(const A& a, const B& b) {
  return {detail::Op::if_less_equal, Value(a), Value(b)};
}
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator>(const A& a, const B& b) { return b < a; }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator>=(const A& a, const B& b) { return b <= a; }

constexpr Condition operator!(const Condition& a) { return where(a, 0., 1.) > 0.; }
constexpr Condition operator&&(const Condition& a, const Condition& b) {
  return where(a, where(b, 1., 0.), 0.) > 0.;
}
constexpr Condition operator||(const Condition& a, const Condition& b) {
  return where(a, 1., where(b, 1., 0.)) > 0.;
}
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator==(const A& a, const B& b) { return a <= b && b <= a; }
template <class A, class B>
requires ValueOperands<A, B>
constexpr Condition operator!=(const A& a, const B& b) { return !(a <= b && b <= a); }

/// Like std::min and std::max, these return their first argument if any is NaN.
constexpr Value min(const Value& a, const Value& b) { return where(b < a, b, a); }
constexpr Value max(const Value& a, const Value& b) { return where(a < b, b, a); }
constexpr Value min(const Value& a, const Value& b, const Value& c, const auto&... more) {
  return min(min(a, b), c, Value(more)...);
}
constexpr Value max(const Value& a, const Value& b, const Value& c, const auto&... more) {
  return max(max(a, b), c, Value(more)...);
}
constexpr Value min(std::initializer_list<Value> values) {
  Value least = *values.begin();
  for (const Value* v = values.begin() + 1; v != values.end(); ++v) least = min(least, *v);
  return least;
}
constexpr Value max(std::initializer_list<Value> values) {
  Value most = *values.begin();
  for (const Value* v = values.begin() + 1; v != values.end(); ++v) most = max(most, *v);
  return most;
}
// A template gives way to a program's own function of the same name.
template <class = void>
constexpr Value clamp(const Value& a, const Value& least, const Value& most) {
  return min(max(a, least), most);
}

constexpr Value square(const Value& a) { return a * a; }
constexpr Value abs(const Value& a) { return Value::record(detail::Op::absolute, a); }
constexpr Value sqrt(const Value& a) { return Value::record(detail::Op::square_root, a); }
constexpr Value exp(const Value& a) { return Value::record(detail::Op::exponential, a); }
constexpr Value log(const Value& a) { return Value::record(detail::Op::logarithm, a); }
template <class = void>
constexpr Value tanh(const Value& a) {
  return Value::record(detail::Op::hyperbolic_tangent, a);
}
constexpr Value sin(const Value& a) { return Value::record(detail::Op::sine, a); }
constexpr Value cos(const Value& a) { return Value::record(detail::Op::cosine, a); }
constexpr Value floor(const Value& a) { return Value::record(detail::Op::floor, a); }
constexpr Value ceil(const Value& a) { return -floor(-a); }

template <class A, class B>
requires ValueOperands<A, B>
constexpr Value pow(const A& base, const B& exponent) {
  const Value x = base, y = exponent;
  if (y.is(2)) return x * x;
  if (y.is(3)) return x * x * x;
  if (y.is(4)) return square(x * x);
  // A constant base has no graph to record its logarithm in, and takes the exponent's.
  const bool borrows = x.is_constant() && y.graph() != nullptr;
  const Value known = borrows ? Value(y.graph(), x.node_in(*y.graph())) : x;
  return Value::record(detail::Op::power, known, y, log(known));
}

// What C++ would refuse in its own words.

template <class Number, Recorded T>
requires std::is_arithmetic_v<Number>
constexpr void operator+=(Number& /*sum*/, const T& /*term*/) {
  static_assert(detail::never<T>, "A plain number cannot collect values: write Value sum = 0.;");
}
template <class Number, Recorded T>
requires std::is_arithmetic_v<Number>
constexpr void operator-=(Number& sum, const T& term) { sum += term; }
template <class Number, Recorded T>
requires std::is_arithmetic_v<Number>
constexpr void operator*=(Number& product, const T& factor) { product += factor; }

template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator%(const A& a, const B& /*b*/) {
  static_assert(detail::never<A>, "Values have no %: write a - b * floor(a / b).");
  return a;
}
template <class A, class B>
requires ValueOperands<A, B>
constexpr Value operator^(const A& a, const B& /*b*/) {
  static_assert(detail::never<A>, "^ is no power in C++: write square(a) or pow(a, b).");
  return a;
}
template <Recorded T>
constexpr Offset operator*(const T& /*count*/, Offset /*step*/) {
  static_assert(detail::never<T>,
                "A step must be known while compiling: to read at a computed level, write "
                "phi.at(p, level).");
  return {};
}

}  // namespace seiche::stencil
