// The mesh of a box with a plane fault.
#include "modules/wave/box/plane_fault.hpp"

#include "modules/wave/box/meshed_box.hpp"
#include "tests/support/testing.hpp"

namespace seiche::wave {
namespace {

constexpr double plane_spacing = 1000;

Problem faulted_box(double strike, double dip, double top,
                    const std::vector<double>& interfaces = {}) {
  Box box{{-15e3, 14e3}, {-13e3, 16e3}, {-12e3, 0}, 0, interfaces};
  box.fault = {strike, dip, 9e3, 6e3, {300, -200, top}, plane_spacing};
  Problem problem{.end_time = 1, .mesh = box, .materials = {{{6000, 3464, 2670}}}};
  problem.faults = {{.prestress = {.normal = -1e8},
                     .slip_distance = 0.4,
                     .static_friction = 0.6,
                     .dynamic_friction = 0.5}};
  return problem;
}

RawMesh faulted_mesh(const Communicator& comm, Problem problem) {
  return mesh_of_box(comm, settle(comm, problem, Monitor::silent()).value_or(MeshedBox{}), true);
}

TEST(ParallelPlaneFault, ElementsFillTheBoxAndFollowTheFaultAndTheInterfaces) {
  const Communicator comm = Communicator::world();
  struct Case {
    double strike;
    double dip;
    double top;
    std::vector<double> interfaces;
  };
  for (const auto& [strike, dip, top, interfaces] : std::vector<Case>{{90, 90, 0, {}},
                                                                      {37, 90, -1700, {}},
                                                                      {90, 60, 0, {}},
                                                                      {200, 15, 0, {}},
                                                                      {3, 84, 0, {-1300, -4100}},
                                                                      {311, 32, -900, {-2600}},
                                                                      {10, 0, -5000, {}}}) {
    SCOPED_TRACE(formatted("strike {}, dip {}", strike, dip));
    RawMesh mesh = faulted_mesh(comm, faulted_box(strike, dip, top, interfaces));
    const earth::FaultAxes axes(strike, dip, 0, {});
    double area = 0;
    for (const auto& [corners, group] : mesh.faces) {
      if (group != plane_fault_surface) continue;
      area += norm(cross(corners[1] - corners[0], corners[2] - corners[0])) / 4;  // from each side
      for (int c = 0; c < 3; ++c) {
        const Vec3 at = corners[c] - Vec3{300, -200, top};
        EXPECT_NEAR(dot(at, axes.normal), 0, 1e-6);
        EXPECT_NEAR(dot(at, axes.slip), 0, 4500 + 1e-6);
        EXPECT_NEAR(dot(at, axes.across), -3000, 3000 + 1e-6);
        EXPECT_LT(norm(corners[c] - corners[(c + 1) % 3]), 2 * plane_spacing);
      }
    }
    EXPECT_NEAR(comm.sum(area), 9e3 * 6e3, 1e-3);

    connect(comm, mesh, {}, {plane_fault_surface});  // which refuses gaps and overlaps
    double volume = 0;
    double upper_volume = 0;
    double longest = 0;
    for (const Cell& cell : mesh.cells) {
      volume += cell.shape.volume();
      upper_volume += cell.volume == 1 ? cell.shape.volume() : 0;
      longest = std::max(longest, cell.shape.mean_edge());
      // An element on a wall of the even mesh has 0.29.
      EXPECT_GT(cell.shape.thickness(), 0.14 * plane_spacing) << cell.name();
    }
    EXPECT_NEAR(comm.sum(volume) / (29e3 * 29e3), 12e3, 1e-6);
    EXPECT_NEAR(comm.sum(upper_volume) / (29e3 * 29e3), interfaces.empty() ? 12e3 : -interfaces[0],
                1e-6);
    EXPECT_GT(comm.max(longest), 2 * plane_spacing);
  }
}

TEST(PlaneFault, WhatTheBoxCannotHoldIsRefused) {
  const auto refused = [](const Problem& problem, const std::string& reason) {
    return testing::fails_with([&] { faulted_mesh(Communicator::self(), problem); }, {reason});
  };
  EXPECT_TRUE(refused(faulted_box(0, 90, 400), "its top edge lies at z = 400"));
  EXPECT_TRUE(refused(faulted_box(0, 90, -5500), "from the box's bottom"));
  EXPECT_TRUE(refused(faulted_box(0, 95, 0), "a dip from 0 to 90"));
  Problem hilly = faulted_box(0, 90, -3000);
  std::get<Box>(hilly.mesh).topography = [](const std::vector<Vec3>& points) {
    return std::vector(points.size(), 10.0);
  };
  EXPECT_TRUE(refused(hilly, "a flat top"));
}

}  // namespace
}  // namespace seiche::wave
