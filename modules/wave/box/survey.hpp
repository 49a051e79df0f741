// The steps by which `settle` looks at the model in a box, and fits the bricks to it.
#pragma once

#include "modules/wave/box/meshed_box.hpp"

namespace seiche::wave {

/// The model on a lattice of columns, which is a single one if the box is level.
struct Survey {
  /// The edges of its cells along each axis, in flat coordinates. All horizons are among them.
  std::array<std::vector<double>, 3> edges;
  struct Sample {
    Material material;
    /// The cell's true height over its flat one.
    double stretch = 1;
    /// In m/s: the slowest that a wave of the box's frequency can travel sideways here. A layer
    /// that is thin against the wavelength guides no wave as slow as its own material.
    double guided_speed = 0;
    /// In m/s: those for whose wavelengths the bricks' heights and widths are chosen.
    double upright_speed = 0;
    double sideways_speed = 0;
    /// In 1/m: how fast the logarithm of the material changes with height.
    double steepness = 0;
  };
  /// (y, x, z).
  std::vector<Sample> samples;

  int cells(int axis) const { return static_cast<int>(edges[axis].size()) - 1; }
  std::size_t index(std::size_t i, std::size_t j, std::size_t k) const {
    return (j * cells(0) + i) * cells(2) + k;
  }
  /// The centres of the columns, as (y, x).
  std::vector<Vec3> columns() const;
  /// The cells along an axis that overlap the range; at least the nearest.
  IndexRange cells_over(int axis, double low, double high) const;
  std::size_t index_at(const Vec3& point) const;
  /// Sets the guided speeds, and the upright and sideways ones to them.
  void guide(double frequency);
  double slowest_guided_speed() const;
  double fastest_speed() const;
  bool has_water() const;
};

/// The middles of across^2 equal parts of the box's top, as (y, x).
std::vector<Vec3> lattice_over(const Bounds& box, int across);

/// Collective, as all that follow; every rank gets the whole result. Needs the box's `inner`,
/// `horizons`, `frequency` and `level`.
Survey survey_model(const Communicator& comm, const Problem& problem, const MeshedBox& box);

/// Refuses a volume without a material, and a model that does not reach to within `margin` of the
/// box's faces, where the centres of the outermost elements lie.
void require_coverage(const Communicator& comm, const Problem& problem, const MeshedBox& box,
                      double margin);

/// A few columns of the model, in full detail.
struct Boreholes {
  std::vector<Vec3> places;
  std::vector<earth::DepthModel> models;
};
Boreholes drill(const Communicator& comm, const Problem& problem, const MeshedBox& box);

/// Adds a horizon for each jump of the model that averaging would spoil, if the boreholes agree on
/// its height or on its depth below the top. `size` is about that of the smallest bricks.
void add_jumps(const Communicator& comm, const Boreholes& boreholes, const Survey& survey,
               double size, MeshedBox& box);

/// The longest edge of a brick, in wavelengths of the frequency that it resolves. Not collective.
double wavelengths_per_brick(const Problem& problem);

/// Sets the box's `planes`, `layer` and `size_within`, for the problem's method and order.
void divide_box(const Communicator& comm, const Problem& problem, const Survey& survey,
                MeshedBox& box);

/// Whether ADER-DG's local time steps would outrun spectral elements on these bricks. Not
/// collective.
bool tetrahedra_are_faster(const Survey& survey, const MeshedBox& box);

/// The sizes that a box without a `spacing` wants.
struct WantedSizes {
  /// Along each axis, the number of bricks from its low end up to each of some places.
  struct Axis {
    std::vector<double> places;
    std::vector<double> bricks;

    /// Linear between the places, and its inverse.
    double bricks_to(double x) const;
    double position_of(double count) const;
  };
  std::array<Axis, 3> axes;
  /// As MeshedBox::size_within.
  std::function<double(const Bounds&)> within;
};
WantedSizes sizes_for_frequency(const Communicator& comm, const Problem& problem,
                                const Survey& survey, const MeshedBox& box);

/// Where the box's `spacing` or `frequency` holds. Not collective, like the next.
Bounds fine_region(const Box& given, const Bounds& inner);
double distance_between(const Bounds& a, const Bounds& b);

/// In flat coordinates; one that is to be snapped lies where it will be.
struct Stations {
  std::vector<Vec3> sources;
  std::vector<Vec3> receivers;
};
/// Of a great many, only some.
Stations flat_stations(const Communicator& comm, const Problem& problem, const MeshedBox& box);

/// Sets the upright and sideways speeds for spectral elements. Not collective.
void fit_to_paths(const Problem& problem, const MeshedBox& box, const Stations& stations,
                  double frequency, Survey& survey);

/// The points of a fault smooth each other out; only so many count as lone sources.
inline constexpr std::size_t most_lone_sources = 100;

/// Tells up to which frequency spectral elements resolve the waves and the model.
void report_resolution(const Communicator& comm, const Problem& problem, const MeshedBox& box,
                       Survey survey, const Boreholes& boreholes, const Monitor& monitor);

}  // namespace seiche::wave
