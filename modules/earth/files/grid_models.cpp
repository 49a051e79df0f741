#include <algorithm>
#include <utility>

#include "core/base/gzip.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/grid_frame.hpp"
#include "modules/earth/files/models.hpp"

namespace seiche::earth {
namespace {

using Field = std::optional<GriddedVariable>;

/// A variable, or a member of a compound one, with any of these names in any letter case.
Field find_field(const NcFile& file, const std::vector<std::string>& names,
                 const std::string& units) {
  for (const std::string& name : names) {
    for (const NcVariable& variable : file.variables()) {
      if (to_lower(variable.name()) == name) return GriddedVariable(file, variable.name(), {units});
      for (const std::string& member : variable.member_names()) {
        if (to_lower(member) == name)
          return GriddedVariable(file, variable.name(), {.member = member});
      }
    }
  }
  return std::nullopt;
}

NcFile open_model(const MaterialFile& source) {
  if (to_lower(read_unpacked_start(source.file, 200)).find("geocsv") != std::string::npos) {
    throw InputError(
        "{0}: GeoCSV is not read; take the model's NetCDF file, or make it with EMC's tools: "
        "python GeoCSV_2_netCDF.py -i {0}",
        source.file);
  }
  return NcFile::open(source.file, source.selection);
}

/// What a model's file holds.
struct ModelFields {
  explicit ModelFields(const NcFile& file)
      : density(find_field(file, {"density", "rho", "dens"}, "kg/m3")),
        vp(find_field(file, {"vp", "vp_iso", "vpiso", "p_velocity"}, "m/s")),
        vs(find_field(file, {"vs", "vs_iso", "vsiso", "s_velocity"}, "m/s")),
        qp(find_field(file, {"qp"}, "")),
        qs(find_field(file, {"qs", "qmu", "q_mu"}, "")) {
    if (!qp) qkappa = find_field(file, {"qkappa", "q_kappa"}, "");
    if (!vp && (vp = find_field(file, {"vpv"}, "m/s"))) vph = find_field(file, {"vph"}, "m/s");
    if (!vs && (vs = find_field(file, {"vsv"}, "m/s"))) vsh = find_field(file, {"vsh"}, "m/s");
    if (vp && vs) return;
    const Field lambda = find_field(file, {"lambda"}, "Pa");
    const Field mu = find_field(file, {"mu"}, "Pa");
    moduli = density && lambda && mu;
    if (moduli) std::tie(vp, vs) = std::tie(lambda, mu);
    if (vp || vs) return;
    throw InputError("{}: expected the fields vp, vs and rho, or rho, mu and lambda", file.path());
  }

  Field density, vp, vs, qp, qs, qkappa;
  /// Beside these, vp and vs are the vertical speeds of a radially anisotropic model.
  Field vph, vsh;
  /// Whether vp and vs stand for lambda and mu.
  bool moduli = false;
};

std::vector<Material> sample_fields(const ModelFields& fields, const MaterialFile& source,
                                    const Trilinear& at, std::size_t count) {
  std::vector<Material> materials(count, source.defaults);
  const auto update = [&](const char* name, const Field& field, const auto& change) {
    if (!field) return;
    at.require_shape(*field);
    const std::vector<double> values =
        source.cache->sample(name, at, detail::window_reader(*field));
    for_each_item_on_host(count, [&](std::size_t i) { change(materials[i], values[i]); });
  };
  const auto set = [](double Material::*property) {
    return [property](Material& material, double value) { material.*property = value; };
  };
  // Voigt's average, with this weight of the horizontal speed.
  const auto average = [](double Material::*speed, double weight) {
    return [=](Material& m, double horizontal) {
      m.*speed = std::sqrt((1 - weight) * m.*speed * m.*speed + weight * horizontal * horizontal);
    };
  };
  update("density", fields.density, set(&Material::density));
  update("vp", fields.vp, set(&Material::vp));
  update("vs", fields.vs, set(&Material::vs));
  update("vph", fields.vph, average(&Material::vp, 4.0 / 5));
  update("vsh", fields.vsh, average(&Material::vs, 1.0 / 3));
  update("qp", fields.qp, set(&Material::qp));
  update("qs", fields.qs, set(&Material::qs));
  // No defaults here: they must not fill the holes in a field.
  constexpr double none = Material::unknown;
  for_each_item_on_host(count, [&](std::size_t i) {
    Material& m = materials[i];
    if (fields.moduli) {
      m.vp = std::sqrt((m.vp + 2 * m.vs) / m.density);
      m.vs = std::sqrt(m.vs / m.density);
    }
    m = completed(m, {none, none, none, none, none}, source.relations);
  });
  update("qkappa", fields.qkappa, [](Material& m, double qkappa) { m.qp = p_wave_q(m, qkappa); });
  return materials;
}

}  // namespace

detail::GridFrame detail::frame_of_model(const NcFile& file, const Projection& projection) {
  const ModelFields fields(file);
  return frame_of(file,
                  fields.density ? *fields.density
                  : fields.vs    ? *fields.vs
                                 : *fields.vp,
                  projection);
}

bool gives_only_vs(const MaterialFile& source) {
  const NcFile file = open_model(source);
  const ModelFields fields(file);
  return !fields.vp && !fields.density;
}

std::vector<Material> sample_material_grid(const Communicator& comm, const MaterialFile& source,
                                           const std::vector<Vec3>& points,
                                           const Projection& projection) {
  std::vector<Material> materials;
  ErrorTally outside;
  collectively(comm, [&] {
    const NcFile file = open_model(source);
    const ModelFields fields(file);
    const auto mark = [](const Field& field) { return field ? 1 : Material::unknown; };
    if (!source.may_lack) {
      require_each_property_once({mark(fields.vp), mark(fields.vs), mark(fields.density)},
                                 source.defaults, source.relations, source.file, "grid");
    }
    auto& frame = source.cache->frame;
    if (!frame) frame = detail::frame_of_model(file, projection);
    materials = sample_fields(
        fields, source, frame->locate(points, projection, source.extend, outside), points.size());
  });
  outside.refuse(comm,
                 "use a larger grid, or set outside = \"nearest\", or datum = \"surface\" if its "
                 "depths count from the ground");
  return materials;
}

std::vector<double> sample_grid(const Communicator& comm, const GridFile& source,
                                const std::vector<Vec3>& points, const Projection& projection) {
  std::vector<double> values;
  ErrorTally outside;
  collectively(comm, [&] {
    const NcFile file = NcFile::open(source.file, source.selection);
    const Field field = find_field(file, {to_lower(source.variable)}, source.units);
    if (!field) {
      std::vector<std::string> names;
      for (const NcVariable& variable : file.variables()) names.push_back(variable.name());
      throw InputError("{}: it has no variable '{}'; set `variable` to one of {}", source.file,
                       source.variable, join(names));
    }
    auto& frame = source.cache->frame;
    if (!frame) frame = detail::frame_of(file, *field, projection);
    const Trilinear at = frame->locate(points, projection, source.extend, outside);
    values = source.cache->sample(source.variable, at, detail::window_reader(*field));
  });
  outside.refuse(comm, "use a larger grid, or set outside = \"nearest\"");
  ErrorTally::among(values.size(), [&](std::size_t i, ErrorTally& holes) {
    if (!std::isnan(values[i])) return;
    holes.add([&] {
      return formatted("{}: {} has no value at {}", source.file, source.variable,
                       to_string(points[i]));
    });
  }).refuse(comm, "fill the grid's holes");
  return values;
}

}  // namespace seiche::earth
