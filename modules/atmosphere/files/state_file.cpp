#include "modules/atmosphere/files/state_file.hpp"

#include <algorithm>

#include "core/base/gridded.hpp"
#include "modules/atmosphere/shallow_water.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {
namespace {

struct Wanted {
  std::string name;
  std::string units;
  Place place = Place::centre;
  bool positive = false;
  bool required = true;
};

/// In the order in which the models' fields are listed below.
std::vector<Wanted> wanted_variables(const Settings& settings) {
  const Wanted u{"u", "m s-1", Place::west_face};
  const Wanted v{"v", "m s-1", Place::south_face};
  const auto* const air = std::get_if<AirSetup>(&settings.model);
  if (air == nullptr) return {{"h", "m", Place::centre, true}, u, v};
  std::vector<Wanted> all{{"density", "kg m-3", Place::centre, true},
                          u,
                          v,
                          {"w", "m s-1", Place::lower_face},
                          {"theta", "K", Place::centre, true}};
  for (const std::string& tracer : air->dynamics.tracers) all.push_back({tracer, "1"});
  for (std::size_t n = 0; n < water_names.size() && air->dynamics.moist; ++n)
    all.push_back({.name = water_names.at(n), .units = "1", .required = n == 0});
  return all;
}

/// A variable whose grid is the model's.
class StateVariable {
 public:
  StateVariable(const NcFile& file, const Wanted& wanted, Offset points, Spacing<double> spacing)
      : wanted_(wanted), values_(file, wanted.name, {.units = wanted.units}) {
    require_axis(values_.x(), "x", points.i, spacing.x, wanted.place == Place::west_face);
    require_axis(values_.y(), "y", points.j, spacing.y, wanted.place == Place::south_face);
    require_axis(values_.z(), "z", points.k, spacing.z, wanted.place == Place::lower_face);
    if (values_.variable().text_attribute("units") == "ppt") {
      throw InputError(
          "{} is in 'ppt', which may be per thousand or per trillion; write 1e-3 or 1e-12",
          where());
    }
    if (values_.z().positive_down) {
      throw InputError("{} lies on levels of pressure or depth; give it on the model's levels",
                       where());
    }
  }

  std::vector<double> read(Box block) const {
    const auto last = static_cast<GlobalIndex>(values_.time().size) - 1;
    std::vector<double> values = values_.read(
        {IndexRange{last, last + 1}, IndexRange{block.low.k, block.high.k},
         IndexRange{block.low.j, block.high.j}, IndexRange{block.low.i, block.high.i}});
    const auto fit = [&](double value) {
      return std::isfinite(value) && (value > 0 || !wanted_.positive);
    };
    if (const auto bad = std::ranges::find_if_not(values, fit); bad != values.end()) {
      const Offset size = block.size();
      const auto n = bad - values.begin();
      throw InputError("{} is {} at i = {}, j = {}, k = {}; every cell needs a {} value", where(),
                       std::isnan(*bad) ? "missing" : formatted("{}", *bad),
                       block.low.i + n % size.i, block.low.j + n / size.i % size.j,
                       n / size.i / size.j, wanted_.positive ? "positive" : "finite");
    }
    return values;
  }

  /// A wind at the cells' centres, or on their far faces, would be read out of place.
  void require_faces(const StateVariable& centred) const {
    const AxisRole role = wanted_.place == Place::west_face    ? AxisRole::x
                          : wanted_.place == Place::south_face ? AxisRole::y
                                                               : AxisRole::z;
    const GridAxis& axis = values_.axis(role);
    const GridAxis& centres = centred.values_.axis(role);
    if (wanted_.place == Place::centre || centres.size == 1) return;
    if (axis.name == centres.name) {
      throw InputError(
          "{} shares the dimension '{}' with {}, so it lies at the cells' centres; give "
          "it on the face before each cell, with a dimension of its own such as '{}_face'",
          where(), axis.name, centred.wanted_.name, axis.name);
    }
    const std::vector<double> faces = in_metres(axis);
    const std::vector<double> middles = centred.in_metres(centres);
    if (faces.empty() || middles.empty()) return;
    const double cell = middles[1] - middles[0];
    if (std::abs(faces[0] + cell / 2 - middles[0]) > 0.1 * cell) {
      throw InputError(
          "{} begins at {} = {:.6g} m, but the first cell at {:.6g} m; give it on the face before "
          "each cell",
          where(), axis.name, faces[0], middles[0] - cell / 2);
    }
  }

 private:
  std::string where() const { return values_.variable().where(); }

  /// Empty if the axis gives no lengths.
  std::vector<double> in_metres(const GridAxis& axis) const {
    if (axis.values.empty() || !find_conversion(axis.units, "m")) return {};
    return axis.values_in("m", where());
  }

  /// A variable on faces may have one more, for the far side of the last cell; it is ignored.
  void require_axis(const GridAxis& axis, const char* name, int count, double spacing,
                    bool on_faces) const {
    const auto size = static_cast<std::int64_t>(axis.size);
    if (size != count && !(on_faces && size == count + 1)) {
      throw InputError("{} has {} points along {}, and grid.points gives {}", where(), size, name,
                       count);
    }
    const std::vector<double> metres = in_metres(axis);
    for (std::size_t n = 1; n < metres.size(); ++n) {
      const double gap = metres[n] - metres[n - 1];
      if (std::abs(gap - spacing) > 1e-3 * spacing) {
        throw InputError("{} has a spacing of {:.6g} m along {}, and grid.spacing gives {:.6g} m",
                         where(), gap, name, spacing);
      }
    }
  }

  Wanted wanted_;
  GriddedVariable values_;
};

/// Nothing for a variable that may be absent, and is.
std::vector<std::optional<StateVariable>> open_all(const NcFile& file, const Settings& settings) {
  std::vector<std::optional<StateVariable>> all;
  for (const Wanted& one : wanted_variables(settings)) {
    auto& variable = all.emplace_back();
    if (!one.required && !file.find_variable(one.name)) continue;
    variable.emplace(file, one, settings.points, settings.spacing).require_faces(all[0].value());
  }
  return all;
}

void read_all(const Settings& settings, const stencil::Domain& domain,
              std::vector<stencil::AnyField<double>> fields, RowChecksum* checksum) {
  collectively(domain.comm(), [&] {
    const NcFile file = NcFile::open(settings.file, settings.selection);
    const auto all = open_all(file, settings);
    for (std::size_t n = 0; n < all.size(); ++n) {
      if (!all[n]) continue;
      const std::vector<double> values = all[n]->read(domain.block());
      if (checksum != nullptr)
        add_columns(*checksum, n, values, domain.block(), domain.global_size());
      fields[n].assign(values);
    }
  });
}

/// The tracers' scheme leaves negative values where they are. That is harmless only for those
/// that rounding or packing has made.
void require_no_deficit(const std::filesystem::path& path, const stencil::Field<>& tracer) {
  const double least = stencil::minimum(tracer);
  if (least >= -1e-3 * stencil::maximum(tracer)) return;
  throw InputError("{}: variable '{}' falls to {:.6g}; add a constant that makes it positive", path,
                   tracer.name(), least);
}

void require_possible_water(const std::filesystem::path& path, const stencil::Field<>& water) {
  const double least = stencil::minimum(water);
  const double most = stencil::maximum(water);
  if (least >= -1e-6 && most <= 0.1) return;
  throw InputError("{}: variable '{}' spans {:.6g} to {:.6g} kg/kg; check it and its units", path,
                   water.name(), least, most);
}

StateVariable open_terrain(const NcFile& file, const Settings& settings) {
  return {file, {"terrain", "m"}, {settings.points.i, settings.points.j, 1}, settings.spacing};
}

}  // namespace

void add_columns(RowChecksum& checksum, std::size_t number, const std::vector<double>& values,
                 Box block, Offset points) {
  const std::vector<GlobalIndex> ids = column_ids(block, points);
  std::vector<double> column(block.size().k + 1, static_cast<double>(number));
  for (std::size_t c = 0; c < ids.size(); ++c) {
    for (int k = 0; k < block.size().k; ++k) column[k] = values[c + k * ids.size()];
    checksum.add(ids[c], column);
  }
}

Box own_columns(const Communicator& comm, const Settings& settings) {
  Box block = BlockDecomposition(settings.grid(), comm.size()).block(comm.rank());
  block.high.k = 1;
  return block;
}

std::unique_ptr<Model> read_water_file(const Communicator& comm, const Settings& settings,
                                       RowChecksum* checksum) {
  auto water = std::make_unique<ShallowWater>(comm, std::get<WaterSetup>(settings.model).options);
  read_all(settings, water->domain(), water->prognostic_fields(), checksum);
  return water;
}

std::unique_ptr<DynamicalCore> read_air_file(const Communicator& comm, const Settings& settings,
                                             RowChecksum* checksum) {
  const DynamicsOptions& options = std::get<AirSetup>(settings.model).dynamics;
  const Box block = own_columns(comm, settings);
  std::vector<double> ground;
  collectively(comm, [&] {
    ground = open_terrain(NcFile::open(settings.file, settings.selection), settings).read(block);
  });
  if (checksum != nullptr)
    add_columns(*checksum, wanted_variables(settings).size(), ground, block, options.points);

  auto core = std::make_unique<DynamicalCore>(comm, options, dense_field(ground.data(), block));
  core->initialise([&](Weather& weather) {
    const auto& [u, v, w, theta] = weather.flow;
    std::vector<stencil::AnyField<double>> fields{weather.density, u, v, w, theta};
    fields.insert(fields.end(), weather.tracers.begin(), weather.tracers.end());
    fields.insert(fields.end(), weather.water.begin(), weather.water.end());
    read_all(settings, core->domain(), fields, checksum);
    for (const stencil::Field<>& tracer : weather.tracers)
      require_no_deficit(settings.file, tracer);
    for (const stencil::Field<>& water : weather.water)
      require_possible_water(settings.file, water);
  });
  return core;
}

void check_state_file(const Settings& settings) {
  const NcFile file = NcFile::open(settings.file, settings.selection);
  if (std::holds_alternative<AirSetup>(settings.model)) open_terrain(file, settings);
  open_all(file, settings);
}

}  // namespace seiche::atmosphere
