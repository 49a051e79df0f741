// Choices that the library makes by itself and that a stencil may override. Only the solver changes
// the rounding of a result; every other choice gives the same bits.
#pragma once

#include <cstdint>

namespace seiche::stencil {

/// Where the values of a stage are kept.
enum class Cache : std::uint8_t {
  automatic,
  registers,  ///< Recomputed by each point that reads them
  tile,       ///< Computed once a tile: an IJ, K or IJK cache, whichever the reads call for
  memory,     ///< Computed once, into a temporary field, by a kernel of their own
};

enum class Solver : std::uint8_t { automatic, thomas, cyclic_reduction };

/// A stencil overrides choices with a member `static constexpr Tuning tuning{...}`. On a GPU, a
/// member `gpu_tuning` takes its place. Zero leaves a number to the library.
struct Tuning {
  Cache cache = Cache::automatic;  ///< For the stages that name none
  Solver solver = Solver::automatic;
  int tile_i = 0, tile_j = 0, tile_k = 0;  ///< Points of a tile
  int rows = 0;      ///< Neighbouring rows in j that a thread computes together, sharing registers
  int segments = 0;  ///< Pieces of a column that cyclic reduction joins
  int teams = 0;     ///< That share a GPU's multiprocessor: fewer have more registers each
  /// On a GPU, a cached tile of planes fetches the inputs of a later tile instead of its own.
  bool fetch_ahead = false;
  int levels = 0;  ///< Like `rows`, but in k, for a kernel that caches nothing
};

}  // namespace seiche::stencil
