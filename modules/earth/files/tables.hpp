// 1-D models and picks from text; docs/earth.md describes them.
//
// A length without a unit is in metres, unless kilometres are as likely: then it is refused. The
// caller says what is likely in its region. Depths that all lie within `slight_depth` metres are
// so small there that they may well be kilometres.
#pragma once

#include <filesystem>
#include <vector>

#include "modules/earth/depth_model.hpp"
#include "modules/earth/pick.hpp"

namespace seiche::earth {

struct DepthModelOptions {
  /// Passes over the columns of density and Q, as rays may.
  bool speeds_only = false;
  double slight_depth = 0;
};

/// From a table, or TauP's .tvel or .nd. It gives vp, vs or both.
DepthModel read_depth_model(const std::filesystem::path& path, const DepthModelOptions& options);

struct PickOptions {
  bool in_degrees = false;
  /// Otherwise the table may give the geometry alone.
  bool need_times = true;
  double slight_depth = 0;
  /// Reads only this one of so many runs of consecutive rows.
  int part = 0;
  int parts = 1;
};

struct Picks {
  std::vector<Pick> list;
  /// P, unless the table's phases are those of S.
  Wave wave = Wave::p;
};

Picks read_picks(const std::filesystem::path& path, const PickOptions& options);

}  // namespace seiche::earth
