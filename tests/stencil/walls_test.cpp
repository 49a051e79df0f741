// Uses at walls that have one right answer, or must be refused.

#include "tests/stencil/support.hpp"

namespace seiche::stencil {
namespace {

using seiche::testing::fails_with;

struct Diffuse {
  constexpr auto operator()(Quantity t, Quantity r) const {
    return stage([&](Point p) {
      return t(p) + r(p) * (t(p - I) + t(p + I) + t(p - J) + t(p + J) - 4. * t(p));
    });
  }
};

/// A field between walls, a spare one, and a rate that has no values beyond them.
struct HeatedBox {
  explicit HeatedBox(Offset size = {16, 12, 2}, bool periodic_j = false)
      : domain(Communicator::world(), {.grid = {size, false, periodic_j}}) {
    t.fill_interior([](Offset p) { return noise(p); });
    rate.fill_interior([](Offset) { return 0.2; });
  }
  std::vector<double> after(int steps) {
    for (int step = 0; step < steps; ++step) {
      apply(domain, next, Diffuse{}, t, rate);
      std::swap(t, next);
    }
    return t.values();
  }

  Domain domain;
  Field<> t = domain.field("t"), next = domain.field("next"), rate = domain.field("rate");
};

TEST(ParallelWalls, ABoundaryStaysWithItsVariableThroughSwaps) {
  HeatedBox one, both;
  one.next.fill([](Offset) { return 9.; });
  for (const auto& rule : {zero_gradient<double>(), fixed_value(2.)}) {
    for (Field<>* field : {&one.t, &both.t, &both.next}) field->set_boundaries(rule);
    EXPECT_EQ(one.after(5), both.after(5));
  }

  HeatedBox filled, ruled;
  filled.t.fill([&](Offset p) { return filled.domain.blocks().contains(p) ? noise(p) : 2; });
  ruled.t.set_boundaries(fixed_value(2.));
  EXPECT_EQ(filled.after(4), ruled.after(4));
}

TEST(ParallelWalls, FieldsThatShareASpareKeepTheirOwnRules) {
  HeatedBox first, second, alone;
  second.t = first.domain.field("second");
  second.t.assign(first.t.values());
  first.t.set_boundaries(zero_gradient<double>());
  second.t.set_boundaries(fixed_value(2.));
  alone.t.set_boundaries(fixed_value(2.));
  for (int step = 0; step < 3; ++step) {
    first.after(1);
    apply(first.domain, first.next, Diffuse{}, second.t, first.rate);
    std::swap(second.t, first.next);
  }
  EXPECT_EQ(second.t.values(), alone.after(3));
}

struct Sideways {
  constexpr auto operator()(Quantity t, Quantity line) const {
    return stage([&](Point p) { return p.if_has(-I, t(p - I)) + line(p + J); });
  }
};

TEST(ParallelWalls, AHaloThatNothingHasSetIsRefused) {
  HeatedBox box;
  EXPECT_TRUE(
      fails_with([&] { box.after(1); }, {"reads t beyond the west wall", "set_boundaries"}));
  for (const Side side : {Side::west, Side::east, Side::south})
    box.t.set_boundary(side, fixed_value(0.));
  EXPECT_TRUE(fails_with([&] { box.after(1); }, {"north wall"}));
  box.t.assign(std::vector<double>(box.t.with_halo().points()), box.t.with_halo());
  box.after(2);

  auto line = box.domain.field<double, Axes::j>("line");
  line.fill_interior([](Offset p) { return p.j; });
  const auto run = [&] { apply(box.domain, box.next, Sideways{}, box.rate, line); };
  EXPECT_TRUE(fails_with(run, {"reads line beyond the north wall"}));
  line.set_boundaries(fixed_value(-1.));
  run();
  EXPECT_EQ(0, largest_error(box.domain, box.next, [](Offset p) {
              return (p.i > 0 ? .2 : 0) + (p.j < 11 ? p.j + 1 : -1);
            }));
}

struct TwiceWithin {
  constexpr auto operator()(Quantity t, Quantity r) const { return Repeated<Diffuse, 2>{}(t, r); }
};

TEST(ParallelWalls, TheBoundaryHoldsBetweenRepeatedSteps) {
  // The large grid is fused away from its walls.
  for (const Offset size : {Offset{16, 12, 2}, Offset{240, 330, 1}}) {
    for (const int kind : {0, 1, 2}) {
      HeatedBox box(size, kind == 1);
      if (kind == 0) box.t.set_boundaries(mirrored(-1.));
      if (kind == 1) box.t.set_boundaries(zero_gradient<double>());
      if (kind == 2) box.t.fill([](Offset p) { return noise(p); });
      Field<> fused = box.domain.field("fused");
      apply(box.domain, fused, Repeated<Diffuse, 3>{}, box.t, box.rate);
      EXPECT_TRUE(fused.values() == box.after(3)) << size.i << " points, boundary " << kind;
    }
  }
  HeatedBox box;
  box.t.set_boundaries(fixed_value(0.));
  EXPECT_TRUE(fails_with([&] { apply(box.domain, box.next, TwiceWithin{}, box.t, box.rate); },
                         {"Repeated is called inside"}));
}

TEST(ParallelWalls, TracersGiveTheBitsOfSeparateCalls) {
  HeatedBox box({40, 30, 2}, true);
  TracerFields<> q = box.domain.tracers("q", 3), next = box.domain.tracers("next", 3);
  for (int n = 0; n < 3; ++n) {
    q[n].fill_interior([=](Offset p) { return noise(p, n); });
    q[n].set_boundaries(fixed_value(1. * n));
  }
  apply(box.domain, next, Diffuse{}, q, box.rate);
  for (int n = 0; n < 3; ++n) {
    apply(box.domain, box.next, Diffuse{}, q[n], box.rate);
    EXPECT_EQ(next[n].values(), box.next.values());
  }
  const auto run = [&] { apply(box.domain, next, Diffuse{}, q, box.rate); };
  next[2] = next[0];
  EXPECT_TRUE(fails_with(run, {"output of two tracers"}));
  next.pop_back();
  EXPECT_TRUE(fails_with(run, {"has 2 tracers, and another has 3"}));
}

}  // namespace
}  // namespace seiche::stencil
