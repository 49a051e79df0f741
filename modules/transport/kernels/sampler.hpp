// Means over the cells of the output's grid, which keep both the integral and the bounds.
//
// In each element a field is taken to be bilinear between the points. That gives the points on the
// edges more weight than the model's quadrature does, so their values are first moved towards their
// inner neighbours', just far enough to restore the element's mass. For a smooth field the move is
// of second order. The bilinear field is then integrated over the element's overlaps with the
// cells. A footprint is weighted by area instead, which is how emissions reach the points.
#pragma once

#include <optional>

#include "modules/transport/kernels/air.hpp"
#include "modules/transport/method/output_grid.hpp"

namespace seiche::transport {

/// See Overlaps for pieces and terms.
struct SamplerArrays {
  struct Sizes {
    std::size_t elements = 0;
    std::size_t terms = 0;
    std::size_t own_pieces = 0;
    std::size_t ghost_pieces = 0;
    std::size_t cells = 0;
    std::size_t pieces_in_cells = 0;
    int levels_at_once = 1;
  };
  SamplerArrays() = default;
  SamplerArrays(ArrayList& list, const Sizes& n);

  Array<Points<double>> totals;  ///< (own element)
  Array<int> first_piece;        ///< (own element, and the end)
  Array<int> first_term;         ///< (own piece, and the end)
  Array<double> weights;         ///< (term)
  Array<std::uint8_t> points;    ///< (term)
  Matrix<double> pieces;         ///< (piece, level and then mean or weight)
  Array<int> first_in_cell;      ///< (own cell, and the end)
  Array<int> pieces_in_cells;    ///< by ascending element, whatever its rank
  Array<double> results;         ///< (level, own cell)
};

/// Each rank gets an even share of the cells. All calls are collective, and read the touched nodes.
/// Results are (level, cell), and at least `least`; a cell that no element meets has 0 or that.
class Sampler {
 public:
  Sampler(const Mesh& mesh, const OutputGrid& grid, int levels, Weighting weighting);

  /// Numbers of values.
  struct Prediction {
    std::size_t sampled;   ///< that a batch of levels brings to the host
    std::size_t buffered;  ///< by the exchange, from the first sample on
  };
  /// Adds the arrays that one of `ranks` ranks would have to the list.
  static Prediction predict(ArrayList& list, const CubedSphere& sphere, int ranks, int rank,
                            const OutputGrid& grid, int levels);

  const std::vector<IndexRange>& points() const { return points_; }
  /// Mixing ratios, weighted by the air's mass.
  std::vector<double> sample(const Field& tracers, int tracer, const Air& air, IndexRange levels,
                             double least);
  /// Some columns of (node, column), weighted by area.
  std::vector<double> sample(const Matrix<double>& values, IndexRange columns, double least);

 private:
  template <class Values>
  std::vector<double> sample_batches(const Values& values, IndexRange levels, double least);

  const Mesh& mesh_;
  std::vector<IndexRange> points_;
  SamplerArrays arrays_;
  std::optional<Exchange<double>> piece_ghosts_;
};

}  // namespace seiche::transport
